//! The first screen: what the verdict means today, and what remains to be done.

use vetgate_model::text::one_line;
use vetgate_model::{ArtifactKind, Grade, Sheet, Step, StepResult, Verdict};

use super::Tone;
use crate::briefing::{Signature, Validity};
use crate::inert::sentence;
use crate::sheet::facts::verdict_reason;

const LONGEST_TASK: usize = 160;

pub(super) struct Summary {
    pub tone: Tone,
    /// Stands beside the verdict wherever that is shown.
    pub status: &'static str,
    pub status_tone: Tone,
    pub meaning: String,
    pub next: String,
    pub tasks: Vec<Task>,
}

/// The first thing that keeps a step from passing.
pub(super) struct Task {
    pub step: Step,
    pub label: &'static str,
    pub text: String,
}

impl Summary {
    pub(super) fn of(sheet: &Sheet, validity: &Validity) -> Self {
        let verdict = sheet.outcome.verdict;
        let has_lapsed = !validity.lapses.is_empty();
        let (status, status_tone) = match validity.signature {
            Signature::Draft => ("Unsigned draft", Tone::Warn),
            Signature::Unverified(_) => ("Not verified", Tone::Bad),
            Signature::Verified { .. } if has_lapsed => ("No longer current", Tone::Bad),
            Signature::Verified { .. } => ("Signed and verified", Tone::Good),
        };
        let tone = match verdict {
            Verdict::Connect if status_tone == Tone::Good => Tone::Good,
            Verdict::Connect => Tone::Quiet,
            Verdict::Remediate => Tone::Warn,
            Verdict::Reject => Tone::Bad,
        };
        let (meaning, next) = wording(sheet, validity);
        // After a rejection, open questions change nothing.
        let counts = |row: &&StepResult| verdict != Verdict::Reject || row.grade == Grade::Fail;
        let tasks = sheet.steps.iter().filter(counts).filter_map(task).collect();
        Self { tone, status, status_tone, meaning, next, tasks }
    }
}

fn wording(sheet: &Sheet, validity: &Validity) -> (String, String) {
    let (verdict, reason) = (sheet.outcome.verdict, verdict_reason(sheet));
    let is_remote = matches!(sheet.subject.artifact.kind, ArtifactKind::Remote { .. });
    let it = if is_remote { "This service" } else { "This version" };
    let is_draft = validity.signature == Signature::Draft;
    let (meaning, next) = match verdict {
        _ if matches!(validity.signature, Signature::Unverified(_)) => (
            format!("The sheet says {verdict}, but no trusted signature backs it."),
            "Rely on nothing in this report until the signature has been verified.".to_owned(),
        ),
        Verdict::Connect if !validity.lapses.is_empty() => (
            format!("{it} passed its review, but that result no longer holds."),
            "Do not take this report for an approval.".to_owned(),
        ),
        Verdict::Connect if is_draft => (
            format!("{it} passed its review, but this draft approves nothing."),
            "A reviewer still has to confirm the checklist and sign it.".to_owned(),
        ),
        Verdict::Connect => (
            format!("{it} is approved to work with real credentials, within the limits below."),
            format!(
                "It must be reviewed again by {}, and before {}.",
                sheet.remediation.regrade_by,
                if is_remote { "a new or changed tool is used" } else { "any other version runs" }
            ),
        ),
        Verdict::Remediate => (
            format!("{it} should not be given real credentials yet: {reason}."),
            "It can be approved once these points are fixed or settled:".to_owned(),
        ),
        Verdict::Reject => (
            format!("{it} should not be used: it has a fault that no local fix closes."),
            match (is_draft, validity.lapses.is_empty()) {
                (true, _) => "Once a reviewer signs this sheet, the gate refuses it.",
                (false, true) => "The gate refuses it wherever the signer is trusted.",
                (false, false) => "That rejection is no longer in force.",
            }
            .to_owned(),
        ),
    };
    (meaning, next)
}

fn task(row: &StepResult) -> Option<Task> {
    // One with no fix decides the most.
    let failure = row.failures.iter().min_by_key(|it| it.local_fix.is_some());
    let (label, first, all) = match row.grade {
        Grade::Fail => ("failed", failure.map(|it| sentence(&it.reason)), row.failures.len()),
        Grade::Open => ("is open", row.to_check.first().cloned(), row.to_check.len()),
        Grade::Pass | Grade::NotApplicable => return None,
    };
    let first = one_line(first.as_deref().unwrap_or(&row.title), LONGEST_TASK);
    let text = if all > 1 { format!("{first} (And {} more.)", all - 1) } else { first };
    Some(Task { step: row.step, label, text })
}
