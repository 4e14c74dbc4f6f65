//! From a request to npm's own lock file, and from that to a [`Lock`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use vetgate_files::FileError;
use vetgate_model::PackageRequest;

use super::tree::{Package, Tree, find, split};
use super::{NO_GIT, fetch, is_name, is_registry_spec, is_tag, npm, strings};
use crate::error::shown;
use crate::lock::Root;
use crate::{Lock, SourceError, ecosystems, request, tool};

/// Settings that would make one user's tree differ from another's.
const SAME_FOR_ALL: &str = "--package-lock --lockfile-version=3 --install-strategy=hoisted \
    --legacy-peer-deps=false --strict-peer-deps=false --prefer-dedupe=false --include=optional \
    --include=peer --engine-strict=false --save --tag=latest --force";

const ONLY_REGISTRY: &str = "only registry packages can be pinned. Use a version without that \
    dependency, or install the server yourself and start its script";

#[derive(Deserialize)]
struct PackageLock {
    packages: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    name: Option<String>,
    version: String,
    integrity: String,
    link: bool,
    in_bundle: bool,
    has_install_script: bool,
    os: Option<Value>,
    cpu: Option<Value>,
    dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
    peer_dependencies_meta: BTreeMap<String, Value>,
}

pub(crate) fn resolve(request: &PackageRequest, folder: &Path) -> Result<Lock, SourceError> {
    let mut asked = BTreeMap::new();
    for requirement in request::requirements(request) {
        let spec = asked.entry(requirement.name.as_str()).or_insert("latest");
        *spec = request::version_of(requirement).unwrap_or(spec);
    }
    let mut tree = locked(request, &json!({"dependencies": asked}), None, folder)?;
    let root = |name: &str| Root {
        name: name.to_owned(),
        version: tree.packages.get(name).map(|it| it.version.clone()).unwrap_or_default(),
        tag: asked.get(name).filter(|it| **it != "latest" && is_tag(it)).map(|it| (*it).into()),
        extras: BTreeSet::new(),
    };
    let roots: Vec<_> = request::names(request).into_iter().map(root).collect();
    complete(&mut tree, &roots, request, folder)?;
    let lock = Lock::new(roots, ecosystems::Tree::Npm(tree))?;
    let conflict = || SourceError::Unlockable("no one version is all that is asked for".to_owned());
    Some(lock).filter(|lock| lock.fits(request)).ok_or_else(conflict)
}

/// The tree that npm finds for `manifest`. With `own`, the project itself is that package in it.
pub(super) fn locked(
    request: &PackageRequest,
    manifest: &Value,
    own: Option<Package>,
    folder: &Path,
) -> Result<Tree, SourceError> {
    tool::write(&folder.join("package.json"), manifest.to_string())?;
    let mut command = npm(request, folder)?;
    command.args(["install", "--package-lock-only"]).args(SAME_FOR_ALL.split(' '));
    let output = tool::run(&mut command)?;
    if !output.succeeded && [NO_GIT, "EALLOW"].iter().any(|sign| output.stderr.contains(sign)) {
        let action = format!("lock a dependency from git, a URL or a file: {ONLY_REGISTRY}");
        return Err(output.failure(&action));
    }
    output.or_fail(&format!("resolve {} with npm", request.main.name))?;
    let path = folder.join("package-lock.json");
    let text = vetgate_files::read_text(&path, 128 << 20)?.unwrap_or_default();
    tree_in(&path, &text, own)
}

/// `text` is that of npm's lock file at `path`.
pub(crate) fn tree_in(path: &Path, text: &str, own: Option<Package>) -> Result<Tree, SourceError> {
    let mut found: PackageLock = serde_json::from_str(text).map_err(|error| {
        FileError::malformed(path, format!("{error}; vetgate needs npm 7 or later"))
    })?;
    let project = found.packages.remove("").unwrap_or_default();
    if let Some(Package { name, version, integrity, install_script, .. }) = own {
        let entry =
            Entry { name: None, version, integrity, has_install_script: install_script, ..project };
        if found.packages.insert(format!("node_modules/{name}"), entry).is_some() {
            return Err(SourceError::Unlockable(format!("`{name}` depends on its own name")));
        }
    }
    tree_of(found).map_err(SourceError::Unlockable)
}

