use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Grade, Step, StepResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Connect,
    Remediate,
    Reject,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Connect => "CONNECT",
            Self::Remediate => "REMEDIATE",
            Self::Reject => "REJECT",
        })
    }
}

/// Step 8: the verdict, and the two facts that the standard derives it from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub verdict: Verdict,
    pub first_five_failure: bool,
    /// Whether every failure has a local fix. `None` when nothing failed.
    pub fixable_locally: Option<bool>,
}

impl Outcome {
    /// A step that is missing from `steps` counts as OPEN.
    pub fn of(steps: &[StepResult]) -> Self {
        let failed = || steps.iter().filter(|result| result.grade == Grade::Fail);
        let is_settled =
            |result: &StepResult| matches!(result.grade, Grade::Pass | Grade::NotApplicable);
        let is_complete = Step::ALL.iter().all(|step| steps.iter().any(|row| row.step == *step));
        let verdict = if failed().any(rejects) {
            Verdict::Reject
        } else if is_complete && steps.iter().all(is_settled) {
            Verdict::Connect
        } else {
            Verdict::Remediate
        };
        Self {
            verdict,
            first_five_failure: failed().any(|result| result.step.is_first_five()),
            fixable_locally: failed().next().map(|_| failed().all(is_fixable)),
        }
    }
}

fn is_fixable(result: &StepResult) -> bool {
    !result.failures.is_empty() && result.failures.iter().all(|each| each.local_fix.is_some())
}

fn rejects(result: &StepResult) -> bool {
    let cannot_be_pinned =
        result.failures.iter().any(|each| each.unpinnable && each.local_fix.is_none());
    cannot_be_pinned || (result.step.is_first_five() && !is_fixable(result))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Digest, Failure};

    fn passing() -> Vec<StepResult> {
        let row = |step| StepResult {
            step,
            title: String::new(),
            grade: Grade::Pass,
            evidence: String::new(),
            graded_by: None,
            to_check: vec![],
            failures: vec![],
            mitigations: vec![],
            findings: vec![],
            judges: Digest::from_sha256([0; 32]),
        };
        Step::ALL.map(row).into()
    }

    fn fail(mut steps: Vec<StepResult>, number: usize, fix: bool) -> Vec<StepResult> {
        let local_fix = fix.then(|| "a fix".to_owned());
        steps[number - 1].grade = Grade::Fail;
        steps[number - 1].failures.push(Failure {
            reason: "x".into(),
            local_fix,
            unpinnable: false,
        });
        steps
    }

    fn outcome(steps: &[StepResult]) -> (Verdict, bool, Option<bool>) {
        let outcome = Outcome::of(steps);
        (outcome.verdict, outcome.first_five_failure, outcome.fixable_locally)
    }

    #[test]
    fn all_pass_or_not_applicable_connects() {
        let mut steps = passing();
        steps[4].grade = Grade::NotApplicable;
        assert_eq!(outcome(&steps), (Verdict::Connect, false, None));
    }

    #[test]
    fn critical_failure_that_only_upstream_can_fix_rejects() {
        for step in 1..=5 {
            assert_eq!(
                outcome(&fail(passing(), step, false)),
                (Verdict::Reject, true, Some(false))
            );
        }
    }

    #[test]
    fn critical_failure_with_a_local_fix_remediates() {
        for step in 1..=5 {
            let steps = fail(passing(), step, true);
            assert_eq!(outcome(&steps), (Verdict::Remediate, true, Some(true)));
        }
    }

    #[test]
    fn minor_failure_that_only_upstream_can_fix_remediates() {
        for step in 6..=7 {
            let steps = fail(passing(), step, false);
            assert_eq!(outcome(&steps), (Verdict::Remediate, false, Some(false)));
        }
    }

    #[test]
    fn minor_failure_with_a_local_fix_connects_only_once_the_fix_is_recorded() {
        for step in 6..=7 {
            let steps = fail(passing(), step, true);
            assert_eq!(outcome(&steps), (Verdict::Remediate, false, Some(true)));
            let mut fixed = passing();
            fixed[step - 1].mitigations.push("a fix".into());
            assert_eq!(outcome(&fixed).0, Verdict::Connect);
        }
    }

    #[test]
    fn an_unpinnable_update_path_rejects_unless_it_has_a_fix() {
        for (fix, verdict) in [(false, Verdict::Reject), (true, Verdict::Remediate)] {
            let mut steps = fail(passing(), 6, fix);
            steps[5].failures[0].unpinnable = true;
            assert_eq!(outcome(&steps).0, verdict);
        }
    }

    #[test]
    fn one_unfixable_failure_outweighs_fixable_ones_in_the_same_step() {
        assert_eq!(outcome(&fail(fail(passing(), 3, true), 3, false)).0, Verdict::Reject);
    }

    #[test]
    fn a_failure_that_names_no_fix_has_none() {
        for (number, verdict) in [(5, Verdict::Reject), (6, Verdict::Remediate)] {
            let mut steps = passing();
            steps[number - 1].grade = Grade::Fail;
            assert_eq!(outcome(&steps), (verdict, number == 5, Some(false)));
        }
    }

    #[test]
    fn the_gravest_of_several_failed_steps_decides() {
        for (early_fix, late_fix, verdict) in [
            (true, true, Verdict::Remediate),
            (true, false, Verdict::Remediate),
            (false, true, Verdict::Reject),
        ] {
            let mut steps = fail(fail(passing(), 2, early_fix), 7, late_fix);
            steps[0].grade = Grade::Open;
            assert_eq!(outcome(&steps), (verdict, true, Some(early_fix && late_fix)));
        }
    }

    #[test]
    fn an_open_or_missing_step_never_connects() {
        for index in 0..7 {
            let mut steps = passing();
            steps[index].grade = Grade::Open;
            assert_eq!(outcome(&steps), (Verdict::Remediate, false, None));
            steps.remove(index);
            assert_eq!(outcome(&steps).0, Verdict::Remediate);
        }
    }
}
