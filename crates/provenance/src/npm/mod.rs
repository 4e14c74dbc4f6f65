//! Facts from an npm registry: its list of versions, then keys and attestations if it names any.

pub(crate) mod settings;
pub(crate) mod signature;

use std::collections::BTreeMap;
use std::time::Instant;

use base64::prelude::*;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use sigstore_verify::types::HashAlgorithm;
use vetgate_model::Ecosystem;
use vetgate_source::is_later;

use crate::attestation::{self, Subject};
use crate::site::{self, LARGEST_LISTING, MOST_LISTED_VALUES, Site, not_served};
use crate::text::{self, at, list_at};
use crate::{Attested, Checked, Facts, Previous, Publisher, Release, Roots, repository_name};

const JSON: &str = "application/json";
const UNLISTED: &str = "the registry does not list this release; find out why";
const ATTESTATIONS: &str = "-/npm/v1/attestations/";

/// Only two of the versions are read, and there can be thousands.
#[derive(Deserialize)]
struct Packument<'a> {
    #[serde(borrow, default)]
    versions: BTreeMap<String, &'a RawValue>,
    #[serde(default)]
    time: Value,
    #[serde(default)]
    maintainers: Value,
}

pub(crate) fn look_up(
    release: &Release<'_>,
    roots: &Roots,
    deadline: Instant,
) -> Result<Facts, String> {
    let site = settings::site_for(release.request, deadline)?;
    let (name, version) = (&release.request.main.name, &release.version);
    let path = format!("{}{}", site.base_path(), name.replace('/', "%2f"));
    let body = site.get(&path, JSON, LARGEST_LISTING)?.ok_or(UNLISTED)?;
    let locked = release.digests.first().map_or("", |(_, digest)| digest);
    let (facts, manifest) = listed(&body, version, locked)?;
    let integrity = at(&manifest, "/dist/integrity").unwrap_or_default();
    let (bytes, published) = (facts.bytes.clone(), facts.published);
    let signature = || match list_at(&manifest, "/dist/signatures") {
        [] => Checked::Absent,
        signatures => Checked::if_same(&bytes, || {
            let message = format!("{name}@{version}:{integrity}");
            match site.document(&format!("{}-/npm/v1/keys", site.base_path()), JSON) {
                Ok(Some(keys)) => {
                    signature::verify(&message, signatures, list_at(&keys, "/keys"), published)
                }
                Ok(None) => Checked::NotChecked(not_served("the keys for its signatures")),
                Err(cause) => Checked::NotChecked(cause),
            }
        }),
    };
    let (signature, attestation) = std::thread::scope(|scope| {
        let signature = scope.spawn(signature);
        let attestation = match attestation_link(&manifest) {
            None => Checked::Absent,
            Some(link) => Checked::if_same(&bytes, || {
                attested(&site, link, &format!("pkg:npm/{name}@{version}"), locked, roots)
                    .unwrap_or_else(Checked::NotChecked)
            }),
        };
        (signature.join().unwrap_or_default(), attestation)
    });
    Ok(Facts { signature, attestation, ..facts })
}

/// What the list of versions itself says of `version`, and that version's manifest.
pub(crate) fn listed(body: &[u8], version: &str, locked: &str) -> Result<(Facts, Value), String> {
    let packument: Packument = site::json(body, MOST_LISTED_VALUES)?;
    let manifest = packument.manifest(version).ok_or(UNLISTED)?;
    let repository = at(&manifest, "/repository/url").or_else(|| at(&manifest, "/repository"));
    let facts = Facts {
        bytes: compare(locked, at(&manifest, "/dist/integrity").unwrap_or_default()),
        published: packument.published(version),
        publisher: publisher(&manifest),
        maintainers: accounts(manifest.get("maintainers").unwrap_or(&packument.maintainers)),
        claimed_repository: repository.and_then(repository_name),
        previous: packument.previous(version),
        withdrawn: match manifest.get("deprecated") {
            Some(Value::String(reason)) if !reason.is_empty() => Some(text::sentence(reason)),
            Some(Value::Bool(true)) => Some(String::new()),
            _ => None,
        },
        ..Facts::default()
    };
    Ok((facts, manifest))
}

