//! A `server.json`, alone or as the registry wraps it. Older files spell keys in snake case.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use vetgate_model::{Ecosystem, ServerId};

use crate::{RegistryError, shown};

#[derive(Deserialize)]
pub struct Listing {
    pub name: String,
    #[serde(default)]
    pub version: String,
    /// `active`, `deprecated` or `deleted`.
    pub status: Option<String>,
    pub(crate) repository: Option<Repository>,
    pub(crate) packages: Option<Vec<Package>>,
    pub(crate) remotes: Option<Vec<Transport>>,
}

#[derive(Deserialize)]
pub(crate) struct Repository {
    pub(crate) url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Package {
    #[serde(alias = "registry_type")]
    pub(crate) registry_type: String,
    #[serde(alias = "registry_base_url")]
    pub(crate) registry_base_url: String,
    pub(crate) identifier: String,
    pub(crate) version: String,
    #[serde(alias = "file_sha256")]
    pub(crate) file_sha256: String,
    pub(crate) transport: Transport,
    #[serde(alias = "runtime_arguments")]
    pub(crate) runtime_arguments: Vec<Input>,
    #[serde(alias = "package_arguments")]
    pub(crate) package_arguments: Vec<Input>,
    #[serde(alias = "environment_variables")]
    pub(crate) environment_variables: Vec<Input>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Transport {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) url: String,
    pub(crate) headers: Vec<Input>,
    pub(crate) variables: BTreeMap<String, Input>,
}

/// An argument, a variable, a header, or a `{part}` of one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Input {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) value: Option<String>,
    #[serde(alias = "value_hint")]
    pub(crate) value_hint: String,
    pub(crate) default: Option<String>,
    pub(crate) format: String,
    #[serde(alias = "is_required")]
    pub(crate) is_required: bool,
    #[serde(alias = "is_secret")]
    pub(crate) is_secret: bool,
    pub(crate) variables: BTreeMap<String, Input>,
}

impl Listing {
    pub fn parse(text: &str) -> Result<Self, RegistryError> {
        let invalid = |error: serde_json::Error| {
            RegistryError::Unusable(format!("is not valid: {}", shown(&error.to_string())))
        };
        let whole: Value = serde_json::from_str(text).map_err(invalid)?;
        let mut listing =
            Self::deserialize(whole.get("server").unwrap_or(&whole)).map_err(invalid)?;
        let places = ["/_meta/io.modelcontextprotocol.registry~1official/status", "/_meta/status"];
        let status = places.iter().find_map(|at| whole.pointer(at)?.as_str());
        listing.status = status.map(str::to_owned).or(listing.status);
        Ok(listing)
    }

    pub(crate) fn is_deleted(&self) -> bool {
        self.status.as_deref() == Some("deleted")
    }
}

/// A reverse-DNS namespace, one slash, and a name.
pub(crate) fn is_server_name(text: &str) -> bool {
    let is_made_of = |part: &str, others: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
    };
    text.len() <= 200
        && text.split_once('/').is_some_and(|(space, name)| {
            space.contains('.')
                && !space.starts_with('.')
                && is_made_of(space, ".-")
                && is_made_of(name, "._-")
        })
}

impl Package {
    /// Its package registry, unless that is the usual one for its type.
    pub(crate) fn other_registry(&self) -> Option<&str> {
        let is_usual = |url: &str| {
            matches!(url, "" | "https://docker.io") || Ecosystem::find(|it| it.url == url).is_some()
        };
        Some(self.registry_base_url.trim_end_matches('/')).filter(|url| !is_usual(url))
    }

    pub(crate) fn ecosystem(&self) -> Option<Ecosystem> {
        Ecosystem::find(|it| it.mcp_type == self.registry_type)
    }

    /// With its host, and with the version as its tag if it has neither tag nor digest.
    pub(crate) fn image(&self) -> String {
        let host = self.other_registry().and_then(|url| url.rsplit("://").next());
        let host = host.filter(|host| !self.identifier.starts_with(host));
        let image = host.into_iter().chain([&*self.identifier]).collect::<Vec<_>>().join("/");
        match image.rsplit('/').next().is_some_and(|last| last.contains(':')) {
            false if !self.version.is_empty() => format!("{image}:{}", self.version),
            _ => image,
        }
    }

    pub(crate) fn server(&self) -> Option<ServerId> {
        match self.ecosystem() {
            Some(it) => Some(ServerId::package(it, &it.normal_name(&self.identifier))),
            None => (self.registry_type == "oci").then(|| vetgate_command::image_at(&self.image())),
        }
    }
}
