//! What a reviewer can choose about a review.

use std::time::Duration;

use vetgate_model::{Artifact, Decision};

use crate::{Confinement, Grants, Scenario, StagedCopy, Staging};

pub struct Options {
    /// Resolve again, in place of reusing a lock.
    pub update: bool,
    pub timeout: Duration,
    pub confinement: Confinement,
    pub grants: Grants,
    /// The code of a review just made under another launch, to be graded again if the line fits it.
    pub same_as: Option<Artifact>,
    pub scenario: Option<Scenario>,
    pub staged_copy: Option<StagedCopy>,
    /// What a remote server answered to the scenario just now, so that it is not called again.
    pub already_staged: Option<Staging>,
    /// The triage that says whether staging is reached, where it is not in this machine's records.
    pub decisions: Option<Vec<Decision>>,
}

impl Options {
    pub fn new(confinement: Confinement) -> Self {
        let (grants, timeout) = (Grants::default(), Duration::from_secs(30));
        Self {
            update: false,
            timeout,
            confinement,
            grants,
            same_as: None,
            scenario: None,
            staged_copy: None,
            already_staged: None,
            decisions: None,
        }
    }
}
