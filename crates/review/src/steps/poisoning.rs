//! Step 4: poisoned text, and what differs from the sheet before.

use vetgate_model::text::{count, one_line};
use vetgate_model::{Change, Decision, Finding, ItemKey, Level, Step, Triage};
use vetgate_scan::{Scanner, still_confirmed};
use vetgate_surface::{replacements, reviewed_text_digest};

use super::Check;
use crate::Draft;

pub const CHANGE_RULE: &str = "changed-since-last-sheet";

pub(super) fn check(draft: &Draft, decisions: &[Decision]) -> Check {
    let surface = &draft.subject.surface;
    let mut findings = Scanner::new().scan_surface(surface);
    findings.extend(draft.evidence.added_findings.iter().cloned());
    let mut earlier = still_confirmed(surface, decisions);
    earlier.retain(|it| findings.iter().all(|found| found.id != it.id));
    findings.extend(earlier);
    let (scanned, found) =
        (count(surface.items.len(), "definition"), count(findings.len(), "finding"));
    let mut evidence = format!("Wording and disguises in {scanned}: {found}.");
    match &draft.evidence.previous {
        None => evidence += " There is no earlier sheet.",
        Some(previous) => {
            evidence += &format!(
                " Against the {}: {}.",
                previous.label,
                count(previous.changes.len(), "change")
            );
            findings.extend(previous.changes.iter().map(change_finding));
        }
    }
    // A grade does not cover what a rule finds later. A change is in the text's own digest.
    let text = reviewed_text_digest(surface);
    let doubts = findings
        .iter()
        .filter(|it| it.level > Level::Note && it.rule != CHANGE_RULE)
        .map(|it| &it.id);
    let mut check = Check::new(
        Step::Poisoning,
        &Vec::from_iter([&text].into_iter().chain(draft.unstarted_code()).chain(doubts)),
        evidence,
        &[],
    );
    if draft.evidence.not_started.is_some() {
        check.to_check.push("The server was not started. Does anything that it lists give an order that reaches outside its job?".to_owned());
    }
    let replacements = replacements(surface, decisions);
    check.mitigations.extend(replacements.iter().map(|it| {
        format!("The gate serves the reviewer's description of {}.", shown(&it.item.key))
    }));
    for finding in &findings {
        let (item, id) = (finding.item.as_ref().map(shown).unwrap_or_default(), finding.id.short());
        let is_replaced =
            finding.rule != CHANGE_RULE && replacements.iter().any(|it| it.covers(finding));
        match (finding.level, Decision::triage_of(decisions, &finding.id)) {
            (_, Some(Triage::FalseAlarm)) => {}
            (_, None) if is_replaced => {}
            (Level::Error, _) | (_, Some(Triage::Confirmed)) => {
                check.fail(format!("{item}: {} ({id})", finding.message), None)
            }
            (Level::Warning, _) => {
                check.to_check.push(format!("Read {item}, and triage {id} ({}).", finding.rule))
            }
            (Level::Note, _) => {}
        }
    }
    Check { findings, ..check }
}

fn shown(key: &ItemKey) -> String {
    one_line(&key.to_string(), 80)
}

fn change_finding(change: &Change) -> Finding {
    let (level, message) = match (&change.before, &change.after) {
        (None, _) => (Level::Warning, "it is new since the last sheet"),
        (_, None) => (Level::Note, "it is gone since the last sheet"),
        _ => (Level::Warning, "its definition differs from the last sheet's"),
    };
    let judged = change.after.as_ref().map(vetgate_sign::canonical_json).unwrap_or_default();
    Finding {
        id: vetgate_scan::finding_id(CHANGE_RULE, Some(&change.key), "", &judged),
        rule: CHANGE_RULE.to_owned(),
        level,
        confidence: None,
        item: Some(change.key.clone()),
        pointer: String::new(),
        span: None,
        message: message.to_owned(),
        excerpt: String::new(),
    }
}
