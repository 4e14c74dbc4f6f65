use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::risk::Claims;
use crate::{Digest, Failure, Finding, ItemKey, Step};

/// A person's judgement, bound to the digest of what they judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    #[serde(flatten)]
    pub ruling: Ruling,
    /// A step's `judges`, a finding's `id`, or the digest of a package or a tool.
    pub judged: Digest,
    pub author: String,
    pub at: Timestamp,
    pub evidence: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "ruling", rename_all = "kebab-case")]
pub enum Ruling {
    Pass {
        step: Step,
        /// The canonical repository, where the reviewer confirmed one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        repository: Option<String>,
    },
    Fail {
        step: Step,
        failure: Failure,
    },
    NotApplicable {
        step: Step,
    },
    Triage {
        outcome: Triage,
        /// What the finding was, to name it by once it is gone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        about: Option<Sighted>,
    },
    /// The gate serves `description` in place of the tool's own.
    Describe {
        item: ItemKey,
        description: String,
    },
    /// The triage or the description that was recorded for the same digest no longer counts.
    Withdrawn,
    /// This package's install script or source build may run, or no longer may.
    Build {
        package: String,
        allowed: bool,
    },
    /// An operator's values for one tool's risk. With no claim and no acceptance, it withdraws them.
    Risk {
        item: ItemKey,
        claims: Claims,
        /// It is accepted that the tool is critical and irreversible.
        accepts: bool,
    },
    /// The decision's evidence says why a new version needs this, which the last one did without.
    Justified {
        permission: String,
    },
    /// A project's standing grant is in force. `grant` says what it allows, for the reader.
    Grant {
        grant: String,
    },
}

/// A finding's rule and place, without its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighted {
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<ItemKey>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pointer: String,
}

impl From<&Finding> for Sighted {
    fn from(finding: &Finding) -> Self {
        let Finding { rule, item, pointer, .. } = finding.clone();
        Self { rule, item, pointer }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Triage {
    FalseAlarm,
    Confirmed,
    /// Real, and closed by a local fix that the gate enforces.
    Mitigated,
}

impl fmt::Display for Triage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::FalseAlarm => "false alarm",
            Self::Confirmed => "confirmed",
            Self::Mitigated => "mitigated",
        })
    }
}

impl Decision {
    /// The decision that stands about `judged`: the newest.
    pub fn standing<'a>(decisions: &'a [Self], judged: &Digest) -> Option<&'a Self> {
        let about_it = decisions.iter().filter(|decision| decision.judged == *judged);
        about_it.max_by_key(|decision| decision.at)
    }

    /// The decision that stands about each digest, oldest first.
    pub fn all_standing(decisions: &[Self]) -> Vec<&Self> {
        let mut newest = BTreeMap::new();
        let mut sorted: Vec<_> = decisions.iter().collect();
        sorted.sort_by_key(|decision| decision.at);
        newest.extend(sorted.into_iter().map(|decision| (&decision.judged, decision)));
        let mut standing: Vec<_> = newest.into_values().collect();
        standing.sort_by_key(|decision| decision.at);
        standing
    }

    /// How the finding with this id was triaged, if it was.
    pub fn triage_of(decisions: &[Self], finding: &Digest) -> Option<Triage> {
        match Self::standing(decisions, finding)?.ruling {
            Ruling::Triage { outcome, .. } => Some(outcome),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(number: u8) -> Digest {
        Digest::from_sha256([number; 32])
    }

    fn decision(about: u8, second: i64, outcome: Option<Triage>) -> Decision {
        Decision {
            ruling: outcome
                .map_or(Ruling::Withdrawn, |outcome| Ruling::Triage { outcome, about: None }),
            judged: digest(about),
            author: "reviewer".into(),
            at: Timestamp::from_second(second).unwrap(),
            evidence: String::new(),
        }
    }

    #[test]
    fn the_newest_decision_about_a_digest_stands_and_says_nothing_of_another() {
        let all = [
            decision(1, 40, Some(Triage::Confirmed)),
            decision(1, 10, Some(Triage::FalseAlarm)),
            decision(2, 20, Some(Triage::FalseAlarm)),
            decision(2, 30, None),
        ];
        let standing = [1, 2, 3].map(|about| Decision::standing(&all, &digest(about)));
        assert_eq!(standing, [Some(&all[0]), Some(&all[3]), None]);
        assert_eq!(Decision::all_standing(&all), [&all[3], &all[0]]);
        let triage = [1, 2, 3].map(|about| Decision::triage_of(&all, &digest(about)));
        assert_eq!(triage, [Some(Triage::Confirmed), None, None]);
    }
}
