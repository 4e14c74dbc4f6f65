//! Temporary folders that do not pile up, however their process ends.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{FileError, RealPath};

const PREFIX: &str = "vetgate-scratch-";
/// A folder is made before it is locked, so a younger one may be in use all the same.
const LEAST_AGE: Duration = Duration::from_secs(10);

/// A private folder, removed when dropped. One that a killed process left goes when the next is made.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    held: Option<File>,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> Result<Self, FileError> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let made = builder.prefix(PREFIX).tempdir_in(parent);
        let path = made.map_err(FileError::during("create a folder in", parent))?.keep();
        // A server tells of the real path, and on macOS the temporary folder lies behind a link.
        let path = path.real_path().unwrap_or(path);
        let scratch = Self { held: hold(&path), path };
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && scratch.is_older_kin(&entry)
                && is_abandoned(&entry.path())
            {
                remove(&entry.path());
            }
        }
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether `entry` is a folder of the same user, and no link.
    fn is_older_kin(&self, entry: &fs::DirEntry) -> bool {
        let Ok(other) = entry.metadata() else { return false };
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if !self.path.metadata().is_ok_and(|own| own.uid() == other.uid()) {
                return false;
            }
        }
        let age = other.modified().ok().and_then(|time| time.elapsed().ok());
        other.is_dir() && age.is_some_and(|age| age > LEAST_AGE)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.held = None;
        remove(&self.path);
    }
}

#[cfg(not(windows))]
fn hold(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|file| file.try_lock().is_ok())
}

#[cfg(not(windows))]
fn is_abandoned(folder: &Path) -> bool {
    hold(folder).is_some()
}

#[cfg(windows)]
use by_sharing::{hold, is_abandoned};

/// Windows locks no folder, but whoever has one open can forbid its deletion.
#[cfg(windows)]
mod by_sharing {
    use std::os::windows::fs::OpenOptionsExt;

    use super::{File, Path};

    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    const SHARE_READ_AND_WRITE: u32 = 3;
    const DELETE: u32 = 0x0001_0000;

    pub(super) fn hold(folder: &Path) -> Option<File> {
        let mut options = File::options();
        options.read(true).share_mode(SHARE_READ_AND_WRITE);
        options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder).ok()
    }

    pub(super) fn is_abandoned(folder: &Path) -> bool {
        let mut options = File::options();
        options.access_mode(DELETE).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder).is_ok()
    }

    #[test]
    fn a_folder_is_abandoned_once_nobody_holds_it() {
        let folder = tempfile::tempdir().unwrap();
        let held = hold(folder.path());
        assert!(!is_abandoned(folder.path()));
        drop(held);
        assert!(is_abandoned(folder.path()));
    }
}

/// A server may have made its folders read-only, as Go does with its module cache.
fn remove(root: &Path) {
    if fs::remove_dir_all(root).is_err() {
        unlock_folders(root);
        let _ = fs::remove_dir_all(root);
    }
}

fn unlock_folders(root: &Path) {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        #[cfg(unix)]
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_an_abandoned_folder_is_swept() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::new_in(parent.path()).unwrap();
        let [left, young, foreign] = [&format!("{PREFIX}left"), &format!("{PREFIX}young"), "other"]
            .map(|name| parent.path().join(name));
        for folder in [&left, &young, &foreign] {
            fs::create_dir_all(folder.join("inner")).unwrap();
        }
        symlink(&foreign, parent.path().join(format!("{PREFIX}link"))).unwrap();
        for folder in [in_use.path(), &left, &foreign] {
            File::open(folder).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let own = Scratch::new_in(parent.path()).unwrap().path().to_owned();
        assert!(!left.exists() && !own.exists());
        assert!(in_use.path().exists() && young.exists() && foreign.join("inner").exists());
    }

    #[test]
    fn its_path_goes_through_no_link() {
        let parent = tempfile::tempdir().unwrap();
        symlink(&parent, parent.path().join("link")).unwrap();
        let scratch = Scratch::new_in(&parent.path().join("link")).unwrap();
        assert_eq!(scratch.path().parent().unwrap(), parent.path().real_path().unwrap());
    }

    #[test]
    fn read_only_folders_are_unlocked_but_not_through_a_link() {
        let parent = tempfile::tempdir().unwrap();
        let [root, inner, outside] = ["a", "a/b/c", "d"].map(|name| parent.path().join(name));
        for folder in [&inner, &outside] {
            fs::create_dir_all(folder).unwrap();
            fs::set_permissions(folder, fs::Permissions::from_mode(0o500)).unwrap();
        }
        symlink(&outside, root.join("link")).unwrap();
        unlock_folders(&root);
        let modes = [inner, outside].map(|it| it.metadata().unwrap().permissions().mode() & 0o777);
        assert_eq!(modes, [0o700, 0o500]);
    }
}
