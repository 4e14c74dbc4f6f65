//! What a review saw, before anyone grades it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vetgate_files::{
    Access, FileError, check_version, read_versioned, to_pretty_json, write_atomic,
};
use vetgate_model::{
    ArtifactKind, Change, Conditions, Digest, Finding, Greeting, ItemKey, Provenance, Subject,
};
use vetgate_state::Places;
use vetgate_subject::Candidate;
use vetgate_trust::Standing;

use crate::staging::Declared;
use crate::{Inquiry, Permission, Staging};

pub(crate) const DRAFT_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub version: u32,
    /// Later than every signed statement, even one from a clock that ran ahead.
    pub at: Timestamp,
    /// What the clock said, where that is not `at`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Timestamp>,
    /// For an upgrade: what the entry asks for until this version is signed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    pub provenance: Provenance,
    pub conditions: Conditions,
    pub evidence: Evidence,
    pub greeting: Greeting,
    pub subject: Subject,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Evidence {
    /// Why the server was not started, if it was not.
    pub not_started: Option<String>,
    pub(crate) declared: Declared,
    pub staging: Option<Staging>,
    /// Why no tool was called, though the server was started.
    pub not_staged: Option<String>,
    /// For a remote server.
    pub auth: Option<vetgate_auth::Report>,
    /// The first lines on standard output that were no message.
    pub noise: Vec<String>,
    /// Items that are not pinned, and so are always withheld.
    pub left_out: Vec<ItemKey>,
    /// Packages whose install scripts were not run.
    pub skipped_builds: Vec<String>,
    /// From an organisation's rules and from a model. The built-in rules are run on each grading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added_findings: Vec<Finding>,
    pub previous: Option<Previous>,
    pub publisher: Option<Standing>,
    pub inquiry: Inquiry,
}

/// The trusted sheet that the review was compared with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Previous {
    pub label: String,
    #[serde(default)]
    pub subject: Option<Digest>,
    pub changes: Vec<Change>,
    /// Empty unless that sheet is a CONNECT.
    #[serde(default)]
    pub permissions: Vec<Permission>,
}

impl Draft {
    /// When the review was made: the time by which it is dated, and its evidence is fresh.
    pub fn made(&self) -> Timestamp {
        self.clock.unwrap_or(self.at)
    }

    /// The code, if it listed nothing itself. A grade of a borrowed list must not pass to other code.
    pub(crate) fn unstarted_code(&self) -> Option<&Digest> {
        self.evidence.not_started.is_some().then_some(&self.subject.artifact.digest)
    }

    /// The last review of this server and launch, if the line means its code or is to be upgraded to it.
    pub fn read(places: &Places, candidate: &Candidate) -> Result<Option<Self>, FileError> {
        let draft = read_versioned::<Self>(&places.draft(candidate), DRAFT_VERSION)?;
        let is_upgrade = |draft: &Self| draft.replaces == Some(candidate.asked());
        Ok(draft.filter(|draft| candidate.fits(&draft.subject.artifact) || is_upgrade(draft)))
    }

    /// What it may do beyond the last approved version.
    pub fn new_permissions(&self) -> &[Permission] {
        self.evidence.previous.as_ref().map_or(&[], |previous| &previous.permissions)
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.subject.artifact.kind, ArtifactKind::Remote { .. })
    }

    pub fn write(&self, places: &Places, candidate: &Candidate) -> Result<(), FileError> {
        let path = places.draft(candidate);
        check_version(&path, DRAFT_VERSION)?;
        write_atomic(&path, to_pretty_json(&path, self)?.as_bytes(), Access::Private)
    }
}
