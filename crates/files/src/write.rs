use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use crate::partial::remove_abandoned;
use crate::{FileError, partial_for, persist};

/// Who may read a new file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only its owner: keys and user state.
    Private,
    /// Whoever the umask allows: files meant for git.
    Shared,
}

impl Access {
    #[cfg(unix)]
    pub(crate) fn mode(self, widest: u32) -> u32 {
        match self {
            Self::Private => widest & 0o700,
            Self::Shared => widest,
        }
    }
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "a folder inherits its access there"))]
pub fn create_folder(path: &Path, access: Access) -> Result<(), FileError> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, access.mode(0o777));
    builder.recursive(true).create(path).map_err(FileError::during("create", path))
}

/// Replaces `path` so that a reader, or a crash, finds the old content or the new, never a mix.
///
/// An existing file keeps its permissions. A link is replaced, not followed, so that a cloned
/// repository cannot aim a write at another file.
pub fn write_atomic(path: &Path, content: &[u8], access: Access) -> Result<(), FileError> {
    replace(path, content, access, |_, _| ())
}

/// As [`write_atomic`], and an existing file keeps its owner. Only root can give a file away, and
/// only root would otherwise take it from its user.
pub fn write_for_owner(path: &Path, content: &[u8], access: Access) -> Result<(), FileError> {
    replace(path, content, access, |new, old| {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(new, Some(old.uid()), Some(old.gid()));
        }
        #[cfg(not(unix))]
        let _ = (new, old);
    })
}

fn replace(
    path: &Path,
    content: &[u8],
    access: Access,
    inherit: fn(&File, &fs::Metadata),
) -> Result<(), FileError> {
    let folder = folder_of(path);
    create_folder(folder, access)?;
    let write = || -> io::Result<()> {
        let file = partial_for(path, access)?;
        if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
            file.as_file().set_permissions(old.permissions())?;
            inherit(file.as_file(), &old);
        }
        file.as_file().write_all(content)?;
        file.as_file().sync_all()?;
        persist(file, path)?;
        // Not every file system can sync a folder, and the content is safe either way.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    };
    write().map_err(FileError::during("write", path))
}

/// Removes `path` and any write of it that was cut short, and says whether it was there.
pub fn remove_file(path: &Path) -> Result<bool, FileError> {
    remove_abandoned(path);
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        other => other.map(|()| true).map_err(FileError::during("remove", path)),
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An exclusive lock among processes, released when dropped or when its holder dies.
#[derive(Debug)]
pub struct FileLock {
    _held: File,
}

impl FileLock {
    /// Waits for the lock that the file at `path` stands for, creating the file if need be.
    pub fn acquire(path: &Path) -> Result<Self, FileError> {
        create_folder(folder_of(path), Access::Private)?;
        // Windows locks no file that is open only for appending.
        let file = OpenOptions::new().create(true).read(true).append(true).open(path);
        file.and_then(|file| file.lock().map(|()| Self { _held: file }))
            .map_err(FileError::during("lock", path))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_new_private_file_is_private_and_an_old_file_keeps_its_mode() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/file");
        let mode = || fs::metadata(&path).unwrap().permissions().mode() & 0o777;
        write_atomic(&path, b"one", Access::Private).unwrap();
        assert_eq!(mode(), 0o600);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        write_atomic(&path, b"two", Access::Private).unwrap();
        assert_eq!((mode(), fs::read(&path).unwrap()), (0o640, b"two".to_vec()));
    }

    #[test]
    fn a_link_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let (link, victim) = (folder.path().join("link"), folder.path().join("victim"));
        fs::write(&victim, "kept").unwrap();
        symlink(&victim, &link).unwrap();
        write_atomic(&link, b"new", Access::Shared).unwrap();
        assert_eq!(fs::read_to_string(victim).unwrap(), "kept");
    }

    #[test]
    fn a_lock_serialises_read_modify_write() {
        let folder = tempfile::tempdir().unwrap();
        let (lock, counter) = (folder.path().join("lock"), folder.path().join("counter"));
        fs::write(&counter, "0").unwrap();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let _lock = FileLock::acquire(&lock).unwrap();
                    let next = fs::read_to_string(&counter).unwrap().parse::<u8>().unwrap() + 1;
                    write_atomic(&counter, next.to_string().as_bytes(), Access::Private).unwrap();
                });
            }
        });
        assert_eq!(fs::read_to_string(&counter).unwrap(), "8");
    }
}
