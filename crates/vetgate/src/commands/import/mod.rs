//! `import` and `export`: sharing signed sheets and revocations between teams.

mod export;
mod fetch;
mod git;
mod listing;
mod source;
mod sources;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
pub(crate) use export::Export;
use serde_json::{Value, json};
use vetgate_gate::{Admission, Case};
use vetgate_model::text::{count, one_line, some_of};
use vetgate_state::audit::{About, Event};
use vetgate_state::imports::{Bundle, Cause, Imports, Pins, Skipped, Source, Taken};
use vetgate_state::{Declared, Layer, Workspace};

use self::source::Named;
use super::Reported;
use crate::context::Context;
use crate::options::Output;
use crate::{Answer, console};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Import {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    named: Named,
    /// Keep them beside the project's vetgate.toml, for git. Without SOURCE: refresh only those
    #[arg(long)]
    project: bool,
    /// Also take a CONNECT sheet that starts another version than the one that you pinned
    #[arg(long)]
    replace_pins: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// List the remembered sources
    List(sources::List),
    /// Forget a source and its sheets. What it revoked or rejected stays blocked
    Remove(sources::Remove),
}

/// How one source fared.
struct Outcome {
    layer: Layer,
    source: Source,
    taken: Result<Taken>,
}

impl Import {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match &self.action {
            Some(Action::List(command)) => return command.run(context),
            Some(Action::Remove(command)) => return command.run(context),
            None => {}
        }
        let workspace = &context.workspace;
        let (layers, before) = (layers(workspace, self.project)?, standings(workspace));
        let mut outcomes = Vec::new();
        if self.named.is_given() {
            let imports =
                workspace.imports(if self.project { Layer::Project } else { Layer::User });
            let (source, bundle) = self.named.fetch(workspace, imports.layer)?;
            if bundle.is_empty() {
                bail!(
                    "{source} holds no sheets or revocations, in `.vetgate` or at its top; name their folder with --path"
                );
            }
            let taken = Ok(self.take(context, &imports, &source, &bundle)?);
            outcomes.push(Outcome { layer: imports.layer, source, taken });
        }
        for imports in layers.iter().filter(|_| !self.named.is_given()) {
            for source in imports.sources()? {
                let bundle = fetch::fetch(&source, source::base(workspace, imports.layer));
                let taken = bundle.and_then(|it| self.take(context, imports, &source, &it));
                outcomes.push(Outcome { layer: imports.layer, source, taken });
            }
        }
        if outcomes.is_empty() {
            bail!("there is no source to refresh; add one with: vetgate import SOURCE");
        }
        let changed = before.into_iter().zip(standings(workspace)).filter(|(old, new)| old != new);
        self.print(&outcomes, &Vec::from_iter(changed))?;
        if outcomes.iter().any(|it| it.taken.is_err()) {
            return Err(Reported.into());
        }
        Ok(Answer::from_yes(outcomes.iter().flat_map(|it| &it.taken).all(is_sound)))
    }

    fn take(
        &self,
        context: &Context,
        imports: &Imports,
        source: &Source,
        bundle: &Bundle,
    ) -> Result<Taken> {
        let pins = if self.replace_pins { Pins::Replace } else { Pins::Keep };
        imports.take(source, bundle, pins, |taken| {
            for item in &taken.imported {
                let about = About { server: Some(item.server.clone()), ..About::default() };
                let event = Event::new("import", &item.says.to_lowercase()).on(&item.code);
                context.audit(&about, event.because(&format!("signed by {}", item.signer)))?;
            }
            let event = Event::new("import", "read").on(&source.to_string());
            context.audit(&About::default(), event.because(&tally(taken)))
        })
    }

    fn print(&self, outcomes: &[Outcome], changed: &[(Standing, Standing)]) -> Result<()> {
        for Outcome { source, taken, .. } in outcomes {
            match taken {
                Err(error) => console::say(&format!("error: {source} was not refreshed: {error}")),
                Ok(_) if self.output.is_json() => {}
                Ok(taken) => print_taken(source, taken)?,
            }
        }
        if self.output.is_json() {
            let servers = changed.iter().map(|(old, new)| {
                json!({ "name": new.name, "before": old.word, "after": new.word, "code": new.code })
            });
            let sources: Vec<_> = outcomes.iter().map(Outcome::json).collect();
            return console::print_json(
                &json!({ "sources": sources, "servers": Vec::from_iter(servers) }),
            );
        }
        for (Standing { word: before, .. }, Standing { name, word, code }) in changed {
            let code = code.as_ref().map(|it| format!(" It starts {it}.")).unwrap_or_default();
            console::print_line(&format!("{name} was {before}, and is now {word}.{code}"))?;
        }
        let has_news = |it: &Outcome| it.taken.as_ref().is_ok_and(|it| !it.imported.is_empty());
        if outcomes.iter().any(|it| it.layer == Layer::Project && has_news(it)) {
            console::say("Commit .vetgate/imports to share them.");
        }
        Ok(())
    }
}

