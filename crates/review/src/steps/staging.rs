//! Step 7: how it behaves confined, and whether a person stands before what it cannot undo.

use vetgate_gate::Terms;
use vetgate_model::text::{count, one_line, some_of};
use vetgate_model::{Decision, Finding, Level, Step, Triage};

use super::Check;
use super::inventory::offers;
use crate::staging::verdicts::{CRASH_RULE, ERROR_HANDLING_RULE, LIST_RULE, finding};
use crate::staging::{Ending, Reach, Standing, Target};
use crate::{Draft, Staging};

pub(crate) const NOISE_RULE: &str = "noisy-standard-output";
/// Why no tool was called, in a review that stopped before staging.
pub(crate) const REJECTED: &str = "an earlier step rejected the server then";
const UNDECLARED_RULE: &str = "undeclared-reach";
const SECRET_RULE: &str = "opens-secrets";
/// Warnings are never cut short, or triage of the first would pass the rest.
const MOST_NOTES: usize = 20;
const UNTRIED: &str =
    "Called with dummy credentials, do its tools do what they say and fail cleanly?";
const UNTRIED_REMOTE: &str = "Called with test-mode credentials, do its tools do what they say and fail cleanly? A --scenario makes those calls.";
const UNCONFINED: &str = "At run time it has all of your access, whatever staging saw. `vetgate remediate` confines it. Is it accepted without?";
const ALL_FAILED: &str = "No call got far enough to show anything. Do its tools work as they say? A --scenario gives them better inputs.";
const ASK_FIX: &str =
    "have the gate ask, with `confirm_destructive = true`; `vetgate remediate` adds that";
/// The local fix for a review that stopped before staging.
pub const REVIEW_AGAIN: &str = "review it again";
const HIDE_FIX: &str = "hide the tool; `vetgate remediate` does that";

/// What the gate does about a finding, and whether that takes a sandbox.
pub(crate) fn enforced_fix(finding: &Finding) -> Option<(&'static str, bool)> {
    match finding.rule.as_str() {
        NOISE_RULE => Some(("the gate drops lines that are not MCP", false)),
        ERROR_HANDLING_RULE => {
            Some(("the gate refuses unknown tools, and arguments that do not fit", false))
        }
        LIST_RULE => Some(("the gate withholds whatever differs from the sheet", false)),
        UNDECLARED_RULE | SECRET_RULE => Some(("its sandbox denies that", true)),
        _ => None,
    }
}

pub(super) fn check(draft: &Draft, decisions: &[Decision]) -> Check {
    let (guards, staging) = (&draft.subject.launch.guards, draft.evidence.staging.as_ref());
    let (mitigated, open): (Vec<_>, Vec<_>) = findings(draft).into_iter().partition(|it| {
        Decision::triage_of(decisions, &it.id) == Some(Triage::Mitigated)
            && enforced_fix(it)
                .is_some_and(|(_, needs_sandbox)| !needs_sandbox || guards.sandbox.is_some())
    });
    let fix = |finding: &Finding| match enforced_fix(finding) {
        Some((fix, _)) => {
            Some(format!("{fix}; record that by triaging {} as mitigated", finding.id.short()))
        }
        None => (finding.rule == CRASH_RULE && finding.item.is_some()).then(|| HIDE_FIX.to_owned()),
    };
    let mut check = Check::weighing(
        Step::Staging,
        &[&draft.subject.digest],
        evidence(draft),
        open,
        decisions,
        fix,
    );
    // Triage must not take a grade's ground away.
    check.judges = judges(draft);
    for finding in mitigated {
        let fix = enforced_fix(&finding).map_or("", |it| it.0);
        check.mitigations.push(format!("Though {}, {fix}.", finding.message));
        check.findings.push(finding);
    }
    let unasked = unasked(draft, decisions);
    if !unasked.is_empty() {
        let reason =
            format!("its publisher's tier lets {} run with no person asked", some_of(&unasked, 8));
        check.fail(reason, Some(ASK_FIX));
    }
    check.mitigations.extend(
        guards
            .confirm_destructive
            .then(|| "The gate asks a person before a destructive call, in every tier.".to_owned()),
    );
    match &guards.sandbox {
        Some(_) => check
            .mitigations
            .push("The gate starts it in a sandbox that holds it to its guards.".to_owned()),
        None => check.to_check.extend((!draft.is_remote()).then(|| UNCONFINED.to_owned())),
    }
    // Staging has automatic failures, here and in step 5, for which no grade may stand in.
    if draft.evidence.not_staged.as_deref() == Some(REJECTED) {
        check.fail("its review stopped before staging".to_owned(), Some(REVIEW_AGAIN));
    }
    let Some(staging) = staging else {
        check
            .to_check
            .insert(0, if draft.is_remote() { UNTRIED_REMOTE } else { UNTRIED }.to_owned());
        return check;
    };
    let has_shown = |tool: &String| staging.reaches.iter().any(|it| it.tools.contains(tool));
    if !staging.calls.is_empty()
        && staging.calls.iter().all(|it| it.ending != Ending::Answered && !has_shown(&it.tool))
    {
        check.to_check.push(ALL_FAILED.to_owned());
    }
    check.to_check.extend(
        staging.unseen.iter().map(|it| format!("Staging did not see {it}. Is that accepted?")),
    );
    check
}

