//! How the packages of two locks differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::Lock;

/// One package that is not in two locks alike. A tree can hold several versions of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DependencyChange {
    pub name: String,
    /// Empty if it is new.
    pub before: Vec<String>,
    /// Empty if it is gone.
    pub after: Vec<String>,
    /// An archive has kept its name and version, and changed its bytes.
    pub republished: bool,
}

/// One archive in a lock.
pub(crate) struct Archive<'a> {
    pub(crate) name: &'a str,
    pub(crate) version: &'a str,
    /// Empty where a version has only one archive.
    pub(crate) file: &'a str,
    pub(crate) digest: &'a str,
}

type Digests<'a> = BTreeMap<(&'a str, &'a str), &'a str>;

/// By name. The server's own package is among them only if it was republished.
pub fn dependency_changes(before: &Lock, after: &Lock) -> Vec<DependencyChange> {
    let (old, new, none) = (by_name(before), by_name(after), Digests::new());
    let versions = |digests: &Digests<'_>| {
        let versions: BTreeSet<_> = digests.keys().map(|it| it.0.to_owned()).collect();
        Vec::from_iter(versions)
    };
    let change = |name: &&str| {
        let [old, new] = [&old, &new].map(|it| it.get(name).unwrap_or(&none));
        let republished = old.iter().any(|(key, then)| new.get(key).is_some_and(|it| it != then));
        let name = (*name).to_owned();
        DependencyChange { name, before: versions(old), after: versions(new), republished }
    };
    let is_own = |name: &str| after.roots().first().is_some_and(|root| root.name == name);
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changes = names.into_iter().map(change);
    // A checkout's version need not change with its commit.
    let is_git = matches!(after.artifact(&[]).kind, vetgate_model::ArtifactKind::Git { .. });
    let counts = |it: &DependencyChange| match is_own(&it.name) {
        true => it.republished && !is_git,
        false => it.republished || it.before != it.after,
    };
    changes.filter(counts).collect()
}

fn by_name(lock: &Lock) -> BTreeMap<&str, Digests<'_>> {
    let mut all = BTreeMap::<_, Digests<'_>>::new();
    for Archive { name, version, file, digest } in lock.tree().archives() {
        all.entry(name).or_default().insert((version, file), digest);
    }
    all
}
