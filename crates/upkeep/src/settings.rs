//! `list.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use vetgate_files::FileError;
use vetgate_net::Address;
use vetgate_trust::{Tier, TierPolicy, is_publisher_name};

use crate::list::{FACTS, MANIFEST, REQUESTS};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "version")]
    _version: u32,
    pub name: String,
    #[serde(alias = "licence")]
    pub license: String,
    #[serde(default)]
    pub generic_slugs: BTreeSet<String>,
    /// Inside the list's folder.
    #[serde(default)]
    pub copies: Vec<PathBuf>,
    /// The `owner/repository` where review issues are opened, and requests are made.
    pub issues: Option<String>,
    pub first_party: FirstParty,
    pub policies: BTreeMap<Tier, TierPolicy>,
    pub sources: Sources,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FirstParty {
    pub name: String,
    pub owners: BTreeSet<String>,
    /// The starts of purls, each up to a `/` or whole. Without any, its packages may have any name.
    #[serde(default)]
    pub namespaces: Vec<String>,
}

impl FirstParty {
    pub(crate) fn may_publish(&self, package: &str) -> bool {
        let holds = |namespace: &String| {
            let rest = package.strip_prefix(namespace.trim_end_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.namespaces.is_empty() || self.namespaces.iter().any(holds)
    }
}

/// Base URLs.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sources {
    pub github: String,
    pub npm: String,
    pub pypi: String,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

impl Settings {
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, FileError> {
        let malformed = |error| FileError::malformed(path, error);
        let Header { version: found } = toml_edit::de::from_str(text).map_err(malformed)?;
        if found > u64::from(VERSION) {
            return Err(FileError::TooNew { path: path.to_owned(), found, known: VERSION });
        }
        let settings: Self = toml_edit::de::from_str(text).map_err(malformed)?;
        settings.problem().map_or(Ok(settings), |it| Err(FileError::malformed(path, it)))
    }

    fn problem(&self) -> Option<String> {
        let mut names = self.first_party.owners.iter().chain([&self.name]);
        if let Some(name) = names.find(|it| !is_publisher_name(it)) {
            return Some(format!("write `{name}` with lower-case letters, digits and hyphens"));
        }
        // A whole registry is no one's namespace.
        let is_namespace = |it: &&String| {
            it.strip_prefix("pkg:").is_some_and(|it| it.trim_end_matches('/').contains('/'))
        };
        if let Some(odd) = self.first_party.namespaces.iter().find(|it| !is_namespace(it)) {
            return Some(format!("write the namespace `{odd}` as in `pkg:npm/@scope`"));
        }
        if let Some(copy) = self.copies.iter().find(|it| !is_place_for_copy(it)) {
            return Some(format!(
                "the copy `{}` must be a .json file of its own, inside the list's folder",
                copy.display()
            ));
        }
        let Sources { github, npm, pypi } = &self.sources;
        [("github", github), ("npm", npm), ("pypi", pypi)].into_iter().find_map(|(key, url)| {
            match url.parse::<Address>() {
                Err(error) => Some(format!("sources.{key}: {error}")),
                Ok(it) if it.is_safe_for_secrets() => None,
                Ok(_) => Some(format!("sources.{key} must use https")),
            }
        })
    }
}

fn is_place_for_copy(path: &Path) -> bool {
    vetgate_files::inside(path).is_some_and(|it| it == path && it.iter().all(|name| name != ".git"))
        && path.extension().is_some_and(|it| it == "json")
        && [FACTS, MANIFEST, REQUESTS].iter().all(|own| !path.as_os_str().eq_ignore_ascii_case(own))
}
