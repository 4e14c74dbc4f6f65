use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use vetgate_files::{Access, FileError, create_folder};

use crate::OauthError;

const POLL: Duration = Duration::from_millis(10);

/// A lock among processes, released when dropped. Unlike `FileLock`, the wait for it can end,
/// since its holder may be waiting for a network or a person.
pub(crate) struct Lock {
    _held: File,
}

impl Lock {
    /// `None` if another still holds it after `patience`.
    pub(crate) fn acquire(path: &Path, patience: Duration) -> Result<Option<Self>, OauthError> {
        path.parent().map_or(Ok(()), |folder| create_folder(folder, Access::Private))?;
        let file = OpenOptions::new().create(true).read(true).append(true).open(path);
        let (file, started) = (file.map_err(FileError::during("lock", path))?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { _held: file })),
                Err(TryLockError::Error(cause)) => Err(FileError::during("lock", path)(cause))?,
                Err(TryLockError::WouldBlock) if started.elapsed() >= patience => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
            }
        }
    }
}
