//! `add` and `remove`.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use vetgate_gate::Case;
use vetgate_model::text::{is_hidden, some_of};
use vetgate_model::{ArtifactKind, Entry, Target};
use vetgate_registry::{Choices, REGISTRY_VARIABLE, Service, VIAS, entry_from};
use vetgate_state::audit::{About, Event};
use vetgate_state::{CONFIG_FILE, Declared, Layer};
use vetgate_subject::{Candidate, Code, Host, SubjectError, masked_command, secrets_in};

use crate::context::Context;
use crate::options::{Consent, Unnamed};
use crate::{Answer, console};

#[derive(Args)]
#[command(mut_arg("user", |it| it.help("Write to your own config, even inside a project")))]
#[command(mut_arg("command", |it| it.help("The command that starts the server")))]
pub(crate) struct Add {
    /// What to call the server
    name: String,
    /// A program that it may use while confined, such as git
    #[arg(long = "helper", value_name = "PROGRAM", value_parser = vetgate_sandbox::helper_names())]
    helpers: Vec<String>,
    /// Write to the project's vetgate.toml, creating one here if there is none
    #[arg(long, conflicts_with = "user")]
    project: bool,
    /// Write the entry from an MCP registry name (io.github.OWNER/NAME[@VERSION]), a server.json
    /// or an .mcpb bundle
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["command", "url", "dev"])]
    from: Option<String>,
    /// Which of the listed ways to run it to take [default: the first package]
    #[arg(long, requires = "from", value_parser = VIAS)]
    via: Option<String>,
    /// A value for one of the inputs that SOURCE lists. Write a secret as ${VARIABLE}
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "from")]
    settings: Vec<String>,
    #[command(flatten)]
    server: Unnamed,
}

