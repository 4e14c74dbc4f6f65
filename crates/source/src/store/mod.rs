//! Installed trees, the archives that they were made from, and their locks.

mod fetched;
mod manifest;
mod slot;
pub(crate) mod walk;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use vetgate_files::{Access, FileError, FileLock, create_folder};
use vetgate_model::{Artifact, Digest, PackageRequest};
use vetgate_sign::digest_json;

use self::slot::{Depth, Slot, remove_folder};
use crate::ecosystems::npm;
use crate::git::Checkout;
use crate::start::Layout;
use crate::{Asked, Lock, Progress, SourceError, Start, satisfies, tool};

/// Any number of processes may share one store.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// What an installer works with.
pub(crate) struct Job<'a> {
    pub(crate) lock: &'a Lock,
    pub(crate) builds: &'a [String],
    pub(crate) request: &'a PackageRequest,
    /// Where the main package comes from, if not from a registry.
    pub(crate) checkout: Option<&'a Checkout>,
    /// The folder to make. It is renamed afterwards, so nothing in it may name it.
    pub(crate) tree: &'a Path,
    /// Private, and on the store's file system.
    pub(crate) scratch: &'a Path,
    pub(crate) archives: &'a Path,
    pub(crate) progress: Progress<'a>,
}

impl Job<'_> {
    /// The checkout, if `name` is the package that comes from one.
    pub(crate) fn checkout_at(&self, name: &str) -> Option<&Checkout> {
        self.checkout.filter(|_| name == self.request.main.name)
    }

    fn run(&self) -> Result<Layout, SourceError> {
        self.lock.tree().install(self)
    }
}

/// The folders of one install, as [`Job`] describes them.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) tree: &'a Path,
    pub(crate) scratch: &'a Path,
    pub(crate) archives: &'a Path,
    pub(crate) progress: Progress<'a>,
}

impl<'a> Site<'a> {
    fn job(self, lock: &'a Lock, builds: &'a [String], request: &'a PackageRequest) -> Job<'a> {
        let Self { tree, scratch, archives, progress } = self;
        Job { lock, builds, request, checkout: None, tree, scratch, archives, progress }
    }
}

impl Store {
    pub fn new(root: PathBuf) -> Self {
        Self { root: std::path::absolute(&root).unwrap_or(root) }
    }

    pub fn keep_lock(&self, lock: &Lock) -> Result<(), SourceError> {
        if matches!(self.lock(&lock.digest()), Ok(Some(_))) {
            return Ok(());
        }
        create_folder(&self.root, Access::Private)?;
        lock.write(&self.lock_path(&lock.digest()))
    }

    pub fn lock(&self, digest: &Digest) -> Result<Option<Lock>, SourceError> {
        let path = self.lock_path(digest);
        match Lock::read(&path)? {
            Some(lock) if lock.digest() != *digest => {
                let problem = "it was edited: it is not the lock that its name says; remove it";
                Err(FileError::malformed(&path, problem).into())
            }
            lock => Ok(lock),
        }
    }

    /// How to start installed code, once its files are seen to be untouched. Starts no process.
    /// An image needs no install for that.
    pub fn open<'a>(
        &self,
        artifact: &Artifact,
        request: impl Into<Asked<'a>>,
    ) -> Result<Start, SourceError> {
        let request = request.into();
        match fetched::through_engine(artifact, request) {
            Some(start) => Ok(start),
            None => self.open_installed(artifact, request),
        }
    }

    fn open_installed(&self, artifact: &Artifact, asked: Asked<'_>) -> Result<Start, SourceError> {
        let slot = self.slot(artifact, asked)?;
        match asked {
            Asked::Packages(request) => open_packages(&slot, request),
            Asked::Fetched(request) => fetched::open(&slot, artifact, request),
        }
    }

