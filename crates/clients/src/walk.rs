//! Searching a tree by file names, on several threads.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use vetgate_files::{RealPath, is_absent};

use crate::Problem;
use crate::find::Names;

/// History and installed dependencies, where no client looks.
pub(crate) const SKIPPED_FOLDERS: [&str; 4] = [".git", ".hg", "node_modules", "site-packages"];
const MOST_THREADS: usize = 8;
/// How far the search goes on behind a link, which may lead to anywhere.
const DEPTH_BEHIND_LINK: usize = 3;

struct Folder {
    path: PathBuf,
    depth_left: usize,
}

#[derive(Default)]
struct Listing {
    folders: Vec<Folder>,
    files: Vec<PathBuf>,
    problems: Vec<Problem>,
}

#[derive(Default)]
struct Progress {
    all: Listing,
    busy: usize,
    waiting: usize,
}

struct Search<'a> {
    names: &'a Names,
    progress: Mutex<Progress>,
    changed: Condvar,
    links: Mutex<HashSet<(PathBuf, String)>>,
}

/// The files whose names could be a config's.
pub(crate) fn search(roots: Vec<PathBuf>, names: &Names) -> (Vec<PathBuf>, Vec<Problem>) {
    let folders = roots.into_iter().map(|path| Folder { path, depth_left: usize::MAX }).collect();
    let progress = Progress { all: Listing { folders, ..Listing::default() }, busy: 0, waiting: 0 };
    let search =
        Search { names, progress: progress.into(), changed: Condvar::new(), links: <_>::default() };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // This thread does the work of any that cannot be had.
            let _ = std::thread::Builder::new().spawn_scoped(scope, || search.work());
        }
        search.work();
    });
    let Listing { files, problems, .. } = std::mem::take(&mut locked(&search.progress).all);
    (files, problems)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn lowered_name(path: &Path) -> String {
    let whole = path.file_name().is_none().then(|| path.real_path().ok()).flatten();
    let name = whole.as_deref().unwrap_or(path).file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}

impl Search<'_> {
    fn work(&self) {
        let mut progress = locked(&self.progress);
        loop {
            if let Some(folder) = progress.all.folders.pop() {
                progress.busy += 1;
                drop(progress);
                let listing = self.list(&folder);
                progress = locked(&self.progress);
                progress.busy -= 1;
                progress.all.folders.extend(listing.folders);
                progress.all.files.extend(listing.files);
                progress.all.problems.extend(listing.problems);
                if progress.waiting > 0 {
                    self.changed.notify_all();
                }
            } else if progress.busy == 0 {
                return;
            } else {
                progress.waiting += 1;
                progress = self.changed.wait(progress).unwrap_or_else(PoisonError::into_inner);
                progress.waiting -= 1;
            }
        }
    }

    fn list(&self, folder: &Folder) -> Listing {
        let mut listing = Listing::default();
        if let Err(error) = self.list_into(folder, &mut listing)
            && !is_absent(&error)
        {
            listing.problems.push(Problem::unlisted(&folder.path, &error));
        }
        listing
    }

    fn list_into(&self, folder: &Folder, listing: &mut Listing) -> std::io::Result<()> {
        let is_open = self.names.is_open_folder(&lowered_name(&folder.path));
        for child in fs::read_dir(&folder.path)? {
            let child = child?;
            let (kind, mut name) = (child.file_type()?, child.file_name());
            name.make_ascii_lowercase();
            let name = name.to_string_lossy();
            let depth_left = if kind.is_dir() && !SKIPPED_FOLDERS.contains(&&*name) {
                folder.depth_left
            } else if kind.is_symlink() && self.is_new_link(&child.path(), &name) {
                folder.depth_left.min(DEPTH_BEHIND_LINK)
            } else {
                if !kind.is_dir() && (is_open || self.names.may_be_file(&name)) {
                    listing.files.push(child.path());
                }
                continue;
            };
            if let Some(depth_left) = depth_left.checked_sub(1) {
                listing.folders.push(Folder { path: child.path(), depth_left });
            }
        }
        Ok(())
    }

    /// A client reads through a link such as `.cursor`, so that is followed, once. Others are not.
    fn is_new_link(&self, path: &Path, name: &str) -> bool {
        let real = self.names.is_clients_folder(name).then(|| path.real_path().ok()).flatten();
        real.is_some_and(|real| real.is_dir() && locked(&self.links).insert((real, name.into())))
    }
}
