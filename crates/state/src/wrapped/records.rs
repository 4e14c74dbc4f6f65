//! The entries that `protect` has wrapped, so that their files are found again from anywhere.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use vetgate_clients::{Entry, Scope};
use vetgate_files::{Access, RealPath, read_versioned, to_pretty_json, write_atomic};
use vetgate_subject::Vault;

use crate::{Places, StateError};

const VERSION: u32 = 1;

/// It holds no secret, and grants nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrapRecord {
    pub name: String,
    pub client: String,
    pub scope: Scope,
    pub file: PathBuf,
    /// The keys that lead to it in that file.
    pub place: Vec<String>,
    /// Where its launcher and runtime were found, for a client with a bare `PATH`.
    #[serde(default)]
    pub search: Vec<PathBuf>,
    /// For whoever unwraps it.
    #[serde(default)]
    pub undo: serde_json::Value,
}

impl WrapRecord {
    pub fn of(entry: &Entry) -> Self {
        Self {
            name: entry.name.clone(),
            client: entry.client.id.to_owned(),
            scope: entry.scope,
            file: entry.file.clone(),
            place: entry.place(),
            search: Vec::new(),
            undo: serde_json::Value::Null,
        }
    }

    pub fn is_about(&self, entry: &Entry) -> bool {
        self.place == entry.place() && is_same_file(&self.file, &entry.file)
    }
}

pub(super) fn is_same_file(one: &std::path::Path, other: &std::path::Path) -> bool {
    one == other || one.real_path().is_ok_and(|real| other.real_path().ok() == Some(real))
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    entries: Vec<WrapRecord>,
}

impl Places {
    /// The oldest is first.
    pub fn wrap_records(&self) -> Result<Vec<WrapRecord>, StateError> {
        let stored = read_versioned::<Stored>(&self.state.join("wrapped.json"), VERSION)?;
        Ok(stored.map(|it| it.entries).unwrap_or_default())
    }

    pub fn update_wrap_records(
        &self,
        change: impl FnOnce(&mut Vec<WrapRecord>),
    ) -> Result<(), StateError> {
        let _lock = self.lock("wrapped")?;
        let (path, before) = (self.state.join("wrapped.json"), self.wrap_records()?);
        let mut stored = Stored { version: VERSION, entries: before.clone() };
        change(&mut stored.entries);
        if stored.entries != before {
            write_atomic(&path, to_pretty_json(&path, &stored)?.as_bytes(), Access::Private)?;
        }
        Ok(())
    }

    /// Held while a client's file is read and written again.
    pub fn lock_client_files(&self) -> Result<vetgate_files::FileLock, StateError> {
        self.lock("clients")
    }

    /// Secrets that were moved out of clients' configs.
    pub fn vault(&self) -> Vault {
        Vault::new(&self.state.join("secrets"))
    }
}
