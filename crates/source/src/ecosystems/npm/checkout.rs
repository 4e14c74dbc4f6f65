//! An npm package that comes from git. npm is shown only its dependencies, never the checkout.

use std::collections::BTreeSet;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha512};
use vetgate_files::FileError;
use vetgate_model::fetch::GitRequest;

use super::resolve::{complete, is_from_registry, locked};
use super::tree::Package;
use super::{is_name, is_version, manifest_in};
use crate::ecosystems::Tree;
use crate::error::shown;
use crate::git::Checkout;
use crate::lock::Root;
use crate::origin::{Git, Origin};
use crate::{Lock, SourceError, tool};

pub(crate) fn resolve_checkout(
    request: &GitRequest,
    mut origin: Git,
    own: &Path,
    folder: &Path,
) -> Result<Lock, SourceError> {
    let manifest = manifest_in(own);
    if !manifest.is_object() {
        return Err(SourceError::Unlockable("the commit has no package.json that parses".into()));
    }
    let text = |key: &str| manifest.get(key).and_then(Value::as_str);
    let has_script = |event: &str| manifest.pointer(&format!("/scripts/{event}")).is_some();
    let name = text("name").filter(|it| is_name(it)).unwrap_or(&request.packages.main.name);
    let version = text("version").filter(|it| is_version(it)).unwrap_or("0.0.0");
    origin.must_prepare = has_script("prepare");
    let package = Package {
        name: name.to_owned(),
        version: version.to_owned(),
        integrity: format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&origin.files))),
        install_script: own.join("binding.gyp").exists()
            || ["preinstall", "install", "postinstall", "prepare"].into_iter().any(has_script),
        ..Package::default()
    };
    let project = project_of(&manifest, origin.must_prepare).map_err(SourceError::Unlockable)?;
    let packages = request.named(name);
    let mut tree = locked(&packages, &project, Some(package), folder)?;
    let root =
        Root { name: name.into(), version: version.into(), tag: None, extras: BTreeSet::new() };
    let roots = vec![root];
    complete(&mut tree, &roots, &packages, folder)?;
    Lock::of(Some(Origin::Git(origin)), roots, Some(Tree::Npm(tree)))
}

/// What it depends on. The tools that `prepare` needs are locked like any other dependency.
fn project_of(manifest: &Value, must_prepare: bool) -> Result<Value, String> {
    let table =
        |key: &str| manifest.get(key).and_then(Value::as_object).cloned().unwrap_or_default();
    let mut needed = if must_prepare { table("devDependencies") } else { Map::new() };
    needed.extend(table("dependencies"));
    let (optional, peers) = (table("optionalDependencies"), table("peerDependencies"));
    let is_foreign = |(name, spec): &(&String, &Value)| {
        !is_name(name) || !spec.as_str().is_some_and(is_from_registry)
    };
    if let Some((name, spec)) = needed.iter().chain(&optional).chain(&peers).find(is_foreign) {
        let (name, spec) = (shown(name), shown(&tool::without_keys(&spec.to_string())));
        return Err(format!(
            "it takes `{name}` from {spec}, and only registry packages can be pinned"
        ));
    }
    Ok(json!({
        "dependencies": needed,
        "optionalDependencies": optional,
        "peerDependencies": peers,
        "peerDependenciesMeta": table("peerDependenciesMeta"),
    }))
}

/// A `node_modules` that was committed would hide the locked one.
pub(super) fn place(checkout: &Checkout, folder: &Path) -> Result<(), FileError> {
    checkout.unpack(folder)?;
    let modules = folder.join("node_modules");
    match modules.is_dir() {
        true => std::fs::remove_dir_all(&modules).map_err(FileError::during("remove", &modules)),
        false => Ok(()),
    }
}
