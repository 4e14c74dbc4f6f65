//! Running a review and recording it, for `review`, `remediate` and `upgrade`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use vetgate_files::RealPath;
use vetgate_gate::Case;
use vetgate_model::{Digest, Sheet};
use vetgate_review::{Draft, Examined, Grants, Options, Scenario, StagedCopy};
use vetgate_state::audit::{About, Event};
use vetgate_state::{Layer, Reuse};

use crate::console;
use crate::context::Context;
use crate::endpoint::Model;
use crate::examining::{confinement, examine_server, logins};
use crate::options::{Timeout, Unnamed};

const REVIEW: &str = "Options for the review";

#[derive(Args)]
pub(crate) struct Reviewing {
    /// Let the server read this path. The sheet records it
    #[arg(long, value_name = "PATH", help_heading = REVIEW)]
    allow_read: Vec<PathBuf>,
    /// Give the server the network. The sheet records it
    #[arg(long, help_heading = REVIEW)]
    allow_network: bool,
    /// Pass this secret's real value in place of a dummy. The sheet records its name
    #[arg(long, value_name = "NAME", help_heading = REVIEW)]
    test_credential: Vec<String>,
    /// Send your login to a project's remote server that is not yet attached. The sheet records it
    #[arg(long, help_heading = REVIEW)]
    use_login: bool,
    /// Calls to make in staging, and the replies to give: JSON or YAML. Only with this is a remote
    /// server's tool ever called
    #[arg(long, value_name = "FILE", help_heading = REVIEW)]
    scenario: Option<PathBuf>,
    /// For a remote server: the entry of a local copy, on which to try its auth with dummy tokens
    #[arg(long, value_name = "NAME", help_heading = REVIEW)]
    staged_copy: Option<String>,
    /// The port on which that copy listens. It is also given as PORT
    #[arg(long, value_name = "PORT", default_value_t = 8080, requires = "staged_copy", value_parser = clap::value_parser!(u16).range(1..), help_heading = REVIEW)]
    staged_port: u16,
    #[command(flatten)]
    pub timeout: Timeout,
    #[command(flatten)]
    model: Model,
}

/// Which code is reviewed.
pub(crate) enum Aim {
    /// What the entry means. With `update` it is resolved again.
    Line { update: bool },
    /// A version that is to replace what the entry asks for.
    Upgrade { replaces: String, running: Digest },
}

impl Reviewing {
    /// The evidence, which is also stored, and its unsigned sheet.
    pub(crate) fn run(
        &self,
        context: &Context,
        case: &Case,
        aim: Aim,
    ) -> Result<(Examined, Sheet)> {
        let update = !matches!(aim, Aim::Line { update: false });
        let options = Options { update, ..self.options(context, case)? };
        let running = if let Aim::Upgrade { running, .. } = &aim { Some(running) } else { None };
        let mut examined = self.examine(case, running, &options)?;
        if let Aim::Upgrade { replaces, .. } = aim {
            examined.draft.replaces = Some(replaces);
        }
        let sheet = record(context, case, &examined)?;
        Ok((examined, sheet))
    }

    pub(crate) fn options(&self, context: &Context, case: &Case) -> Result<Options> {
        Ok(Options {
            timeout: self.timeout.duration(),
            grants: self.grants(case)?,
            scenario: self.scenario.as_deref().map(Scenario::read).transpose()?,
            staged_copy: self
                .staged_copy
                .as_ref()
                .map(|name| self.copy(context, case, name))
                .transpose()?,
            ..Options::new(confinement(context, case)?)
        })
    }

    /// The evidence alone. Nothing is stored.
    pub(crate) fn examine(
        &self,
        case: &Case,
        running: Option<&Digest>,
        options: &Options,
    ) -> Result<Examined> {
        let mut examined = examine_server(case, running, options)?;
        let Draft { subject, evidence, .. } = &mut examined.draft;
        let items = subject.surface.items.iter().map(|it| (Some(&it.key), &it.definition));
        evidence.added_findings.extend(self.model.suspicions(&case.workspace, items)?);
        Ok(examined)
    }

    fn copy(&self, context: &Context, case: &Case, name: &String) -> Result<StagedCopy> {
        let Case { workspace, located, records, .. } =
            context.case_of(Some(name), &Unnamed::default())?;
        if case.located.candidate.remote().is_none() || located.candidate.remote().is_some() {
            bail!(
                "--staged-copy is for a server at a URL, and names the entry of local code that serves the same"
            );
        }
        let code = console::with_progress(|progress| {
            workspace.obtain(&located.candidate, &records, Reuse::ForReview(None), progress)
        })?;
        let label = format!("{} ({})", located.candidate.server, code.artifact.label());
        Ok(StagedCopy {
            candidate: located.candidate,
            start: code.start,
            label,
            port: self.staged_port,
        })
    }

    fn grants(&self, case: &Case) -> Result<Grants> {
        let (host, launch) = (&case.workspace.host, &case.located.candidate.launch);
        let has_value = |name: &String| {
            let slot = format!("${{secret:{name}}}");
            let mut sent = launch.headers.values().chain([&launch.query]);
            host.variable(name).is_some()
                || sent.any(|it| it.contains(&slot))
                || case.located.candidate.server.as_str().contains(&slot)
                || launch.env.contains_key(name)
                || launch.args.iter().chain(launch.env.values()).any(|it| it.contains(&slot))
        };
        // It is not repeated, since it may be the secret itself in place of its name.
        if !self.test_credential.iter().all(has_value) {
            bail!(
                "--test-credential takes the name of a variable that is set, or of a secret in the server's entry"
            );
        }
        let real = |path: &PathBuf| {
            path.real_path().map_err(|error| anyhow!("--allow-read {}: {error}", path.display()))
        };
        Ok(Grants {
            read: self.allow_read.iter().map(real).collect::<Result<_>>()?,
            network: self.allow_network,
            test_credentials: self.test_credential.clone(),
            logins: logins(case, self.use_login)?,
        })
    }
}

/// Stores a review, and gives its unsigned sheet.
pub(crate) fn record(context: &Context, case: &Case, examined: &Examined) -> Result<Sheet> {
    let (workspace, candidate) = (&context.workspace, &case.located.candidate);
    let sheet = context.sheet(case, &examined.draft)?;
    let about = About { subject: Some(sheet.subject.digest.clone()), ..case.about() };
    let verdict = sheet.outcome.verdict.to_string().to_lowercase();
    context.audit(&about, Event::new("review", &verdict))?;
    examined.draft.write(&workspace.places, candidate)?;
    if let (Some(lock), Some(Layer::Project)) = (&examined.lock, case.located.layer) {
        workspace.archive(Layer::Project).write_lock(&candidate.server, lock)?;
    }
    Ok(sheet)
}
