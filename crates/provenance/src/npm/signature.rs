//! The registry's ECDSA signature over a package's name, version and digest.

use base64::prelude::*;
use jiff::Timestamp;
use serde_json::Value;
use sigstore_verify::crypto::{SigningScheme, VerificationKey};
use sigstore_verify::types::{DerPublicKey, SignatureBytes};

use crate::text::{self, at};
use crate::{Checked, RegistrySignature};

const SCHEME: &str = "ecdsa-sha2-nistp256";
const MOST_SIGNATURES: usize = 16;

/// A release can keep a signature from a retired key beside a newer one, so one good one is enough.
pub(crate) fn verify(
    message: &str,
    signatures: &[Value],
    keys: &[Value],
    published: Option<Timestamp>,
) -> Checked<RegistrySignature> {
    let signatures = signatures.iter().take(MOST_SIGNATURES);
    let outcomes = signatures.map(|it| verify_one(message, it, keys, published));
    let merit = |outcome: &Checked<_>| match outcome {
        Checked::Verified(_) => 0,
        Checked::Invalid(_) => 1,
        _ => 2,
    };
    outcomes.min_by_key(merit).unwrap_or(Checked::Absent)
}

fn verify_one(
    message: &str,
    signature: &Value,
    keys: &[Value],
    published: Option<Timestamp>,
) -> Checked<RegistrySignature> {
    let id = at(signature, "/keyid").unwrap_or_default();
    let key_id = text::name(id);
    let undecided = |cause: &str| {
        Checked::NotChecked(format!("the registry {cause}; review through one that does"))
    };
    let decoded = |value, pointer| BASE64_STANDARD.decode(at(value, pointer)?).ok();
    let key = keys.iter().find(|key| at(key, "/keyid") == Some(id));
    let key = key.filter(|key| at(key, "/scheme").is_none_or(|scheme| scheme == SCHEME));
    let public = key.and_then(|key| decoded(key, "/key")).and_then(|der| {
        VerificationKey::from_der(&DerPublicKey::new(der), SigningScheme::EcdsaP256Sha256).ok()
    });
    let Some((key, public)) = key.zip(public) else {
        return undecided(&format!("does not serve {key_id} as a P-256 key"));
    };
    let signature = SignatureBytes::new(decoded(signature, "/sig").unwrap_or_default());
    if public.verify(message, &signature).is_err() {
        return Checked::Invalid("it does not match the name, version and digest".to_owned());
    }
    let expiry = key.get("expires").filter(|it| !it.is_null());
    match (expiry.map(|it| it.as_str().unwrap_or_default().parse::<Timestamp>()), published) {
        (Some(Ok(expiry)), Some(published)) if published >= expiry => {
            Checked::Invalid(format!("its key expired at {expiry}, before the release was made"))
        }
        (None, _) | (Some(Ok(_)), Some(_)) => Checked::Verified(RegistrySignature { key_id }),
        _ => undecided("does not say whether the release is older than its key's expiry"),
    }
}
