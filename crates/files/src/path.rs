//! Paths that mean the same on every system.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};

const WINDOWS_DEVICES: [&str; 6] = ["con", "conin$", "conout$", "prn", "aux", "nul"];

pub trait RealPath {
    /// The absolute path with links followed.
    ///
    /// On Windows, [`Path::canonicalize`] starts it with `\\?\`. Node cannot start a script that is
    /// named so, and no other spelling of the path equals it.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        dunce::canonicalize(self)
    }
}

/// `path` without `.` and `..`, by its text alone: no link is followed.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            Component::CurDir => {}
            other => plain.push(other),
        }
    }
    plain
}

/// `path` without its `.` parts, if it names something below whatever folder it is joined to.
pub fn inside(path: &Path) -> Option<PathBuf> {
    let name_of = |part| match part {
        Component::Normal(name) if !(cfg!(windows) && is_special_on_windows(name)) => Some(name),
        _ => None,
    };
    path.components().filter(|part| *part != Component::CurDir).map(name_of).collect()
}

/// A colon starts a drive or a hidden stream, and Windows drops dots and spaces from a name's end.
fn is_special_on_windows(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let name = name.trim_end_matches(['.', ' ']);
    let port = name.strip_prefix("com").or(name.strip_prefix("lpt"));
    name.is_empty()
        || name.contains(':')
        || WINDOWS_DEVICES.contains(&name)
        || port.is_some_and(|number| number.chars().map(char::is_numeric).eq([true]))
}

/// `text` with `/` between the parts of a path, as on other systems.
pub fn with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_that_stays_below_is_inside() {
        assert_eq!(inside("./a/./b".as_ref()), Some(Path::new("a").join("b")));
        for path in ["/a", "a/../b", ".."] {
            assert_eq!(inside(path.as_ref()), None, "{path}");
        }
        assert_eq!(inside("a/C:b".as_ref()).is_none(), cfg!(windows));
    }

    #[test]
    fn drives_streams_and_devices_are_special_on_windows() {
        for name in ["C:x", "a.js:hidden", ".. ", "...", "NUL", "con.", "COM1", "lpt²"] {
            assert!(is_special_on_windows(name.as_ref()), "{name}");
        }
        for name in [".bin", "aux.js", "com", "com10", "common", "console"] {
            assert!(!is_special_on_windows(name.as_ref()), "{name}");
        }
    }

    #[test]
    fn a_real_path_is_spelled_as_people_do() {
        let real = std::env::temp_dir().real_path().unwrap();
        assert!(real.is_absolute() && !real.to_string_lossy().starts_with(r"\\?\"), "{real:?}");
    }
}