/// Drops what the roots do not need, and finds the digests that the registry does not list.
pub(super) fn complete(
    tree: &mut Tree,
    roots: &[Root],
    request: &PackageRequest,
    folder: &Path,
) -> Result<(), SourceError> {
    let reached: BTreeSet<_> =
        tree.reached(roots, &BTreeSet::new()).into_iter().map(str::to_owned).collect();
    tree.packages.retain(|place, _| reached.contains(place));
    for package in tree.packages.values_mut().filter(|package| package.sha512().is_none()) {
        package.integrity = fetch::integrity_of(package, request, folder)?;
    }
    Ok(())
}

fn tree_of(found: PackageLock) -> Result<Tree, String> {
    let mut entries = BTreeMap::new();
    for (path, entry) in found.packages {
        match path.strip_prefix("node_modules/").filter(|_| !entry.link) {
            // npm leaves a stub for an optional package that the registry does not have.
            Some(_) if entry.version.is_empty() && !entry.in_bundle => {}
            Some(place) => drop(entries.insert(place.to_owned(), entry)),
            None => return Err(format!("`{}` is a local folder; {ONLY_REGISTRY}", shown(&path))),
        }
    }
    let mut packages: BTreeMap<String, Package> = BTreeMap::new();
    for (place, entry) in &entries {
        if !entry.in_bundle {
            packages.insert(place.clone(), package_of(place, entry));
        }
        // What a bundled package loads from outside is needed by the archive that holds it.
        let mut holders = std::iter::successors(Some(place.as_str()), |place| split(place).0);
        let owner = holders.find(|holder| packages.contains_key(*holder));
        let Some(owner) = owner.and_then(|owner| packages.get_mut(owner)) else { continue };
        for (name, spec, is_needed) in entry.edges() {
            let target = find(&entries, place, name).and_then(|it| entries.get(it));
            if target.map_or(!is_needed || entry.in_bundle, |target| target.in_bundle) {
                continue;
            }
            if !is_from_registry(spec) {
                let (place, name) = (shown(place), shown(name));
                let spec = shown(&tool::without_keys(spec));
                return Err(format!("`{place}` takes `{name}` from `{spec}`; {ONLY_REGISTRY}"));
            }
            let names = if is_needed { &mut owner.needs } else { &mut owner.optional };
            names.insert(name.clone());
        }
    }
    Ok(Tree { packages })
}

fn package_of(place: &str, entry: &Entry) -> Package {
    let strong = entry.integrity.split_whitespace().find(|it| it.starts_with("sha512-"));
    Package {
        name: entry.name.clone().unwrap_or_else(|| split(place).1.to_owned()),
        version: entry.version.clone(),
        integrity: strong.unwrap_or_default().to_owned(),
        install_script: entry.has_install_script,
        os: strings(entry.os.as_ref()),
        cpu: strings(entry.cpu.as_ref()),
        ..Package::default()
    }
}

impl Entry {
    /// Each name that it loads, the versions asked for, and whether it must be there.
    fn edges(&self) -> impl Iterator<Item = (&String, &String, bool)> {
        let is_optional = |name: &String| self.optional_dependencies.contains_key(name);
        let is_optional_peer = |name: &String| {
            let meta = self.peer_dependencies_meta.get(name);
            meta.and_then(|meta| meta.get("optional")).is_some_and(|it| *it == true)
        };
        let own = self.dependencies.iter().chain(&self.optional_dependencies);
        let peers = self.peer_dependencies.iter();
        own.map(move |(name, spec)| (name, spec, !is_optional(name))).chain(
            peers.map(move |(name, spec)| {
                (name, spec, !is_optional(name) && !is_optional_peer(name))
            }),
        )
    }
}

pub(super) fn is_from_registry(spec: &str) -> bool {
    let Some(alias) = spec.strip_prefix("npm:") else { return is_registry_spec(spec) };
    let versioned = alias.rsplit_once('@').filter(|(name, _)| !name.is_empty());
    let (name, range) = versioned.unwrap_or((alias, ""));
    is_name(name) && is_registry_spec(range)
}
