//! What a review did not check. A step can pass without these, so they are said apart.

use jiff::SignedDuration;
use vetgate_advisory::FRESH_DAYS;
use vetgate_model::text::{count, some_of};
use vetgate_model::{Dossier, Grade, Sheet};
use vetgate_provenance::{Checked, Facts};
use vetgate_report::briefing::Gap;

use super::{is_remote, staging_of};
use crate::permissions::hides_code;
use crate::staging::Ending;

pub fn gaps(sheet: &Sheet) -> Vec<Gap> {
    let all = [
        ("Advisories", advisories(sheet)),
        ("Code", code(sheet)),
        ("Origin", origin(sheet)),
        ("Behaviour", behaviour(sheet)),
        ("Judgement", judgement(sheet)),
    ];
    all.into_iter().filter_map(|(topic, text)| Some(Gap { topic, text: text? })).collect()
}

fn advisories(sheet: &Sheet) -> Option<String> {
    let Some(report) = sheet.dossier.part::<vetgate_advisory::Report>(Dossier::ADVISORIES) else {
        let why = "Known vulnerabilities were not looked up, since no lock lists its packages.";
        return Some(why.to_owned());
    };
    let (packages, missed) =
        (count(report.total, "package"), report.total.saturating_sub(report.covered));
    let why = report.why_offline.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
    let longest = SignedDuration::from_hours(24 * FRESH_DAYS);
    match report.as_of {
        _ if report.covered == 0 => {
            Some(format!("Known vulnerabilities were not looked up for its {packages}{why}."))
        }
        _ if missed > 0 => Some(format!(
            "Known vulnerabilities were not looked up for {missed} of its {packages}{why}."
        )),
        Some(day) if sheet.date.duration_since(day) <= longest => None,
        Some(day) => {
            Some(format!("Vulnerabilities published after {day} were not looked up{why}."))
        }
        None => Some(format!("It is not known how recent the list of them was{why}.")),
    }
}

fn code(sheet: &Sheet) -> Option<String> {
    if is_remote(sheet) {
        return Some("It runs elsewhere: it was not read, and can change at any time.".to_owned());
    }
    let Some(report) = sheet.dossier.part::<vetgate_capability::Report>(Dossier::CAPABILITIES)
    else {
        return Some("It was not searched for keys, nor analysed for what it can do.".to_owned());
    };
    let hidden = report.unreadable.iter().filter(|it| hides_code(it.reason));
    let mut owners: Vec<_> =
        hidden.map(|it| it.package.as_deref().unwrap_or("its own code")).collect();
    owners.dedup();
    match owners.as_slice() {
        _ if report.files_read == 0 => Some("What it can do was not analysed.".to_owned()),
        [] => None,
        owners => Some(format!("Parts of {} could not be analysed.", some_of(owners, 3))),
    }
}

fn origin(sheet: &Sheet) -> Option<String> {
    let release = sheet.dossier.part::<Facts>(Dossier::RELEASE)?;
    match (&release.attestation, &release.signature) {
        (Checked::NotChecked(why), _) => Some(format!("Signed provenance was not checked: {why}.")),
        (_, Checked::NotChecked(why)) => {
            Some(format!("The registry's signature was not checked: {why}."))
        }
        _ => None,
    }
}

fn behaviour(sheet: &Sheet) -> Option<String> {
    let Some(staging) = staging_of(sheet).filter(|it| !it.calls.is_empty()) else {
        return Some("No tool was called, so what its tools really do was not seen.".to_owned());
    };
    let served = sheet.tools.iter().filter(|it| !sheet.subject.launch.guards.hides(&it.name));
    let answered = |name: &str| {
        staging.calls.iter().any(|it| it.tool == name && it.ending == Ending::Answered)
    };
    let untried = served.filter(|it| !answered(&it.name)).count();
    let tools = count(sheet.tools.len(), "tool");
    let sentences = [
        (untried > 0).then(|| format!("No test call succeeded for {untried} of its {tools}.")),
        is_remote(sheet).then(|| "What its calls reach cannot be watched from here.".to_owned()),
        (!staging.unseen.is_empty())
            .then(|| format!("Staging did not see {}.", some_of(&staging.unseen, 2))),
    ];
    Some(Vec::from_iter(sentences.into_iter().flatten()).join(" ")).filter(|it| !it.is_empty())
}

fn judgement(sheet: &Sheet) -> Option<String> {
    let settled = sheet.steps.iter().filter(|it| it.graded_by.is_some() && it.grade != Grade::Fail);
    let steps: Vec<_> = settled.map(|it| it.step.to_string()).collect();
    let which = match steps.split_last()? {
        (last, []) => format!("Step {last} rests"),
        (last, others) => format!("Steps {} and {last} rest", others.join(", ")),
    };
    Some(format!("{which} on a reviewer's word, which vetgate cannot check."))
}
