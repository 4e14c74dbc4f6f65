//! The audit log. Each process writes its own hash-chained files, so no writer waits for another.

mod batch;
mod calls;
mod chain;
mod file;
mod read;
mod record;
mod tend;
#[cfg(test)]
mod tests;
mod trail;
mod usage;
mod verify;
mod write;

use std::path::PathBuf;

use serde_json::Value;
use vetgate_files::FileError;
use vetgate_secrets::Redactor;

pub use read::read_chain;
pub use record::{About, Details, Event, Record};
pub use tend::Tended;
pub use trail::Trail;
pub use usage::Usage;
pub use verify::{Damage, Problem, Verified};
pub use write::Log;

use crate::Places;

impl Places {
    /// A file is made when the first event is written.
    pub fn audit_log(&self, user: &str) -> Log {
        Log::new(self.audit_folder(), user)
    }

    /// Oldest first.
    pub fn audit_files(&self) -> Result<Vec<PathBuf>, FileError> {
        file::files_in(&self.audit_folder())
    }

    fn audit_folder(&self) -> PathBuf {
        self.state.join("audit")
    }
}

/// A call's arguments for the log: JSON text without secrets, cut short where long.
pub fn shown_arguments(arguments: &Value, redactor: &Redactor) -> String {
    redactor.redacted_json_text(arguments, record::TEXT_LIMIT)
}

/// A call's arguments for a prompt: without secrets, and uncut.
pub fn redacted_arguments(arguments: &Value, redactor: &Redactor) -> Value {
    redactor.redact_json(arguments)
}
