//! One module for each package registry, and the one place that chooses among them.

pub(crate) mod npm;
pub(crate) mod pypi;
mod traits;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub(crate) use traits::{Locked, Source};
use vetgate_model::Ecosystem;

pub(crate) fn source_of(ecosystem: Ecosystem) -> &'static dyn Source {
    match ecosystem {
        Ecosystem::Npm => &npm::Npm,
        Ecosystem::Pypi => &pypi::Pypi,
    }
}

/// The packages of a lock, under their registry's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tree {
    Npm(npm::Tree),
    Pypi(pypi::Tree),
}

impl Tree {
    pub(crate) fn locked(&self) -> &dyn Locked {
        match self {
            Self::Npm(tree) => tree,
            Self::Pypi(tree) => tree,
        }
    }
}

pub(crate) static NO_TREE: Tree = Tree::Npm(npm::Tree { packages: BTreeMap::new() });

#[cfg(test)]
mod tests {
    use vetgate_model::{LockedPackage, Requirement};

    use super::*;

    #[test]
    fn each_ecosystem_has_a_tree_under_its_own_name() {
        // serde's complaint quotes the unknown name, and then each known one.
        let complaint = serde_json::from_str::<Tree>(r#"{"?": {}}"#).unwrap_err().to_string();
        let known: Vec<_> = complaint.split('`').skip(3).step_by(2).collect();
        assert_eq!(known, Ecosystem::ALL.map(Ecosystem::purl_type));
    }

    #[test]
    fn no_source_takes_a_path_a_url_or_an_option_for_a_package() {
        let asked = |name: &str, version: &str| Requirement {
            name: name.to_owned(),
            version: Some(version.to_owned()),
            extras: Vec::new(),
        };
        for ecosystem in Ecosystem::ALL {
            let source = source_of(ecosystem);
            assert!(source.is_sound(&asked("orchard", "1.2.3")), "{ecosystem:?}");
            assert!(!source.is_sound(&asked("--offline", "1.2.3")), "{ecosystem:?}");
            for odd in ["../a", "/a", "https://a.example/a", "a\nb"] {
                assert!(!source.is_sound(&asked(odd, "1.2.3")), "{ecosystem:?} {odd}");
                assert!(!source.is_sound(&asked("orchard", odd)), "{ecosystem:?} {odd}");
            }
        }
    }

    #[test]
    fn an_exact_version_allows_no_other() {
        let root = LockedPackage { name: "orchard".into(), version: "1.2.3".into(), tag: None };
        for ecosystem in Ecosystem::ALL {
            let source = source_of(ecosystem);
            assert!(source.allows("1.2.3", &root) && !source.allows("1.2.4", &root));
        }
    }
}
