//! Starting unreviewed code in the sandbox, with progress and with advice when it fails.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use vetgate_gate::Case;
use vetgate_model::Digest;
use vetgate_review::{
    Confinement, Examined, Options, ReviewError, examine, rehearse, review, start_hints,
};
use vetgate_sandbox::Strength;
use vetgate_source::{BuildNeed, SourceError};
use vetgate_state::{Layer, Located, StateError};
use vetgate_subject::StartFailure;

use crate::commands::remote_bridge::credentials;
use crate::console;
use crate::context::Context;

/// A whole review. For an upgrade, it is compared with the sheet about the subject `running`.
pub(crate) fn examine_server(
    case: &Case,
    running: Option<&Digest>,
    options: &Options,
) -> Result<Examined> {
    let Case { workspace, located, records, .. } = case;
    let work = |progress: &(dyn Fn(&str) + Sync)| {
        review(workspace, located, records, running, options, progress)
    };
    console::with_progress(work).map_err(|error| explain(case, error))
}

/// Only what the server lists. No registry or advisory service is asked about it.
pub(crate) fn list_server(case: &Case, options: &Options) -> Result<Examined> {
    let Case { workspace, located, records, .. } = case;
    let work = |progress: &(dyn Fn(&str) + Sync)| {
        examine(workspace, &located.candidate, records, options, progress)
    };
    console::with_progress(work).map_err(|error| explain(case, error))
}

/// What the server lists and reaches for, with no static check.
pub(crate) fn rehearse_server(case: &Case, options: &Options) -> Result<Examined> {
    let Case { workspace, located, records, .. } = case;
    let work = |progress: &(dyn Fn(&str) + Sync)| {
        rehearse(workspace, &located.candidate, records, options, progress)
    };
    console::with_progress(work).map_err(|error| explain(case, error))
}

/// The folder of logins, if there is one for this server and a review may send it.
///
/// A project's entry gets none unasked until it is attached or approved.
pub(crate) fn logins(case: &Case, is_asked_for: bool) -> Result<Option<PathBuf>> {
    let Case { workspace, located, .. } = case;
    let is_own = located.layer != Some(Layer::Project) || case.decide().admitted().is_some();
    let has_key = located.candidate.launch.headers.contains_key("authorization");
    let remote = located.candidate.remote().filter(|_| (is_own || is_asked_for) && !has_key);
    let folder = workspace.places.logins();
    let token = remote.and_then(|remote| {
        let address = remote.address(&workspace.host).ok()?;
        credentials(&folder, &address, &remote.scopes, &remote.client).bearer().transpose()
    });
    match token {
        Some(Ok(_)) => Ok(Some(folder)),
        Some(Err(error)) if is_asked_for => Err(error.into()),
        None if is_asked_for => {
            bail!(
                "{} has no login to use; make one with: {}",
                located.name,
                located.command("login", "")
            )
        }
        _ => Ok(None),
    }
}

pub(crate) fn confinement(context: &Context, case: &Case) -> Result<Confinement> {
    // All that runs here for a remote server is vetgate itself.
    if case.located.candidate.remote().is_some() {
        return Ok(Confinement::Unconfined);
    }
    match vetgate_sandbox::probe() {
        Strength::Unavailable { .. } if context.workspace.policy.container_sandbox => {
            Ok(Confinement::Container)
        }
        Strength::Unavailable { why } => {
            let problem = format!("no sandbox is available here ({why})");
            let question = format!(
                "Warning: {problem}.\nStart the unreviewed server with your access to files and network?"
            );
            if console::has_person() && console::ask(&question)? {
                return Ok(Confinement::Unconfined);
            }
            bail!(
                "{problem}, so the server was not started. Review it on Linux, or in a container that system policy declares with `container_sandbox = true`"
            )
        }
        Strength::Reduced { why } => {
            console::say(&format!("Using the reduced sandbox ({why})."));
            Ok(Confinement::Sandbox(Strength::Reduced { why }))
        }
        strength @ (Strength::Seatbelt | Strength::Container(_)) => {
            let name = strength.name();
            console::say(&format!("Using the {name} sandbox, which is untested beyond its proof."));
            Ok(Confinement::Sandbox(strength))
        }
        Strength::Full => Ok(Confinement::Sandbox(Strength::Full)),
    }
}

/// Why a server did not start, and then what to try.
pub(crate) fn start_failure(
    failure: &StartFailure,
    skipped: &[BuildNeed],
    located: &Located,
    is_confined: bool,
) -> Vec<String> {
    // The process that ended for a remote server is vetgate's own bridge, which said why.
    let bridge_said = failure.stderr.last().and_then(|line| line.strip_prefix("error: "));
    let cause =
        bridge_said.filter(|_| located.candidate.remote().is_some() && failure.stderr.len() == 1);
    let cause = cause.map_or_else(|| failure.to_string(), str::to_owned);
    [vec![cause], start_hints(failure, skipped, located, is_confined)].concat()
}

fn explain(case: &Case, error: ReviewError) -> anyhow::Error {
    let command = |verb, words: &str| case.located.command(verb, words);
    let hints = match &error {
        ReviewError::Start { failure, skipped } => {
            return anyhow!("{}", start_failure(failure, skipped, &case.located, true).join("\n"));
        }
        ReviewError::State(StateError::Source(SourceError::NeedsBuild(needs))) => {
            let allow = |package| command("allow-build", &format!("{package} --evidence TEXT"));
            needs.iter().map(|need| format!("To allow it: {}", allow(&need.package))).collect()
        }
        ReviewError::State(StateError::Source(SourceError::Tampered { .. })) => {
            vec![format!("To restore it: {}", command("install", "--repair"))]
        }
        _ => Vec::new(),
    };
    anyhow!("{}", [vec![error.to_string()], hints].concat().join("\n"))
}
