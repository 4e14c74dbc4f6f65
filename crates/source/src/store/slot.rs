//! One install: a read-only tree, and the two records that guard it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetgate_files::{Access, FileError, read_versioned, write_atomic};

use super::manifest::{Difference, Manifest, fingerprint};
use super::walk::{Kind, Seen, walk};
use crate::SourceError;
use crate::archive::set_mode;

const VERSION: u32 = 1;
const HEADER: &str = "install.json";
const FILES: &str = "files.json";

/// Small, because every start reads it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Header {
    version: u32,
    fingerprint: String,
    /// What its kind of code needs to be started.
    layout: Value,
}

#[derive(Serialize, Deserialize)]
struct Files {
    version: u32,
    files: Manifest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// Read only the files whose stat has changed.
    Stat,
    Content,
}

pub(super) struct Slot {
    pub(super) folder: PathBuf,
    /// The lock file that whoever writes to the slot holds.
    pub(super) guard: PathBuf,
}

impl Slot {
    pub(super) fn tree(&self) -> PathBuf {
        self.folder.join("tree")
    }

    /// Makes a finished tree read-only, and records it.
    pub(super) fn seal(&self, layout: Value) -> Result<(), FileError> {
        let tree = self.tree();
        for file in walk(&tree)?.iter().filter(|file| file.kind == Kind::File) {
            let path = tree.join(&file.name);
            let mode = if file.stat.is_executable() { 0o555 } else { 0o444 };
            set_mode(&path, mode).map_err(FileError::during("protect", &path))?;
        }
        set_folder_modes(&tree, 0o555).map_err(FileError::during("protect", &tree))?;
        let seen = walk(&tree)?;
        self.record(layout, &seen, Manifest::of(&tree, &seen, &Manifest::default())?)
    }

    fn record(&self, layout: Value, seen: &[Seen], files: Manifest) -> Result<(), FileError> {
        self.write(FILES, &Files { version: VERSION, files })?;
        self.write(HEADER, &Header { version: VERSION, fingerprint: fingerprint(seen), layout })
    }

    /// The layout, if the tree is as it was installed.
    pub(super) fn check<L: DeserializeOwned>(&self, depth: Depth) -> Result<L, SourceError> {
        // Without a change time, an edit can leave the stat as it was.
        let depth = if cfg!(unix) { depth } else { Depth::Content };
        let mut header = self.header()?;
        loop {
            let Err(error) = self.compare(&header, depth) else {
                return serde_json::from_value(header.layout).map_err(|_| self.damaged(HEADER));
            };
            // Another process may have replaced the tree in the middle of the walk.
            match self.header()? {
                same if same == header => return Err(error),
                newer => header = newer,
            }
        }
    }

    fn header(&self) -> Result<Header, SourceError> {
        self.read(HEADER)?.ok_or(SourceError::NotInstalled)
    }

    fn compare(&self, header: &Header, depth: Depth) -> Result<(), SourceError> {
        let tree = self.tree();
        let seen = walk(&tree)?;
        let is_fresh = fingerprint(&seen) == header.fingerprint;
        if is_fresh && depth == Depth::Stat {
            return Ok(());
        }
        let Files { files, .. } = self.read(FILES)?.ok_or_else(|| self.damaged(FILES))?;
        let (seen, added): (Vec<_>, Vec<_>) = seen.into_iter().partition(|it| files.has(&it.name));
        let known = if depth == Depth::Stat { &files } else { &Manifest::default() };
        let now = Manifest::of(&tree, &seen, known)?;
        let difference = files.difference(&now, added.into_iter().map(|it| it.name).collect());
        if difference != Difference::default() {
            let Difference { changed, added, missing } = difference;
            return Err(SourceError::Tampered { folder: tree, changed, added, missing });
        }
        if !is_fresh {
            // A store that cannot be written, as in an image, is only slower to open.
            let _ = self.refresh(header, &seen, now);
        }
        Ok(())
    }

    /// Records new stats of unchanged content, unless someone else is at work here.
    fn refresh(&self, header: &Header, seen: &[Seen], files: Manifest) -> Option<()> {
        let guard = File::options().create(true).read(true).append(true).open(&self.guard).ok()?;
        guard.try_lock().ok()?;
        (self.header().ok()? == *header).then_some(())?;
        self.record(header.layout.clone(), seen, files).ok()
    }

    /// Copies the files that are not the packages' own to `folder`, overwriting nothing there.
    pub(super) fn rescue(&self, folder: &Path) -> Result<Vec<PathBuf>, SourceError> {
        let tree = self.tree();
        let files = walk(&tree)?.into_iter().filter(|file| file.kind == Kind::File);
        let mut names: Vec<_> = files.map(|file| file.name).collect();
        match self.check::<Value>(Depth::Content) {
            Ok(_) => names.clear(),
            Err(SourceError::Tampered { folder, changed, added, .. }) if folder == tree => {
                let foreign: std::collections::BTreeSet<_> = changed.iter().chain(&added).collect();
                names.retain(|name| foreign.contains(name));
            }
            // Without the records, any file could be the server's data.
            Err(SourceError::Tampered { .. } | SourceError::NotInstalled) => {}
            Err(other) => return Err(other),
        }
        let rescue = |name: &String| {
            let from = tree.join(name);
            copy_beside(&from, &folder.join(name)).map_err(FileError::during("rescue", &from))
        };
        Ok(names.iter().map(rescue).collect::<Result<_, _>>()?)
    }

    fn damaged(&self, record: &str) -> SourceError {
        let (folder, changed) = (self.folder.clone(), vec![record.to_owned()]);
        SourceError::Tampered { folder, changed, added: Vec::new(), missing: Vec::new() }
    }

    fn read<T: DeserializeOwned>(&self, record: &str) -> Result<Option<T>, SourceError> {
        read_versioned(&self.folder.join(record), VERSION).map_err(|error| match error {
            FileError::Malformed { .. } => self.damaged(record),
            other => other.into(),
        })
    }

    fn write(&self, record: &str, value: &impl Serialize) -> Result<(), FileError> {
        let path = self.folder.join(record);
        let json = serde_json::to_vec(value).map_err(|error| FileError::malformed(&path, error))?;
        write_atomic(&path, &json, Access::Shared)
    }
}

/// Copies to `to`, or to `to.1`, `to.2` and so on if that is taken.
fn copy_beside(from: &Path, to: &Path) -> io::Result<PathBuf> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    let (mut place, mut number) = (to.to_owned(), 0_u64);
    while place.symlink_metadata().is_ok() {
        number += 1;
        place = to.with_added_extension(number.to_string());
    }
    let mut copy = File::create_new(&place)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.sync_all()?;
    Ok(place)
}

fn set_folder_modes(root: &Path, mode: u32) -> io::Result<()> {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        set_mode(&folder, mode)?;
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    Ok(())
}

/// Removes `folder`, read-only parts included, if it is there.
pub(super) fn remove_folder(folder: &Path) -> Result<(), FileError> {
    if !folder.exists() {
        return Ok(());
    }
    let removed = set_folder_modes(folder, 0o755).and_then(|()| fs::remove_dir_all(folder));
    removed.map_err(FileError::during("remove", folder))
}
