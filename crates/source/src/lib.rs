//! From a package request to locked, installed and verified code. See `docs/packages.md`.
//!
//! [`resolve`] asks the user's own `npm` or `uv` for a [`Lock`]. A [`Store`] installs the lock,
//! guards the installed files and says how to [`Start`] them. [`inspect_local`] does the same for
//! code that is on this machine already, and [`Store::resolve`] for a git repository, an image or
//! a bundle (`docs/sources.md`). What differs between registries is in `ecosystems`.

mod archive;
mod asked;
mod build;
mod bundle;
mod code_map;
mod dependencies;
mod download;
mod ecosystems;
mod error;
mod git;
mod hash;
mod image;
mod leftovers;
pub mod listing;
mod local;
mod lock;
mod origin;
#[doc(hidden)]
pub mod parsers;
mod quirks;
pub mod registry;
mod request;
mod runtime;
mod start;
mod store;
mod tool;
mod unpack;
mod versions;

pub use asked::{Asked, satisfies};
pub use bundle::{BundleFacts, Setting, Template, inspect_bundle};
pub use code_map::{CodeMap, Place};
pub use dependencies::{DependencyChange, dependency_changes};
pub use ecosystems::npm::{engine_mismatch, keep_npm_in};
pub use error::SourceError;
pub use git::GitTag;
pub use leftovers::{Caches, Leftover, modified};
pub use local::{LocalCode, covered_files, inspect_local, start_unpinned, unpinned_artifact};
pub use lock::{BuildNeed, Lock};
pub use quirks::{Quirks, quirks};
pub use start::{Start, Wiring};
pub use store::Store;
pub use versions::{Newest, exact_version, is_later, is_version, newest};
use vetgate_model::{Ecosystem, PackageRequest, Registry};

/// Told, in a few words, of each slow step as it begins.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// Fails unless the programs that install and start packages of `ecosystem` are on `search_path`.
pub fn find_tools(ecosystem: Ecosystem, search_path: &std::ffi::OsStr) -> Result<(), SourceError> {
    let Registry { programs, how_to_install: fix, .. } = ecosystem.registry();
    programs.iter().try_for_each(|program| tool::find_on(search_path, program, fix).map(drop))
}

/// Locks the whole tree that `request` means today.
///
/// No package's code runs, except for a source build that `may_build` allows, in the sandbox.
pub fn resolve(
    request: &PackageRequest,
    may_build: &dyn Fn(&BuildNeed) -> bool,
    progress: Progress<'_>,
) -> Result<Lock, SourceError> {
    request::check(request).map_err(SourceError::Unlockable)?;
    let scratch = vetgate_files::Scratch::new_in(&std::env::temp_dir())?;
    progress(&format!("Resolving {}", request.main.name));
    ecosystems::source_of(request.ecosystem).resolve(request, scratch.path(), may_build, progress)
}
