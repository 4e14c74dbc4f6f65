//! uv resolves, downloads, checks digests and unpacks, into a virtual environment that can be moved.

mod build;
mod checkout;
mod code_map;
mod install;
mod metadata;
mod pylock;
mod python;
mod resolve;
mod snapshot;
mod tree;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

pub(crate) use code_map::code_map;
use pep440_rs::{Version, VersionSpecifiers};
pub(crate) use pylock::packages_in;
pub(crate) use tree::Tree;
use vetgate_model::fetch::GitRequest;
use vetgate_model::{Ecosystem, LockedPackage, PackageRequest, Requirement};

use super::Source;
use crate::git::Checkout;
use crate::{
    BuildNeed, Caches, Leftover, Lock, Newest, Place, Progress, SourceError, request, tool,
};

pub(crate) const FIX: &str = Ecosystem::Pypi.registry().how_to_install;

pub(super) struct Pypi;

impl Source for Pypi {
    fn is_sound(&self, asked: &Requirement) -> bool {
        [&asked.name].into_iter().chain(&asked.extras).all(|name| is_name(name))
            && request::version_of(asked).is_none_or(|range| specifiers(range).is_some())
    }

    fn allows(&self, asked: &str, root: &LockedPackage) -> bool {
        in_range(asked, &root.version)
    }

    fn resolve(
        &self,
        request: &PackageRequest,
        folder: &Path,
        may_build: &dyn Fn(&BuildNeed) -> bool,
        progress: Progress<'_>,
    ) -> Result<Lock, SourceError> {
        resolve::resolve(request, folder, may_build, progress)
    }

    fn newest(
        &self,
        request: &PackageRequest,
        folder: &Path,
        deadline: Instant,
    ) -> Result<Newest, SourceError> {
        resolve::newest(request, folder, deadline)
    }

    fn resolve_checkout(
        &self,
        request: &GitRequest,
        checkout: Checkout,
        own: &Path,
        folder: &Path,
        may_build: &dyn Fn(&BuildNeed) -> bool,
        progress: Progress<'_>,
    ) -> Result<Lock, SourceError> {
        checkout::resolve_checkout(request, &checkout, own, folder, may_build, progress)
    }

    fn place(&self, name: &str, tree: &Path, entry: &Path) -> Place {
        let (folder, command) = (tree.to_owned(), entry.to_owned());
        Place::Environment { folder, package: name.to_owned(), command }
    }

    fn leftovers(
        &self,
        caches: &Caches,
        request: &PackageRequest,
        _: &[String],
    ) -> Vec<Vec<Leftover>> {
        caches.left_by_uvx(&request.main.name)
    }
}

/// The user's `uv`, with its cache in `folder`. `settings` is a `uv.toml` to add to the user's own;
/// being there, it also stops uv's search for a project's.
pub(crate) fn uv(folder: &Path, settings: &str) -> Result<Command, SourceError> {
    tool::write(&folder.join("uv.toml"), settings)?;
    let mut command = tool::command(&tool::find("uv", FIX)?, folder);
    command.args(["--no-python-downloads", "--no-progress", "--color=never", "--cache-dir"]);
    command.arg(folder.join("cache")).env("UV_NO_WRAP", "1");
    Ok(command)
}

pub(crate) fn index_options(request: &PackageRequest) -> Result<Vec<String>, SourceError> {
    request::index_options(request, Ecosystem::Pypi).map_err(SourceError::Unlockable)
}

/// Whether uv failed for want of a wheel.
fn lacks_wheel(stderr: &str) -> bool {
    ["no usable wheels", "no wheels with a matching", "Wheels are required"]
        .iter()
        .any(|sign| stderr.contains(sign))
}

/// In PyPI's normal form.
pub(crate) fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    };
    name.len() <= 214 && name.split('-').all(is_word)
}

/// A bare version means exactly that one.
pub(crate) fn specifiers(range: &str) -> Option<VersionSpecifiers> {
    if !range.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".,*+!-_<>=~ ".contains(&byte)) {
        return None;
    }
    let is_bare = range.starts_with(|c: char| c.is_ascii_alphanumeric());
    if is_bare { format!("=={range}").parse().ok() } else { range.parse().ok() }
}

pub(crate) fn in_range(range: &str, version: &str) -> bool {
    let both = specifiers(range).zip(version.parse::<Version>().ok());
    both.is_some_and(|(range, version)| range.contains(&version))
}
