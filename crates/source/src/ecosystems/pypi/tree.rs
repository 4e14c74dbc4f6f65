//! A PyPI tree as a lock holds it.

use std::collections::{BTreeMap, BTreeSet};

use pep440_rs::Version;
use serde::{Deserialize, Serialize};
use vetgate_model::Ecosystem;

use super::is_name;
use crate::dependencies::Archive;
use crate::ecosystems::Locked;
use crate::error::shown;
use crate::listing::Listed;
use crate::lock::Root;
use crate::start::Layout;
use crate::store::Job;
use crate::{BuildNeed, SourceError};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Tree {
    /// Such as `3.10`. The lock holds for this Python and each later one.
    pub(super) oldest_python: String,
    /// A name comes more than once where platforms need different versions.
    pub(crate) packages: Vec<Package>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Package {
    pub(super) name: String,
    pub(super) version: String,
    /// Where it is installed, as a PEP 508 marker.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) marker: Option<String>,
    /// The SHA-256 of each wheel, by file name; or of the source archive, if there is no wheel.
    pub(super) sha256: BTreeMap<String, String>,
}

impl Package {
    pub(super) fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    pub(super) fn is_source_only(&self) -> bool {
        !self.sha256.keys().any(|file| file.ends_with(".whl"))
    }

    pub(super) fn build_need(&self) -> BuildNeed {
        let archives: Vec<_> = self.sha256.values().map(String::as_str).collect();
        BuildNeed::new(self.label(), &archives.join(" "), "a build from source", true)
    }

    /// Its line in a requirements file.
    pub(crate) fn requirement(&self, extras: &BTreeSet<String>) -> String {
        let marker = self.marker.as_ref().map(|it| format!(" ; {it}")).unwrap_or_default();
        let hashes: String =
            self.sha256.values().map(|it| format!(" --hash=sha256:{it}")).collect();
        format!("{}=={}{marker}{hashes}\n", with_extras(&self.name, extras), self.version)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_made_of = |text: &str, others: &[u8]| {
            !text.is_empty()
                && text.bytes().all(|it| it.is_ascii_alphanumeric() || others.contains(&it))
        };
        let is_marker = |text: &str| {
            is_made_of(text, b" _.'<>=!~()*-+") && !text.split(' ').any(|it| it.starts_with('-'))
        };
        let is_digest = |text: &String| {
            text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        };
        let is_version =
            is_made_of(&self.version, b".+!") && self.version.parse::<Version>().is_ok();
        let problem = if !is_name(&self.name) || !is_version {
            "has a malformed name or version"
        } else if !self.marker.as_deref().is_none_or(is_marker) {
            "has a malformed marker"
        } else if self.sha256.is_empty() || !self.sha256.values().all(is_digest) {
            "has an archive without a SHA-256 digest"
        } else if !self.sha256.keys().all(|file| is_made_of(file, b"._-+!")) {
            "has a malformed file name"
        } else {
            return Ok(());
        };
        Err(format!("package `{}` {problem}", shown(&self.label())))
    }
}

pub(super) fn with_extras(name: &str, extras: &BTreeSet<String>) -> String {
    let extras: Vec<_> = extras.iter().map(String::as_str).collect();
    if extras.is_empty() { name.to_owned() } else { format!("{name}[{}]", extras.join(",")) }
}

impl Locked for Tree {
    fn ecosystem(&self) -> Ecosystem {
        Ecosystem::Pypi
    }

    fn package_count(&self) -> usize {
        self.packages.len()
    }

    fn archives(&self) -> Vec<Archive<'_>> {
        let all = self.packages.iter().flat_map(|Package { name, version, sha256, .. }| {
            sha256.iter().map(|(file, digest)| Archive { name, version, file, digest })
        });
        all.collect()
    }

    /// One for each name and marker.
    fn listed(&self) -> Vec<Listed> {
        let listed = |package: &Package| Listed {
            digests: package.sha256.clone().into_iter().collect(),
            has_install_script: package.is_source_only(),
            ..Listed::new(Ecosystem::Pypi, &package.name, &package.version)
        };
        self.packages.iter().map(listed).collect()
    }

    fn check(&self, roots: &[Root]) -> Result<(), String> {
        let minor = self.oldest_python.strip_prefix("3.").and_then(|it| it.parse::<u8>().ok());
        if minor.is_none_or(|minor| format!("3.{minor}") != self.oldest_python) {
            return Err("`oldestPython` is not a version such as 3.10".to_owned());
        }
        self.packages.iter().try_for_each(Package::check)?;
        let keys: BTreeSet<_> = self.packages.iter().map(|it| (&it.name, &it.marker)).collect();
        if keys.len() != self.packages.len() {
            return Err("a package is listed twice for the same platforms".to_owned());
        }
        for root in roots {
            let named = self.packages.iter().filter(|package| package.name == root.name);
            if named.map(|it| &it.version).collect::<BTreeSet<_>>() != [&root.version].into() {
                return Err(format!("root `{}` is not in the tree as named", shown(&root.name)));
            }
            if root.tag.is_some() || !root.extras.iter().all(|extra| is_name(extra)) {
                return Err(format!("root `{}` has a tag or a malformed extra", root.name));
            }
        }
        Ok(())
    }

    fn build_needs(&self) -> Vec<BuildNeed> {
        self.packages.iter().filter(|it| it.is_source_only()).map(Package::build_need).collect()
    }

    fn install(&self, job: &Job<'_>) -> Result<Layout, SourceError> {
        super::install::install(self, job)
    }
}
