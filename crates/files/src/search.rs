use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Where programs are sought when `PATH` is not set.
pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// `PATH`, which a client need not pass on.
pub fn search_path() -> OsString {
    std::env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.into())
}

/// The first executable called `name` in the absolute folders of `search_path`.
///
/// Relative entries are skipped: they would let the current project supply its own `npm` or `git`.
pub fn find_program(name: &str, search_path: &OsStr) -> Option<PathBuf> {
    let mut folders = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
    folders.find_map(|folder| program_at(&folder.join(name)))
}

/// The executable that `path` names. On Windows its ending can be left out.
pub fn program_at(path: &Path) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &["exe", "cmd", "bat", ""] } else { &[""] };
    endings.iter().map(|ending| path.with_added_extension(ending)).find(|path| is_executable(path))
}

fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}
