//! Checking a tarball or wheel that no registry has yet.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use vetgate_attest::{Format, Packed};
use vetgate_capability::{Code, Declared, Own};
use vetgate_files::Scratch;
use vetgate_gate::Case;
use vetgate_model::text::some_of;
use vetgate_review::{Draft, Grants, KeySearch, Options, Reading, embedded_keys};
use vetgate_state::{Extras, Wanted};

use super::Checked;
use super::checks::Seen;
use super::install::{Installed, install};
use crate::console;
use crate::context::Context;
use crate::examining::{confinement, list_server};
use crate::options::Unnamed;

/// How to start it, once it is installed.
pub(super) struct Start<'a> {
    pub bin: Option<&'a str>,
    /// Its arguments and variables.
    pub words: &'a Unnamed,
    pub timeout: Duration,
}

/// What cannot be done is said, and the checks that needed it are recorded as not run.
pub(super) fn check(context: &Context, path: &Path, start: Option<Start>) -> Result<Checked> {
    let scratch = Scratch::new_in(&std::env::temp_dir())?;
    let folder = scratch.path().to_owned();
    let packed = Packed::open(path, &folder)?;
    let command = start.as_ref().map(|it| command_of(&packed, it.bin)).transpose()?.flatten();
    let installed = start.as_ref().and_then(|_| {
        let installed = console::with_progress(|progress| {
            progress(&format!("Installing {} with its dependencies", packed.name));
            install(&packed, &folder.join("installed"))
        });
        installed.inspect_err(|error| warn("it was not installed", error)).ok()
    });
    let entry = installed.as_ref().zip(command).and_then(|(it, command)| it.entry(command));
    let draft = installed.as_ref().zip(start).and_then(|(installed, start)| {
        let listed = list(context, installed, entry.as_deref(), &start);
        listed.inspect_err(|error| warn("its tools were not listed", error)).ok()
    });
    let mut seen = Seen::of(draft.as_ref(), Some(read(&packed, installed.as_ref(), entry)));
    seen.lacks_dependencies = installed.is_none();
    Ok(Checked { subject: packed.subject(), repository: packed.repository, seen })
}

fn warn(what: &str, error: &anyhow::Error) {
    console::say(&format!("warning: {what}, so the record is partial: {error}"));
}

/// The one that `npx` or `uvx` would start. `None` if the package has no command.
fn command_of<'a>(packed: &'a Packed, chosen: Option<&str>) -> Result<Option<&'a String>> {
    let wanted = chosen.or(packed.name.rsplit('/').next());
    let named = packed.commands.iter().find(|it| Some(it.as_str()) == wanted);
    match (named, chosen, packed.commands.as_slice()) {
        (Some(command), ..) | (None, None, [command]) => Ok(Some(command)),
        (None, None, []) => Ok(None),
        (None, _, []) => bail!("the archive has no command; leave out --bin"),
        (None, _, all) => bail!("name the archive's command with --bin: {}", some_of(all, 8)),
    }
}

/// Starts it in the sandbox, as a review starts a local command.
fn list(
    context: &Context,
    installed: &Installed,
    entry: Option<&Path>,
    start: &Start,
) -> Result<Draft> {
    let Some(entry) = entry else { bail!("it has no command to start") };
    let program = installed.interpreter.as_deref().into_iter().chain([entry]);
    let words = program.map(|it| it.display().to_string()).chain(start.words.command.clone());
    let extras = Extras { dev: false, env: start.words.env.clone() };
    let wanted = Wanted::Command { name: None, words: words.collect(), extras };
    let workspace = &context.workspace;
    let case = Case::open(workspace, workspace.locate(&wanted, None)?)?;
    let options = Options {
        timeout: start.timeout,
        grants: Grants { read: vec![installed.root.clone()], ..Grants::default() },
        ..Options::new(confinement(context, &case)?)
    };
    // The lines after the cause suggest commands for a folder that is about to go.
    let without_hints = |error: anyhow::Error| {
        let (text, folder) = (error.to_string(), installed.root.display().to_string());
        let is_hint = |line: &&str| line.contains("vetgate ") && line.contains(&folder);
        anyhow::anyhow!("{}", Vec::from_iter(text.lines().filter(|it| !is_hint(it))).join("\n"))
    };
    Ok(list_server(&case, &options).map_err(without_hints)?.draft)
}

fn read(packed: &Packed, installed: Option<&Installed>, entry: Option<PathBuf>) -> Reading {
    // An unpacked wheel is laid out as an installed one is.
    let own = match (installed, packed.format) {
        (None, Format::Tarball) => Own::Project,
        _ => Own::Package(packed.name.clone()),
    };
    let root = installed.map_or(&packed.folder, |it| &it.root).clone();
    let code = Code { root, own, entries: Vec::from_iter(entry) };
    let findings = embedded_keys(&packed.folder);
    let own_folder = code.own_folder().unwrap_or_else(|| packed.folder.clone());
    Reading {
        keys: KeySearch { own_files: packed.file_count, findings, ..KeySearch::default() },
        capabilities: vetgate_review::read_code(&code).0,
        declared: Declared::read(&own_folder),
        ..Reading::default()
    }
}
