mod attaching;
mod confining;
mod data;
mod plan;
mod program;
mod summary;
mod undoing;

use anyhow::Result;
use clap::Args;
use vetgate_inventory::plain_variables;
use vetgate_model::text::count;
use vetgate_state::audit::{About, Event};
use vetgate_state::{Workspace, WrapRecord};
use vetgate_subject::Keeping;

use super::Reported;
use crate::client_files::{self, Search, short};
use crate::context::Context;
use crate::options::{Consent, Timeout};
use crate::{Answer, console};
use attaching::{Outcome, Trial};
use plan::{FilePlan, Item, Plan};
pub(super) use program::Lapse;
pub(crate) use undoing::Unprotect;

#[derive(Args)]
pub(crate) struct Protect {
    #[command(flatten)]
    selection: Selection,
    /// Only rewrite the files: nothing is downloaded, started or contacted
    #[arg(long)]
    no_attach: bool,
    /// Move secrets out of the entries' variables and headers, into the keyring
    #[arg(long)]
    move_secrets: bool,
    /// Pin local code too, so that each edit of it needs an attach
    #[arg(long)]
    pin_local: bool,
    /// Also have critical, irreversible calls ask in every tier
    #[arg(long)]
    confirm_critical: bool,
    /// Also try each local server in staging, and propose a sandbox and a broker for it
    #[arg(long, conflicts_with = "no_attach")]
    sandbox: bool,
    #[command(flatten)]
    timeout: Timeout,
}

#[derive(Args)]
struct Selection {
    #[command(flatten)]
    search: Search,
    /// Only the servers of this name
    #[arg(long = "server", value_name = "NAME")]
    names: Vec<String>,
    /// Only this client's
    #[arg(long = "client", value_name = "CLIENT", ignore_case = true, value_parser = client_ids())]
    clients: Vec<String>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    consent: Consent,
}

fn client_ids() -> Vec<&'static str> {
    vetgate_clients::CLIENTS.iter().map(|client| client.id).collect()
}

impl Selection {
    fn takes(&self, entry: &vetgate_clients::Entry) -> bool {
        (self.names.is_empty() || self.names.contains(&entry.name))
            && (self.clients.is_empty()
                || self.clients.iter().any(|it| it.eq_ignore_ascii_case(entry.client.id)))
    }
}

/// Ends a command that has done what it could.
fn conclude(problems: &[String], is_yes: bool) -> Result<Answer> {
    problems.iter().for_each(|problem| console::say(&format!("error: {problem}")));
    if problems.is_empty() { Ok(Answer::from_yes(is_yes)) } else { Err(Reported.into()) }
}

impl Protect {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        #[cfg(unix)]
        program::leave_runner()?;
        let plan = Plan::make(&self, &context.workspace)?;
        let entries: Vec<_> = plan.items().map(|item| item.after.clone()).collect();
        let wrapped = self.wrap(context, plan);
        if !self.sandbox || wrapped.as_ref().is_err_and(|error| !error.is::<Reported>()) {
            return wrapped;
        }
        let confined = self.confine_all(&entries)?;
        Ok(Answer::from_yes(wrapped? == Answer::Yes && confined))
    }

    fn wrap(&self, context: &Context, mut plan: Plan) -> Result<Answer> {
        let future = plan.workspace_after(&context.workspace);
        let mut trials: Vec<_> =
            plan.items().map(|item| Trial::of(item, &future, self.no_attach)).collect();
        let changes = plan.items().filter(|item| item.changes()).count();
        let starts = trials.iter().filter(|trial| trial.is_due()).count();
        summary::before(&plan, &trials, &context.workspace)?;
        let tightens = self.confirm_critical && !context.workspace.policy.confirm_critical;
        if changes + starts == 0 && !tightens && plan.copy.is_none() {
            let known = count(plan.items().count(), "server");
            console::print_line(&format!("Nothing to change: {known} behind the gate."))?;
            if !self.selection.dry_run {
                plan.files.iter().try_for_each(|file| record(&context.workspace, &file.items))?;
            }
            return conclude(&plan.problems, true);
        }
        let question = match (changes, starts) {
            (0, 0) if !tightens => "Copy vetgate as shown?".to_owned(),
            (0, 0) => "Have critical calls ask in every tier?".to_owned(),
            (_, 0) => format!("Rewrite {} as shown?", count(changes, "server")),
            _ => format!(
                "Go ahead, and start {} with your access, to pin what is listed?",
                count(starts, "server")
            ),
        };
        if self.selection.dry_run {
            return conclude(&plan.problems, true);
        }
        if !context.confirm(self.selection.consent, &question)? {
            return Ok(Answer::No);
        }
        if tightens {
            context.workspace.restrict("confirm_critical")?;
        }
        plan.copy.as_deref().map(program::copy_to).transpose()?;
        keep_secrets(&plan, &context.workspace)?;
        attaching::attach_all(
            context,
            &mut trials,
            self.timeout.duration(),
            self.selection.consent,
        );
        let mut problems = std::mem::take(&mut plan.problems);
        problems.extend(bring_data(&context.workspace, &plan, &mut trials));
        let mut rest = trials.as_mut_slice();
        for file in &plan.files {
            let (own, others) = std::mem::take(&mut rest).split_at_mut(file.items.len());
            rest = others;
            if let Err(error) = write(context, file, own) {
                own.iter_mut().for_each(|trial| trial.outcome = Outcome::Broken(error.to_string()));
                problems.push(error.to_string());
            }
        }
        for (item, trial) in plan.items().zip(&trials) {
            if let Outcome::Broken(_) = trial.outcome {
                item.secrets
                    .values()
                    .for_each(|it| drop(context.workspace.places.vault().forget(&it.reference)));
            }
        }
        summary::after(&plan, &trials)?;
        self.offer(&plan, &trials, &context.workspace);
        conclude(&problems, trials.iter().all(|it| it.outcome.is_fine()))
    }

    fn offer(&self, plan: &Plan, trials: &[Trial], workspace: &Workspace) {
        let private = plan.files.iter().filter(|file| !file.is_shared).flat_map(|file| &file.items);
        let secrets: usize = private.map(|item| plain_variables(&item.after).len()).sum();
        if secrets > 0 && !self.move_secrets {
            let secrets = count(secrets, "secret");
            console::say(&format!(
                "To move {secrets} from plain text to the keyring: vetgate protect --move-secrets"
            ));
        }
        let publishers =
            trials.iter().filter_map(|it| it.case.as_ref()?.records.publisher.as_ref());
        let is_unasked =
            publishers.into_iter().any(|it| it.is_curated() && it.policy.allow_destructive);
        if is_unasked && !self.confirm_critical && !workspace.policy.confirm_critical {
            console::say(
                "A first party's destructive calls run unasked. To be asked before critical ones: vetgate protect --confirm-critical",
            );
        }
    }
}

