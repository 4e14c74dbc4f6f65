use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use clap::Args;
use vetgate_clients::{ConfigFile, Entry, Inside, Launch};
use vetgate_inventory::shown_launch;
use vetgate_model::text::count;
use vetgate_report::edit_text;
use vetgate_rewire::{Change, Passes, Saved};
use vetgate_state::audit::{About, Event};
use vetgate_state::{Workspace, WrapRecord};
use vetgate_subject::Vault;

use super::summary::heading;
use super::{Selection, conclude, data};
use crate::client_files::{self, real};
use crate::context::Context;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Unprotect {
    #[command(flatten)]
    selection: Selection,
}

/// The wrapped entries of one file.
struct Undoing {
    file: ConfigFile,
    entries: Vec<Entry>,
}

impl Unprotect {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<Answer> {
        let (workspace, selection) = (&context.workspace, &self.selection);
        let (found, records) =
            (selection.search.find(workspace)?, workspace.places.wrap_records()?);
        let mut problems: Vec<_> = found.problems.iter().map(ToString::to_string).collect();
        let (mut undoings, mut seen) = (Vec::new(), BTreeSet::new());
        for file in found.files.into_iter().filter(|file| seen.insert(real(&file.path))) {
            match self.plan(file, workspace, &records, &mut problems) {
                Ok(undoing) => undoings.extend(Some(undoing).filter(|it| !it.entries.is_empty())),
                Err(error) => problems.push(error.to_string()),
            }
        }
        let planned = undoings.iter().map(|it| it.entries.len()).sum();
        if planned == 0 {
            console::print_line("No entry was found to take off the gate.")?;
        }
        if planned == 0 || selection.dry_run {
            return conclude(&problems, true);
        }
        if !context.confirm(
            selection.consent,
            &format!("Take {} off the gate?", count(planned, "server")),
        )? {
            return Ok(Answer::No);
        }
        let mut done = 0;
        for undoing in undoings {
            match undoing.carry_out(context, &records) {
                Ok(()) => done += undoing.entries.len(),
                Err(error) => problems.push(error.to_string()),
            }
        }
        console::print_line(&format!(
            "\n{} off the gate. Pins and data are kept. Restart your clients.",
            count(done, "server")
        ))?;
        conclude(&problems, true)
    }

    fn plan(
        &self,
        file: ConfigFile,
        workspace: &Workspace,
        records: &[WrapRecord],
        problems: &mut Vec<String>,
    ) -> Result<Undoing> {
        let is_wrapped = |it: &Entry| {
            it.gated().is_some_and(|it| matches!(it.inside, Inside::Command(_) | Inside::Url(_)))
        };
        let all = file
            .read()?
            .entries
            .into_iter()
            .filter(|it| self.selection.takes(it) && is_wrapped(it));
        let (all, mut entries) = (Vec::from_iter(all), Vec::new());
        let text = if all.is_empty() { String::new() } else { Saved::open(&file.path)?.text };
        for (entry, outcome) in all.iter().zip(unwrapped(&file, &text, &all, workspace, records).1)
        {
            let heading = heading(entry, workspace);
            match outcome {
                Ok(after) => {
                    console::print(&edit_text(
                        &heading,
                        &shown_launch(entry),
                        &shown_launch(&after),
                        console::look(),
                    ))?;
                    entries.push(entry.clone());
                }
                Err(why) => problems.push(format!("{heading} stays wrapped: {why}")),
            }
        }
        Ok(Undoing { file, entries })
    }
}

impl Undoing {
    fn carry_out(&self, context: &Context, records: &[WrapRecord]) -> Result<()> {
        let (workspace, Self { file, entries }) = (&context.workspace, self);
        for entry in entries {
            let about = About { name: entry.name.clone(), ..About::default() };
            context.audit(
                &about,
                Event::new("unprotect", "accepted").on(&file.path.to_string_lossy()),
            )?;
        }
        // First, since a second run does not find an entry that is unwrapped.
        entries.iter().try_for_each(|entry| hand_data_back(workspace, entry))?;
        client_files::edit(workspace, file, |text| {
            let (text, outcomes) = unwrapped(file, text, entries, workspace, records);
            match outcomes.into_iter().find_map(Result::err) {
                Some(why) => Err(anyhow!("{} stays as it is: {why}", file.path.display())),
                None => Ok((text, ())),
            }
        })?;
        workspace.places.update_wrap_records(|all| {
            all.retain(|it| !entries.iter().any(|entry| it.is_about(entry)))
        })?;
        let mut left = workspace.clone();
        left.wrapped.clear();
        left.read_clients(None);
        let still_kept: Vec<_> =
            left.wrapped.iter().flat_map(|it| references(&it.entry).into_values()).collect();
        for entry in entries {
            for reference in references(entry).values().filter(|it| !still_kept.contains(it)) {
                if let Err(problem) = workspace.places.vault().forget(reference) {
                    console::say(&format!(
                        "warning: a copy of a secret of {} stays in the keyring: {problem}",
                        entry.name
                    ));
                }
            }
        }
        Ok(())
    }
}

fn hand_data_back(workspace: &Workspace, entry: &Entry) -> Result<()> {
    let declared = workspace.as_wrapped(entry.clone()).and_then(|it| workspace.declared_for(&it));
    let is_package = |it: &vetgate_state::Declared| {
        vetgate_command::parse(&it.entry.command)
            .is_ok_and(|it| matches!(it.target, vetgate_model::Target::Package(_)))
    };
    let located = declared.filter(is_package).and_then(|it| workspace.located(&it).ok());
    located.map_or(Ok(()), |located| data::hand_back(workspace, &located, entry))
}

/// The entry's variables that stand for kept secrets.
fn references(entry: &Entry) -> BTreeMap<String, String> {
    let Launch::Stdio(stdio) = &entry.launch else { return BTreeMap::new() };
    stdio.env.clone().into_iter().filter(|(_, value)| Vault::is_reference(value)).collect()
}

/// `text` with the entries' secrets and commands back, and each entry as it then is.
fn unwrapped(
    file: &ConfigFile,
    text: &str,
    entries: &[Entry],
    workspace: &Workspace,
    records: &[WrapRecord],
) -> (String, Vec<Result<Entry, String>>) {
    let secrets = |entry: &Entry| {
        let fetch = |(name, it): (String, String)| match workspace.places.vault().fetch(&it) {
            Ok(secret) => Ok((name, secret)),
            Err(problem) => Err(format!(
                "the secret in {name} cannot be read, since {problem}; write it into the entry"
            )),
        };
        let values: BTreeMap<_, _> =
            references(entry).into_iter().map(fetch).collect::<Result<_, _>>()?;
        Ok((!values.is_empty()).then_some(Change::Variables(values)))
    };
    let command = |entry: &Entry| {
        let record = records.iter().find(|it| it.is_about(entry));
        Ok(Some(Change::Unwrap(record.and_then(|it| serde_json::from_value(it.undo.clone()).ok()))))
    };
    let mut passes = Passes::new(file, text, entries.to_vec());
    passes.apply(|_, entry| secrets(entry));
    passes.apply(|_, entry| command(entry));
    (passes.text, passes.outcomes.into_iter().map(|it| it.map(|(entry, _)| entry)).collect())
}
