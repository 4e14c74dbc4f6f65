//! Writing the files of an archive that is not trusted. Only regular files are ever made, so no
//! name can lead out of the folder through a link.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use vetgate_files::inside;

use crate::archive::set_mode;
use crate::error::shown;

pub(crate) const MOST_ENTRIES: usize = 500_000;
const MOST_BYTES: u64 = 8 << 30;
/// An archive may unpack to this many times its size, or to `ALWAYS_ALLOWED`.
const MOST_RATIO: u64 = 100;
const ALWAYS_ALLOWED: u64 = 32 << 20;
const DEEPEST: usize = 64;
/// Of the paths and the targets of links that are held in memory.
const MOST_NAME_BYTES: usize = 128 << 20;

pub(crate) struct Sink {
    root: PathBuf,
    entries: usize,
    name_bytes: usize,
    bytes_left: u64,
}

pub(crate) fn refusal(name: &str, problem: &str) -> io::Error {
    io::Error::other(format!("its entry `{}` {problem}", shown(name)))
}

pub(crate) fn too_many() -> io::Error {
    io::Error::other("it holds more than 500,000 entries")
}

fn too_large() -> io::Error {
    io::Error::other("it unpacks to more than 100 times its size, or more than 8 GiB")
}

/// `name` as a path below the folder. It is empty for the folder itself.
pub(crate) fn place_of(name: &str) -> io::Result<PathBuf> {
    let place = inside(Path::new(name)).ok_or_else(|| refusal(name, "leads out of it"))?;
    match place.components().count() {
        0..=DEEPEST => Ok(place),
        _ => Err(refusal(name, "lies more than 64 folders deep")),
    }
}

impl Sink {
    /// `packed` is the size of what was downloaded.
    pub(crate) fn new(root: &Path, packed: u64) -> io::Result<Self> {
        Self::holding(root, packed.saturating_mul(MOST_RATIO).clamp(ALWAYS_ALLOWED, MOST_BYTES))
    }

    pub(crate) fn holding(root: &Path, bytes_left: u64) -> io::Result<Self> {
        fs::create_dir_all(root)?;
        Ok(Self { root: root.to_owned(), entries: 0, name_bytes: 0, bytes_left })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// To be called for each entry, whatever becomes of it.
    pub(crate) fn count(&mut self) -> io::Result<()> {
        self.entries += 1;
        match self.entries {
            ..=MOST_ENTRIES => Ok(()),
            _ => Err(too_many()),
        }
    }

    pub(crate) fn count_names(&mut self, bytes: usize) -> io::Result<()> {
        self.name_bytes += bytes;
        match self.name_bytes {
            ..=MOST_NAME_BYTES => Ok(()),
            _ => Err(io::Error::other("its names and links take more than 128 MiB")),
        }
    }

    /// Refuses an entry by the size that it states, before any of it is written.
    pub(crate) fn check_room(&self, size: u64) -> io::Result<()> {
        if size > self.bytes_left { Err(too_large()) } else { Ok(()) }
    }

    /// Counts the bytes as they come, since an archive can misstate its sizes.
    pub(crate) fn copy(&mut self, from: impl Read, to: &mut impl io::Write) -> io::Result<()> {
        let copied = io::copy(&mut from.take(self.bytes_left + 1), to)?;
        self.bytes_left = self.bytes_left.checked_sub(copied).ok_or_else(too_large)?;
        Ok(())
    }

    /// `place` comes from [`place_of`].
    pub(crate) fn file(
        &mut self,
        place: &Path,
        content: impl Read,
        is_executable: bool,
    ) -> io::Result<()> {
        let path = self.root.join(place);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        let mut file =
            folder.and_then(|()| File::create_new(&path)).map_err(|error| match error.kind() {
                io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => {
                    refusal(&place.to_string_lossy(), "takes the place of another")
                }
                _ => error,
            })?;
        self.copy(content, &mut file)?;
        if is_executable { set_mode(&path, 0o755) } else { Ok(()) }
    }
}

/// Where `target` leads from `folder`, by its text alone. `/` is the root, and so is its parent.
pub(crate) fn joined(folder: &Path, target: &Path) -> PathBuf {
    use std::path::Component::{CurDir, Normal, ParentDir};
    let mut place = folder.to_owned();
    for part in target.components() {
        match part {
            Normal(name) => place.push(name),
            ParentDir => drop(place.pop()),
            CurDir => {}
            _ => place = PathBuf::new(),
        }
    }
    place
}
