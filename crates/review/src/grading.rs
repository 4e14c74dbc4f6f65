//! From evidence and decisions to a sheet.

use jiff::tz::TimeZone;
use vetgate_model::{
    Decision, Dossier, Finding, Grade, Outcome, Remediation, Ruling, SHEET_VERSION, Sheet, Step,
    StepResult, Verdict,
};
use vetgate_state::Policy;

use crate::Draft;
use crate::briefing::Maker;
use crate::steps::{self, Check, inventory, staging};

pub struct Grader<'a> {
    /// The server's name in the reviewer's config.
    pub name: &'a str,
    pub author: &'a str,
    pub policy: Policy,
    pub decisions: &'a [Decision],
}

/// Whether the gate enforces a local fix for this finding.
pub fn can_be_mitigated(finding: &Finding) -> bool {
    staging::enforced_fix(finding).is_some()
}

impl Draft {
    /// The unsigned sheet.
    pub fn sheet(&self, grader: &Grader<'_>) -> Sheet {
        let decisions = grader.decisions;
        let mut rows: Vec<StepResult> = Vec::new();
        for step in Step::ALL {
            let is_rejected =
                step == Step::Staging && Outcome::of(&rows).verdict == Verdict::Reject;
            let check = steps::check(step, self, decisions, grader.policy);
            rows.push(match is_rejected {
                true => row(step, Check { judges: check.judges, ..staging::skipped(self) }, None),
                false => {
                    let decision = Decision::standing(decisions, &check.judges);
                    row(step, check, decision)
                }
            });
        }
        let offers = inventory::offers(&self.subject.surface, decisions);
        let overrides = offers.iter().filter_map(|offer| offer.operator.as_ref());
        let mut decisions = self.relied_on(&rows, decisions);
        decisions.extend(overrides.map(|it| it.decision.clone()));
        let described = vetgate_surface::replacements(&self.subject.surface, grader.decisions);
        decisions.extend(described.iter().map(|it| it.decision.clone()));
        for grant in grader.decisions.iter().filter(|it| matches!(it.ruling, Ruling::Grant { .. }))
        {
            if decisions.iter().all(|it| it.judged != grant.judged) {
                decisions.push(grant.clone());
            }
        }
        let mut provenance = self.provenance.clone();
        for decision in &decisions {
            if let Ruling::Pass { step: Step::Provenance, repository } = &decision.ruling {
                provenance.repository = repository.clone().or(provenance.repository);
                provenance.confirmed = provenance.repository.is_some();
            }
        }
        let date = TimeZone::UTC.to_datetime(self.made()).date();
        Sheet {
            version: SHEET_VERSION,
            name: grader.name.to_owned(),
            outcome: Outcome::of(&rows),
            provenance,
            grader: grader.author.to_owned(),
            date,
            remediation: Remediation {
                owner: grader.author.to_owned(),
                regrade_by: grader.policy.regrade_date(date),
            },
            steps: rows,
            tools: offers.iter().filter_map(inventory::Offer::tool_summary).collect(),
            decisions,
            conditions: self.conditions.clone(),
            sign_off: None,
            dossier: self
                .evidence
                .inquiry
                .dossier(&self.subject)
                .with(Maker::PART, Some(&Maker::seen_in(&self.evidence)))
                .with(Dossier::STAGING, self.evidence.staging.as_ref()),
            greeting: self.greeting.clone(),
            subject: self.subject.clone(),
        }
    }

    /// The steps before any manual grade. Of `decisions`, only triage and risk overrides count.
    pub fn automatic_steps(&self, decisions: &[Decision]) -> Vec<StepResult> {
        let check = |step| steps::check(step, self, decisions, Policy::default());
        Step::ALL.map(|step| row(step, check(step), None)).into()
    }

    /// The standing decisions behind the manual grades, the triage, the reasons and the builds.
    fn relied_on(&self, rows: &[StepResult], decisions: &[Decision]) -> Vec<Decision> {
        let graded = rows.iter().filter(|row| row.graded_by.is_some()).map(|row| &row.judges);
        let triaged = rows.iter().flat_map(|row| &row.findings).map(|finding| &finding.id);
        let builds = self.subject.artifact.builds();
        let built = decisions.iter().filter(|decision| {
            matches!(&decision.ruling, Ruling::Build { package, .. } if builds.contains(package))
        });
        let justified = self.new_permissions().iter().map(|it| &it.id);
        let mut judged: Vec<_> =
            graded.chain(triaged).chain(justified).chain(built.map(|it| &it.judged)).collect();
        judged.sort();
        judged.dedup();
        let mut standing: Vec<_> =
            judged.into_iter().filter_map(|it| Decision::standing(decisions, it)).collect();
        standing.sort_by_key(|decision| decision.at);
        standing.into_iter().cloned().collect()
    }
}

/// A manual grade settles OPEN or adds a failure. It never overrules an automatic FAIL.
fn row(step: Step, check: Check, decision: Option<&Decision>) -> StepResult {
    let Check { evidence, to_check, failures, mitigations, findings, judges, does_not_apply } =
        check;
    let grade = match (failures.is_empty(), to_check.is_empty()) {
        (false, _) => Grade::Fail,
        (true, false) => Grade::Open,
        (true, true) if does_not_apply => Grade::NotApplicable,
        (true, true) => Grade::Pass,
    };
    let to_check = if grade == Grade::Open { to_check } else { Vec::new() };
    let title = step.title().to_owned();
    let mut row = StepResult {
        step,
        title,
        grade,
        evidence,
        graded_by: None,
        to_check,
        failures,
        mitigations,
        findings,
        judges,
    };
    let Some(decision) = decision else { return row };
    row.grade = match (&decision.ruling, grade) {
        (Ruling::Fail { failure, .. }, _) => {
            row.failures.push(failure.clone());
            Grade::Fail
        }
        (Ruling::Pass { .. }, Grade::Open) => Grade::Pass,
        (Ruling::NotApplicable { .. }, Grade::Open) => Grade::NotApplicable,
        _ => return row,
    };
    if row.grade != Grade::Fail {
        row.evidence = format!("{}\nReviewer: {}", row.evidence, decision.evidence);
    }
    StepResult { graded_by: Some(decision.author.clone()), to_check: Vec::new(), ..row }
}

#[cfg(test)]
mod tests;
