//! What a package registry's module provides. Whatever has a default may be left out, and is then
//! refused or reported as not done.

use std::path::Path;
use std::time::Instant;

use vetgate_model::fetch::GitRequest;
use vetgate_model::{Ecosystem, LockedPackage, PackageRequest, Requirement};

use crate::dependencies::Archive;
use crate::git::Checkout;
use crate::listing::Listed;
use crate::lock::Root;
use crate::origin::Git;
use crate::start::Layout;
use crate::store::Job;
use crate::{BuildNeed, Caches, Leftover, Lock, Newest, Place, Progress, SourceError};

/// From a request to a lock. Each `folder` is private and empty.
pub(crate) trait Source {
    /// False for what the package manager would take for a path, a URL or an option.
    fn is_sound(&self, asked: &Requirement) -> bool;

    /// Whether `asked`, a version, range or tag, could mean `root`.
    fn allows(&self, asked: &str, root: &LockedPackage) -> bool;

    /// No package's code may run, except for a build that `may_build` allows, in the sandbox.
    fn resolve(
        &self,
        request: &PackageRequest,
        folder: &Path,
        may_build: &dyn Fn(&BuildNeed) -> bool,
        progress: Progress<'_>,
    ) -> Result<Lock, SourceError>;

    fn newest(
        &self,
        request: &PackageRequest,
        _folder: &Path,
        _deadline: Instant,
    ) -> Result<Newest, SourceError> {
        let registry = request.ecosystem.registry().name;
        Err(SourceError::Unsupported(format!("vetgate cannot list versions on {registry}")))
    }

    /// As [`Self::resolve`], for the package whose files from git are in `own`.
    fn resolve_checkout(
        &self,
        _request: &GitRequest,
        _checkout: Checkout,
        _own: &Path,
        _folder: &Path,
        _may_build: &dyn Fn(&BuildNeed) -> bool,
        _progress: Progress<'_>,
    ) -> Result<Lock, SourceError> {
        Err(SourceError::Unlockable("they cannot come from git; use a release".to_owned()))
    }

    /// What stands for the build of `package` when that comes from `git`.
    fn checkout_need(&self, git: &Git, _package: &str) -> BuildNeed {
        git.build_need()
    }

    /// Where the code of the package `name` lies in `tree`, when it starts at `entry`.
    fn place(&self, _name: &str, _tree: &Path, _entry: &Path) -> Place {
        Place::Unread("vetgate cannot tell its files from its dependencies'".to_owned())
    }

    /// The data in each install that its launcher has made, when started by `words`.
    fn leftovers(
        &self,
        _caches: &Caches,
        _request: &PackageRequest,
        _words: &[String],
    ) -> Vec<Vec<Leftover>> {
        Vec::new()
    }
}

/// A tree as a lock holds it. The store guards what it installs, and starts that.
pub(crate) trait Locked {
    fn ecosystem(&self) -> Ecosystem;

    fn package_count(&self) -> usize;

    /// Refuses any malformed name, path or digest, since a lock file is not trusted.
    fn check(&self, roots: &[Root]) -> Result<(), String>;

    fn archives(&self) -> Vec<Archive<'_>>;

    /// A package may come more than once.
    fn listed(&self) -> Vec<Listed>;

    fn build_needs(&self) -> Vec<BuildNeed>;

    /// Fills the job's tree from archives that have the locked digests.
    fn install(&self, job: &Job<'_>) -> Result<Layout, SourceError>;
}
