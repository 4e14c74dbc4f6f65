//! Finding clients' files, and editing one safely beside its client.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use vetgate_clients::{ConfigFile, Entry, Found, Machine, Scope};
use vetgate_files::{RealPath, with_slashes};
use vetgate_rewire::Saved;
use vetgate_state::Workspace;

/// A client that keeps its history beside its servers writes that file often.
const ATTEMPTS: usize = 5;

#[derive(Args)]
pub(crate) struct Search {
    /// Look only under these folders, or at these files [default: this machine, and this project]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
}

impl Search {
    pub(crate) const MACHINE: Self = Self { folders: Vec::new() };

    pub(crate) fn is_machine(&self) -> bool {
        self.folders.is_empty()
    }

    /// Every path is absolute.
    pub(crate) fn find(&self, workspace: &Workspace) -> Result<Found> {
        if let Some(missing) = self.folders.iter().find(|it| !it.exists()) {
            bail!("{}: no such file or folder; check the path", missing.display());
        }
        if !self.is_machine() {
            let whole = |it: &PathBuf| {
                if it.is_dir() { it.real_path() } else { std::path::absolute(it) }
            };
            let folders: Result<Vec<_>, _> = self.folders.iter().map(whole).collect();
            return Ok(vetgate_clients::find_under(&folders?));
        }
        let mut found = vetgate_clients::find_on_machine(&Machine::current());
        for record in workspace.places.wrap_records()? {
            let is_new = !found.files.iter().any(|it| real(&it.path) == real(&record.file));
            let file = ConfigFile::recalled(&record.file, &record.client, record.scope);
            found.files.extend(file.filter(|it| is_new && it.path.exists()));
        }
        Ok(found)
    }
}

pub(crate) fn real(path: &Path) -> PathBuf {
    path.real_path().unwrap_or_else(|_| path.to_owned())
}

pub(crate) fn file_of(entry: &Entry) -> Result<ConfigFile> {
    match ConfigFile::recalled(&entry.file, entry.client.id, entry.scope) {
        Some(file) => Ok(file),
        None => bail!("{} is no client's file", entry.file.display()),
    }
}

/// Whether teammates get the file too: it is a project's, in a repository that does not ignore it.
pub(crate) fn is_shared(file: &ConfigFile) -> bool {
    let path = real(&file.path);
    let is_listed = |root: &Path| {
        let inside = path.strip_prefix(root).unwrap_or(&path);
        let words = [
            "ls-files",
            "--cached",
            "--others",
            "--exclude-standard",
            "--",
            &with_slashes(&inside.to_string_lossy()),
        ];
        vetgate_files::git_in(root, &words).map_or(true, |listed| !listed.is_empty())
    };
    file.scope == Scope::Project && vetgate_files::work_tree_of(&path).is_some_and(is_listed)
}

/// `path` from the current folder or from home, where it lies under one.
pub(crate) fn short(path: &Path, workspace: &Workspace) -> String {
    let host = &workspace.host;
    let in_home = host.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
    let is_at_home = host.home.as_ref().is_some_and(|home| home.starts_with(&host.cwd));
    match (path.strip_prefix(&host.cwd).ok().filter(|_| !is_at_home), in_home) {
        (Some(inside), _) => inside.display().to_string(),
        (None, Some(inside)) => Path::new("~").join(inside).display().to_string(),
        (None, None) => path.display().to_string(),
    }
}

/// Writes what `change` makes of the file's text. If somebody else writes first, it starts again from theirs.
pub(crate) fn edit<T>(
    workspace: &Workspace,
    file: &ConfigFile,
    change: impl Fn(&str) -> Result<(String, T)>,
) -> Result<T> {
    let _lock = workspace.places.lock_client_files()?;
    for _ in 0..ATTEMPTS {
        let saved = Saved::open(&file.path)?;
        let (text, outcome) = change(&saved.text)?;
        if saved.replace(&text)? {
            return Ok(outcome);
        }
    }
    bail!("{} keeps changing; close {}, and run this again", file.path.display(), file.client.name)
}
