use std::time::Duration;

use vetgate_files::{FileError, MAKE_ROOM};

/// After `Database` or `TimedOut`, a write may or may not have been made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The URL is left out, since it may hold a password.
    #[error("the database URL is neither sqlite:PATH nor a well-formed postgres:// URL")]
    BadUrl,
    #[error("the database failed: {0}")]
    Database(String),
    #[error("the database did not answer within {} seconds", .0.as_secs())]
    TimedOut(Duration),
    #[error("too many audit records are waiting for the database")]
    Overloaded,
    #[error("the schema has version {found}, and this vetgate knows {known}; upgrade vetgate")]
    LaterSchema { found: i64, known: i64 },
    #[error("{0} calls of this user are waiting for an answer already")]
    TooManyPending(usize),
    #[error("{what} is longer than {limit} bytes")]
    TooLong { what: &'static str, limit: usize },
    #[error("an API key with this id exists already")]
    DuplicateKey,
    #[error("a record is malformed: {0}")]
    Malformed(String),
    #[error("{0}")]
    File(String),
    #[error("the backup cannot be used: {0}")]
    BadBackup(&'static str),
    #[error("the database holds records already; restore into a new one")]
    NotEmpty,
    #[error("the system gave no random bytes")]
    NoRandomness,
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(match error {
            sqlx::Error::PoolTimedOut => "no connection could be had in time".to_owned(),
            other if may_be_full(&other) => {
                format!("{other}; if the database's disk is full, {MAKE_ROOM}")
            }
            other => other.to_string(),
        })
    }
}

/// SQLite tells a full disk from other failed writes only for some of its calls.
fn may_be_full(error: &sqlx::Error) -> bool {
    const POSTGRES_DISK_FULL: &str = "53100";
    /// `SQLITE_IOERR`, `SQLITE_FULL` and `SQLITE_CANTOPEN`, in the low byte of a code.
    const SQLITE: [u32; 3] = [10, 13, 14];
    let Some(error) = error.as_database_error() else { return false };
    let code = error.code().unwrap_or_default();
    match error.try_downcast_ref::<sqlx::sqlite::SqliteError>() {
        Some(_) => code.parse::<u32>().is_ok_and(|code| SQLITE.contains(&(code & 0xFF))),
        None => code == POSTGRES_DISK_FULL,
    }
}

impl From<serde_json::Error> for StoreError {
    /// serde's own message can quote the value, which may be a secret.
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(format!("{:?} error at column {}", error.classify(), error.column()))
    }
}

impl From<FileError> for StoreError {
    fn from(error: FileError) -> Self {
        Self::File(error.to_string())
    }
}