impl Packument<'_> {
    fn manifest(&self, version: &str) -> Option<Value> {
        serde_json::from_str(self.versions.get(version)?.get()).ok()
    }

    fn published(&self, version: &str) -> Option<Timestamp> {
        self.time.get(version)?.as_str()?.parse().ok()
    }

    /// The highest lower version that was there first. A stable release follows a stable one.
    fn previous(&self, version: &str) -> Option<Previous> {
        let is_preview = |it: &str| it.split('+').next().is_some_and(|it| it.contains('-'));
        let came_first = |it: &str| {
            self.published(it).zip(self.published(version)).is_none_or(|(then, now)| then <= now)
        };
        let is_before = |it: &&String| {
            (is_preview(version) || !is_preview(it))
                && came_first(it)
                && is_later(Ecosystem::Npm, version, it)
        };
        let before = self.versions.keys().filter(is_before);
        let version = before.reduce(|a, b| if is_later(Ecosystem::Npm, b, a) { b } else { a })?;
        let manifest = self.manifest(version)?;
        Some(Previous {
            version: text::name(version),
            had_provenance: attestation_link(&manifest).is_some(),
            publisher: publisher(&manifest),
            maintainers: manifest.get("maintainers").map(accounts).unwrap_or_default(),
        })
    }
}

/// `integrity` can hold digests of several kinds. Only one of the locked kind can differ.
fn compare(locked: &str, integrity: &str) -> Checked<()> {
    let kind = locked.split_once('-').map(|(kind, _)| kind);
    let is_alike = |it: &&str| kind.is_some() && it.split('-').next() == kind;
    let mut listed = integrity.split_whitespace().filter(is_alike).peekable();
    match listed.peek().copied() {
        None => Checked::Absent,
        Some(_) if listed.any(|it| it.split('?').next() == Some(locked)) => Checked::Verified(()),
        Some(other) => Checked::Invalid(format!("it now lists {}", text::name(other))),
    }
}

fn attestation_link(manifest: &Value) -> Option<&str> {
    at(manifest, "/dist/attestations/url")
}

fn attested(
    site: &Site,
    link: &str,
    purl: &str,
    locked: &str,
    roots: &Roots,
) -> Result<Checked<Attested>, String> {
    let digest = locked.strip_prefix("sha512-").and_then(|it| BASE64_STANDARD.decode(it).ok());
    let digest = digest.ok_or("the lock has no SHA-512 digest; lock the package again")?;
    let missing = || not_served("the attestation that it lists");
    let path = site.path_of("", link).ok_or_else(missing)?;
    // A mirror that lives under a path passes on links that lack it.
    let path = match path.split_once(ATTESTATIONS) {
        Some((_, release)) => format!("{}{ATTESTATIONS}{release}", site.base_path()),
        None => path,
    };
    let served: Value = site.document(&path, JSON)?.ok_or_else(missing)?;
    // The others are the registry's own receipts, which name no repository.
    let bundles = list_at(&served, "/attestations").iter();
    let bundles =
        bundles.filter(|it| at(it, "/predicateType").is_some_and(attestation::is_provenance));
    let bundles: Vec<_> = bundles.map(|it| it.get("bundle").cloned().unwrap_or_default()).collect();
    let has_name = |name: &str| percent_decode_str(name).eq(purl.bytes());
    let subject = Subject { algorithm: HashAlgorithm::Sha2512, digest, has_name: &has_name };
    Ok(attestation::verify_all(&bundles, &subject, roots))
}

fn publisher(manifest: &Value) -> Option<Publisher> {
    let user = manifest.get("_npmUser")?;
    let service = at(user, "/trustedPublisher/id").map(|it| Publisher::Trusted(text::name(it)));
    service.or_else(|| Some(Publisher::Account(text::name(account(user)?))))
}

/// A person is an object, or `name <address> (page)`.
fn account(person: &Value) -> Option<&str> {
    let name = at(person, "/name").or(person.as_str())?;
    name.split(['<', '(']).next().map(str::trim).filter(|name| !name.is_empty())
}

fn accounts(people: &Value) -> Vec<String> {
    text::names(list_at(people, "").iter().filter_map(account))
}
