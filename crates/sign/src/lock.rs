use std::path::Path;

use vetgate_files::{FileError, FileLock};

/// The lock is a file of its own, because an atomic write replaces the file at `path`.
pub(crate) fn lock_for(path: &Path) -> Result<FileLock, FileError> {
    FileLock::acquire(&path.with_added_extension("lock"))
}
