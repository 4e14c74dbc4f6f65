//! From a target's bytes to what a parser takes.

use std::io::Read;
use std::path::{Path, PathBuf};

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

/// Exactly so many parts, with a line `==` between them.
pub(crate) fn parts<const N: usize>(bytes: &[u8]) -> Option<[&str; N]> {
    Vec::from_iter(text(bytes)?.split("\n==\n")).try_into().ok()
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
    /// In memory where the system allows, which is much quicker.
    pub(crate) fn new() -> Self {
        let folder = std::env::var_os("TMPDIR").unwrap_or_else(|| "/dev/shm".into());
        Self::within(folder.as_ref())
    }

    pub(crate) fn within(parent: &Path) -> Self {
        let folder = tempfile::tempdir_in(parent).or_else(|_| tempfile::tempdir());
        Self(folder.expect("a temporary folder"))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| std::fs::write(&path, content)).expect("room for a temporary file");
        path
    }
}
