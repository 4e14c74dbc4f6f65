//! From the table to files.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use vetgate_files::{RealPath, is_absent};

use crate::client::Place;
use crate::walk::{self, SKIPPED_FOLDERS};
use crate::{CLIENTS, Client, ConfigFile, Machine, Platform, Problem, Scope, pattern};

const DEEPEST_PLUGIN: usize = 8;

/// Files in the order of their paths, and the folders that could not be searched.
#[derive(Debug, Default)]
pub struct Found {
    pub files: Vec<ConfigFile>,
    pub problems: Vec<Problem>,
}

impl Found {
    /// Keeps the first of the paths that one client reads as the same file.
    fn tidied(mut self) -> Self {
        let mut seen = HashSet::new();
        self.files.retain(|file| {
            let real = file.path.real_path().unwrap_or_else(|_| file.path.clone());
            seen.insert((file.client.id, real))
        });
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.problems.sort();
        self.problems.dedup();
        self
    }

    /// Adds each file that `parts` lead to from `path`.
    fn follow(&mut self, path: PathBuf, parts: &[String], depth: usize, row: Row) {
        let Some((part, rest)) = parts.split_first() else {
            match fs::metadata(&path) {
                Err(error) if is_absent(&error) => {}
                Ok(found) if found.is_dir() => {}
                // Reading it will say what is wrong.
                _ => self.files.push(ConfigFile::new(row.0, row.1, path)),
            }
            return;
        };
        if !part.contains('*') {
            return self.follow(path.join(part), rest, depth, row);
        }
        let children = match fs::read_dir(&path) {
            Ok(children) => children.flatten(),
            Err(error) if is_absent(&error) => return,
            Err(error) => return self.problems.push(Problem::unlisted(&path, &error)),
        };
        if part == "**" {
            self.follow(path.clone(), rest, depth, row);
        }
        for child in children {
            let name = child.file_name();
            let name = name.to_string_lossy();
            if part != "**" && pattern::fits(part, &name) {
                self.follow(child.path(), rest, depth, row);
            } else if part == "**"
                && depth < DEEPEST_PLUGIN
                && !SKIPPED_FOLDERS.contains(&&*name)
                && !child.file_type().is_ok_and(|kind| kind.is_file())
            {
                self.follow(child.path(), parts, depth + 1, row);
            }
        }
    }

    fn add_project(&mut self, project: &Path) {
        for row in rows().filter(|(_, it)| it.scope == Scope::Project && !it.is_loose) {
            self.add(project, row.1.path, row);
        }
    }

    fn add(&mut self, start: &Path, paths: &str, row: Row) {
        for path in pattern::alternatives(paths) {
            self.follow(start.to_owned(), &pattern::parts(&path), 0, row);
        }
    }
}

type Row = (&'static Client, &'static Place);

fn rows() -> impl Iterator<Item = Row> {
    CLIENTS.iter().flat_map(|client| client.places.iter().map(move |place| (client, place)))
}

/// User, plugin and managed files, with the project files of the current folder and of the
/// projects that those files name.
pub fn find_on_machine(machine: &Machine) -> Found {
    let mut found = Found::default();
    let applies = |place: &Place| place.platform.is_none_or(|it| it == machine.platform);
    for row @ (_, place) in rows().filter(|(_, it)| it.scope != Scope::Project && applies(it)) {
        if let Some((start, rest)) = machine.start_of(place.path) {
            found.add(&start, rest, row);
        }
    }
    let mut projects: BTreeSet<_> = found.files.iter().flat_map(ConfigFile::projects).collect();
    projects.extend(machine.cwd.iter().flat_map(|cwd| within_repository(cwd)).map(Path::to_owned));
    projects.iter().for_each(|project| found.add_project(project));
    found.tidied()
}

/// The project files of `folder`, and of those above it within its repository.
pub fn find_in_project(folder: &Path) -> Found {
    let mut found = Found::default();
    within_repository(folder).for_each(|project| found.add_project(project));
    found.tidied()
}

fn within_repository(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = folder.ancestors().position(|folder| folder.join(".git").exists());
    folder.ancestors().take(top.unwrap_or(0) + 1)
}

