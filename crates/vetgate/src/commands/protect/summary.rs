//! What `protect` shows before its question, and after its work.

use anyhow::Result;
use vetgate_clients::{Entry, Launch};
use vetgate_inventory::shown_launch;
use vetgate_model::text::{count, one_line};
use vetgate_report::{edit_text, paragraph, table};
use vetgate_state::Workspace;
use vetgate_subject::is_loader;

use super::attaching::{Outcome, Trial};
use super::plan::{Item, Plan};
use crate::client_files::short;
use crate::console;

const LONGEST_NAME: usize = 80;

pub(super) fn heading(entry: &Entry, workspace: &Workspace) -> String {
    format!(
        "{}:{}  {}",
        short(&entry.file, workspace),
        entry.line,
        one_line(&entry.name, LONGEST_NAME)
    )
}

pub(super) fn before(plan: &Plan, trials: &[Trial], workspace: &Workspace) -> Result<()> {
    let look = console::look();
    for (item, trial) in
        plan.items().zip(trials).filter(|(item, trial)| item.changes() || trial.is_due())
    {
        let standing = trial.case.as_ref().and_then(|case| case.records.publisher.as_ref());
        let tier = standing.map(|it| format!(" ({})", it.tier_label())).unwrap_or_default();
        let [old, new] = [&item.before, &item.after].map(shown_launch);
        console::print(&edit_text(&(heading(&item.before, workspace) + &tier), &old, &new, look))?;
        let doubts = standing.into_iter().flat_map(|it| it.warnings());
        for note in notes(item, trial).into_iter().chain(doubts) {
            console::print(&paragraph(&note, 4, look))?;
        }
    }
    for (entry, why) in &plan.skipped {
        console::print(&paragraph(
            &format!("{} cannot be wrapped: {why}", heading(entry, workspace)),
            0,
            look,
        ))?;
    }
    if let Some(copy) = &plan.copy {
        let (version, copy) = (env!("CARGO_PKG_VERSION"), short(copy, workspace));
        let text = format!(
            "vetgate {version} runs from a cache that may be cleaned, so it is copied to {copy} for \
             your clients. To update that copy, run protect again."
        );
        console::print(&paragraph(&text, 0, look))?;
    }
    plan.warnings.iter().for_each(|warning| console::say(&format!("warning: {warning}")));
    Ok(())
}

fn notes(item: &Item, trial: &Trial) -> Vec<String> {
    let mut notes = Vec::new();
    if let Launch::Stdio(stdio) = &item.before.launch {
        let loaders = stdio.env.keys().filter(|name| is_loader(name));
        notes.extend(loaders.map(|name| format!("{name} can load other code into it.")));
    }
    notes.extend(
        item.secrets.keys().map(|name| format!("The secret in {name} moves to the keyring.")),
    );
    match &trial.outcome {
        Outcome::Refused(why) => notes.push(why.clone()),
        Outcome::Broken(why) => notes.push(format!("It will stay as it is: {why}")),
        _ => {}
    }
    notes
}

pub(super) fn after(plan: &Plan, trials: &[Trial]) -> Result<()> {
    let (look, mut rows, mut details) = (console::look(), Vec::new(), Vec::new());
    for (item, trial) in plan.items().zip(trials) {
        let name = one_line(&item.before.name, LONGEST_NAME);
        let (word, text) = match &trial.outcome {
            Outcome::Admitted(text) | Outcome::Withholding(text) | Outcome::Later(text) => {
                ("protected", text.as_str())
            }
            Outcome::Refused(why) => ("refused", why.as_str()),
            Outcome::Broken(why) if item.wraps() => ("left as it was", why.as_str()),
            Outcome::Broken(why) => ("broken", why.as_str()),
            Outcome::Due => continue,
        };
        let (first, more) = text.split_once('\n').unwrap_or((text, ""));
        details.extend(
            (!more.is_empty())
                .then(|| format!("\n{}{}", paragraph(&name, 0, look), paragraph(more, 2, look))),
        );
        rows.push(vec![
            name,
            item.before.client.name.to_owned(),
            word.to_owned(),
            first.to_owned(),
        ]);
    }
    console::print(&format!("\n{}{}", table(&["", "", "", ""], &rows, look), details.concat()))?;
    let protected = trials.iter().filter(|it| !matches!(it.outcome, Outcome::Broken(_))).count();
    console::print_line(&match protected {
        0 => "\nNo server was put behind the gate.".to_owned(),
        _ => format!(
            "\n{} behind the gate. Restart your clients. To undo it: vetgate unprotect",
            count(protected, "server")
        ),
    })
}
