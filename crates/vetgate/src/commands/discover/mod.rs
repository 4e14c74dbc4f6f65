mod print;
mod report;
mod watch;

use anyhow::Result;
use clap::{Args, ValueEnum};
use vetgate_inventory::{Concern, Inventory, Running, running_servers};
use vetgate_model::Level;
use vetgate_state::Workspace;

use crate::client_files::Search;
use crate::context::Context;
use crate::options::FindingsFormat as Format;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Discover {
    #[command(flatten)]
    search: Search,
    /// Exit with 1 if a server bypasses the gate, a secret is in plain text, or a file cannot be read
    #[arg(long)]
    check: bool,
    /// As --check, from this level up
    #[arg(long, value_enum, ignore_case = true, value_name = "LEVEL")]
    fail_on: Option<FailOn>,
    /// Keep looking, and print each change
    #[arg(long, conflicts_with_all = ["check", "fail_on"])]
    watch: bool,
    /// The pause between two looks
    #[arg(long, value_name = "SECONDS", default_value_t = 5, requires = "watch", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    interval: u64,
    /// Tell the team gateway at this URL of the shadow servers here. Its key is read from
    /// VETGATE_API_KEY. No argument, header, variable or path is sent
    #[arg(long, value_name = "URL", conflicts_with = "watch")]
    report: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

/// What one look found.
#[derive(Default)]
struct Survey {
    inventory: Inventory,
    /// `None` if processes were not looked at.
    running: Option<Vec<Running>>,
    concerns: Vec<Concern>,
}

impl Discover {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if self.watch {
            return watch::run(&self, context);
        }
        let (workspace, survey) = (&context.workspace, self.survey(&context.workspace)?);
        if self.search.is_machine() && survey.running.is_none() {
            console::say("warning: running processes were not checked; they cannot be listed here");
        }
        match self.format {
            Format::Text => print::text(&survey, workspace)?,
            Format::Json => print::json(&survey)?,
            Format::Sarif => print::sarif(&survey, workspace)?,
        }
        if let Some(url) = &self.report {
            report::send(url, &survey, &workspace.host)?;
        }
        let limit = match self.fail_on {
            Some(FailOn::Warning) => Some(Level::Warning),
            Some(FailOn::Error) => Some(Level::Error),
            None => self.check.then_some(Level::Error),
        };
        Ok(Answer::from_yes(
            limit.is_none_or(|limit| survey.concerns.iter().all(|it| it.level < limit)),
        ))
    }

    fn survey(&self, workspace: &Workspace) -> Result<Survey> {
        let inventory = Inventory::take(self.search.find(workspace)?, workspace)?;
        let running =
            self.search.is_machine().then(|| running_servers(&inventory.servers).ok()).flatten();
        let concerns = inventory.concerns(running.as_deref().unwrap_or_default());
        Ok(Survey { inventory, running, concerns })
    }
}
