//! From a target's bytes to what a parser takes.

use std::io::Read;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const NOW: Timestamp = Timestamp::constant(1_780_000_000, 0);

pub(crate) fn text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok()
}

/// As a file's reader hands it on.
pub(crate) fn decoded(bytes: &[u8]) -> Option<String> {
    vetgate_files::decode(bytes.to_vec()).ok()
}

pub(crate) fn json(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok()
}

/// What stands before and after a line `==`.
pub(crate) fn halves(bytes: &[u8]) -> Option<(&str, &str)> {
    text(bytes)?.split_once("\n==\n")
}

/// One word to a line.
pub(crate) fn words(text: &str) -> Vec<String> {
    text.split('\n').map(str::to_owned).collect()
}

/// A stream that arrives so many bytes at a time.
pub(crate) struct Trickle<'a>(pub &'a [u8], pub usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

/// For a parser that takes only files. It is removed when dropped.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).expect("room for a temporary file");
        self.path(name)
    }
}
