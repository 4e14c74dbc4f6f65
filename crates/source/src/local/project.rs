//! Which files count as a local server's code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use vetgate_files::{FileError, RealPath, git_in, work_tree_of};

use super::imports::imported_by;
use crate::CodeMap;
use crate::hash::{in_parallel, sha256_hex};
use crate::store::walk::walk;

const MOST_FILES: usize = 100_000;

/// Files that signing a sheet or protecting a client rewrites, wherever in the project they are.
const SETTINGS: &str = "vetgate.toml .mcp.json mcp.json mcp_config.json mcp_settings.json \
    cline_mcp_settings.json claude_desktop_config.json opencode.json opencode.jsonc \
    .vscode/settings.json .zed/settings.json .gemini/settings.json .codex/config.toml \
    .claude/settings.json .claude/settings.local.json";

/// Where Homebrew, nvm and pyenv install programs into their own git checkouts, from the home folder.
/// They are known by place, since any project could hold the same files.
const MANAGERS: [&str; 4] = ["/opt/homebrew", ".nvm", ".config/nvm", ".pyenv"];

pub(super) struct Project {
    root: PathBuf,
    /// The script or program, relative to `root`.
    entry: PathBuf,
    extent: Extent,
}

enum Extent {
    /// With the files that git tracks, relative to the root.
    Git(BTreeSet<PathBuf>),
    /// A folder with a package's manifest, outside git.
    Package,
    Alone,
}

fn is_setting(path: &Path) -> bool {
    path.iter().any(|part| part == ".vetgate") || SETTINGS.split(' ').any(|it| path.ends_with(it))
}

fn home() -> Option<PathBuf> {
    std::env::home_dir()?.real_path().ok()
}

/// The home folder and those above it hold much that is no project's.
fn is_too_wide(folder: &Path) -> bool {
    folder.parent().is_none() || home().is_some_and(|home| home.starts_with(folder))
}

fn is_a_managers(checkout: &Path) -> bool {
    home().is_some_and(|home| MANAGERS.iter().any(|it| home.join(it) == checkout))
}

impl Project {
    /// `is_installed` says that `code` was found on `PATH`. Then, or in a manager's checkout, the
    /// repository around it is its project only if that tracks it.
    pub(super) fn of(code: &Path, is_installed: bool) -> Result<Self, FileError> {
        let within = |root: &Path, extent| {
            let entry = code.strip_prefix(root).unwrap_or(code).to_owned();
            Self { root: root.to_owned(), entry, extent }
        };
        if let Some(root) = work_tree_of(code).filter(|root| !is_too_wide(root)) {
            let tracked = tracked_in(root)?;
            let is_installed = is_installed || is_a_managers(root);
            if !is_installed || code.strip_prefix(root).is_ok_and(|it| tracked.contains(it)) {
                return Ok(within(root, Extent::Git(tracked)));
            }
        }
        let mut folders = code.ancestors().skip(1).take(4).take_while(|it| !is_too_wide(it));
        let is_package = |it: &&Path| {
            ["package.json", "pyproject.toml"].iter().any(|name| it.join(name).is_file())
        };
        Ok(match folders.find(is_package) {
            Some(root) => within(root, Extent::Package),
            None => within(code.parent().unwrap_or(code), Extent::Alone),
        })
    }

    pub(super) fn entry(&self) -> String {
        portable(&self.entry)
    }

    /// A script that is in no project owns only what it imports, not all that lies beside it.
    pub(super) fn code_map(&self) -> CodeMap {
        let entry = self.root.join(&self.entry);
        let own = match self.extent {
            Extent::Git(_) | Extent::Package => vec![self.root.clone()],
            Extent::Alone => {
                let imported = imported_by(&self.root, &self.entry).into_iter();
                let files = imported.map(|file| self.root.join(file)).chain([entry.clone()]);
                Vec::from_iter(files.collect::<BTreeSet<_>>())
            }
        };
        CodeMap { root: self.root.clone(), own, entries: vec![entry], ..CodeMap::default() }
    }

    /// Whether `path` is a file of this project other than its entry.
    pub(super) fn holds_other(&self, path: &Path) -> bool {
        !matches!(self.extent, Extent::Alone)
            && path.strip_prefix(&self.root).is_ok_and(|it| it != self.entry)
    }

