//! PEP 740: each file has its own attestations, which are Sigstore bundles in another layout.

use pep440_rs::Version;
use serde_json::{Value, json};
use sigstore_verify::types::HashAlgorithm;

use super::listing::{File, version_in};
use crate::attestation::{self, Subject};
use crate::site::{Site, not_served};
use crate::text::list_at;
use crate::{Attested, Checked, Roots};

const ACCEPT: &str = "application/vnd.pypi.integrity.v1+json, application/json;q=0.5";
const MOST_FILES: usize = 256;
const AT_ONCE: usize = 8;

pub(super) struct Attester<'a> {
    pub(super) site: &'a Site,
    pub(super) roots: &'a Roots,
    pub(super) project: &'a str,
    pub(super) version: &'a Version,
}

impl Attester<'_> {
    /// Any of `files` may be the one that a teammate's platform installs, so all have to agree.
    pub(super) fn verify(&self, files: &[&File]) -> Checked<Attested> {
        if files.len() > MOST_FILES {
            return Checked::NotChecked(format!(
                "the release has more than {MOST_FILES} files; confirm its repository yourself"
            ));
        }
        let verify = |file: &&File| self.verify_file(file).unwrap_or_else(Checked::NotChecked);
        let outcomes = std::thread::scope(|scope| {
            let shares = files.chunks(files.len().div_ceil(AT_ONCE).max(1));
            let start = |share| scope.spawn(move || <[_]>::iter(share).map(verify).collect());
            let running: Vec<_> = shares.map(start).collect();
            let finished = running.into_iter().map(|it| it.join());
            finished.flat_map(|it| it.unwrap_or_else(|_| vec![Checked::default()])).collect()
        });
        attestation::agreed(outcomes)
    }

    fn verify_file(&self, file: &File) -> Result<Checked<Attested>, String> {
        let Some(link) = &file.provenance else { return Ok(Checked::Absent) };
        let digest = file.sha256.as_ref().and_then(|it| hex::decode(it).ok());
        let digest = digest.ok_or("the lock has no SHA-256 digest; lock the package again")?;
        let missing = || not_served("the attestation that it lists");
        let path = self.site.path_of(&format!("{}/", self.project), link).ok_or_else(missing)?;
        let served: Value = self.site.document(&path, ACCEPT)?.ok_or_else(missing)?;
        let bundles = bundles_in(&served)?;
        let has_name = |name: &str| version_in(name, self.project).as_ref() == Some(self.version);
        let subject = Subject { algorithm: HashAlgorithm::Sha2256, digest, has_name: &has_name };
        Ok(attestation::verify_all(&bundles, &subject, self.roots))
    }
}

pub(crate) fn bundles_in(served: &Value) -> Result<Vec<Value>, String> {
    let groups = list_at(served, "/attestation_bundles").iter();
    let attestations: Vec<_> = groups.flat_map(|it| list_at(it, "/attestations")).collect();
    let is_known = |it: &Value| it.get("version").and_then(Value::as_u64) == Some(1);
    if !is_known(served) || !attestations.iter().all(|it| is_known(it)) {
        return Err("the attestation is in an unknown format; update vetgate".to_owned());
    }
    Ok(attestations.into_iter().map(as_bundle).collect())
}

fn as_bundle(attestation: &Value) -> Value {
    let part = |pointer| attestation.pointer(pointer);
    let timestamps = list_at(attestation, "/verification_material/timestamps").iter();
    let timestamps: Vec<_> = timestamps.map(|it| json!({"signedTimestamp": it})).collect();
    json!({
        "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
        "verificationMaterial": {
            "certificate": {"rawBytes": part("/verification_material/certificate")},
            "tlogEntries": part("/verification_material/transparency_entries"),
            "timestampVerificationData": {"rfc3161Timestamps": timestamps},
        },
        "dsseEnvelope": {
            "payloadType": "application/vnd.in-toto+json",
            "payload": part("/envelope/statement"),
            "signatures": [{"sig": part("/envelope/signature")}],
        },
    })
}
