//! What a sheet counts for on this machine today, as the HTML report says it.
//!
//! The report is passed around, so nothing here names a folder.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use vetgate_advisory::Service;
use vetgate_gate::{Admission, Case};
use vetgate_model::text::some_of;
use vetgate_model::{Sheet, Subject, Verdict};
use vetgate_report::briefing::{Signature, Validity};
use vetgate_state::{Distrust, Signed, StateError, Workspace};
use vetgate_subject::is_consistent;

const NOT_LOOKED_UP: &str = "Whether it has been revoked or replaced since was not looked up.";

pub(crate) fn of_draft(case: &Case, sheet: &Sheet) -> Validity {
    let mut validity = blank(Signature::Draft, None);
    validity.lapses.extend(refusal(case, sheet));
    if let Admission::Approved(signed) = case.decide() {
        let file = file_name(&signed.path).unwrap_or_default();
        let code = signed.content.subject.artifact.label();
        validity.remarks.push(format!("An earlier sheet approves {code}: {file}."));
    }
    validity
}

/// For a sheet among the records of `case`.
pub(crate) fn of_record(case: &Case, signed: &Signed<Sheet>) -> Validity {
    let (sheet, mut validity) = (&signed.content, blank(verified(signed), Some(&signed.path)));
    let artifact = &sheet.subject.artifact;
    let by_policy = case.workspace.policy.regrade_date(sheet.date);
    validity.lapses.extend(refusal(case, sheet).into_iter().chain(overdue(sheet, Some(by_policy))));
    validity.lapses.extend(new_advisories(case, signed));
    let lapse = match sheet.outcome.verdict {
        Verdict::Reject => (case.facts().block_on(Some(artifact)).is_none())
            .then_some("A trusted signer has lifted this rejection."),
        _ => (case.facts().standing_sheets().all(|it| it.content != *sheet))
            .then_some("A newer sheet about the same code has replaced it."),
    };
    validity.lapses.extend(lapse.map(str::to_owned));
    validity
}

/// `checked` is what reading the file with its signature gave.
pub(crate) fn of_file(
    workspace: &Workspace,
    path: &Path,
    sheet: &Sheet,
    checked: &Result<Result<Signed<Sheet>, Distrust>, StateError>,
) -> Validity {
    let unverified = |why: &str| Signature::Unverified(why.to_owned());
    let signature = match checked {
        Ok(Ok(signed)) if signed.content == *sheet => match case_with(workspace, sheet) {
            Some(case) => return of_record(&case, signed),
            None => verified(signed),
        },
        Ok(Ok(_)) => unverified("changed while it was being read"),
        Ok(Err(Distrust::Unsigned)) if sheet.sign_off.is_none() => Signature::Draft,
        Ok(Err(why @ (Distrust::Unsigned | Distrust::Edited))) => unverified(&why.to_string()),
        Ok(Err(Distrust::Untrusted(key) | Distrust::ListedInVain { key, .. })) => unverified(
            &format!("is signed by the key {}, which is not trusted here", key.fingerprint()),
        ),
        Ok(Err(Distrust::Unreadable(_))) | Err(_) => unverified("could not be checked"),
    };
    let mut validity = blank(signature, Some(path));
    validity.lapses.extend(overdue(sheet, None));
    let is_verified = matches!(validity.signature, Signature::Verified { .. });
    validity.remarks.extend(is_verified.then(|| NOT_LOOKED_UP.to_owned()));
    validity
}

/// An entry with the launch of `sheet`, whose records have that sheet or one that replaced it.
fn case_with(workspace: &Workspace, sheet: &Sheet) -> Option<Case> {
    let Subject { server, launch_digest, artifact, .. } = &sheet.subject;
    let signed_at = |sheet: &Sheet| sheet.sign_off.as_ref().map(|it| it.at);
    let replaces_it = |other: &Signed<Sheet>| {
        // A rejection that was never learnt here has not been lifted either.
        sheet.outcome.verdict != Verdict::Reject
            && other.content.subject.artifact.digest == artifact.digest
            && signed_at(&other.content) > signed_at(sheet)
    };
    let entries = workspace.servers.iter().filter_map(|it| workspace.located(it).ok());
    entries
        .filter(|it| it.candidate.server == *server && it.candidate.launch_digest == *launch_digest)
        .filter_map(|it| Case::open(workspace, it).ok())
        .find(|case| {
            case.records.sheets_of(server).any(|it| it.content == *sheet)
                || case.facts().standing_sheets().any(replaces_it)
        })
}

fn blank(signature: Signature, path: Option<&Path>) -> Validity {
    let (file, day) = (path.and_then(file_name), today().to_string());
    Validity { signature, file, lapses: Vec::new(), remarks: Vec::new(), day }
}

fn verified(signed: &Signed<Sheet>) -> Signature {
    if !is_consistent(&signed.content.subject) {
        return Signature::Unverified("has digests that are not those of its own text".to_owned());
    }
    Signature::Verified { signer: signed.signer.clone(), fingerprint: signed.key.fingerprint() }
}

/// Why the gate refuses the code of a sheet that does not itself reject it.
fn refusal(case: &Case, sheet: &Sheet) -> Option<String> {
    let admission = case.facts().decide(Some(&sheet.subject.artifact));
    let is_refused = matches!(admission, Admission::Blocked(_) | Admission::Untrusted(_));
    (is_refused && sheet.outcome.verdict != Verdict::Reject)
        .then(|| format!("It {}.", case.cause(admission)))
}

/// Severe ones that the local copy has learnt of since the approval. They fail `check`.
fn new_advisories(case: &Case, signed: &Signed<Sheet>) -> Option<String> {
    let sheet = Some(&signed.content).filter(|it| it.outcome.verdict == Verdict::Connect)?;
    let report = case.workspace.advisories_about(&sheet.subject, &Service::Off).ok()??;
    let unseen = Admission::Approved(signed).unseen_advisories(&report);
    let unseen: Vec<_> = unseen.iter().map(ToString::to_string).collect();
    (!unseen.is_empty())
        .then(|| format!("A severe advisory has come out since: {}.", some_of(&unseen, 3)))
}

fn overdue(sheet: &Sheet, by_policy: Option<Date>) -> Option<String> {
    if today().tomorrow().is_ok_and(|tomorrow| sheet.date > tomorrow) {
        return Some(format!("It was graded on {}, and this clock says {}.", sheet.date, today()));
    }
    let due = by_policy.into_iter().fold(sheet.remediation.regrade_by, Ord::min);
    (sheet.outcome.verdict == Verdict::Connect && due < today())
        .then(|| format!("It was due to be graded again on {due}."))
}

fn today() -> Date {
    TimeZone::UTC.to_datetime(Timestamp::now()).date()
}

fn file_name(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}
