use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vetgate_model::{Artifact, Digest, ServerId};

use crate::clock::is_ahead;

pub const REVOCATION_VERSION: u32 = 1;

/// A signed statement that a subject may no longer run, or that it may again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revocation {
    pub version: u32,
    /// It lifts the revocation of this subject, and any rejection of its artifact.
    pub lifts: bool,
    pub server: ServerId,
    pub artifact: Artifact,
    pub launch_digest: Digest,
    pub reason: String,
    pub at: Timestamp,
    /// What a lift is for. Without it, a lift is for all that is dated before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<Undone>,
}

/// The blocks that a lift's signer knew of. So a lift from a clock that ran ahead does not undo a
/// revocation that someone else makes later.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undone {
    /// The time of each.
    pub blocks: Vec<Timestamp>,
    /// Any that is no later than this counts as known: a newer one took its place in the files.
    pub until: Option<Timestamp>,
}

impl Undone {
    pub(crate) fn covers(&self, block: Timestamp) -> bool {
        self.blocks.contains(&block) || Some(block) <= self.until
    }

    /// Without a bound that only a wrong clock can have set.
    pub(crate) fn believed_at(self, now: Timestamp) -> Self {
        Self { until: self.until.filter(|until| !is_ahead(*until, now)), ..self }
    }
}
