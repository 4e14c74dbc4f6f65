//! Asking git which files a repository tracks.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{FileError, RealPath, SYSTEM_PATH, find_program, search_path};

/// The nearest folder at or above `path` that is a git work tree.
pub fn work_tree_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Runs a read-only git command in `folder`, such that the repository's config starts no program.
pub fn git_in(folder: &Path, args: &[&str]) -> Result<Vec<u8>, FileError> {
    let run = || {
        let git = find_program("git", &search_path())
            .or_else(|| find_program("git", SYSTEM_PATH.as_ref()))
            .ok_or_else(|| io::Error::other("it is a repository, and git is not on PATH"))?;
        let output = Command::new(git)
            .args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*", "--literal-pathspecs"])
            .args(args)
            .current_dir(folder)
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE")
            .env_remove("GIT_WORK_TREE")
            .stdin(Stdio::null())
            .output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    };
    run().map_err(FileError::during("ask git about", folder))
}

/// Whether git tracks `path` or anything under it, at its own place or behind its links.
pub fn is_tracked(path: &Path) -> Result<bool, FileError> {
    let Ok(real) = path.real_path() else { return Ok(false) };
    let Some(root) = work_tree_of(&real) else { return Ok(false) };
    let inside = Path::new(".").join(real.strip_prefix(root).unwrap_or(&real));
    Ok(!git_in(root, &["ls-files", "-z", "--", &inside.to_string_lossy()])?.is_empty())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_is_tracked_once_a_file_in_it_is() {
        let repository = tempfile::tempdir().unwrap();
        let state = repository.path().join("state");
        fs::create_dir(&state).unwrap();
        fs::write(state.join("pin"), "").unwrap();
        git_in(repository.path(), &["init", "-q"]).unwrap();
        assert!(!is_tracked(&state).unwrap());
        git_in(repository.path(), &["add", "state"]).unwrap();
        assert!(is_tracked(&state).unwrap());
        assert!(is_tracked(repository.path()).unwrap());
    }
}
