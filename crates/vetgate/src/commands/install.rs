use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use vetgate_gate::{Admission, Case};
use vetgate_model::text::count;
use vetgate_model::{Artifact, ArtifactKind};
use vetgate_review::Draft;
use vetgate_source::{Asked, SourceError};
use vetgate_state::audit::Event;
use vetgate_state::{Reuse, StateError};

use super::Reported;
use crate::context::Context;
use crate::options::Unnamed;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Install {
    /// The servers to install [default: all]
    names: Vec<String>,
    /// Install again from the kept archives. Files that a server added go to its data folder
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    server: Unnamed,
}

impl Install {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let workspace = &context.workspace;
        let cases: Vec<Result<Case>> = match self.server.is_given() {
            true => vec![context.case_of(None, &self.server)],
            false => {
                let entries = context.entries(&self.names)?.into_iter();
                let entries =
                    entries.filter(|it| self.server.layer().is_none_or(|own| own == it.layer));
                entries
                    .map(|it| {
                        Ok(Case::open(&workspace.narrowed_to(&it.name), workspace.located(it)?)?)
                    })
                    .collect()
            }
        };
        if cases.is_empty() {
            console::say("No server is declared here, so nothing was installed.");
        }
        let (mut is_all_ready, mut has_failed) = (true, false);
        for case in cases {
            match case.and_then(|case| self.install(context, &case)) {
                Ok(is_ready) => is_all_ready &= is_ready,
                Err(error) => {
                    console::say(&format!("error: {error}"));
                    has_failed = true;
                }
            }
        }
        if has_failed { Err(Reported.into()) } else { Ok(Answer::from_yes(is_all_ready)) }
    }

    fn install(&self, context: &Context, case: &Case) -> Result<bool> {
        let (workspace, name, candidate) =
            (&context.workspace, &case.located.name, &case.located.candidate);
        let Some(request) = candidate.code.to_lock() else {
            return console::print_line(&format!(
                "{name}: not a package, so there is nothing to install"
            ))
            .map(|()| true);
        };
        let Some(artifact) = locked_artifact(case, request)? else {
            let admission = case.decide();
            let review = case.located.command("review", "");
            console::say(&match admission {
                Admission::Untrusted(_) | Admission::Blocked(_) => case.explain(admission),
                _ => format!("{name} has no lock yet. To make one: {review}"),
            });
            return Ok(false);
        };
        if let ArtifactKind::Unpinned { reason } = &artifact.kind {
            let line = format!("{name}: nothing to install: it is not pinned, because {reason}");
            return console::print_line(&line).map(|()| true);
        }
        let store = workspace.places.store();
        if self.repair {
            let lock = workspace.needed_lock(&candidate.server, &artifact)?;
            let rescue = workspace
                .places
                .data(candidate)
                .join(format!("rescued-{}", Timestamp::now().strftime("%Y%m%dT%H%M%SZ")));
            context
                .audit(&case.about(), Event::new("install", "repaired").on(&artifact.label()))?;
            let rescued = console::with_progress(|progress| {
                store.repair(&lock, artifact.builds(), request, &rescue, progress)
            })?;
            if !rescued.is_empty() {
                console::say(&format!(
                    "Kept {} that did not belong in the store: {}",
                    count(rescued.len(), "file"),
                    rescue.display()
                ));
            }
        }
        let is_image = matches!(artifact.kind, ArtifactKind::Image { .. });
        let installed =
            console::with_progress(|progress| workspace.install(candidate, &artifact, progress));
        match installed.and_then(|_| Ok(store.verify(&artifact, request)?)) {
            Ok(()) | Err(StateError::Source(SourceError::NotInstalled)) if is_image => {
                let line = format!("{name}: the engine pulls {} by digest", artifact.label());
                return console::print_line(&line).map(|()| true);
            }
            Err(StateError::Source(error @ SourceError::Tampered { .. })) => {
                console::say(&case.tampered(&error));
                return Ok(false);
            }
            other => other?,
        }
        workspace.places.announce_change()?;
        console::print_line(&format!("{name}: {} is installed and verified", artifact.label()))
            .map(|()| true)
    }
}

/// What the gate would start, or else what a review would. Installing either runs none of it.
fn locked_artifact(case: &Case, request: Asked<'_>) -> Result<Option<Artifact>> {
    let (workspace, candidate) = (&case.workspace, &case.located.candidate);
    match case.decide() {
        Admission::Untrusted(_) | Admission::Blocked(_) => Ok(None),
        Admission::Approved(sheet) => Ok(Some(sheet.content.subject.artifact.clone())),
        Admission::Pinned(pin) | Admission::Unconfirmed(pin) => {
            Ok(Some(pin.subject.artifact.clone()))
        }
        Admission::Unapproved(_) | Admission::Held(_) | Admission::Curated(_) | Admission::New => {
            match Draft::read(&workspace.places, candidate)? {
                Some(draft) => Ok(Some(draft.subject.artifact)),
                None => {
                    let known = workspace.known_lock(
                        candidate,
                        request,
                        &case.records,
                        Reuse::ForReview(None),
                    )?;
                    Ok(known.map(|(lock, _)| lock.artifact(&[])))
                }
            }
        }
    }
}