fn keep_secrets(plan: &Plan, workspace: &Workspace) -> Result<()> {
    let mut lacking = None;
    for secret in plan.items().flat_map(|item| item.secrets.values()) {
        let kept = workspace.places.vault().keep(&secret.reference, &secret.value);
        if let Keeping::File { reason } = kept.map_err(anyhow::Error::msg)? {
            lacking = Some(reason);
        }
    }
    if let Some(reason) = lacking {
        let folder = short(&workspace.places.state, workspace);
        console::say(&format!(
            "The secrets go to private files in {folder}, not to the system keyring: {reason}."
        ));
    }
    Ok(())
}

/// Before any entry is rewritten, since a second run passes over those that are. Gives the failures
/// that a full disk has caused so far, which are no server's fault.
fn bring_data(workspace: &Workspace, plan: &Plan, trials: &mut [Trial]) -> Vec<String> {
    let mut problems = Vec::new();
    for (item, trial) in plan.items().zip(trials) {
        if item.wraps()
            && !matches!(trial.outcome, Outcome::Broken(_))
            && let Err(error) = data::bring_along(workspace, trial.case.as_deref(), item)
        {
            trial.outcome = Outcome::Broken(error.to_string());
        }
        if let Outcome::Broken(why) = &trial.outcome
            && why.contains(vetgate_files::MAKE_ROOM)
        {
            problems.push(format!("{}: {why}", item.before.name));
        }
    }
    problems
}

/// Rewrites the entries whose servers did not break.
fn write(context: &Context, plan: &FilePlan, trials: &mut [Trial]) -> Result<()> {
    let each =
        plan.items.iter().zip(trials).filter(|(_, it)| !matches!(it.outcome, Outcome::Broken(_)));
    let (items, trials): (Vec<_>, Vec<_>) = each.map(|(item, trial)| (item.clone(), trial)).unzip();
    if !items.iter().any(Item::changes) {
        return record(&context.workspace, &items);
    }
    for item in items.iter().filter(|item| item.changes()) {
        let about = About { name: item.before.name.clone(), ..About::default() };
        context.audit(
            &about,
            Event::new("protect", "accepted").on(&plan.file.path.to_string_lossy()),
        )?;
    }
    let outcomes = client_files::edit(&context.workspace, &plan.file, |text| {
        let (text, outcomes) = plan::apply(&plan.file, text, &items);
        // First, so that no wrapped entry is ever without its record.
        record(&context.workspace, &Vec::from_iter(outcomes.iter().flatten().cloned()))?;
        Ok((text, outcomes))
    })?;
    for (trial, outcome) in trials.into_iter().zip(outcomes) {
        if let Err(why) = outcome {
            trial.outcome = Outcome::Broken(why);
        }
    }
    Ok(())
}

fn record(workspace: &Workspace, items: &[Item]) -> Result<()> {
    Ok(workspace.places.update_wrap_records(|records| {
        for item in items {
            let undo = serde_json::to_value(&item.undo).unwrap_or_default();
            let new = WrapRecord {
                search: plan::runtime_folders(&item.after),
                undo,
                ..WrapRecord::of(&item.after)
            };
            match records.iter_mut().find(|it| it.is_about(&item.after)) {
                Some(old) if item.wraps() => *old = new,
                Some(old) => old.search = new.search,
                None => records.push(new),
            }
        }
    })?)
}
