//! This crate's parsers without the registry that feeds them, for `crates/fuzz`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use sigstore_verify::types::HashAlgorithm;

use crate::attestation::{Subject, verify_all};
use crate::{Attested, Checked, Facts, RegistrySignature, Roots, npm, pypi};

pub fn npm_listing(body: &[u8], version: &str, locked: &str) -> Result<Facts, String> {
    npm::listed(body, version, locked).map(|(facts, _)| facts)
}

/// `locked` is a file's name and its SHA-256.
pub fn pypi_listing(body: &[u8], project: &str, locked: (String, String)) -> Option<Facts> {
    let version = pypi::listing::version_in(&locked.0, project)?;
    let files = pypi::listing::files_in(body).ok()?;
    pypi::listed(&files, project, &version, &[locked]).ok().map(|(facts, _)| facts)
}

pub fn npm_signature(
    message: &str,
    signatures: &[Value],
    keys: &[Value],
    published: Option<Timestamp>,
) -> Checked<RegistrySignature> {
    npm::signature::verify(message, signatures, keys, published)
}

/// The `Authorization` that `registry` is sent.
pub fn npm_login(
    npmrc: &str,
    variables: &BTreeMap<String, String>,
    registry: &str,
) -> Option<String> {
    let settings = npmrc.lines().filter_map(|line| npm::settings::setting_in(line, variables));
    npm::settings::authorization(&settings.collect(), registry)
}

/// For the archive that has `name` and `sha256`.
pub fn sigstore_bundle(
    bundle: Value,
    name: &str,
    sha256: &[u8],
    roots: &Roots,
) -> Checked<Attested> {
    let (algorithm, digest) = (HashAlgorithm::Sha2256, sha256.to_vec());
    verify_all(&[bundle], &Subject { algorithm, digest, has_name: &|it| it == name }, roots)
}

/// As [`sigstore_bundle`], from what an index serves at a file's `provenance` link.
pub fn pypi_provenance(
    served: &Value,
    name: &str,
    sha256: &[u8],
    roots: &Roots,
) -> Result<Checked<Attested>, String> {
    let (algorithm, digest) = (HashAlgorithm::Sha2256, sha256.to_vec());
    let subject = Subject { algorithm, digest, has_name: &|it| it == name };
    Ok(verify_all(&pypi::provenance::bundles_in(served)?, &subject, roots))
}

/// The maintainers, the repository and the release notes on a project's page.
pub fn pypi_project(page: &Value) -> (Vec<String>, Option<String>, Option<String>) {
    let project = pypi::project::on_page(page);
    (project.maintainers, project.repository, project.release_notes)
}
