use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use jiff::Timestamp;
use serde_json::json;
use vetgate_gate::{Admission, Case};
use vetgate_state::{Declared, Layer, StateError, Trust};

use crate::context::Context;
use crate::options::Output;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Check {
    /// The servers to check [default: all of vetgate.toml]
    names: Vec<String>,
    /// Check the project's servers only
    #[arg(long)]
    project: bool,
    #[command(flatten)]
    signers: SignersFile,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub(super) struct SignersFile {
    /// Trust the keys in this allowed_signers file, in place of your own
    #[arg(long, value_name = "FILE")]
    signers: Option<PathBuf>,
}

impl SignersFile {
    pub(super) fn is_given(&self) -> bool {
        self.signers.is_some()
    }

    pub(super) fn trust(&self, context: &Context) -> Result<Trust> {
        let trust = match &self.signers {
            None => context.workspace.trust()?,
            Some(path) if !path.exists() => bail!("--signers {}: no such file", path.display()),
            Some(path) => {
                if vetgate_files::is_tracked(&context.workspace.host.cwd.join(path))? {
                    console::say(&format!(
                        "warning: git tracks {}, so a change can bring its own signer; keep that list outside the repository",
                        path.display()
                    ));
                }
                context.workspace.trust_in(path)?
            }
        };
        trust.problems().for_each(|problem| console::say(&format!("warning: {problem}")));
        Ok(trust)
    }
}

impl Check {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let mut entries = context.entries(&self.names)?;
        entries.retain(|entry| !self.project || entry.layer == Layer::Project);
        // What a machine's clients happen to hold must not decide a project's CI.
        entries.retain(|entry| entry.client.is_none() || !self.names.is_empty());
        if entries.is_empty() {
            bail!(
                "no server is declared here, so nothing was checked; run this where vetgate.toml is"
            );
        }
        let trust = self.signers.trust(context)?;
        let (mut rows, mut is_all_approved) = (Vec::new(), true);
        for declared in entries {
            let broken = |error| (false, format!("{} cannot be checked: {error}", declared.name));
            let (is_approved, message) = check(context, declared, &trust).unwrap_or_else(broken);
            is_all_approved &= is_approved;
            if !self.output.is_json() {
                let mark = if is_approved { "ok  " } else { "FAIL" };
                console::print_line(&format!("{mark}  {}", message.replace('\n', "\n      ")))?;
            }
            rows.push(json!({ "name": declared.name, "layer": declared.layer, "ok": is_approved, "message": message }));
        }
        if self.output.is_json() {
            console::print_json(&json!({ "ok": is_all_approved, "servers": rows }))?;
        }
        Ok(Answer::from_yes(is_all_approved))
    }
}

/// Downloads, starts and writes nothing.
fn check(
    context: &Context,
    declared: &Declared,
    trust: &Trust,
) -> Result<(bool, String), StateError> {
    let mut workspace = context.workspace.narrowed_to(&declared.name);
    workspace.policy.require_approval = true;
    let located = workspace.located(declared)?;
    let records = workspace.signed_records(&located.candidate, trust)?;
    let case = Case { workspace, located, records, started: Timestamp::now() };
    let admission = case.decide();
    let Admission::Approved(sheet) = admission else { return Ok((false, case.explain(admission))) };
    let problems: Vec<_> = [case.overdue(admission), case.new_advisories(admission)]
        .into_iter()
        .flatten()
        .chain(case.damaged_revocations())
        .collect();
    if !problems.is_empty() {
        return Ok((false, problems.join("\n")));
    }
    let subject = &sheet.content.subject;
    // The store's own copy would not help a teammate.
    let archives = case.workspace.archives();
    let lock =
        archives.iter().find_map(|it| it.lock_of(&subject.server, &subject.artifact).transpose());
    if lock.transpose()?.is_none() && subject.artifact.lock().is_some() {
        return Err(StateError::NoLock(subject.artifact.label()));
    }
    Ok((true, case.explain(admission)))
}