impl Add {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (workspace, name) = (&context.workspace, &self.name);
        if !self.server.is_given() && self.from.is_none() {
            bail!(
                "give the server's --url, its --from, or its command after `--`, as in: vetgate add time -- uvx mcp-server-time"
            );
        }
        if name.trim().is_empty() || name.contains(|c: char| c.is_control() || is_hidden(c)) {
            bail!("a server's name must be visible text on one line");
        }
        let is_shared = self.project || (workspace.project.is_some() && !self.server.user);
        let layer = if is_shared { Layer::Project } else { Layer::User };
        let root = is_shared.then(|| workspace.project.as_ref().unwrap_or(&workspace.host.cwd));
        let typed = match &self.from {
            Some(source) => self.listed(source, &workspace.host)?,
            None => {
                let (command, remote) = (self.server.command.clone(), self.server.remote()?);
                Entry { command, remote, ..Entry::default() }
            }
        };
        let entry = self.entry(typed, &workspace.host.cwd, root.map(AsRef::as_ref))?;
        let secrets = secrets_in(&entry);
        if is_shared && !secrets.is_empty() {
            bail!(
                "a project's {CONFIG_FILE} is for git, and this entry spells out a secret ({}); write '${{VARIABLE}}' in its place, or add --user",
                some_of(&secrets, 5)
            );
        }
        let file = root.unwrap_or(&workspace.places.config).join(CONFIG_FILE);
        let declared = Declared { name: name.clone(), layer, file, line: 0, entry, client: None };
        let candidate = match Candidate::new(&declared.entry, &declared.origin(), &workspace.host) {
            // The variable need only be set where the server starts.
            Err(SubjectError::Unset(_)) => None,
            other => Some(other?),
        };
        let path = workspace.declare(layer, name, Some(&declared.entry))?;
        workspace.places.announce_change()?;
        let what = candidate.as_ref().map(|it| format!(" ({})", it.server)).unwrap_or_default();
        console::print_line(&format!("Added {name}{what} to {}", path.display()))?;
        if self.from.is_some() {
            describe(&declared.entry);
        }
        if let Some(old) = workspace
            .named(name)
            .find(|it| it.layer == layer && it.client.is_none() && it.entry != declared.entry)
        {
            let variables: Vec<_> = old.entry.env.keys().collect();
            let with = if variables.is_empty() {
                String::new()
            } else {
                format!(" (with {})", some_of(&variables, 20))
            };
            let url = old.entry.remote.as_ref().map(|it| std::slice::from_ref(&it.url));
            let words = masked_command(url.unwrap_or(&old.entry.command));
            console::say(&format!("It replaces: {words}{with}"));
        }
        if let Some(Code::Present { artifact, .. }) = candidate.map(|it| it.code)
            && let ArtifactKind::Unpinned { reason } = artifact.kind
        {
            console::say(&format!(
                "Its code is not pinned, because {reason}. It can be attached, but never CONNECT."
            ));
        }
        let typed = masked_command(std::slice::from_ref(name));
        console::say(&format!(
            "Next: `vetgate review {typed}` grades it, `vetgate remediate {typed}` also confines it, or `vetgate attach {typed}` pins it without a review."
        ));
        console::say(&format!("Your MCP client starts it with: vetgate run {typed}"));
        Ok(Answer::Yes)
    }

    fn listed(&self, source: &str, host: &Host) -> Result<Entry> {
        let pair = |typed: &String| typed.split_once('=').map(|(a, b)| (a.into(), b.into()));
        let Some(settings) = self.settings.iter().map(pair).collect() else {
            bail!("--set takes a name and a value, as in --set region=eu");
        };
        let choices = Choices { name: self.name.clone(), via: self.via.clone(), settings };
        let service = Service::new(host.variable(REGISTRY_VARIABLE));
        let (entry, notes) = entry_from(source, &choices, &service, &host.cwd)?;
        notes.iter().for_each(|note| console::say(note));
        Ok(entry)
    }

    /// The entry, with paths that mean the same from wherever the server is started.
    fn entry(&self, typed: Entry, cwd: &Path, project: Option<&Path>) -> Result<Entry> {
        let Entry { mut command, mut env, remote, .. } = typed;
        if let Some(remote) = remote {
            if self.server.dev || !self.server.env.is_empty() || !self.helpers.is_empty() {
                bail!(
                    "--env, --helper and --dev are for a local server; a remote one takes --header"
                );
            }
            return Ok(Entry { remote: Some(remote), ..Entry::default() });
        }
        let target = vetgate_command::parse(&command)?.target;
        if let Target::Bundle { request, .. } = &target
            && !request.is_url()
            && cwd.join(&request.location).exists()
            && let Some(word) = command.iter_mut().find(|it| it.starts_with(&request.location))
        {
            let path = cwd.join(&request.location).components().collect::<std::path::PathBuf>();
            *word = word.replacen(&request.location, &path.display().to_string(), 1);
        }
        if let Target::Local(local) = target {
            let is_file = |word: &String| {
                word.contains(std::path::is_separator)
                    || (*word == local.code && !local.interpreter.is_empty())
            };
            let own = local.interpreter.first().into_iter().chain([&local.code]);
            for typed in own.filter(|word| is_file(word) && cwd.join(word).exists()) {
                let path = cwd.join(typed).components().collect::<std::path::PathBuf>();
                let inside = project.and_then(|root| path.strip_prefix(root).ok());
                let path = inside.map_or_else(|| path.clone(), |rest| Path::new(".").join(rest));
                command
                    .iter_mut()
                    .find(|word| *word == typed)
                    .into_iter()
                    .for_each(|word| *word = path.display().to_string());
            }
        }
        let shared =
            |word: &str| match project.and_then(|root| Path::new(word).strip_prefix(root).ok()) {
                Some(rest) => Path::new("${project}")
                    .components()
                    .chain(rest.components())
                    .collect::<std::path::PathBuf>()
                    .display()
                    .to_string(),
                None => word.to_owned(),
            };
        let variable = |typed: &String| match typed.split_once('=') {
            Some((name, value)) => (name.to_owned(), shared(value)),
            None => (typed.clone(), format!("${{{typed}}}")),
        };
        let command = command.iter().map(|word| shared(word)).collect();
        env.extend(self.server.env.iter().map(variable));
        Ok(Entry {
            command,
            env,
            helpers: self.helpers.clone(),
            dev: self.server.dev,
            ..Entry::default()
        })
    }
}

