//! Putting a file or folder in its place, which Windows refuses while another program holds either.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use tempfile::NamedTempFile;

/// A virus scanner lets go of a new file well within this.
const PATIENCE: Duration = Duration::from_secs(if cfg!(windows) { 3 } else { 0 });
const PAUSE: Duration = Duration::from_millis(20);
/// Windows's codes for a denied access and a sharing violation.
const IN_USE: [i32; 2] = [5, 32];

/// As [`fs::rename`], and waits a little for whoever is in the way.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let began = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if may_be_in_use(&error) && began.elapsed() < PATIENCE => {
                std::thread::sleep(PAUSE);
            }
            Err(error) if may_be_in_use(&error) => {
                let problem = format!("{error}; if a program has it open, close that");
                return Err(io::Error::new(error.kind(), problem));
            }
            other => return other,
        }
    }
}

fn may_be_in_use(error: &io::Error) -> bool {
    cfg!(windows) && error.raw_os_error().is_some_and(|code| IN_USE.contains(&code))
}

/// Moves `file` to `path` while it is still open, and so still locked. If that fails, it is removed.
pub fn persist(file: NamedTempFile, path: &Path) -> io::Result<()> {
    // Its own `persist` cannot replace a file that someone is reading, on Windows.
    let (_open, partial) = file.keep()?;
    rename(&partial, path).inspect_err(|_| drop(fs::remove_file(&partial)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Access, write_atomic};

    #[test]
    fn a_reader_does_not_fail_a_write() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        fs::write(&path, "old").unwrap();
        let reader = fs::File::open(&path).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                std::thread::sleep(5 * PAUSE);
                assert_eq!(io::read_to_string(reader).unwrap(), "old");
            });
            write_atomic(&path, b"new", Access::Private).unwrap();
        });
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }

    #[test]
    fn a_file_that_finds_no_place_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let file = NamedTempFile::new_in(&folder).unwrap();
        assert!(persist(file, &folder.path().join("missing/a")).is_err());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}