    /// Reads every installed file again.
    pub fn verify<'a>(
        &self,
        artifact: &Artifact,
        request: impl Into<Asked<'a>>,
    ) -> Result<(), SourceError> {
        self.slot(artifact, request.into())?.check::<Value>(Depth::Content).map(drop)
    }

    /// Opens the lock's code, installing it first if need be. A tampered install is left as it is,
    /// for [`Store::repair`].
    pub fn install<'a>(
        &self,
        lock: &Lock,
        builds: &[String],
        request: impl Into<Asked<'a>>,
        progress: Progress<'_>,
    ) -> Result<Start, SourceError> {
        let (artifact, request) = (lock.artifact(builds), request.into());
        let slot = self.slot(&artifact, request)?;
        self.keep_lock(lock)?;
        // Whoever installs a later Node because a server failed expects the next attach to use it.
        let open = || match self.open_installed(&artifact, request) {
            Ok(start) if npm::has_later_node(&start) => Err(SourceError::NotInstalled),
            other => other,
        };
        match open() {
            Err(SourceError::NotInstalled) => {}
            settled => return settled,
        }
        let _guard = FileLock::acquire(&slot.guard)?;
        match open() {
            Err(SourceError::NotInstalled) => {}
            settled => return settled,
        }
        match self.fill(&slot, lock, builds, request, progress) {
            Ok(()) => self.open_installed(&artifact, request),
            Err(error) => fetched::unread(&artifact, request, error),
        }
    }

    /// Installs afresh, from kept archives where it can. Files that were added to the old tree or
    /// changed in it are first copied under `rescue_to`; the copies are returned.
    pub fn repair<'a>(
        &self,
        lock: &Lock,
        builds: &[String],
        request: impl Into<Asked<'a>>,
        rescue_to: &Path,
        progress: Progress<'_>,
    ) -> Result<Vec<PathBuf>, SourceError> {
        let request = request.into();
        let slot = self.slot(&lock.artifact(builds), request)?;
        self.keep_lock(lock)?;
        let _guard = FileLock::acquire(&slot.guard)?;
        let rescued = slot.rescue(rescue_to)?;
        self.fill(&slot, lock, builds, request, progress)?;
        Ok(rescued)
    }

    /// The caller holds the slot's guard.
    fn fill(
        &self,
        slot: &Slot,
        lock: &Lock,
        builds: &[String],
        request: Asked<'_>,
        progress: Progress<'_>,
    ) -> Result<(), SourceError> {
        if !lock.fits(request) {
            return Err(SourceError::WrongLock);
        }
        let mut needs = lock.build_needs();
        needs.retain(|need| need.required && !builds.contains(&need.package));
        if !needs.is_empty() {
            return Err(SourceError::NeedsBuild(needs));
        }
        let staging = self.root.join("staging").join(slot.folder.file_name().unwrap_or_default());
        let archives = self.root.join("archives");
        // What a killed install left. Its `npm` or `uv` may still be writing there.
        let _ = remove_folder(&staging);
        for folder in [&staging, &archives, &self.root.join("installed")] {
            create_folder(folder, Access::Shared)?;
        }
        let scratch = &tool::scratch_in(&staging)?.keep();
        let staged = Slot { folder: scratch.join("new"), guard: slot.guard.clone() };
        let (tree, builds) = (&staged.tree(), &lock.builds_among(builds));
        let site = Site { tree, scratch, archives: &archives, progress };
        let stage_and_swap = || {
            create_folder(&staged.folder, Access::Shared)?;
            staged.seal(match request {
                Asked::Packages(request) => json!(site.job(lock, builds, request).run()?),
                Asked::Fetched(request) => fetched::install(lock, builds, request, site)?,
            })?;
            let rename = |from: &Path, to: &Path| {
                vetgate_files::rename(from, to).map_err(FileError::during("replace", &slot.folder))
            };
            if slot.folder.exists() {
                rename(&slot.folder, &scratch.join("old"))?;
            }
            Ok(rename(&staged.folder, &slot.folder)?)
        };
        let result = stage_and_swap();
        let _ = remove_folder(&staging);
        result
    }

    fn slot(&self, artifact: &Artifact, request: Asked<'_>) -> Result<Slot, SourceError> {
        let lock = artifact.lock().filter(|_| satisfies(artifact, request));
        let (lock, builds) = (lock.ok_or(SourceError::WrongLock)?, artifact.builds());
        let key =
            digest_json("install", &json!([artifact.digest, lock, builds, request.variant()]));
        // 128 bits keep paths short, and no one can aim at a given name.
        let name = key.hex().get(..32).unwrap_or_default();
        let folder = self.root.join("installed").join(name);
        Ok(Slot { folder, guard: self.root.join("guards").join(name) })
    }

    fn lock_path(&self, digest: &Digest) -> PathBuf {
        self.root.join("locks").join(format!("{}.json", digest.hex()))
    }
}

fn open_packages(slot: &Slot, request: &PackageRequest) -> Result<Start, SourceError> {
    let layout: Layout = slot.check(Depth::Stat)?;
    if !layout.runtime.is_unchanged() {
        return Err(SourceError::NotInstalled);
    }
    layout.start(&slot.tree(), request)
}
