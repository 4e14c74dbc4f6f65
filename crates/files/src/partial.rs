//! The file that is written in place of another, until it is whole.

use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use crate::Access;
use crate::write::folder_of;

/// A new file beside `path`, to be persisted there while it is still open.
///
/// It is named after `path` and locked, so the next write clears away one that a killed process
/// left. Only while another process writes the same file does it get a random name.
pub fn partial_for(path: &Path, access: Access) -> io::Result<NamedTempFile> {
    let mut builder = Builder::new();
    builder.suffix(".partial");
    #[cfg(unix)]
    {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(access.mode(0o666)));
        if let Some(file) = named::claim(&builder, path) {
            return Ok(file);
        }
    }
    #[cfg(not(unix))]
    let _ = access;
    builder.tempfile_in(folder_of(path))
}

/// Clears away what a killed process left of `path`, which may be a secret.
pub(crate) fn remove_abandoned(path: &Path) {
    #[cfg(unix)]
    named::clear(path);
    #[cfg(not(unix))]
    let _ = path;
}

/// Only the holder of such a file's lock renames or removes it.
#[cfg(unix)]
mod named {
    use std::ffi::OsString;
    use std::fs::{self, File, TryLockError};
    use std::os::unix::fs::MetadataExt;

    use super::{Builder, NamedTempFile, Path, folder_of};

    pub(super) fn claim(builder: &Builder<'_, '_>, path: &Path) -> Option<NamedTempFile> {
        let (folder, prefix) = (folder_of(path), prefix_for(path)?);
        clear(path);
        let mut file = builder.clone().prefix(&prefix).rand_bytes(0).tempfile_in(folder).ok()?;
        // Until it is locked, another writer can take it for abandoned.
        let is_taken = matches!(file.as_file().try_lock(), Err(TryLockError::WouldBlock));
        let is_ours = !is_taken && is_at(file.as_file(), file.path());
        file.disable_cleanup(!is_ours);
        is_ours.then_some(file)
    }

    pub(super) fn clear(path: &Path) {
        if let Some(prefix) = prefix_for(path) {
            remove_if_abandoned(&folder_of(path).join(prefix).with_added_extension("partial"));
        }
    }

    fn prefix_for(path: &Path) -> Option<OsString> {
        let mut prefix = OsString::from(".");
        prefix.push(path.file_name()?);
        Some(prefix)
    }

    fn remove_if_abandoned(path: &Path) {
        if fs::symlink_metadata(path).is_ok_and(|it| it.is_file())
            && let Ok(file) = File::open(path)
            && file.try_lock().is_ok()
            && is_at(&file, path)
        {
            let _ = fs::remove_file(path);
        }
    }

    fn is_at(file: &File, path: &Path) -> bool {
        let both = file.metadata().ok().zip(fs::symlink_metadata(path).ok());
        both.is_some_and(|(open, named)| (open.dev(), open.ino()) == (named.dev(), named.ino()))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::write_atomic;

    #[test]
    fn an_abandoned_one_is_cleared_away_and_one_in_use_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let (path, left) = (folder.path().join("a.json"), folder.path().join(".a.json.partial"));
        fs::write(&left, "half").unwrap();
        let in_use = partial_for(&path, Access::Private).unwrap();
        assert_eq!((in_use.path(), fs::read(&left).unwrap()), (left.as_path(), vec![]));
        write_atomic(&path, b"other", Access::Private).unwrap();
        in_use.persist(&path).unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn an_abandoned_one_goes_with_its_file() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(".a.json.partial"), "half a secret").unwrap();
        assert!(!crate::remove_file(&folder.path().join("a.json")).unwrap());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }

    #[test]
    fn a_link_under_its_name_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let [path, victim] = ["a", "victim"].map(|name| folder.path().join(name));
        fs::write(&victim, "kept").unwrap();
        std::os::unix::fs::symlink(&victim, folder.path().join(".a.partial")).unwrap();
        write_atomic(&path, b"new", Access::Shared).unwrap();
        assert_eq!([path, victim].map(|it| fs::read_to_string(it).unwrap()), ["new", "kept"]);
    }

    #[test]
    fn writers_without_a_lock_never_mix_or_fail() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("a");
        std::thread::scope(|scope| {
            for byte in 0..4 {
                scope.spawn(move || {
                    for _ in 0..50 {
                        write_atomic(path, &[byte; 999], Access::Private).unwrap();
                        let read = fs::read(path).unwrap();
                        assert_eq!(read, [read[0]; 999]);
                    }
                });
            }
        });
    }
}
