//! Obtaining the code, and starting it: the part of a review that runs the server.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use vetgate_confine::Granted;
use vetgate_model::text::some_of;
use vetgate_model::{ArtifactKind, Conditions, Guarantee, Provenance, Sheet, Subject, Surface};
use vetgate_source::Progress;
use vetgate_state::{Obtained, Records, Reuse, Workspace};
use vetgate_subject::{Candidate, Observed, observe_twice, subject_of};

use crate::baseline::{compare, on_record, to_compare_with};
use crate::draft::DRAFT_VERSION;
use crate::hints::variables_named_in;
use crate::stage::Stage;
use crate::staging::{DATA, Declared, review_auth, stage_calls};
use crate::steps::provenance::is_vouched_for;
use crate::{Confinement, Draft, Evidence, Examined, Inquiry, Options, ReviewError};

/// A server may name its missing variables one at a time.
const MOST_ATTEMPTS: usize = 4;
const NEEDS_ENGINE: &str = "an image needs a container engine, and the sandbox has none";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Lists,
    Calls,
}

/// One candidate, and the terms on which it is tried.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub workspace: &'a Workspace,
    pub candidate: &'a Candidate,
    pub records: &'a Records,
    pub options: &'a Options,
    pub progress: Progress<'a>,
}

impl Trial<'_> {
    /// The evidence of a review without its static checks.
    pub(crate) fn run(&self, depth: Depth) -> Result<Examined, ReviewError> {
        let (code, earlier) = self.obtain()?;
        let previous = to_compare_with(self.candidate, self.records, &code.artifact, None);
        let draft = self.start(&code, earlier.as_ref(), previous, |_| Ok(depth))?;
        Ok(Examined { draft, lock: code.lock })
    }

    /// The code, and the subject of a review that no sheet has overtaken.
    pub(crate) fn obtain(&self) -> Result<(Obtained, Option<Subject>), ReviewError> {
        let Self { workspace, candidate, records, options, progress } = *self;
        let sheets = records.sheets_of(&candidate.server).map(|sheet| &sheet.content);
        let previous =
            sheets.min_by_key(|sheet| sheet.subject.launch_digest != candidate.launch_digest);
        // A damaged draft is about to be replaced. One that a later sheet overtook is out of date.
        let earlier = Draft::read(&workspace.places, candidate).ok().flatten();
        let signed_at = previous.and_then(|sheet| sheet.sign_off.as_ref()).map(|it| it.at);
        // An upgrade's is not about what the entry means.
        let earlier = earlier
            .filter(|draft| Some(draft.at) > signed_at && draft.replaces.is_none())
            .map(|draft| draft.subject);
        let reuse = match options.update {
            true => Reuse::Nothing,
            false => Reuse::ForReview(
                options.same_as.as_ref().or(earlier.as_ref().map(|it| &it.artifact)),
            ),
        };
        Ok((workspace.obtain(candidate, records, reuse, progress)?, earlier))
    }

    /// `decide` sees the draft once the server has listed, and says whether its tools are called.
    pub(crate) fn start(
        &self,
        code: &Obtained,
        earlier: Option<&Subject>,
        previous: Option<&Sheet>,
        decide: impl FnOnce(&mut Draft) -> Result<Depth, ReviewError>,
    ) -> Result<Draft, ReviewError> {
        let Self { workspace, candidate, records, options, progress } = *self;
        let known = earlier.or(previous.map(|sheet| &sheet.subject)).map(|it| &it.surface);
        let mut stage = Stage::new(&workspace.host, candidate, &code.start, options)?;
        let is_image = matches!(code.artifact.kind, ArtifactKind::Image { .. });
        let outcome = (!is_image).then(|| observe(&mut stage, options.timeout, known, progress));
        let (mut observed, not_started) = match outcome.transpose() {
            Ok(Some(observed)) => (observed, None),
            Ok(None) => {
                (on_record(records, &code.artifact, previous), Some(NEEDS_ENGINE.to_owned()))
            }
            // Such a launch usually needs an engine or the network. Its sheet can still say why it fails.
            Err(error @ (ReviewError::Start { .. } | ReviewError::Sandbox(_)))
                if !code.artifact.is_pinned() && !candidate.launch.dev =>
            {
                (on_record(records, &code.artifact, previous), Some(error.to_string()))
            }
            Err(ReviewError::Start { failure, .. }) => {
                return Err(ReviewError::Start { failure, skipped: code.skipped.clone() });
            }
            Err(other) => return Err(other),
        };
        let publisher = workspace.publisher_of(candidate, code.start.repository.as_deref())?;
        let scanner = workspace.scanner()?;
        let mut added_findings = scanner.scan_surface(&observed.surface);
        let built_in = vetgate_scan::Scanner::new().scan_surface(&observed.surface);
        added_findings.retain(|it| !built_in.contains(it));
        let (declared, was_started) = (Declared::of(&stage), not_started.is_none());
        let now = Timestamp::now();
        let at = records.next_time(now);
        let mut draft = Draft {
            replaces: None,
            version: DRAFT_VERSION,
            at,
            clock: (at != now).then_some(now),
            provenance: Provenance {
                repository: code.start.repository.clone(),
                confirmed: is_vouched_for(&publisher, &candidate.launch)
                    && code.start.repository.is_some(),
                commit: code.start.commit.clone(),
            },
            conditions: Conditions {
                ruleset: Some(scanner.version()),
                ..conditions(&stage, code, was_started)
            },
            evidence: Evidence {
                not_started,
                declared,
                not_staged: None,
                staging: None,
                auth: None,
                added_findings,
                noise: observed.noise.clone(),
                left_out: observed.left_out.clone(),
                skipped_builds: code.skipped.iter().map(|need| need.package.clone()).collect(),
                previous: previous.map(|sheet| compare(sheet, &observed.surface)),
                publisher: Some(publisher),
                inquiry: Inquiry::default(),
            },
            greeting: observed.greeting.clone(),
            subject: subject_of(candidate, code.artifact.clone(), observed.surface.clone()),
        };
        if decide(&mut draft)? == Depth::Calls && was_started {
            if candidate.remote().is_none() || options.scenario.is_some() {
                progress("Calling its tools in staging");
            }
            let evidence = &mut draft.evidence;
            match stage_calls(&stage, &evidence.declared, &mut observed, &scanner)? {
                Ok(staging) => evidence.staging = Some(staging),
                Err(why) => evidence.not_staged = Some(why),
            }
            evidence.auth = review_auth(&stage, &observed.surface)?;
            evidence.noise = observed.noise;
        }
        Ok(draft)
    }
}

