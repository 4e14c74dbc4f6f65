//! A world's files at one moment.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::faulty::root_of;
use crate::harness::{World, files_under, finish};

/// By their paths from the world's root.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

/// Without npm's own logs and cache.
pub(super) fn files_of(world: &World) -> Files {
    let root = root_of(world);
    // A process that a kill left behind may still be removing its files.
    let read = |path: &Path| {
        Some((path.strip_prefix(root).ok()?.display().to_string(), fs::read(path).ok()?))
    };
    let all = files_under(root).into_iter().filter_map(|path| read(&path));
    all.filter(|(name, _)| !name.contains("/.npm/_") || name.contains("/.npm/_npx")).collect()
}

pub(super) struct Snapshot(TempDir);

impl Snapshot {
    pub(super) fn of(world: &World) -> Self {
        let folder = tempfile::tempdir().unwrap();
        shell(r#"cp -a "$1/." "$2""#, root_of(world), folder.path());
        Self(folder)
    }

    /// The world's own folders stay, since its registry and its processes know them.
    pub(super) fn restore(&self, world: &World) {
        let script = r#"chmod -R u+w "$1" && find "$1" -mindepth 2 -delete && cp -a "$2/." "$1""#;
        shell(script, root_of(world), self.0.path());
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let _ = Command::new("chmod").args(["-R", "u+w"]).arg(self.0.path()).status();
    }
}

fn shell(script: &str, first: &Path, second: &Path) {
    finish(Command::new("sh").args(["-c", script, "sh"]).arg(first).arg(second)).exits(0);
}

/// `text` without what differs between two runs of one command: times, keys and random names.
pub(super) fn steady(text: &str) -> String {
    let is_changing = |word: &str| {
        let is_time = word.starts_with("20") && word.len() >= 10 && word.contains(['-', 'T']);
        let is_random = word.len() >= 10 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_hour = word.contains(':') && word.starts_with(|it: char| it.is_ascii_digit());
        is_time || is_hour || is_random || word.starts_with("SHA256:") || word.starts_with("AAAA")
    };
    let words = text.split(['"', '\'', ' ', '\n', '(']).filter(|word| !is_changing(word));
    let parts = words.flat_map(|word| word.split(['/', '.', '-', ':']));
    Vec::from_iter(parts.filter(|part| !part.is_empty() && !is_changing(part))).join(" ")
}