impl Outcome {
    fn json(&self) -> Value {
        let mut row = json!({ "id": self.source.id(), "layer": self.layer, "source": self.source });
        let result = match &self.taken {
            Ok(taken) => json!(taken),
            Err(error) => json!({ "error": error.to_string() }),
        };
        if let (Some(row), Value::Object(result)) = (row.as_object_mut(), result) {
            row.extend(result);
        }
        row
    }
}

/// The project's imports alone, or every layer's.
fn layers(workspace: &Workspace, is_project: bool) -> Result<Vec<Imports<'_>>> {
    match (is_project, &workspace.project) {
        (true, None) => bail!(
            "--project needs a vetgate.toml here or in a folder above; make one with: vetgate add --project"
        ),
        (true, Some(_)) => Ok(vec![workspace.imports(Layer::Project)]),
        (false, _) => Ok(workspace.all_imports()),
    }
}

/// What the gate would say of an entry, and what it would start.
#[derive(PartialEq)]
struct Standing {
    name: String,
    word: &'static str,
    code: Option<String>,
}

fn standings(workspace: &Workspace) -> Vec<Standing> {
    let standing = |declared: &Declared| {
        let workspace = workspace.narrowed_to(&declared.name);
        let case = workspace.located(declared).and_then(|it| Case::open(&workspace, it));
        let admission = case.as_ref().ok().map(Case::decide);
        Standing {
            name: one_line(&declared.name, 80),
            word: admission.map_or("broken", Admission::word),
            code: admission.and_then(|it| Some(one_line(&it.admitted()?.artifact.label(), 200))),
        }
    };
    workspace.servers.iter().map(standing).collect()
}

/// A source may have signers whom the user does not trust, as long as it has one whom they do.
fn is_sound(taken: &Taken) -> bool {
    let causes = || taken.skipped.iter().map(|it| it.cause);
    let has_trusted =
        taken.imported.len() + taken.unchanged > 0 || causes().any(|it| it != Cause::Untrusted);
    has_trusted && causes().all(|it| it != Cause::Damaged)
}

fn tally(taken: &Taken) -> String {
    let Taken { imported, unchanged, skipped } = taken;
    format!("{} imported, {unchanged} unchanged, {} skipped", imported.len(), skipped.len())
}

fn print_taken(source: &Source, taken: &Taken) -> Result<()> {
    console::print_line(&format!("{source}: {}", tally(taken)))?;
    for item in &taken.imported {
        console::print_line(&format!(
            "  {:9} {}, signed by {}",
            item.says, item.code, item.signer
        ))?;
    }
    skipped_lines(&taken.skipped).iter().try_for_each(|line| console::print_line(line))
}

/// Files that share a reason share a line, so that a key is offered once.
fn skipped_lines(skipped: &[Skipped]) -> Vec<String> {
    let mut by_reason = std::collections::BTreeMap::<_, Vec<_>>::new();
    for it in skipped {
        by_reason.entry(&it.reason).or_default().push(it.file.as_str());
    }
    let line = |(reason, files): (&String, Vec<&str>)| match files.as_slice() {
        [only] => format!("  skipped   {only} {reason}"),
        _ => {
            let (number, names) = (count(files.len(), "file"), some_of(&files, 3));
            format!("  skipped   {number} ({names}): each {reason}")
        }
    };
    by_reason.into_iter().map(line).collect()
}