    /// The folder of an entry that git does not track, such as `dist`, whose like files go with it.
    fn output_folder(&self) -> Option<&Path> {
        let is_built = match &self.extent {
            Extent::Git(tracked) => !tracked.contains(&self.entry),
            Extent::Package => true,
            Extent::Alone => false,
        };
        let folder = self.entry.parent().filter(|folder| !folder.as_os_str().is_empty());
        folder.filter(|_| is_built && self.entry.extension().is_some())
    }

    /// The files that count, relative to the root.
    pub(super) fn files(&self) -> Result<BTreeSet<PathBuf>, FileError> {
        let mut files = match &self.extent {
            Extent::Git(tracked) => tracked.clone(),
            Extent::Package | Extent::Alone => BTreeSet::new(),
        };
        if let Some(folder) = self.output_folder() {
            let beside = walk(&self.root.join(folder))?.into_iter().map(|it| folder.join(it.name));
            files.extend(beside.filter(|path| path.extension() == self.entry.extension()));
        }
        files.extend(imported_by(&self.root, &self.entry));
        files.retain(|path| !is_setting(path));
        files.insert(self.entry.clone());
        if files.len() > MOST_FILES {
            let problem = "it has over 100,000 files; move the server out, or set `dev = true`";
            return Err(FileError::malformed(&self.root, problem));
        }
        Ok(files)
    }

    /// The content of each file that counts, by its name in the project.
    pub(super) fn digests(&self) -> Result<BTreeMap<String, String>, FileError> {
        let digests = in_parallel(&Vec::from_iter(self.files()?), |file| {
            Ok::<_, FileError>(content_of(&self.root.join(file))?.map(|it| (portable(file), it)))
        })?;
        Ok(digests.into_iter().flatten().collect())
    }

    pub(super) fn coverage(&self) -> String {
        let mut covered = format!("`{}`", crate::error::shown(&self.entry()));
        if self.output_folder().is_some() {
            covered += ", the files of its type in and below its folder";
        }
        match self.extent {
            Extent::Git(_) => format!(
                "{covered}, the project's files that it imports and those that git tracks, but for \
                 vetgate's and MCP clients' settings. Other untracked files, such as installed \
                 dependencies, are not covered"
            ),
            Extent::Package | Extent::Alone => format!(
                "{covered} and the project's files that it imports by name. Nothing else that it \
                 loads is covered, because it is in no git project of its own"
            ),
        }
    }

    /// Code and dependencies, but not `.env`, `.git` or other hidden files at the top, and no link
    /// there, which could lead anywhere.
    pub(super) fn reads(&self) -> Vec<PathBuf> {
        let is_granted = |entry: &fs::DirEntry| {
            let name = PathBuf::from(entry.file_name());
            let is_code = match self.extent {
                Extent::Alone => {
                    name.extension().is_some() && name.extension() == self.entry.extension()
                }
                Extent::Git(_) | Extent::Package => !portable(&name).starts_with('.'),
            };
            is_code
                && !is_setting(&name)
                && entry.file_type().is_ok_and(|it| it.is_file() || it.is_dir())
        };
        let entries = fs::read_dir(&self.root).into_iter().flatten().flatten().filter(is_granted);
        entries.map(|entry| entry.path()).chain([self.root.join(&self.entry)]).collect()
    }
}

fn tracked_in(root: &Path) -> Result<BTreeSet<PathBuf>, FileError> {
    let listed = git_in(root, &["ls-files", "-z", "--recurse-submodules"])?;
    let listed = String::from_utf8(listed)
        .map_err(|_| FileError::malformed(root, "a tracked file's name is not UTF-8; rename it"))?;
    Ok(listed.split_terminator('\0').map(PathBuf::from).collect())
}

fn portable(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// `None` for a tracked file that has been deleted, and for a submodule that is not checked out.
fn content_of(path: &Path) -> Result<Option<String>, FileError> {
    if let Ok(target) = fs::read_link(path) {
        return Ok(Some(format!("link {}", target.display())));
    }
    path.is_file().then(|| sha256_hex(path)).transpose()
}
