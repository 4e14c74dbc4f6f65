//! The packages of a lock, for those who read it.

use std::collections::BTreeMap;

use vetgate_model::Ecosystem;

use crate::Lock;

/// One version of one package, however many places of the tree hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub ecosystem: Ecosystem,
    /// Its name in the registry, never an alias.
    pub name: String,
    pub version: String,
    /// The launch line names it.
    pub is_root: bool,
    /// Each archive's file name and digest, as locked: `sha512-BASE64` for npm, SHA-256 hex for PyPI.
    pub digests: Vec<(String, String)>,
    /// Name and version of what it loads, optional packages included. A PyPI lock records none.
    pub needs: Vec<(String, String)>,
    /// It has an npm install script, or must be built from source.
    pub has_install_script: bool,
}

impl Listed {
    /// A dependency of which only the name and version are known.
    pub fn new(ecosystem: Ecosystem, name: &str, version: &str) -> Self {
        Self {
            ecosystem,
            name: name.to_owned(),
            version: version.to_owned(),
            is_root: false,
            digests: Vec::new(),
            needs: Vec::new(),
            has_install_script: false,
        }
    }
}

impl Lock {
    /// The packages for every platform, sorted by name and then by the version's text.
    pub fn packages(&self) -> Vec<Listed> {
        let mut all = BTreeMap::new();
        for place in self.tree().listed() {
            let blank = Listed::new(place.ecosystem, &place.name, &place.version);
            let package = all.entry((place.name, place.version)).or_insert(blank);
            package.digests.extend(place.digests);
            package.needs.extend(place.needs);
            package.has_install_script |= place.has_install_script;
        }
        let finish = |mut package: Listed| {
            let mut roots = self.roots().iter();
            package.is_root =
                roots.any(|root| root.name == package.name && root.version == package.version);
            for pairs in [&mut package.digests, &mut package.needs] {
                pairs.sort();
                pairs.dedup();
            }
            package
        };
        all.into_values().map(finish).collect()
    }
}
