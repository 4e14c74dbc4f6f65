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
