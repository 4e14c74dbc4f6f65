//! Anyone can put any name in a package, and any package in a file. Only a package and a listing
//! in the registry that name each other say who published it.

use std::path::Path;

use serde_json::Value;
use vetgate_files::read_bytes;
use vetgate_model::{Ecosystem, ServerId};
use vetgate_source::CodeMap;

use crate::listing::is_server_name;
use crate::{Listing, Service, shown};

const LABEL: &str = "io.modelcontextprotocol.server.name";

type Claim = fn(&CodeMap) -> Option<String>;

/// Where a package names its listing. One from any other registry claims none.
const CLAIMS: &[(Ecosystem, Claim)] =
    &[(Ecosystem::Npm, claim_in_manifest), (Ecosystem::Pypi, claim_in_metadata)];

/// Each reason is a whole clause, and inert.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// The package names no listing, and the registry was not asked.
    NotClaimed,
    Confirmed {
        name: String,
        /// Who had to log in to publish under that name.
        owner: Owner,
        /// As the listing gives it. The registry does not verify that.
        repository: Option<String>,
    },
    /// The name was never published, or not for this kind of package. That proves nothing.
    Unlisted(String),
    /// The listing names another package of this kind, as it does for a fork or an impostor.
    Contradicted(String),
    NotChecked(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A user or an organisation, in lower case.
    GitHub(String),
    Domain(String),
}

/// `version` is that of the package, or an image's tag. A listing for it is preferred to the latest.
pub fn registry_identity(
    service: &Service,
    server: &ServerId,
    version: Option<&str>,
    code: &CodeMap,
) -> Identity {
    let Some(name) = claim_of(server, code) else { return Identity::NotClaimed };
    let mut outcome = Identity::Unlisted(format!("the MCP registry does not list {name}"));
    for version in version.filter(|it| *it != "latest").into_iter().chain(["latest"]) {
        match service.listing(&name, version).map(|found| Some(judge(&found?, server))) {
            Ok(Some(confirmed @ Identity::Confirmed { .. })) => return confirmed,
            Ok(Some(other)) => outcome = other,
            Ok(None) => {}
            Err(error) => return Identity::NotChecked(error.to_string()),
        }
    }
    outcome
}

fn judge(listing: &Listing, server: &ServerId) -> Identity {
    let name = listing.name.clone();
    let packages = listing.packages.iter().flatten();
    // A namesake in another package registry is another package.
    let packages = packages.filter(|it| it.registry_type == "oci" || it.other_registry().is_none());
    let is_alike =
        |it: &ServerId| it.as_str().split('/').next() == server.as_str().split('/').next();
    let named: Vec<_> = packages.filter_map(|it| it.server()).filter(is_alike).collect();
    match named.first() {
        _ if listing.is_deleted() => {
            Identity::Unlisted(format!("{name} was deleted from the MCP registry"))
        }
        _ if named.contains(server) => Identity::Confirmed {
            owner: owner_of(&name),
            repository: listing.repository.as_ref().and_then(|it| it.url.as_deref()).map(shown),
            name,
        },
        Some(other) => Identity::Contradicted(format!(
            "it calls itself {name}, which the MCP registry lists as {}",
            shown(&other.to_string())
        )),
        None => Identity::Unlisted(format!("the MCP registry lists no such package for {name}")),
    }
}

fn owner_of(name: &str) -> Owner {
    let space = name.split('/').next().unwrap_or_default().to_ascii_lowercase();
    match space.strip_prefix("io.github.").filter(|owner| !owner.contains('.')) {
        Some(owner) => Owner::GitHub(owner.to_owned()),
        None => Owner::Domain(space.rsplit('.').collect::<Vec<_>>().join(".")),
    }
}

fn claim_of(server: &ServerId, code: &CodeMap) -> Option<String> {
    let claim = match Ecosystem::of_purl(server.as_str()) {
        Some((ecosystem, _)) => ecosystem.ability(CLAIMS)?(code)?,
        None if server.as_str().starts_with("pkg:docker/") => code.labels.get(LABEL)?.clone(),
        None => return None,
    };
    Some(claim).filter(|name| is_server_name(name))
}

fn read(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read_bytes(path, 16 << 20).ok()??).into_owned())
}

fn claim_in_manifest(code: &CodeMap) -> Option<String> {
    let text = read(&code.own.first()?.join("package.json"))?;
    let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{FEFF}')).ok()?;
    Some(manifest.get("mcpName")?.as_str()?.to_owned())
}

/// A distribution's README is the body of its METADATA.
fn claim_in_metadata(code: &CodeMap) -> Option<String> {
    let folder = code.own.iter().find(|it| it.extension() == Some("dist-info".as_ref()))?;
    named_in(&read(&folder.join("METADATA"))?)
}

fn named_in(readme: &str) -> Option<String> {
    let name_at = |rest: &str| {
        let line = rest.trim_start_matches(' ').split("-->").next()?;
        let name =
            line.split(|c: char| !c.is_ascii_alphanumeric() && !"./_-".contains(c)).next()?;
        Some(name.trim_end_matches('.').to_owned()).filter(|name| is_server_name(name))
    };
    readme.split("mcp-name:").skip(1).find_map(name_at)
}
