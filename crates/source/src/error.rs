use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use vetgate_files::FileError;
use vetgate_model::text::one_line;
use vetgate_sandbox::SandboxError;

use crate::BuildNeed;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    /// Also when the runtime has changed, and the install is due to be made again.
    #[error("its code is not installed for this machine's runtime; run `vetgate install`")]
    NotInstalled,
    /// The paths are relative to `folder`.
    #[error(
        "its installed code in {} is not what was installed ({})",
        folder.display(),
        differences(changed, added, missing)
    )]
    Tampered { folder: PathBuf, changed: Vec<String>, added: Vec<String>, missing: Vec<String> },
    #[error(
        "{} cannot be installed without a build, which runs its code; allow that build, or use a \
         version that has a wheel",
        some_of(&.0.iter().map(|need| need.package.clone()).collect::<Vec<_>>())
    )]
    NeedsBuild(Vec<BuildNeed>),
    #[error("`{}` is not on PATH; {fix}", one_line(program, 200))]
    MissingProgram { program: String, fix: &'static str },
    /// `output` is the end of what the program printed, made safe to show.
    #[error("cannot {action}:\n{output}")]
    Failed { action: String, output: String },
    #[error("cannot lock these packages: {0}")]
    Unlockable(String),
    #[error(
        "the archive of {package} is not the one in the lock or on the launch line; do not use \
         it until its host or its publisher explains why"
    )]
    WrongArchive { package: String },
    #[error("the lock is for other packages than the launch line names; review the server again")]
    WrongLock,
    #[error("cannot fetch it: {0}")]
    Unfetchable(String),
    /// No runtime or platform here suits the packages.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    NoCommand(String),
    #[error("cannot run a build in the sandbox: {0}")]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl From<vetgate_net::NetError> for SourceError {
    fn from(error: vetgate_net::NetError) -> Self {
        Self::Unfetchable(error.to_string())
    }
}

impl SourceError {
    /// Whether a full disk caused it, which says nothing about the code that was asked for.
    pub fn is_from_a_full_disk(&self) -> bool {
        const WORDS: [&str; 3] = ["ENOSPC", "No space left on device", "Disk quota exceeded"];
        match self {
            Self::File(FileError::Io { cause, .. }) => is_out_of_room(cause),
            Self::Failed { output, .. } => WORDS.iter().any(|it| output.contains(it)),
            _ => false,
        }
    }
}

/// Whether the disk is at fault, and not what was being written to it.
pub(crate) fn is_out_of_room(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

/// For `map_err`: where a disk is full, the error names the `place` to make room in.
pub(crate) fn if_full(place: &Path) -> impl FnOnce(FileError) -> FileError {
    move |error| match error {
        FileError::Io { cause, .. } if is_out_of_room(&cause) => {
            FileError::during("write in", place)(cause)
        }
        other => other,
    }
}

fn differences(changed: &[String], added: &[String], missing: &[String]) -> String {
    let kinds = [("changed", changed), ("added", added), ("missing", missing)];
    let present = kinds.into_iter().filter(|(_, paths)| !paths.is_empty());
    let parts: Vec<_> =
        present.map(|(kind, paths)| format!("{kind}: {}", some_of(paths))).collect();
    parts.join("; ")
}

/// The first few of `names`, safe to show.
pub(crate) fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    let first: Vec<_> = names.iter().take(SHOWN).map(|name| shown(name)).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

pub(crate) fn shown(text: &str) -> String {
    one_line(text, 200)
}
