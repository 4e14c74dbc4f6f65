//! A fuzz target for each of vetgate's own parsers. See `docs/fuzzing.md`.
//!
//! A parser that is private to its crate is borrowed by `#[path]`, so that it can stay private.

#![allow(clippy::expect_used, reason = "a panic is how a target reports a finding")]

#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../augment/src/answer.rs"]
mod answer;
mod check;
mod input;
mod mutate;
#[allow(dead_code, reason = "borrowed for `answer`")]
#[path = "../../augment/src/prompt.rs"]
mod prompt;
mod targets;

pub use mutate::Mutator;
pub use targets::{TARGETS, Target};

/// What the borrowed `sniff` takes from its crate.
mod web {
    pub(crate) trait Duplex:
        tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin
    {
    }
    impl<T: tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin> Duplex for T {}
    pub(crate) type Stream = Box<dyn Duplex>;
}
