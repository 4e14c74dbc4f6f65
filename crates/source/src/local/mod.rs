//! Code that is on this machine already.

mod imports;
mod program;
mod project;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;
use vetgate_files::{FileError, RealPath};
use vetgate_model::{Artifact, ArtifactKind, LocalCommand, ServerId};
use vetgate_sign::digest_json;

use self::project::Project;
use crate::ecosystems::npm::batch;
use crate::hash::sha256_hex;
use crate::runtime::family_of;
use crate::start::Head;
use crate::{CodeMap, Place, SourceError, Start};

#[derive(Clone, Debug)]
pub struct LocalCode {
    /// The script or program, with links resolved.
    pub path: PathBuf,
    pub artifact: Artifact,
    pub start: Start,
}

/// Digests a local program or script with its project's source. None of that code is run.
pub fn inspect_local(
    command: &LocalCommand,
    cwd: &Path,
    dev: bool,
) -> Result<LocalCode, SourceError> {
    let is_direct = command.interpreter.is_empty();
    let named =
        if is_direct { program::locate(&command.code, cwd)? } else { cwd.join(&command.code) };
    // On other systems a package's command is a link, which the next line follows.
    let script = (cfg!(windows) && is_direct).then(|| batch::target_of(&named));
    let named = script.flatten().unwrap_or(named);
    let path = named.real_path().map_err(FileError::during("find", &named))?;
    if !path.is_file() {
        return Err(FileError::malformed(&named, "not a file; name the script or program").into());
    }
    if is_direct && program::is_shim(&named) {
        let problem = "a version manager's shim, which stands for other code; name that program";
        return Err(FileError::malformed(&named, problem).into());
    }
    let interpreter = match Head::of_file(&path) {
        // With `env NAME=value` or an option of env's own, the system knows best.
        Some(Head::Script(words))
            if is_direct
                && words.first().is_some_and(|it| !it.contains('=') && !it.starts_with('-')) =>
        {
            words
        }
        _ => command.interpreter.clone(),
    };
    let mut start = match interpreter.split_first() {
        None => program::start(named),
        Some((name, options)) => {
            let mut start = program::start(program::interpreter(name, cwd)?);
            start.args = options.iter().cloned().chain([named.display().to_string()]).collect();
            start.reads.push(named);
            start.runtime = Some(family_of(&start.program));
            start
        }
    };
    let project = Project::of(&path, is_direct && program::is_bare(&command.code))?;
    start.place = Place::Known(Box::new(project.code_map()));
    start.reads.extend(project.reads());
    start.reads.sort();
    start.reads.dedup();
    let artifact = if dev {
        let server = ServerId::path(&path.to_string_lossy());
        unpinned_artifact(&server, "`dev = true` is set; remove that to pin it")
    } else {
        pinned(&project, &start.program)?
    };
    Ok(LocalCode { path, artifact, start })
}

/// The files of local code that its digest covers, relative to the map's root. Links are left out.
pub fn covered_files(map: &CodeMap) -> Result<Vec<PathBuf>, FileError> {
    let mut files = Vec::new();
    for entry in &map.entries {
        let project = Project::of(entry, false)?;
        let is_same = project.code_map().root == map.root;
        files.extend(if is_same { project } else { Project::of(entry, true)? }.files()?);
    }
    files.retain(|file| map.root.join(file).symlink_metadata().is_ok_and(|it| it.is_file()));
    Ok(files)
}

fn pinned(project: &Project, program: &Path) -> Result<Artifact, SourceError> {
    let files: BTreeMap<_, _> = project.digests()?;
    // An interpreter that the project brings along is its code, not this machine's runtime.
    let real = program.real_path().ok().filter(|real| project.holds_other(real));
    let interpreter = real.map(|real| sha256_hex(&real)).transpose()?;
    let content = json!({"entry": project.entry(), "files": files, "interpreter": interpreter});
    let kind = ArtifactKind::Local { file_count: files.len(), coverage: project.coverage() };
    Ok(Artifact { digest: digest_json("artifact/local", &content), kind })
}

/// How to start a launcher whose code is not pinned, as the client would have.
pub fn start_unpinned(program: &str, cwd: &Path) -> Result<Start, SourceError> {
    Ok(program::start(program::locate(program, cwd)?))
}

/// How to start this machine's interpreter `name`.
pub(crate) fn start_interpreter(name: &str) -> Result<Start, SourceError> {
    let mut start = program::start(program::interpreter(name, Path::new("/"))?);
    start.runtime = Some(family_of(&start.program));
    Ok(start)
}

/// `reason` completes "its code is not pinned, because …", and is no part of the digest.
pub fn unpinned_artifact(server: &ServerId, reason: &str) -> Artifact {
    Artifact {
        digest: digest_json("artifact/unpinned", &json!(server)),
        kind: ArtifactKind::Unpinned { reason: reason.to_owned() },
    }
}
