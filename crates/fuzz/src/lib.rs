//! A fuzz target for each of vetgate's own parsers. See `docs/fuzzing.md`.
//!
//! A parser that is private to its crate is borrowed by `#[path]`, so that it can stay private. Where
//! it needs too much of its crate for that, the crate has a hidden `parsers` module.

// Given a name to filter by, Cargo builds this as a test in spite of `test = false`.
#![cfg(not(test))]
#![allow(clippy::expect_used, reason = "a panic is how a target reports a finding")]

#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../augment/src/answer.rs"]
mod answer;
mod check;
mod input;
mod mutate;
mod packing;
#[allow(dead_code, reason = "borrowed for `answer`")]
#[path = "../../augment/src/prompt.rs"]
mod prompt;
mod targets;

pub use mutate::Mutator;
pub use targets::{TARGETS, Target};
#[cfg(target_os = "linux")]
use vetgate_sandbox::{Attempt, Watch};

/// What the borrowed `decode` takes from its crate: a process's memory, which here is an input.
#[cfg(target_os = "linux")]
mod linux {
    pub(crate) use crate::targets::system_calls::memory as sys;
}

/// What the borrowed `complaints` takes from its crate.
mod paths {
    use std::path::{Path, PathBuf};

    use vetgate_files::RealPath;

    pub(crate) fn real(path: &Path) -> PathBuf {
        let resolved =
            |outer: &Path| Some(outer.real_path().ok()?.join(path.strip_prefix(outer).ok()?));
        path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
    }
}

/// What the borrowed `sniff` takes from its crate.
mod web {
    pub(crate) trait Duplex:
        tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin
    {
    }
    impl<T: tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin> Duplex for T {}
    pub(crate) type Stream = Box<dyn Duplex>;
}
