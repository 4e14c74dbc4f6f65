//! `policy`: the gateway's Cedar rules.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use serde_json::{Map, Value};
use vetgate_model::json::parse_unambiguous;
use vetgate_model::{Principal, PrincipalKind};
use vetgate_policy::Decision;
use vetgate_serve::{Rules, Settings};

use super::Config;
use crate::context::Context;
use crate::options::Output;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Policy {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    config: Config,
}

#[derive(Subcommand)]
enum Task {
    /// Validate the rules. Exit status 1 says that the gateway would not take them
    Check {
        /// Cedar files, in place of those that the settings name
        files: Vec<PathBuf>,
    },
    /// Print the default rules and the schema
    Show,
    /// Say what policy decides about a call, and by which rules. Nothing is called
    Explain(Question),
}

#[derive(Args)]
struct Question {
    /// The name under which the server is served
    server: String,
    /// The tool, as that server calls it
    tool: String,
    /// The caller's subject at the provider, or `key:ID` or `client:ID` for a machine
    #[arg(long, default_value = "someone")]
    user: String,
    /// A group of the caller's
    #[arg(long = "group", value_name = "GROUP")]
    groups: Vec<String>,
    /// The call's arguments
    #[arg(long, value_name = "JSON", default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    output: Output,
}

impl Policy {
    pub(crate) fn run(self, context: &Context) -> Result<Answer> {
        let path = self.config.path(context)?;
        match self.task {
            Task::Check { files } => check(&Settings::read(&path)?, files),
            Task::Show => {
                let (schema, defaults) = (
                    vetgate_policy::Policy::schema_text(),
                    vetgate_policy::Policy::defaults_text(),
                );
                console::print(&format!(
                    "// The schema\n\n{schema}\n// The default rules\n\n{defaults}"
                ))?;
                Ok(Answer::Yes)
            }
            Task::Explain(question) => question.explain(context, &path),
        }
    }
}

fn check(settings: &Settings, files: Vec<PathBuf>) -> Result<Answer> {
    let files = if files.is_empty() { settings.policy_files()? } else { files };
    match vetgate_policy::Policy::load(&files, settings.policy.defaults) {
        Ok(policy) => {
            policy.warnings().iter().for_each(|it| console::say(&format!("warning: {it}")));
            console::print_line(&format!(
                "Valid. Rules: {}. Files: {}.",
                policy.len(),
                files.len()
            ))?;
            Ok(Answer::Yes)
        }
        Err(problems) => console::print_line(&problems.to_string()).map(|()| Answer::No),
    }
}

impl Question {
    fn explain(self, context: &Context, path: &Path) -> Result<Answer> {
        let arguments = parse_unambiguous(&self.arguments)
            .and_then(serde_json::from_value::<Map<String, Value>>);
        let arguments =
            arguments.map_err(|error| anyhow!("--arguments must be a JSON object: {error}"))?;
        let rules = Rules::read(&context.workspace.host, path)?;
        let (id, kind) = match self.user.split_once(':') {
            Some(("key" | "client", _)) => (self.user.clone(), PrincipalKind::Machine),
            Some(("user", _)) => (self.user.clone(), PrincipalKind::Person),
            _ => (format!("user:{}", self.user), PrincipalKind::Person),
        };
        let role = rules.settings.identity.roles.role_of(&id, &self.groups);
        let who = Principal { id, name: self.user, groups: self.groups, role, kind };
        let explanation = rules
            .explain(&who, &self.server, &self.tool, &arguments.into())
            .map_err(anyhow::Error::msg)?;
        match self.output.is_json() {
            true => console::print_json(&explanation)?,
            false => console::print_line(&explanation.to_string())?,
        }
        Ok(Answer::from_yes(!matches!(explanation.decision, Decision::Deny { .. })))
    }
}
