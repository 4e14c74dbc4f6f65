//! Gathering the evidence: a trial of the server, and beside it an inquiry into its code.

use vetgate_model::{Decision, Digest, Outcome, Provenance, Verdict};
use vetgate_source::{Lock, Progress};
use vetgate_state::{Located, Records, Workspace};
use vetgate_subject::Candidate;

use crate::baseline::to_compare_with;
use crate::inquiry::Matter;
use crate::steps::staging::REJECTED;
use crate::trial::{Depth, Trial};
use crate::{Draft, Inquiry, Options, ReviewError, joined, permissions};

const STEPS_BEFORE_STAGING: usize = 4;

pub struct Examined {
    pub draft: Draft,
    pub lock: Option<Lock>,
}

/// All of a review's evidence. The static checks run while the server starts.
///
/// For an upgrade, `running` is the digest of the approved subject to compare with.
pub fn review(
    workspace: &Workspace,
    located: &Located,
    records: &Records,
    running: Option<&Digest>,
    options: &Options,
    progress: Progress<'_>,
) -> Result<Examined, ReviewError> {
    let candidate = &located.candidate;
    let trial = Trial { workspace, candidate, records, options, progress };
    let (code, earlier) = trial.obtain()?;
    let previous = to_compare_with(candidate, records, &code.artifact, running);
    let on_record = || workspace.decisions(&candidate.server, records);
    let decisions = options.decisions.clone().map_or_else(on_record, Ok)?;
    let mut draft = std::thread::scope(|scope| {
        let matter = Matter { workspace, located, records, code: &code, previous };
        let inquiry = scope.spawn(move || Inquiry::make(matter));
        trial.start(&code, earlier.as_ref(), previous, |draft| {
            if !inquiry.is_finished() {
                progress("Checking its code, its release and advisories");
            }
            take_in(draft, joined(inquiry)?);
            if !is_rejected_before_staging(draft, &decisions) {
                return Ok(Depth::Calls);
            }
            draft.evidence.not_staged = Some(REJECTED.to_owned());
            Ok(Depth::Lists)
        })
    })?;
    let approved = previous.filter(|sheet| sheet.outcome.verdict == Verdict::Connect);
    let permissions = approved.map(|sheet| permissions::since(sheet, &draft)).unwrap_or_default();
    if let Some(previous) = &mut draft.evidence.previous {
        previous.permissions = permissions;
    }
    Ok(Examined { draft, lock: code.lock })
}

fn take_in(draft: &mut Draft, inquiry: Inquiry) {
    if let Some(attested) = inquiry.origin.attested() {
        let (repository, commit) =
            (format!("https://{}", attested.repository), attested.commit.clone());
        draft.provenance = Provenance { repository: Some(repository), confirmed: true, commit };
    }
    draft.provenance.confirmed |= inquiry.origin.is_proven();
    draft.evidence.inquiry = inquiry;
}

/// Step 5 is left out, since it rests on staging.
fn is_rejected_before_staging(draft: &Draft, decisions: &[Decision]) -> bool {
    let mut steps = draft.automatic_steps(decisions);
    steps.truncate(STEPS_BEFORE_STAGING);
    Outcome::of(&steps).verdict == Verdict::Reject
}

/// As [`review`], without the static checks: for those who need only what the server lists.
pub fn examine(
    workspace: &Workspace,
    candidate: &Candidate,
    records: &Records,
    options: &Options,
    progress: Progress<'_>,
) -> Result<Examined, ReviewError> {
    Trial { workspace, candidate, records, options, progress }.run(Depth::Lists)
}

/// As [`examine`], with staging: for those who need to know what the server reaches for.
pub fn rehearse(
    workspace: &Workspace,
    candidate: &Candidate,
    records: &Records,
    options: &Options,
    progress: Progress<'_>,
) -> Result<Examined, ReviewError> {
    Trial { workspace, candidate, records, options, progress }.run(Depth::Calls)
}
