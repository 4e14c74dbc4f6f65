//! Whether locked versions are ones that a launch line could mean.

use std::collections::BTreeSet;

use vetgate_model::{Ecosystem, LockedPackage, PackageRequest, Requirement};

use crate::ecosystems::source_of;
use crate::error::shown;

/// Whether `roots` are the packages of `request`, and no others, in versions that it allows.
pub(crate) fn roots_satisfy(roots: &[LockedPackage], request: &PackageRequest) -> bool {
    let is_met = |asked: &Requirement| {
        roots.iter().any(|root| root.name == asked.name && allows(request.ecosystem, asked, root))
    };
    roots.first().is_some_and(|root| root.name == request.main.name)
        && roots.len() == names(request).len()
        && requirements(request).all(is_met)
}

fn allows(ecosystem: Ecosystem, asked: &Requirement, root: &LockedPackage) -> bool {
    match version_of(asked) {
        None => root.tag.is_none(),
        Some(version) => source_of(ecosystem).allows(version, root),
    }
}

pub(crate) fn requirements(request: &PackageRequest) -> impl Iterator<Item = &Requirement> {
    [&request.main].into_iter().chain(&request.extra)
}

/// Each package once: the main one, then the others in order.
pub(crate) fn names(request: &PackageRequest) -> Vec<&str> {
    let main = request.main.name.as_str();
    let others = request.extra.iter().map(|it| it.name.as_str()).filter(|name| *name != main);
    [main].into_iter().chain(others.collect::<BTreeSet<_>>()).collect()
}

pub(crate) fn extras_of(request: &PackageRequest, name: &str) -> BTreeSet<String> {
    let named = requirements(request).filter(|it| it.name == name);
    named.flat_map(|it| it.extras.iter().cloned()).collect()
}

/// `None` floats.
pub(crate) fn version_of(asked: &Requirement) -> Option<&str> {
    asked.version.as_deref().map(str::trim).filter(|version| !matches!(*version, "" | "latest"))
}

/// Refuses what a package manager would take for a path, a URL or an option.
pub(crate) fn check(request: &PackageRequest) -> Result<(), String> {
    for asked in requirements(request) {
        if !source_of(request.ecosystem).is_sound(asked) {
            let spec = shown(&format!("{}@{}", asked.name, version_of(asked).unwrap_or("latest")));
            return Err(format!("`{spec}` is not a registry package and version; correct it"));
        }
    }
    Ok(())
}

/// The request's index options, each checked to be one of `ecosystem`'s with an http(s) URL.
pub(crate) fn index_options(
    request: &PackageRequest,
    ecosystem: Ecosystem,
) -> Result<Vec<String>, String> {
    let known: Vec<_> = ecosystem.registry().indexes.iter().map(|it| it.option).collect();
    let is_sound = |option: &String| {
        option.split_once('=').is_some_and(|(name, value)| {
            let named = value.split_once('=').filter(|(label, _)| !label.contains(':'));
            let url = named.filter(|_| name.ends_with("index")).map_or(value, |(_, url)| url);
            known.contains(&name) && (url.starts_with("https://") || url.starts_with("http://"))
        })
    };
    if request.indexes.iter().all(is_sound) {
        return Ok(request.indexes.clone());
    }
    Err(format!("an index must be given as {} with an http(s) URL", known.join(" or ")))
}
