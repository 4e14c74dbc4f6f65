use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use vetgate_clients::{Entry, Launch, Platform};
use vetgate_inventory::{Enforced, Enforcement, plain_secrets, plain_variables};
use vetgate_model::text::some_of;
use vetgate_subject::Vault;

use crate::client_files::Search;
use crate::context::Context;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Enforce {
    /// The client to print them for
    #[arg(value_enum, ignore_case = true)]
    client: Client,
    #[command(flatten)]
    search: Search,
}

#[derive(Clone, Copy, ValueEnum)]
enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    Vscode,
    Codex,
    #[value(alias = "gemini")]
    GeminiCli,
}

impl Enforce {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let enforcement = match self.client {
            Client::ClaudeCode => Enforcement::ClaudeCode,
            Client::Vscode => Enforcement::VsCode,
            Client::Codex => Enforcement::Codex,
            Client::GeminiCli => Enforcement::GeminiCli,
        };
        let mut entries = Vec::new();
        for file in self.search.find(&context.workspace)?.files {
            // VS Code reads a project's `.mcp.json` too.
            let is_common = enforcement == Enforcement::VsCode && file.path.ends_with(".mcp.json");
            if file.client.id == enforcement.client() || is_common {
                entries.extend(file.read()?.entries);
            }
        }
        let (mut allowed, mut blocked): (Vec<Enforced>, _) = (Vec::new(), Vec::new());
        for entry in entries.iter().filter(|it| it.launch != Launch::Unspecified) {
            match enforced(entry, enforcement) {
                Err(why) => blocked.push(format!("{} ({why})", entry.name)),
                Ok(new) => {
                    let is_rival = |it: &&Enforced| {
                        it.words == new.words || (enforcement.goes_by_name() && it.name == new.name)
                    };
                    match allowed.iter().find(is_rival) {
                        Some(rival) if rival.words == new.words => {}
                        Some(_) => console::say(&format!(
                            "warning: {} has several entries; the first one counts",
                            new.name
                        )),
                        None => allowed.push(new),
                    }
                }
            }
        }
        if !blocked.is_empty() {
            console::say(&format!("warning: these settings block {}", some_of(&blocked, 20)));
        }
        if allowed.is_empty() {
            bail!("no server of that client starts through the gate; begin with: vetgate protect");
        }
        console::print(&console::escaped(enforcement.settings(&allowed)))?;
        let destination = enforcement.destination(Platform::current());
        console::say(&format!("As an administrator, merge this into {destination}."));
        Ok(Answer::Yes)
    }
}

fn enforced(entry: &Entry, enforcement: Enforcement) -> Result<Enforced, &'static str> {
    let (Launch::Stdio(stdio), Some(gated)) = (&entry.launch, entry.gated()) else {
        return Err("not behind the gate");
    };
    if enforcement == Enforcement::Codex && !gated.prefix.is_empty() {
        return Err("vetgate is not its first word");
    }
    if enforcement != Enforcement::Codex
        && plain_secrets(entry).iter().any(|it| it.starts_with("argument"))
    {
        return Err("a secret is among its arguments; use a variable");
    }
    let secret: Vec<_> = plain_variables(entry).into_iter().map(|it| it.0).collect();
    let variable = |(name, value): (&String, &String)| match secret.contains(&name)
        || Vault::is_reference(value)
    {
        true => (name.clone(), format!("${{{name}}}")),
        false => (name.clone(), value.clone()),
    };
    Ok(Enforced {
        name: entry.name.clone(),
        words: stdio.words(),
        env: stdio.env.iter().map(variable).collect(),
    })
}