/// A client passes a server variables that no entry declares. If it asks for one, it gets a dummy.
fn observe(
    stage: &mut Stage<'_>,
    timeout: Duration,
    known: Option<&Surface>,
    progress: Progress<'_>,
) -> Result<Observed, ReviewError> {
    let mut attempts = 0;
    loop {
        let start = |index: usize, time_zone: &str| {
            progress(&format!("{} ({} of 2)", stage.activity(), index + 1));
            stage.start(index, time_zone)
        };
        let outcome = observe_twice(start, timeout, known);
        attempts += 1;
        match &outcome {
            Err(ReviewError::Start { failure, .. })
                if attempts < MOST_ATTEMPTS && stage.add_dummies(&variables_named_in(failure)) => {}
            _ => return outcome,
        }
    }
}

fn conditions(stage: &Stage<'_>, code: &Obtained, was_started: bool) -> Conditions {
    let mut notes = stage.notes();
    if code.is_project_lock {
        notes.push("The lock came from the project, where no trusted sheet vouches for it; `--update` resolves afresh.".to_owned());
    }
    if !code.artifact.builds().is_empty() {
        notes.push(format!(
            "Install scripts or builds ran for {}.",
            some_of(code.artifact.builds(), 20)
        ));
    }
    if let Some(copy) = &stage.options.staged_copy {
        notes.push(format!(
            "Its auth was tried on {}, which the reviewer gave as a copy of it.",
            copy.label
        ));
    }
    let guards = &stage.candidate.launch.guards;
    let relies_on = match &stage.options.confinement {
        Confinement::Sandbox(strength) if guards.sandbox.is_some() && was_started => {
            let granted =
                Granted::of(stage.candidate, stage.host, Path::new(DATA)).unwrap_or_default();
            let has_home = stage.host.home.as_ref().is_some_and(|home| granted.allows(home, false));
            let mut held = vetgate_confine::machine_guarantees(strength, guards);
            held.retain(|it| !(has_home && *it == Guarantee::FilesConfined));
            held
        }
        _ => Vec::new(),
    };
    Conditions {
        relies_on,
        vetgate: env!("CARGO_PKG_VERSION").to_owned(),
        ruleset: None,
        platforms: vec![format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)],
        runtime: code.start.runtime.clone(),
        guarantees: if was_started { stage.guarantees() } else { Vec::new() },
        notes,
    }
}
