use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use nodejs_semver::Range;
use serde_json::Value;
use vetgate_files::{FileError, RealPath};
use vetgate_model::{Ecosystem, PackageRequest};

use super::tree::{Package, Tree, admits};
use super::{FIX, commands, fetch, in_range, manifest_in, scripts, strings};
use crate::error::shown;
use crate::hash::in_parallel;
use crate::runtime::Node;
use crate::start::Layout;
use crate::store::Job;
use crate::{SourceError, Start, archive, tool};

/// A package in the tree.
pub(super) struct Placed<'a> {
    pub(super) place: &'a str,
    pub(super) package: &'a Package,
    pub(super) folder: PathBuf,
    pub(super) manifest: Value,
}

pub(crate) fn install(tree: &Tree, job: &Job<'_>) -> Result<Layout, SourceError> {
    let node = Node::behind(&tool::find("node", FIX)?, job.scratch)?;
    let packages = tree.on(&node.platform, job.lock.roots()).map_err(|package| {
        let (label, os, cpu) = (package.label(), &node.platform.os, &node.platform.cpu);
        SourceError::Unsupported(format!("{label} does not run on {os} {cpu}; use another machine"))
    })?;
    let published = packages.iter().filter(|(place, _)| job.checkout_at(place).is_none());
    fetch::keep(&published.copied().collect::<Vec<_>>(), job)?;
    (job.progress)(&format!("Unpacking {} packages", packages.len()));
    let mut placed = unpack(packages, job)?;
    drop_other_libc(&mut placed, tree, &node)?;
    let is_main = |it: &&Placed<'_>| it.place == job.request.main.name;
    let main = placed.iter().find(is_main).ok_or(SourceError::WrongLock)?;
    engine_warning(main, &node).iter().for_each(|warning| (job.progress)(warning));
    archive::link(&node.runtime.program, &job.tree.join("bin/node"))?;
    commands::link(&placed, job)?;
    scripts::run_allowed(&placed, tree, &node, job)?;
    let text = |at: &str| main.manifest.pointer(at).and_then(Value::as_str).map(tool::without_keys);
    Ok(Layout {
        interpreter: None,
        commands: commands::all(&placed, job),
        own_commands: commands::declared(main).into_keys().collect(),
        default_command: commands::default_of(main),
        path: vec!["node_modules/.bin".into(), "bin".into()],
        env: BTreeMap::new(),
        repository: text("/repository/url").or_else(|| text("/repository")).map(|it| shown(&it)),
        commit: text("/gitHead").map(|it| shown(&it)),
        runtime: node.runtime,
    })
}

fn unpack<'a>(
    mut packages: Vec<(&'a str, &'a Package)>,
    job: &Job<'_>,
) -> Result<Vec<Placed<'a>>, FileError> {
    // An archive may bundle a package that the lock replaces, so holders must come first.
    let depth = |place: &str| place.matches("/node_modules/").count();
    packages.sort_by_key(|(place, _)| depth(place));
    let mut placed = Vec::new();
    for level in packages.chunk_by(|one, other| depth(one.0) == depth(other.0)) {
        placed.extend(in_parallel(level, |&(place, package)| {
            let folder = job.tree.join("node_modules").join(place);
            if folder.exists() {
                fs::remove_dir_all(&folder).map_err(FileError::during("replace", &folder))?;
            }
            match job.checkout_at(place) {
                Some(checkout) => super::checkout::place(checkout, &folder)?,
                None => archive::unpack(&fetch::kept_path(package, job), &folder)?,
            }
            Ok::<_, FileError>(Placed { place, package, manifest: manifest_in(&folder), folder })
        })?);
    }
    Ok(placed)
}

/// Only some versions of npm lock `libc`, so it is read from the packages themselves.
fn drop_other_libc(
    placed: &mut Vec<Placed<'_>>,
    tree: &Tree,
    node: &Node,
) -> Result<(), FileError> {
    let is_foreign = |it: &mut Placed<'_>| {
        let name = super::tree::split(it.place).1;
        node.platform.os == "linux"
            && !admits(&strings(it.manifest.get("libc")), &node.platform.libc)
            && tree.packages.values().any(|other| other.optional.contains(name))
            && !tree.packages.values().any(|other| other.needs.contains(name))
    };
    for Placed { folder, .. } in placed.extract_if(.., is_foreign).filter(|it| it.folder.exists()) {
        fs::remove_dir_all(&folder).map_err(FileError::during("remove", &folder))?;
    }
    Ok(())
}

/// A warning, as npm gives: many servers run on an older Node than they ask for.
fn engine_warning(main: &Placed<'_>, node: &Node) -> Option<String> {
    unmet_engine(&main.manifest, &node.version).map(|range| {
        format!(
            "warning: {} asks for Node {range}, and {} is {}. If it fails, put a Node that fits first on PATH, and run: vetgate install --repair",
            main.package.label(),
            node.runtime.program.display(),
            node.version
        )
    })
}

fn unmet_engine(manifest: &Value, version: &str) -> Option<String> {
    let release = version.split('-').next().unwrap_or_default();
    let range = manifest.pointer("/engines/node").and_then(Value::as_str)?;
    (Range::parse(range).is_ok() && !in_range(range, release)).then(|| shown(range))
}

fn node_of(start: &Start) -> Option<&str> {
    start.runtime.as_deref()?.strip_prefix("node ")
}

/// The Node versions that an installed server asks for, if the one that starts it is none of them.
pub fn engine_mismatch(start: &Start, request: &PackageRequest) -> Option<String> {
    let modules = start.path_prepend.first()?.parent()?;
    unmet_engine(&manifest_in(&modules.join(&request.main.name)), node_of(start)?)
}

/// Whether the first `node` on `PATH` is later than the one that `start` uses.
pub(crate) fn has_later_node(start: &Start) -> bool {
    let is_outgrown = |installed: &str| {
        let found = tool::find("node", FIX).ok()?;
        (found.real_path().ok()? != start.program).then_some(())?;
        let node = Node::behind(&found, found.ancestors().last()?).ok()?;
        Some(crate::is_later(Ecosystem::Npm, &node.version, installed))
    };
    node_of(start).and_then(is_outgrown).unwrap_or(false)
}
