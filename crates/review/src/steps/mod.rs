//! The automatic part of each step. What is not checked is left for a reviewer, and so is OPEN.

pub(crate) mod auth;
mod credentials;
pub(crate) mod inventory;
pub(crate) mod poisoning;
pub(crate) mod provenance;
mod reach;
pub(crate) mod staging;
pub(crate) mod updates;

use serde_json::json;
use vetgate_model::{Decision, Digest, Failure, Finding, Level, Step, Triage};
use vetgate_sign::digest_json;
use vetgate_state::Policy;

use crate::Draft;

/// With a failure it is FAIL; otherwise, with something left to check, OPEN; otherwise PASS.
pub(crate) struct Check {
    pub evidence: String,
    pub to_check: Vec<String>,
    pub failures: Vec<Failure>,
    pub mitigations: Vec<String>,
    pub findings: Vec<Finding>,
    pub judges: Digest,
    /// What would be a PASS is N/A.
    pub does_not_apply: bool,
}

impl Check {
    /// A grade of this step carries over for as long as `judged` stays the same.
    fn new(step: Step, judged: &[&Digest], evidence: String, to_check: &[&str]) -> Self {
        Self {
            evidence,
            to_check: to_check.iter().map(|it| (*it).to_owned()).collect(),
            failures: Vec::new(),
            mitigations: Vec::new(),
            findings: Vec::new(),
            judges: digest_json("step", &json!([step, judged])),
            does_not_apply: false,
        }
    }

    /// An error or a confirmed finding fails the step, and a warning keeps it OPEN.
    ///
    /// A grade covers the findings that were there, and none that a later review makes.
    pub(crate) fn weighing(
        step: Step,
        judged: &[&Digest],
        evidence: String,
        findings: Vec<Finding>,
        decisions: &[Decision],
        local_fix: impl Fn(&Finding) -> Option<String>,
    ) -> Self {
        let doubts = findings.iter().filter(|it| it.level > Level::Note).map(|it| &it.id);
        let judged: Vec<_> = judged.iter().copied().chain(doubts).collect();
        let mut check = Self::new(step, &judged, evidence, &[]);
        for finding in &findings {
            let id = finding.id.short();
            match (finding.level, Decision::triage_of(decisions, &finding.id)) {
                (_, Some(Triage::FalseAlarm)) => {}
                (Level::Error, _) | (Level::Warning, Some(Triage::Confirmed)) => {
                    check
                        .fail(format!("{} ({id})", finding.message), local_fix(finding).as_deref());
                }
                (Level::Warning, _) => {
                    check
                        .to_check
                        .push(format!("Look into {id} ({}), and triage it.", finding.rule));
                }
                (Level::Note, _) => {}
            }
        }
        Self { findings, ..check }
    }

    fn fail(&mut self, reason: String, local_fix: Option<&str>) {
        let local_fix = local_fix.map(str::to_owned);
        self.failures.push(Failure { reason, local_fix, unpinnable: false });
    }
}

pub(crate) fn check(step: Step, draft: &Draft, decisions: &[Decision], policy: Policy) -> Check {
    match step {
        Step::Inventory => inventory::check(draft, decisions),
        Step::Provenance => provenance::check(draft, decisions),
        Step::Credentials => credentials::check(draft, decisions),
        Step::Poisoning => poisoning::check(draft, decisions),
        Step::Auth => auth::check(draft, decisions),
        Step::Updates => updates::check(draft, decisions, policy),
        Step::Staging => staging::check(draft, decisions),
    }
}