/// Shows an entry that the user did not type.
fn describe(entry: &Entry) {
    let remote = entry.remote.as_ref();
    let words = remote.map_or(&entry.command[..], |it| std::slice::from_ref(&it.url));
    console::say(&format!("It runs: {}", masked_command(words)));
    let values = entry.env.values().chain(remote.into_iter().flat_map(|it| it.headers.values()));
    let pieces = words.iter().chain(values).flat_map(|text| text.split("${").skip(1));
    let mut names: Vec<_> = pieces.filter_map(|it| Some(it.split_once('}')?.0)).collect();
    names.retain(|name| *name != "project");
    names.sort_unstable();
    names.dedup();
    if !names.is_empty() {
        console::say(&format!("It is given these variables, so set them: {}", some_of(&names, 20)));
    }
}

#[derive(Args)]
pub(crate) struct Remove {
    /// The server's name, as given to `add`
    name: String,
    /// Remove your own entry, where the project has one of the same name
    #[arg(long)]
    user: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Remove {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (workspace, name) = (&context.workspace, &self.name);
        let mut named = workspace.named(name).filter(|it| !self.user || it.layer == Layer::User);
        let declared = named.next().ok_or_else(|| workspace.unknown(name))?;
        if let Some(client) = &declared.client {
            let (file, typed) =
                (declared.file.display(), masked_command(std::slice::from_ref(&client.name)));
            bail!(
                "{name} is an entry of {file}; delete it there, or take it off the gate with: vetgate unprotect --server {typed}"
            );
        }
        if declared.layer == Layer::System {
            bail!(
                "{name} is declared by system policy; an administrator can edit {}",
                declared.file.display()
            );
        }
        // An entry whose code is gone can still be removed.
        let located = workspace.located(declared).ok();
        let case = located.map(|located| Case::open(workspace, located)).transpose()?;
        let scope = workspace.project.as_deref().filter(|_| declared.layer == Layer::Project);
        let was_approved =
            |case: &Case| case.records.memory.has_approved(scope, &case.located.candidate.server);
        let question = format!(
            "{name} was approved. Once that is forgotten, other versions need only an attach. Remove it?"
        );
        if case.as_ref().is_some_and(was_approved) && !context.confirm(self.consent, &question)? {
            return Ok(Answer::No);
        }
        let about = case
            .as_ref()
            .map_or_else(|| About { name: name.clone(), ..About::default() }, Case::about);
        context.audit(&about, Event::new("remove", "removed"))?;
        let candidate = case.map(|case| case.located.candidate);
        if let Some(candidate) = &candidate {
            workspace.places.remove_pin(candidate)?;
            workspace
                .places
                .update_memory(|memory| memory.forget_approval(scope, &candidate.server))?;
        }
        // Last, since without its entry the command could not be run again.
        let path = workspace.declare(declared.layer, name, None).map_err(|error| {
            anyhow::anyhow!("{error}\nIts pin and approval are forgotten, and its entry stays; mend that, and remove it again")
        })?;
        console::print_line(&format!("Removed {name} from {}", path.display()))?;
        if let Some(candidate) = candidate {
            let data = workspace.places.data(&candidate);
            if data.read_dir().is_ok_and(|mut files| files.next().is_some()) {
                console::say(&format!("Its data is kept in {}", data.display()));
            }
        }
        workspace.places.announce_change()?;
        Ok(Answer::Yes)
    }
}
