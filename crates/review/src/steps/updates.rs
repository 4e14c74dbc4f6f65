//! Step 6: whether the code is held still, and what is new in it since the last approval.

use vetgate_advisory::{ADVISORY_RULE, Match};
use vetgate_capability::{Report, SelfUpdate};
use vetgate_model::text::{count, one_line};
use vetgate_model::{ArtifactKind, Decision, Finding, Level, Step, Triage};
use vetgate_scan::finding_id;
use vetgate_state::Policy;

use super::Check;
use crate::Draft;

const SELF_UPDATE_RULE: &str = "self-update";
const REASON_QUESTION: &str = "Why does it need ";
const UNSIGNED: &str = "No signature of its maker was verified. The gate enforces the pin, and the reviewer's signature stands in.";
const REMOTE_PINS: &str =
    "The gate enforces the pins on its URL, scopes and surface, and withholds whatever differs.";
const REMOTE_QUESTION: &str =
    "Its operator can change what a tool does without changing what is listed. Is that accepted?";
const UNREAD_QUESTION: &str =
    "Some of its own code could not be read. Does it download and run other code?";
const STALE_QUESTION: &str = "Policy wants recent advisories for every package. Review again online or after `vetgate advisories import`, or check them yourself.";

/// Whether `question`, of those that a sheet leaves to check, is about a new permission.
pub fn asks_for_a_reason(question: &str) -> bool {
    question.starts_with(REASON_QUESTION)
}

pub(super) fn check(draft: &Draft, decisions: &[Decision], policy: Policy) -> Check {
    let (subject, inquiry) = (&draft.subject, &draft.evidence.inquiry);
    let matches = || inquiry.advisories.iter().flat_map(|it| &it.matches);
    let advisories = matches().map(Match::finding).filter(|it| it.rule == ADVISORY_RULE);
    let updates = inquiry.capabilities().into_iter().flat_map(|it| &it.self_updates);
    let findings = advisories.chain(updates.map(self_update)).collect();
    let fix = |finding: &Finding| {
        let advisory = matches().find(|it| it.finding().id == finding.id)?;
        Some(format!("move to {} {} or later", advisory.package, advisory.fixed.as_ref()?))
    };
    let permissions = draft.new_permissions();
    let judged = [&subject.artifact.digest, &subject.launch_digest].into_iter();
    let judged: Vec<_> = judged.chain(permissions.iter().map(|it| &it.id)).collect();
    let mut check =
        Check::weighing(Step::Updates, &judged, evidence(draft), findings, decisions, fix);
    let is_confirmed = |it: &&Finding| {
        it.rule == SELF_UPDATE_RULE
            && Decision::triage_of(decisions, &it.id) == Some(Triage::Confirmed)
    };
    for finding in check.findings.iter().filter(is_confirmed) {
        let its = check.failures.iter_mut().filter(|it| it.reason.starts_with(&finding.message));
        its.for_each(|failure| failure.unpinnable = true);
    }
    for permission in permissions {
        let (name, what) = (&permission.name, &permission.what);
        match permission.justification(decisions) {
            Some(reason) => {
                let (author, why) = (&reason.author, one_line(&reason.evidence, 400));
                check.evidence += &format!("\nNew: {name}, {what}. Reason by {author}: {why}");
            }
            None => check.to_check.push(format!("{REASON_QUESTION}{name}, {what}?")),
        }
    }
    let is_fresh = inquiry.advisories.as_ref().is_some_and(|it| it.is_fresh(draft.made()));
    if policy.require_advisories && !is_fresh && !draft.is_remote() {
        check.to_check.push(STALE_QUESTION.to_owned());
    }
    if !inquiry.capabilities().is_some_and(is_own_code_read) && !draft.is_remote() {
        check.to_check.push(UNREAD_QUESTION.to_owned());
    }
    judge_pin(draft, &mut check);
    check
}

fn is_own_code_read(report: &Report) -> bool {
    let mut own = report.unreadable.iter().filter(|it| it.package.is_none());
    own.all(|it| !crate::permissions::hides_code(it.reason))
}

fn self_update(SelfUpdate { file, line, command }: &SelfUpdate) -> Finding {
    let id = finding_id(SELF_UPDATE_RULE, None, file, command);
    let message =
        format!("it can run `{command}` ({file}:{line}), and so fetch code that no pin holds");
    Finding::general(id, SELF_UPDATE_RULE, Level::Warning, message)
}

fn evidence(draft: &Draft) -> String {
    let (artifact, inquiry) = (&draft.subject.artifact, &draft.evidence.inquiry);
    let pin = match &artifact.kind {
        ArtifactKind::Packages { package_count, .. } => format!(
            "{} is locked by archive digest, {} in all, and starts from vetgate's store, so it cannot update itself there.",
            artifact.label(),
            count(*package_count, "package")
        ),
        ArtifactKind::Git { .. } | ArtifactKind::Bundle { .. } => format!(
            "{} is locked by digest, and starts from vetgate's store, so it cannot update itself there.",
            artifact.label()
        ),
        ArtifactKind::Image { name, manifest, .. } => {
            format!("The engine is told to start {name}@{manifest}, wherever a tag points.")
        }
        ArtifactKind::Local { file_count, coverage } => {
            let files = count(*file_count, "file");
            format!("Pinned by digest, and checked at each start: {files} ({coverage}).")
        }
        ArtifactKind::Remote { .. } => {
            return "Its code runs elsewhere, and is not pinned. Its URL, scopes and surface are."
                .to_owned();
        }
        ArtifactKind::Unpinned { .. } => {
            return "It is pinned by launch and surface only.".to_owned();
        }
    };
    let signed = if inquiry.origin.is_signed() { " Its maker signed this release." } else { "" };
    let unread = match inquiry.capabilities() {
        Some(_) => "",
        None => " Its code was not searched for an updater of its own.",
    };
    let advisories = match &inquiry.advisories {
        Some(report) => report.summary(),
        None => "not looked up, since no lock lists its packages".to_owned(),
    };
    format!("{pin}{signed}{unread} Advisories: {advisories}.")
}

fn judge_pin(draft: &Draft, check: &mut Check) {
    let subject = &draft.subject;
    match &subject.artifact.kind {
        ArtifactKind::Unpinned { reason } => {
            let fix = match subject.launch.dev {
                true => "take `dev = true` out of its entry",
                false => {
                    "start it from a package, a commit, an image, a bundle or a local checkout"
                }
            };
            check.fail(format!("its code is not pinned, because {reason}"), Some(fix));
        }
        ArtifactKind::Remote { url, .. } => {
            check.mitigations.push(REMOTE_PINS.to_owned());
            check.to_check.push(REMOTE_QUESTION.to_owned());
            if url.starts_with("http://") {
                let question = "Without TLS, nothing proves who answers. Is that accepted?";
                check.to_check.push(question.to_owned());
            }
        }
        _ if draft.evidence.inquiry.origin.is_signed() => {}
        _ => check.mitigations.push(UNSIGNED.to_owned()),
    }
    for remote in subject.also.iter().filter(|other| !other.as_str().starts_with("pkg:")) {
        check.to_check.push(format!(
            "It forwards to {remote}, whose code no pin can hold. Is that accepted?"
        ));
    }
    for loader in subject.launch.env.keys().filter(|name| vetgate_subject::loads_code(name)) {
        check.to_check.push(format!(
            "{loader} is pinned by its value only. Does it load code that could change?"
        ));
    }
}
