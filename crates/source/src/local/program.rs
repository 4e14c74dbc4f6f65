//! Finding a program, and what it needs to start, without starting it.

use std::path::{Path, PathBuf};

use vetgate_files::{FileError, RealPath, program_at, read_text};

use crate::runtime::{Node, Python, family_of, files_beside};
use crate::{SourceError, Start, tool};

pub(super) fn is_bare(name: &str) -> bool {
    !name.contains(std::path::is_separator)
}

/// Links are kept: a virtual environment's Python, for one, goes by the name it is started under.
pub(super) fn locate(name: &str, cwd: &Path) -> Result<PathBuf, SourceError> {
    if is_bare(name) {
        return tool::find(name, "install it, or give its full path");
    }
    let path = cwd.join(name);
    let path = program_at(&path).unwrap_or(path);
    let found = path.metadata().and_then(|_| std::path::absolute(&path));
    Ok(found.map_err(FileError::during("find", &path))?)
}

/// Whether it belongs to pyenv, asdf, mise, Volta or the like.
pub(super) fn is_shim(program: &Path) -> bool {
    program.parent().is_some_and(|folder| folder.ends_with("shims"))
        || program.real_path().is_ok_and(|real| real.ends_with("volta-shim"))
}

/// The interpreter itself, where the user's `PATH` has a shim for Node or Python.
pub(super) fn interpreter(name: &str, cwd: &Path) -> Result<PathBuf, SourceError> {
    // A first line may name a place that only Unix has.
    let bare = name.rsplit('/').next().filter(|_| cfg!(windows) && name.starts_with('/'));
    let name = bare.unwrap_or(name);
    // Python's installer for Windows gives it no other name.
    let plain = |error| match cfg!(windows) && name == "python3" {
        true => locate("python", cwd),
        false => Err(error),
    };
    let found = locate(name, cwd).or_else(plain)?;
    // It only finds the Python of the developer tools.
    let is_apples_stub = cfg!(target_os = "macos") && found == Path::new("/usr/bin/python3");
    if !(is_apples_stub || is_bare(name) && is_shim(&found)) {
        return Ok(found);
    }
    // Asked away from the project, whose `.tool-versions` could name a program of its own.
    let outside = found.ancestors().last().unwrap_or(&found);
    Ok(match family_of(&found).as_str() {
        "node" => Node::behind(&found, outside)?.runtime.program,
        "python" => Python::behind(&found, outside)?.runtime.program,
        _ => found,
    })
}

pub(super) fn start(program: PathBuf) -> Start {
    let mut reads = vec![program.clone()];
    reads.extend(program.real_path().iter().flat_map(|real| files_beside(real)));
    reads.extend(environment_of(&program).unwrap_or_default());
    reads.retain(|path| path.is_absolute() && path.exists());
    Start { program, reads, ..Start::default() }
}

/// The parts of the virtual environment that `program` is in, and the links to its base Python.
fn environment_of(program: &Path) -> Option<Vec<PathBuf>> {
    let root = program.parent()?.parent()?;
    read_text(&root.join("pyvenv.cfg"), 1 << 16).ok()??;
    Some(["pyvenv.cfg", "bin", "lib", "lib64"].map(|part| root.join(part)).to_vec())
}
