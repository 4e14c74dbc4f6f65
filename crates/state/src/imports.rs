//! Other teams' signed sheets and revocations. See `docs/sharing.md`.
//!
//! A source is read into a [`Bundle`], which nothing vouches for. [`Imports::take`] copies what
//! trusted signers say in it, with their signatures, which are checked again at every use.

mod bundle;
mod offer;
mod source;
mod take;

use std::path::{Path, PathBuf};

pub use bundle::{Budget, Bundle, Document, Kind, MOST_BYTES};
pub use offer::{Cause, Item, Skipped};
use serde::{Deserialize, Serialize};
pub use source::{Source, Transport};
pub use take::{Pins, Taken};
use vetgate_files::{
    Access, FileError, list_folder, read_versioned, remove_file, to_pretty_json, write_atomic,
};
use vetgate_model::{SHEET_VERSION, Sheet};
use vetgate_source::Lock;

use crate::{Archive, Layer, StateError, Workspace};

const SOURCES_VERSION: u32 = 1;

/// What one layer has imported, and from where.
pub struct Imports<'a> {
    workspace: &'a Workspace,
    pub layer: Layer,
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct SourcesFile {
    version: u32,
    sources: Vec<Source>,
}

impl Workspace {
    pub fn imports(&self, layer: Layer) -> Imports<'_> {
        Imports { workspace: self, layer, folder: self.archive(layer).folder.join("imports") }
    }

    /// The project's, if there is one, and the user's.
    pub fn all_imports(&self) -> Vec<Imports<'_>> {
        let project = self.project.as_ref().map(|_| Layer::Project);
        project.into_iter().chain([Layer::User]).map(|layer| self.imports(layer)).collect()
    }
}

impl Imports<'_> {
    /// It stands as a project of its own. So another team's CONNECT admits what it graded, and does
    /// not make this layer refuse every other version, as the layer's own would.
    pub(crate) fn archive(&self) -> Archive {
        Archive { folder: self.folder.clone(), project: Some(self.folder.clone()) }
    }

    fn sources_path(&self) -> PathBuf {
        self.folder.join("sources.json")
    }

    pub fn sources(&self) -> Result<Vec<Source>, StateError> {
        let file = read_versioned::<SourcesFile>(&self.sources_path(), SOURCES_VERSION)?;
        Ok(file.map(|file| file.sources).unwrap_or_default())
    }

    /// The caller holds the lock.
    fn edit_sources(&self, edit: impl FnOnce(&mut Vec<Source>)) -> Result<(), StateError> {
        let (path, before) = (self.sources_path(), self.sources()?);
        let mut file = SourcesFile { version: SOURCES_VERSION, sources: before.clone() };
        edit(&mut file.sources);
        if file.sources != before {
            write_atomic(&path, to_pretty_json(&path, &file)?.as_bytes(), Access::Shared)?;
        }
        Ok(())
    }

    /// The sheets or revocations that came from `source`.
    pub fn files_from(&self, source: &Source, kind: Kind) -> Result<Vec<PathBuf>, StateError> {
        Ok(list_folder(&self.folder.join(kind.folder()), &format!(".{}.json", source.id()))?)
    }

    /// Forgets `source` and its sheets, and counts them. What it revoked or rejected stays so.
    pub fn remove(&self, source: &Source) -> Result<usize, StateError> {
        let _lock = self.workspace.places.lock("imports")?;
        self.refuse_links()?;
        let is_rejection = |path: &PathBuf| {
            unverified(path).is_some_and(|it| it.outcome.verdict == vetgate_model::Verdict::Reject)
        };
        let mut sheets = self.files_from(source, Kind::Sheet)?;
        sheets.retain(|path| !is_rejection(path));
        for path in &sheets {
            remove_file(&path.with_added_extension("sig"))?;
            remove_file(path)?;
        }
        self.remove_unnamed_locks()?;
        self.workspace.places.announce_change()?;
        // Last, since without it the command could not be run again.
        self.edit_sources(|sources| sources.retain(|it| it.id() != source.id()))?;
        Ok(sheets.len())
    }

    fn remove_unnamed_locks(&self) -> Result<(), StateError> {
        let lock_of = |path: &PathBuf| unverified(path)?.subject.artifact.lock().cloned();
        let named: Vec<_> = self.archive().all_sheets()?.iter().filter_map(lock_of).collect();
        for path in list_folder(&self.folder.join(Kind::Lock.folder()), ".json")? {
            if matches!(Lock::read(&path), Ok(Some(lock)) if !named.contains(&lock.digest())) {
                remove_file(&path)?;
            }
        }
        Ok(())
    }

    /// A cloned project could aim these folders anywhere.
    fn refuse_links(&self) -> Result<(), FileError> {
        let inner = Kind::ALL.map(|kind| self.folder.join(kind.folder()));
        let folders = self.folder.ancestors().take(2).chain(inner.iter().map(PathBuf::as_path));
        match folders.filter(|_| self.layer == Layer::Project).find(|it| it.is_symlink()) {
            Some(link) => Err(FileError::malformed(link, "it is a link; make it a real folder")),
            None => Ok(()),
        }
    }
}

/// For tidying up only.
fn unverified(path: &Path) -> Option<Sheet> {
    read_versioned(path, SHEET_VERSION).ok().flatten()
}
