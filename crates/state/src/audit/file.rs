//! The log's files by name, and whether anyone still writes one.
//!
//! Beside each file that is not closed lies a marker, which its writer keeps locked. So a file
//! without its closing record was shortened if it has no marker, and abandoned if the lock is free.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use vetgate_files::{FileError, list_folder};

pub(super) const SUFFIX: &str = ".jsonl";
/// Files of nothing but routine calls.
pub(super) const ROUTINE_SUFFIX: &str = ".calls.jsonl";
const TIME_FORMAT: &str = "%Y%m%dT%H%M%SZ";

/// No record in the file is older than `start`.
pub(super) fn new_name(start: Timestamp, suffix: &str) -> String {
    // Containers that share a state folder can have the same process id.
    let (process, unique) = (std::process::id(), getrandom::u64().unwrap_or_default());
    format!("{}-{process}-{unique:016x}{suffix}", start.strftime(TIME_FORMAT))
}

/// Whether the file is due a closing record. Releases that wrote none gave shorter names.
pub(super) fn is_framed(name: &str) -> bool {
    name.split(['-', '.']).nth(2).is_some_and(|unique| unique.len() == 16)
}

/// Oldest first. A pipe or a device of such a name would never end, and is left out.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut files = list_folder(folder, SUFFIX)?;
    files.retain(|path| path.is_file());
    Ok(files)
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn start_of(name: &str) -> Option<Timestamp> {
    let time = DateTime::strptime(TIME_FORMAT, name.split('-').next()?).ok()?;
    TimeZone::UTC.to_timestamp(time).ok()
}

pub(super) fn marker_of(path: &Path) -> PathBuf {
    path.with_extension("open")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Writer {
    /// Also where the file system cannot tell.
    Running,
    Gone,
    Finished,
}

pub(super) fn writer_of(path: &Path) -> Writer {
    let marker = marker_of(path);
    match File::open(&marker) {
        Err(error) if error.kind() == ErrorKind::NotFound => Writer::Finished,
        // A writer that finishes takes the marker away before it lets go of the lock.
        Ok(file) if file.try_lock_shared().is_ok() => match marker.exists() {
            true => Writer::Gone,
            false => Writer::Finished,
        },
        _ => Writer::Running,
    }
}
