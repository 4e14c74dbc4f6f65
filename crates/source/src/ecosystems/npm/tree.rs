//! An npm tree as a lock holds it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use vetgate_model::Ecosystem;

use super::{is_name, is_tag, is_version};
use crate::dependencies::Archive;
use crate::ecosystems::Locked;
use crate::error::shown;
use crate::listing::Listed;
use crate::lock::Root;
use crate::runtime::Platform;
use crate::start::Layout;
use crate::store::Job;
use crate::{BuildNeed, SourceError};

const NESTED: &str = "/node_modules/";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tree {
    /// By place under the top `node_modules`, such as `a` or `a/node_modules/b`. Packages bundled
    /// in another's archive are covered by that archive, and are not listed.
    pub(crate) packages: BTreeMap<String, Package>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Package {
    /// Its name in the registry. Under an alias, its place has another.
    pub(super) name: String,
    pub(super) version: String,
    pub(super) integrity: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) install_script: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) os: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) cpu: Vec<String>,
    /// Names that it loads, found as Node finds them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) needs: BTreeSet<String>,
    /// Names that it can do without.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) optional: BTreeSet<String>,
}

impl Package {
    pub(super) fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    pub(super) fn sha512(&self) -> Option<Vec<u8>> {
        let bytes = BASE64_STANDARD.decode(self.integrity.strip_prefix("sha512-")?).ok()?;
        (bytes.len() == 64).then_some(bytes)
    }

    fn runs_on(&self, platform: &Platform) -> bool {
        admits(&self.os, &platform.os) && admits(&self.cpu, &platform.cpu)
    }
}

/// npm's rule for `os`, `cpu` and `libc`: `!name` excludes, and plain names exclude all others.
pub(super) fn admits(list: &[String], value: &str) -> bool {
    let (excluded, named): (Vec<_>, Vec<_>) = list.iter().partition(|it| it.starts_with('!'));
    !excluded.iter().any(|it| it.strip_prefix('!') == Some(value))
        && (named.is_empty() || named.iter().any(|it| *it == value || *it == "any"))
}

/// The place of the package that holds `place`, and the name that it has there.
pub(super) fn split(place: &str) -> (Option<&str>, &str) {
    place.rsplit_once(NESTED).map_or((None, place), |(parent, name)| (Some(parent), name))
}

/// What loading `name` from the package at `from` finds among `places`.
pub(super) fn find<'a, T>(
    places: &'a BTreeMap<String, T>,
    from: &str,
    name: &str,
) -> Option<&'a str> {
    let holders = std::iter::successors(Some(from), |place| split(place).0);
    let mut tries = holders.map(|it| format!("{it}{NESTED}{name}")).chain([name.to_owned()]);
    tries.find_map(|place| places.get_key_value(&place)).map(|(place, _)| place.as_str())
}

impl Locked for Tree {
    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Npm
    }

    fn package_count(&self) -> usize {
        self.packages.len()
    }

    fn archives(&self) -> Vec<Archive<'_>> {
        let all = self.packages.values();
        all.map(|it| Archive {
            name: &it.name,
            version: &it.version,
            file: "",
            digest: &it.integrity,
        })
        .collect()
    }

    /// One for each place.
    fn listed(&self) -> Vec<Listed> {
        let listed = |(place, package): (&String, &Package)| {
            let Package { name, version, .. } = package;
            let loaded = package.needs.iter().chain(&package.optional);
            let found = loaded.filter_map(|it| self.packages.get(find(&self.packages, place, it)?));
            let unscoped = name.rsplit('/').next().unwrap_or(name);
            Listed {
                digests: vec![(format!("{unscoped}-{version}.tgz"), package.integrity.clone())],
                needs: found.map(|it| (it.name.clone(), it.version.clone())).collect(),
                has_install_script: package.install_script,
                ..Listed::new(Ecosystem::Npm, name, version)
            }
        };
        self.packages.iter().map(listed).collect()
    }

    fn check(&self, roots: &[Root]) -> Result<(), String> {
        for (place, package) in &self.packages {
            self.check_package(place, package)
                .map_err(|problem| format!("package `{}` {problem}", shown(place)))?;
        }
        for root in roots {
            let locked = self.packages.get(&root.name);
            if !locked.is_some_and(|it| it.name == root.name && it.version == root.version) {
                return Err(format!("root `{}` is not in the tree as named", shown(&root.name)));
            }
            if !root.extras.is_empty() || !root.tag.as_deref().is_none_or(is_tag) {
                return Err(format!("root `{}` has extras or a malformed tag", root.name));
            }
        }
        let reached = self.reached(roots, &BTreeSet::new());
        match self.packages.keys().find(|place| !reached.contains(place.as_str())) {
            Some(place) => Err(format!("package `{place}` is needed by no other")),
            None => Ok(()),
        }
    }

    fn build_needs(&self) -> Vec<BuildNeed> {
        let need =
            |it: &Package| BuildNeed::new(it.label(), &it.integrity, "an install script", false);
        self.packages.values().filter(|package| package.install_script).map(need).collect()
    }

    fn install(&self, job: &Job<'_>) -> Result<Layout, SourceError> {
        super::install::install(self, job)
    }
}

