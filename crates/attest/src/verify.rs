//! Checking a record, vetgate's or the published format's.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use vetgate_model::json::parse_unambiguous;
use vetgate_model::text::one_line;
use vetgate_sign::PublicKey;

use crate::record::{OWN_KEY, OWN_VERSION, Own};
use crate::seal::{Seal, evidence_hash};
use crate::{Check, LIFETIME, Subject, Summary};

/// How far two clocks may differ.
const SKEW: SignedDuration = SignedDuration::from_mins(5);

/// Why a record does not hold. Each is a sentence about "it".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is not a readable attestation: {0}")]
    Malformed(String),
    #[error("it was altered after it was signed: its content does not give its `evidence_hash`")]
    Altered,
    #[error(
        "its signature is by no key that you gave or trust, or it was altered and hashed again"
    )]
    Signature,
    #[error(
        "it is signed by {0}, which you neither gave nor trust. A key inside a record proves nothing: get the maintainer's from a place that they control, and give it with --key"
    )]
    Untrusted(String),
    #[error("it expired at {0}")]
    Expired(Timestamp),
    #[error("its `{0}` is {1}, which is in the future")]
    FutureDated(&'static str, Timestamp),
    #[error("its `expires_at` is more than 90 days after its `scan_date`")]
    LongLived,
    #[error("{0}")]
    OtherSubject(String),
}

impl Fault {
    /// A stable word for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "malformed",
            Self::Altered => "altered",
            Self::Signature => "signature",
            Self::Untrusted(_) => "untrusted",
            Self::Expired(_) => "expired",
            Self::FutureDated(..) => "future-dated",
            Self::LongLived => "long-lived",
            Self::OtherSubject(_) => "other-subject",
        }
    }
}

fn malformed(problem: impl ToString) -> Fault {
    Fault::Malformed(one_line(&problem.to_string(), 200))
}

/// A record whose content gives its hash. Nothing in it counts until [`Self::signer`] finds a key.
#[derive(Clone, Debug)]
pub struct Attestation {
    pub tool_url: String,
    pub scan_date: Timestamp,
    pub expires_at: Timestamp,
    pub summary: Summary,
    generated_at: Timestamp,
    hash: String,
    signature: String,
    own: Option<Own>,
}

impl Attestation {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let value = parse_unambiguous(text).map_err(malformed)?;
        let text_at = |key: &str| {
            let found = value.get(key).and_then(Value::as_str);
            found.ok_or_else(|| malformed(format!("it has no text under `{key}`")))
        };
        // A later format may be hashed differently, so the version speaks first.
        let own = value.get(OWN_KEY);
        let is_newer = own.and_then(|it| it.get("version")?.as_u64()) > Some(OWN_VERSION);
        let major =
            text_at("schema_version")?.split('.').next().and_then(|it| it.parse::<u64>().ok());
        let unknown = || malformed("its format version is not known here; upgrade vetgate");
        if is_newer || major > Some(1) {
            return Err(unknown());
        }
        let (signature, hash) = (text_at("signature")?, evidence_hash(text).map_err(malformed)?);
        if text_at("evidence_hash")? != hash {
            return Err(Fault::Altered);
        }
        if major != Some(1) {
            return Err(unknown());
        }
        let time_at = |key: &str| {
            time(text_at(key)?).ok_or_else(|| malformed(format!("`{key}` is not an ISO 8601 time")))
        };
        let summary = value.get("result_summary").cloned().unwrap_or_default();
        let within = |key| move |error| malformed(format!("in `{key}`: {error}"));
        Ok(Self {
            tool_url: one_line(text_at("tool_url")?, 300),
            scan_date: time_at("scan_date")?,
            expires_at: time_at("expires_at")?,
            generated_at: time_at("generated_at")?,
            summary: serde_json::from_value(summary).map_err(within("result_summary"))?,
            own: own.cloned().map(serde_json::from_value).transpose().map_err(within(OWN_KEY))?,
            hash,
            signature: signature.to_owned(),
        })
    }

    /// Which of `keys` signed it. Each comes with its name.
    pub fn signer<'a, T>(&self, keys: &'a [(T, PublicKey)]) -> Result<&'a (T, PublicKey), Fault> {
        let seal = Seal::parse(&self.signature).ok_or_else(|| {
            malformed("`signature` is not IRA-SIG-, 20 digits, - and 128 hex digits")
        })?;
        keys.iter().find(|(_, key)| seal.is_by(key, &self.hash)).ok_or_else(|| {
            let embedded = self.own.as_ref().and_then(|it| PublicKey::parse(&it.signer_key).ok());
            let embedded = embedded.filter(|key| seal.is_by(key, &self.hash));
            embedded.map_or(Fault::Signature, |key| Fault::Untrusted(key.fingerprint()))
        })
    }

    pub fn date_faults(&self, now: Timestamp) -> Vec<Fault> {
        let dates = [("scan_date", self.scan_date), ("generated_at", self.generated_at)];
        let ahead = dates.into_iter().find(|(_, at)| at.duration_since(now) > SKEW);
        let lifetime = self.expires_at.duration_since(self.scan_date);
        let faults = [
            (now > self.expires_at).then_some(Fault::Expired(self.expires_at)),
            ahead.map(|(key, at)| Fault::FutureDated(key, at)),
            (lifetime > LIFETIME + SKEW).then_some(Fault::LongLived),
        ];
        faults.into_iter().flatten().collect()
    }

    /// The published format names no code.
    pub fn subject(&self) -> Option<&Subject> {
        self.own.as_ref().map(|own| &own.subject)
    }

    pub fn checks(&self) -> &[Check] {
        self.own.as_ref().map_or(&[], |own| &own.checks)
    }
}

/// No zone means UTC.
fn time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}
