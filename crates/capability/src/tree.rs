//! The files under the root, and no others. Paths are relative to it, with `/` between parts.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, FileType};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use vetgate_files::RealPath;

const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
}

/// Results by path, shared between threads. Two threads may both work one out.
pub(crate) struct Cache<T>(Mutex<HashMap<String, T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    pub(crate) fn get(&self, key: &str, make: impl FnOnce() -> T) -> T {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().get(key).cloned();
        known.unwrap_or_else(|| {
            let made = make();
            lock().insert(key.to_owned(), made.clone());
            made
        })
    }
}

pub(crate) struct Tree {
    given: PathBuf,
    root: PathBuf,
    kinds: Cache<Option<Kind>>,
    listings: Cache<Arc<BTreeMap<String, Kind>>>,
}

impl Tree {
    pub(crate) fn open(given: &Path) -> Option<Self> {
        let root = given.real_path().ok().filter(|it| it.is_dir())?;
        let (kinds, listings) = Default::default();
        Some(Self { given: given.to_owned(), root, kinds, listings })
    }

    pub(crate) fn on_disk(&self, path: &str) -> PathBuf {
        if path.is_empty() { self.root.clone() } else { self.root.join(path) }
    }

    /// `path` from the root. An absolute path elsewhere is taken as a container would take it.
    pub(crate) fn relative(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.given));
        let text = inside.ok().filter(|_| path.has_root()).unwrap_or(path).to_string_lossy();
        text.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches('/').to_owned()
    }

    /// Where `path` leads once links are followed, unless that is nowhere or above the root.
    fn follow(&self, path: &str) -> Option<(String, Kind)> {
        let (mut real, mut kind, mut links) = (String::new(), Kind::Folder, 0);
        let mut rest = Some(path).filter(|it| it.len() <= LONGEST_PATH)?.to_owned();
        'restart: loop {
            let mut parts = rest.split('/').filter(|it| !matches!(*it, "" | "."));
            while let Some(part) = parts.next() {
                if cfg!(windows) && part.contains(['\\', ':']) {
                    return None;
                }
                if part == ".." {
                    (real, kind) = (parent(&real)?.to_owned(), Kind::Folder);
                    continue;
                }
                let next = join(&real, part);
                let look = || kind_of(self.on_disk(&next).symlink_metadata().ok()?.file_type());
                kind = self.kinds.get(&next, look)?;
                if kind == Kind::Link {
                    links = Some(links + 1).filter(|it| *it <= MOST_LINKS)?;
                    let target = fs::read_link(self.on_disk(&next)).ok()?;
                    if target.has_root() {
                        real.clear();
                    }
                    kind = Kind::Folder;
                    rest = parts.fold(self.relative(&target), |path, part| join(&path, part));
                    continue 'restart;
                }
                real = next;
            }
            return Some((real, kind));
        }
    }

    pub(crate) fn file(&self, path: &str) -> Option<String> {
        self.follow(path).filter(|(_, kind)| *kind == Kind::File).map(|(real, _)| real)
    }

    pub(crate) fn folder(&self, path: &str) -> Option<String> {
        self.follow(path).filter(|(_, kind)| *kind == Kind::Folder).map(|(real, _)| real)
    }

    /// `folder` must have come from [`Self::folder`].
    pub(crate) fn list(&self, folder: &str) -> Arc<BTreeMap<String, Kind>> {
        self.listings.get(folder, || {
            let entries = fs::read_dir(self.on_disk(folder)).into_iter().flatten().flatten();
            let named = |it: fs::DirEntry| {
                Some((it.file_name().into_string().ok()?, kind_of(it.file_type().ok()?)?))
            };
            Arc::new(entries.filter_map(named).collect())
        })
    }

    /// The files at any depth in `folder`, through the folders that `enters` accepts by path.
    pub(crate) fn files_under(&self, folder: &str, enters: impl Fn(&str) -> bool) -> Vec<String> {
        let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            for (name, kind) in self.list(&folder).iter() {
                let path = join(&folder, name);
                match kind {
                    Kind::File => files.push(path),
                    Kind::Link => files.extend(self.file(&path)),
                    Kind::Folder if enters(&path) => folders.push(path),
                    Kind::Folder => {}
                }
            }
        }
        files
    }

    /// At most `limit` bytes of `file`, which must have come from [`Self::file`].
    pub(crate) fn head(&self, file: &str, limit: usize) -> Option<Vec<u8>> {
        let opened = File::open(self.on_disk(file)).ok()?;
        let size = usize::try_from(opened.metadata().ok()?.len()).unwrap_or(limit);
        let mut bytes = Vec::with_capacity(size.min(limit) + 1);
        opened.take(limit as u64).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// The text of a package's own records, such as `package.json`.
    pub(crate) fn text(&self, path: &str) -> Option<String> {
        vetgate_files::decode(self.head(&self.file(path)?, 16 << 20)?).ok()
    }
}

/// Pipes and devices have no kind, so they are never opened.
fn kind_of(found: FileType) -> Option<Kind> {
    let kinds = [
        (found.is_file(), Kind::File),
        (found.is_dir(), Kind::Folder),
        (found.is_symlink(), Kind::Link),
    ];
    kinds.into_iter().find_map(|(is, kind)| is.then_some(kind))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

/// `None` for the root.
pub(crate) fn parent(path: &str) -> Option<&str> {
    (!path.is_empty()).then(|| path.rsplit_once('/').map_or("", |(folder, _)| folder))
}

/// The folders that hold `path`, nearest first, and the root last.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(parent(path), |it| parent(it))
}

pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or("", |(_, ending)| ending)
}

/// `path` from `folder`, if it lies inside.
pub(crate) fn within<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}