impl Tree {
    fn check_package(&self, place: &str, package: &Package) -> Result<(), String> {
        if place.len() > 2048 || !place.split(NESTED).all(is_name) {
            return Err("is not at a place under node_modules".to_owned());
        }
        if split(place).0.is_some_and(|parent| !self.packages.contains_key(parent)) {
            return Err("lies inside a package that is not locked".to_owned());
        }
        if !is_name(&package.name) || !is_version(&package.version) {
            return Err("has a malformed name or version".to_owned());
        }
        if package.sha512().is_none() {
            return Err("has no SHA-512 digest".to_owned());
        }
        let mut loaded = package.needs.iter().chain(&package.optional);
        match loaded.find(|name| !is_name(name) || find(&self.packages, place, name).is_none()) {
            Some(name) => Err(format!("needs `{}`, which is not locked", shown(name))),
            None => Ok(()),
        }
    }

    /// The places that the roots lead to without passing through `barred`.
    pub(super) fn reached<'a>(
        &'a self,
        roots: &[Root],
        barred: &BTreeSet<&str>,
    ) -> BTreeSet<&'a str> {
        let places = roots.iter().filter_map(|root| self.packages.get_key_value(&root.name));
        let mut waiting: Vec<_> = places.map(|(place, _)| place.as_str()).collect();
        let mut reached = BTreeSet::new();
        while let Some(place) = waiting.pop() {
            let Some(package) = self.packages.get(place) else { continue };
            if !barred.contains(place) && reached.insert(place) {
                let names = package.needs.iter().chain(&package.optional);
                waiting.extend(names.filter_map(|name| find(&self.packages, place, name)));
            }
        }
        reached
    }

    /// What is installed on `platform`, holders first; or a package that rules the platform out.
    pub(super) fn on(
        &self,
        platform: &Platform,
        roots: &[Root],
    ) -> Result<Vec<(&str, &Package)>, &Package> {
        let all = || self.packages.iter().map(|(place, package)| (place.as_str(), package));
        // Each barred place, and the package that is the reason.
        let mut barred: BTreeMap<_, _> = all().filter(|(_, it)| !it.runs_on(platform)).collect();
        let mut needed_by: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (place, package) in all() {
            for needed in package.needs.iter().filter_map(|it| find(&self.packages, place, it)) {
                needed_by.entry(needed).or_default().push(place);
            }
        }
        let mut waiting: VecDeque<_> = barred.clone().into_iter().collect();
        while let Some((place, reason)) = waiting.pop_front() {
            for user in needed_by.remove(place).unwrap_or_default() {
                barred.entry(user).or_insert_with(|| {
                    waiting.push_back((user, reason));
                    reason
                });
            }
        }
        if let Some(reason) = roots.iter().find_map(|root| barred.get(root.name.as_str())) {
            return Err(reason);
        }
        let reached = self.reached(roots, &barred.into_keys().collect());
        Ok(all().filter(|(place, _)| reached.contains(place)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_chain_is_barred_by_its_last_package() {
        const LAST: usize = 30_000;
        let link = |at: usize| {
            let needs = [format!("p{}", (at + 1) % (LAST + 1))].into();
            let os = Vec::from_iter((at == LAST).then(|| "darwin".to_owned()));
            (format!("p{at}"), Package { name: format!("p{at}"), needs, os, ..Package::default() })
        };
        let mut tree = Tree { packages: (0..=LAST).map(link).collect() };
        let top = Package { optional: ["p0".to_owned()].into(), ..Package::default() };
        tree.packages.insert("top".into(), top);
        let on = |os: &str, name: &str| {
            let platform = Platform { os: os.into(), cpu: "x64".into(), libc: String::new() };
            let root =
                Root { name: name.into(), version: "1".into(), tag: None, extras: [].into() };
            tree.on(&platform, &[root]).map(|all| all.len()).map_err(|it| it.name.clone())
        };
        assert_eq!(on("linux", "p0"), Err(format!("p{LAST}")));
        assert_eq!((on("linux", "top"), on("darwin", "top")), (Ok(1), Ok(LAST + 2)));
    }
}
