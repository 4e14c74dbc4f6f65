//! A request that a server be reviewed and served.

pub(crate) mod commands;
pub(crate) mod decide;
pub(crate) mod examine;
pub(crate) mod intake;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vetgate_model::{Decision, Digest, ServerId, Sheet, Verdict};
use vetgate_review::{Draft, Grader};
use vetgate_state::Policy;
use vetgate_state::audit::About;

use crate::service::Person;
use intake::Wanted;

/// For how long a review counts as running after its replica's last word.
pub(crate) const LEASE: Duration = Duration::from_secs(60);

/// As it is stored. Its draft, which is large, is a document of its own.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Submission {
    pub id: String,
    pub name: String,
    pub wanted: Wanted,
    pub reason: String,
    pub submitter: Person,
    pub created: Timestamp,
    pub reviewer: Option<Person>,
    pub progress: Progress,
    pub decisions: Vec<Decision>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub(crate) enum Progress {
    Waiting,
    /// The replica that reviews it keeps moving `until`. If that passes, the replica is gone.
    Reviewing {
        run: String,
        until: Timestamp,
    },
    Failed {
        why: String,
    },
    Graded {
        run: String,
        verdict: Verdict,
        server: ServerId,
        artifact: Digest,
    },
    Closed {
        by: Person,
        why: String,
    },
}

impl Submission {
    pub(crate) fn about(&self) -> About {
        let server = match &self.progress {
            Progress::Graded { server, .. } => Some(server.clone()),
            _ => None,
        };
        About { name: self.name.clone(), server, ..About::default() }
    }

    pub(crate) fn is_being_reviewed(&self) -> bool {
        let Progress::Reviewing { until, .. } = self.progress else { return false };
        // An end that is much further off than a lease lasts was given by a wrong clock.
        Duration::try_from(Timestamp::now().duration_until(until)).is_ok_and(|it| it < LEASE * 5)
    }

    /// Unsigned, and graded with the decisions so far.
    pub(crate) fn sheet(&self, draft: &Draft, policy: Policy) -> Sheet {
        let author = self.reviewer.as_ref().map_or("", |it| &it.name);
        draft.sheet(&Grader { name: &self.name, author, policy, decisions: &self.decisions })
    }
}

impl Progress {
    pub(crate) fn graded(run: &str, sheet: &Sheet) -> Self {
        Self::Graded {
            run: run.to_owned(),
            verdict: sheet.outcome.verdict,
            server: sheet.subject.server.clone(),
            artifact: sheet.subject.artifact.digest.clone(),
        }
    }
}
