use std::io;
use std::path::{Path, PathBuf};

/// The next step in every error that a full disk causes.
pub const MAKE_ROOM: &str = "free some space there, and try again";

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot {action} {}: {cause}{}", path.display(), advice(cause))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is larger than the limit of {}", path.display(), size(*limit))]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("{}: {problem}", path.display())]
    Malformed { path: PathBuf, problem: String },
    #[error(
        "{} has format version {found}, and this vetgate reads up to {known}; upgrade vetgate",
        path.display()
    )]
    TooNew { path: PathBuf, found: u64, known: u32 },
}

fn advice(cause: &io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => format!("; {MAKE_ROOM}"),
        _ => String::new(),
    }
}

fn size(bytes: u64) -> String {
    match bytes >> 20 {
        0 => format!("{} KiB", bytes >> 10),
        whole => format!("{whole} MiB"),
    }
}

impl FileError {
    /// For `map_err`: completes "cannot `action` `path`".
    pub fn during(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }

    pub fn malformed(path: &Path, problem: impl ToString) -> Self {
        Self::Malformed { path: path.to_owned(), problem: problem.to_string() }
    }
}