fn judges(draft: &Draft) -> vetgate_model::Digest {
    Check::weighing(
        Step::Staging,
        &[&draft.subject.digest],
        String::new(),
        findings(draft),
        &[],
        |_| None,
    )
    .judges
}

/// The destructive tools that the gate would run unasked, on this launch and tier alone.
pub(crate) fn unasked(draft: &Draft, decisions: &[Decision]) -> Vec<String> {
    let guards = draft.subject.launch.guards.clone();
    let terms = Terms { publisher: draft.evidence.publisher.clone(), guards, ..Terms::default() };
    let tools = offers(&draft.subject.surface, decisions)
        .into_iter()
        .filter(|it| it.is_tool() && it.risk().destructive);
    tools
        .filter(|it| terms.lets_run(&it.item.key.name, &it.worst_call()))
        .map(|it| one_line(&it.item.key.name, 80))
        .collect()
}

pub(crate) fn findings(draft: &Draft) -> Vec<Finding> {
    let noise = draft.evidence.noise.first().map(|line| {
        let message = "it prints lines that are not MCP on standard output".to_owned();
        // The lines themselves often hold a time or a process id.
        let found =
            finding(NOISE_RULE, Level::Error, None, draft.subject.artifact.digest.hex(), message);
        Finding { excerpt: line.clone(), ..found }
    });
    let staging = draft.evidence.staging.iter();
    let reaches = staging.clone().flat_map(|it| &it.reaches).filter_map(unexpected);
    let (notes, warnings): (Vec<_>, Vec<_>) = reaches.partition(|it| it.level == Level::Note);
    let reaches = warnings.into_iter().chain(notes.into_iter().take(MOST_NOTES));
    noise.into_iter().chain(staging.flat_map(|it| it.findings.clone())).chain(reaches).collect()
}

/// A read, or a write to a temporary folder, depends on what the reviewer's machine holds, and a
/// program gets no more than its parent has. So none of them counts towards the grade.
fn unexpected(reach: &Reach) -> Option<Finding> {
    let (rule, level) = match &reach.target {
        _ if reach.standing != Standing::Undeclared => return None,
        Target::Secret(_) => (SECRET_RULE, Level::Warning),
        target if target.is_temporary_write() => (UNDECLARED_RULE, Level::Note),
        Target::Write(_) | Target::Host(_) => (UNDECLARED_RULE, Level::Warning),
        Target::Run(_) | Target::Read(_) => (UNDECLARED_RULE, Level::Note),
    };
    let about = serde_json::to_string(&reach.target).unwrap_or_default();
    Some(finding(rule, level, None, &about, format!("it tries to {reach}, which nothing declares")))
}

fn evidence(draft: &Draft) -> String {
    let seen = &draft.evidence;
    let guarantees: Vec<_> = draft.conditions.guarantees.iter().map(|it| it.label()).collect();
    let listed = match &seen.not_started {
        Some(why) => return format!("It did not start in the sandbox: {}", one_line(why, 600)),
        None if draft.is_remote() => {
            "It listed twice over the network, where nothing confines it.".to_owned()
        }
        None => format!("It started and listed twice ({}).", guarantees.join(", ")),
    };
    match (&seen.staging, &seen.not_staged) {
        (Some(staging), _) => format!("{listed} {}", summary(staging, draft.is_remote())),
        (None, Some(why)) => format!("{listed} No tool was called: {why}."),
        (None, None) => format!("{listed} No tool was called."),
    }
}

fn summary(staging: &Staging, is_remote: bool) -> String {
    let endings = [
        (Ending::Answered, "answered"),
        (Ending::Failed, "gave an error"),
        (Ending::Silent, "gave no answer"),
        (Ending::Crashed, "ended it"),
    ];
    let tally = endings.into_iter().filter_map(|(ending, words)| {
        let number = staging.calls.iter().filter(|it| it.ending == ending).count();
        (number > 0).then(|| format!("{number} {words}"))
    });
    let inputs = match (staging.has_scenario, is_remote) {
        (true, true) => "from a scenario",
        (true, false) => "from a scenario and from schemas",
        (false, _) => "with inputs from schemas",
    };
    let tally = Some(Vec::from_iter(tally).join(", "))
        .filter(|it| !it.is_empty())
        .map(|it| format!(": {it}"));
    let calls = format!(
        "{} made {inputs}{}.",
        count(staging.calls.len(), "call"),
        tally.unwrap_or_default()
    );
    let reaches: Vec<_> = staging.reaches.iter().map(ToString::to_string).collect();
    match reaches.as_slice() {
        _ if is_remote => calls,
        [] => format!("{calls} It reached for no file, host or program beyond its own."),
        reaches => format!("{calls} It tried to: {}.", some_of(reaches, 12)),
    }
}

/// The step as it stands when an earlier one has rejected the server.
pub(crate) fn skipped(draft: &Draft) -> Check {
    let evidence = match draft.evidence.staging {
        Some(_) => {
            "Not graded: an earlier step rejects the server, whatever its test calls showed."
        }
        None => "Not staged: an earlier step rejects the server.",
    };
    Check::new(
        Step::Staging,
        &[&draft.subject.digest],
        evidence.to_owned(),
        &["Settle the failure above first."],
    )
}
