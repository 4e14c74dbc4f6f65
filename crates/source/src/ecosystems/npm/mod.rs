//! npm resolves and downloads. vetgate checks and unpacks the archives itself, so that the tree
//! follows from the lock alone.

pub(crate) mod batch;
mod checkout;
mod commands;
mod fetch;
mod install;
mod newest;
mod resolve;
mod scripts;
mod tree;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

pub use install::engine_mismatch;
pub(crate) use install::has_later_node;
use nodejs_semver::{Range, Version};
use serde_json::Value;
pub(crate) use tree::Tree;
use vetgate_files::{Access, FileError, create_folder};
use vetgate_model::fetch::GitRequest;
use vetgate_model::{Ecosystem, LockedPackage, PackageRequest, Requirement};
pub(crate) use {newest::newest_in, resolve::tree_in};

use super::Source;
use crate::git::Checkout;
use crate::origin::Git;
use crate::{
    BuildNeed, Caches, CodeMap, Leftover, Lock, Newest, Place, Progress, SourceError, request, tool,
};

pub(crate) const FIX: &str = Ecosystem::Npm.registry().how_to_install;

pub(super) struct Npm;

impl Source for Npm {
    fn is_sound(&self, asked: &Requirement) -> bool {
        is_name(&asked.name) && request::version_of(asked).is_none_or(is_registry_spec)
    }

    fn allows(&self, asked: &str, root: &LockedPackage) -> bool {
        match is_tag(asked) {
            true => root.tag.as_deref() == Some(asked),
            false => in_range(asked, &root.version),
        }
    }

    fn resolve(
        &self,
        request: &PackageRequest,
        folder: &Path,
        _: &dyn Fn(&BuildNeed) -> bool,
        _: Progress<'_>,
    ) -> Result<Lock, SourceError> {
        resolve::resolve(request, folder)
    }

    fn newest(
        &self,
        request: &PackageRequest,
        folder: &Path,
        deadline: Instant,
    ) -> Result<Newest, SourceError> {
        newest::newest(request, folder, deadline)
    }

    fn resolve_checkout(
        &self,
        request: &GitRequest,
        checkout: Checkout,
        own: &Path,
        folder: &Path,
        _: &dyn Fn(&BuildNeed) -> bool,
        _: Progress<'_>,
    ) -> Result<Lock, SourceError> {
        checkout::resolve_checkout(request, checkout.origin, own, folder)
    }

    fn checkout_need(&self, git: &Git, package: &str) -> BuildNeed {
        git.script_need(package.to_owned())
    }

    fn place(&self, name: &str, tree: &Path, entry: &Path) -> Place {
        Place::Known(Box::new(CodeMap {
            root: tree.to_owned(),
            package: Some((Ecosystem::Npm, name.to_owned())),
            own: vec![tree.join("node_modules").join(name)],
            entries: vec![entry.to_owned()],
            ..CodeMap::default()
        }))
    }

    fn leftovers(
        &self,
        caches: &Caches,
        request: &PackageRequest,
        words: &[String],
    ) -> Vec<Vec<Leftover>> {
        caches.left_by_npx(request, words)
    }
}

/// The user's `npm`, with `folder` as its project and its cache inside that.
pub(crate) fn npm(request: &PackageRequest, folder: &Path) -> Result<Command, SourceError> {
    let indexes = request::index_options(request, Ecosystem::Npm);
    let mut command = tool::command(&tool::find("npm", FIX)?, folder);
    command.args(indexes.map_err(SourceError::Unlockable)?);
    command.args(["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]);
    command.args(["--dry-run=false", "--color=false", "--loglevel=error"]);
    keep_npm_in(folder, &mut command)?;
    command.arg("--cache").arg(cache_in(folder));
    // npm would run a git dependency's `prepare` script, so it gets no git to fetch one with.
    command.arg("--git").arg(folder.join(NO_GIT));
    // As variables, which an older npm passes over.
    command.envs(["git", "file", "directory"].map(|it| (format!("npm_config_allow_{it}"), "none")));
    Ok(command)
}

/// Makes `folder` the project of an npm that starts in it, whatever lies above.
///
/// `--prefix` would also hide the machine's `npmrc`, which may name a company's registry. On Windows,
/// npm 10 takes it for a global install.
pub fn keep_npm_in(folder: &Path, npm: &mut Command) -> Result<(), FileError> {
    npm.args(["--global=false", "--location=project", "--workspaces=false"]);
    // A project's Makefile may set these, and npm would seek the machine's settings there.
    npm.env_remove("PREFIX").env_remove("DESTDIR");
    create_folder(&folder.join("node_modules"), Access::Shared)
}

const NO_GIT: &str = "git-is-refused";

fn cache_in(folder: &Path) -> PathBuf {
    folder.join("cache")
}

/// The `package.json` in `folder`; null if it cannot be read.
fn manifest_in(folder: &Path) -> Value {
    let text = vetgate_files::read_text(&folder.join("package.json"), 16 << 20).ok().flatten();
    text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// A list of strings, or one string standing for a list.
fn strings(value: Option<&Value>) -> Vec<String> {
    let all = value.map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    all.unwrap_or_default().iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

pub(crate) fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part != "node_modules"
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
    };
    name.len() <= 214
        && match name.strip_prefix('@') {
            Some(scoped) => scoped.split_once('/').is_some_and(|(a, b)| is_part(a) && is_part(b)),
            None => is_part(name) && !name.starts_with('-'),
        }
}

pub(crate) fn is_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-+.".contains(&byte))
        && is_registry_spec(text)
        && Version::parse(text).is_ok()
}

/// A version, range or tag, and nothing that npm would take for a repository, URL or file.
pub(crate) fn is_registry_spec(spec: &str) -> bool {
    let lower = spec.to_ascii_lowercase();
    !spec.starts_with('.')
        && ![".tgz", ".tar", ".tar.gz"].iter().any(|ending| lower.ends_with(ending))
        && spec.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-+._^~<>=|* ".contains(&byte))
}

pub(crate) fn is_tag(spec: &str) -> bool {
    is_registry_spec(spec) && !spec.is_empty() && Range::parse(spec).is_err()
}

pub(crate) fn in_range(range: &str, version: &str) -> bool {
    let Ok(version) = Version::parse(version) else { return false };
    // For `*` npm takes the latest version, even if that is a pre-release.
    range == "*" || Range::parse(range).is_ok_and(|range| range.satisfies(&version))
}