/// Every client's files under `folders`, whether or not git ignores them. A file stands for itself.
pub fn find_under(folders: &[PathBuf]) -> Found {
    let (mut found, mut roots) = (Found::default(), Vec::new());
    for path in folders {
        match fs::metadata(path) {
            Ok(it) if it.is_dir() => roots.push(path.clone()),
            Ok(_) => found.files.extend(identify(path).or_else(|| ConfigFile::unknown(path))),
            Err(error) => found.problems.push(Problem::unlisted(path, &error)),
        }
    }
    let (mut paths, problems) = walk::search(roots, &NAMES);
    paths.sort();
    found.files.extend(paths.iter().filter_map(|path| identify(path)));
    found.problems.extend(problems);
    found.tidied()
}

/// The client that reads a file, going by the end of its path. Letter case does not count.
pub fn identify(path: &Path) -> Option<ConfigFile> {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let (client, place) = row_for(&whole.to_string_lossy())?;
    Some(ConfigFile::new(client, place, path.to_owned()))
}

/// Whether `path`, with either kind of slash, ends as a file of servers, rules or approvals does.
pub fn is_client_config(path: &str) -> bool {
    row_for(path).is_some()
}

fn row_for(path: &str) -> Option<Row> {
    let path = path.to_lowercase();
    let parts: Vec<_> = path.split(['/', '\\']).filter(|it| !matches!(*it, "" | ".")).collect();
    let name = parts.last()?;
    if !name.contains('.') {
        return None;
    }
    TAILS.iter().find(|(tail, _)| pattern::ends(tail, &parts)).map(|(_, row)| *row)
}

/// How each place's path ends in its usual location, the most telling first.
static TAILS: LazyLock<Vec<(Vec<String>, Row)>> = LazyLock::new(|| {
    let mut tails = Vec::new();
    for row @ (_, place) in rows() {
        let applies = |platform: &Platform| place.platform.is_none_or(|it| it == *platform);
        let mut paths = BTreeSet::new();
        for platform in Platform::ALL.into_iter().filter(applies) {
            let (home, root) = (Some(PathBuf::new()), PathBuf::new());
            let bare = Machine { platform, home, root, cwd: None, variables: [].into() };
            if let Some((start, rest)) = bare.start_of(place.path) {
                let path = format!("{}/{rest}", start.display()).replace('\\', "/").to_lowercase();
                paths.extend(pattern::alternatives(&path));
            }
        }
        tails.extend(paths.iter().map(|path| (pattern::parts(path), row)));
    }
    // `.cursor/mcp.json` is a project's unless it is known to lie in a home folder.
    tails.sort_by_key(|(tail, (_, place))| {
        (std::cmp::Reverse(tail.len()), place.is_loose, place.scope != Scope::Project)
    });
    tails
});

/// What lets the search pass over nearly every file by its name alone.
pub(crate) struct Names {
    files: HashSet<String>,
    file_patterns: BTreeSet<String>,
    /// Folders in which a file of any name may count.
    open_folders: HashSet<String>,
    folders: HashSet<String>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names = Names {
        files: HashSet::new(),
        file_patterns: BTreeSet::new(),
        open_folders: HashSet::new(),
        folders: HashSet::new(),
    };
    for (name, folders) in TAILS.iter().filter_map(|(tail, _)| tail.split_last()) {
        names.folders.extend(folders.iter().cloned());
        match folders.last().filter(|folder| !folder.contains('*')) {
            _ if !name.contains('*') => names.files.insert(name.clone()),
            Some(folder) => names.open_folders.insert(folder.clone()),
            None => names.file_patterns.insert(name.clone()),
        };
    }
    names
});

/// Each takes a name in lower case.
impl Names {
    pub(crate) fn may_be_file(&self, name: &str) -> bool {
        self.files.contains(name) || self.file_patterns.iter().any(|it| pattern::fits(it, name))
    }

    pub(crate) fn is_open_folder(&self, name: &str) -> bool {
        self.open_folders.contains(name)
    }

    pub(crate) fn is_clients_folder(&self, name: &str) -> bool {
        self.folders.contains(name)
    }
}
