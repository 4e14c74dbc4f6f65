//! Options that several commands share.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use vetgate_model::Remote;
use vetgate_model::text::one_line;
use vetgate_state::{Extras, Layer, Wanted};
use vetgate_subject::in_header;

const SERVER: &str = "Options for the server";

/// A server by its name in a config, by its command, or by its URL.
#[derive(Args, Default)]
pub(crate) struct Server {
    /// The server's name, as given to `add`
    pub name: Option<String>,
    #[command(flatten)]
    pub other: Unnamed,
}

#[derive(Args, Default)]
pub(crate) struct Unnamed {
    /// A remote server's URL, in place of a command
    #[arg(long, conflicts_with = "command", help_heading = SERVER)]
    pub url: Option<String>,
    /// A header for that URL. Write a secret as ${VARIABLE}, in single quotes
    #[arg(long = "header", value_name = "NAME: VALUE", requires = "url", help_heading = SERVER)]
    headers: Vec<String>,
    /// A header for that URL, whose whole value is in a variable
    #[arg(long = "header-env", value_name = "NAME=VARIABLE", requires = "url", help_heading = SERVER)]
    header_variables: Vec<String>,
    /// An OAuth scope that a login to that URL may have
    #[arg(long = "scope", value_name = "SCOPE", requires = "url", help_heading = SERVER)]
    scopes: Vec<String>,
    /// A variable that the command gets, and that is pinned. NAME alone takes it from the environment
    #[arg(long, short, value_name = "NAME[=VALUE]", help_heading = SERVER)]
    pub env: Vec<String>,
    /// The command is local code that is being worked on: it is not pinned, and cannot be CONNECT
    #[arg(long, help_heading = SERVER)]
    pub dev: bool,
    /// Use your own entry, where the project has one of the same name
    #[arg(long, help_heading = SERVER)]
    pub user: bool,
    /// The server's command, in place of NAME
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

impl Unnamed {
    pub(crate) fn wanted(&self, name: Option<&String>) -> Result<Wanted> {
        if self.command.is_empty() && (self.dev || !self.env.is_empty()) {
            bail!("--env and --dev go with a command after `--`; an entry has its own");
        }
        if let Some(remote) = self.remote()? {
            return Ok(Wanted::Url { name: name.cloned(), remote });
        }
        match (name.cloned(), self.command.is_empty()) {
            (Some(name), true) => Ok(Wanted::Named(name)),
            (name, false) => {
                let extras = Extras { dev: self.dev, env: self.env.clone() };
                Ok(Wanted::Command { name, words: self.command.clone(), extras })
            }
            (None, true) => bail!(
                "name a server, or give its command after `--` or its --url; `vetgate status` lists the names"
            ),
        }
    }

    /// Whether a command or a URL stands in place of a name.
    pub(crate) fn is_given(&self) -> bool {
        !self.command.is_empty() || self.url.is_some()
    }

    pub(crate) fn remote(&self) -> Result<Option<Remote>> {
        let Some(url) = self.url.clone() else { return Ok(None) };
        let mut remote = Remote { url, scopes: self.scopes.clone(), ..Remote::default() };
        let spelled = self.headers.iter().map(|typed| header(typed));
        for header in spelled.chain(self.header_variables.iter().map(|it| header_variable(it))) {
            let (name, value) = header?;
            if remote.headers.insert(name.to_owned(), value).is_some() {
                bail!("the header {} is given twice; keep one", one_line(name, 60));
            }
        }
        Ok(Some(remote))
    }

    pub(crate) fn layer(&self) -> Option<Layer> {
        self.user.then_some(Layer::User)
    }

    /// Parts a name, if there is one, from the `N` words that follow it.
    pub(crate) fn split<'a, const N: usize>(
        &self,
        words: &'a [String],
        usage: &str,
    ) -> Result<(Option<&'a String>, &'a [String; N])> {
        match words.split_last_chunk() {
            Some(([name], rest)) => Ok((Some(name), rest)),
            Some(([], rest)) if self.is_given() => Ok((None, rest)),
            _ => bail!("a word is missing; type: {usage}"),
        }
    }
}

/// No message repeats the value, which may be a secret.
fn header(typed: &str) -> Result<(&str, String)> {
    let usage = || anyhow!("--header takes a name and a value, as in --header 'X-Key: ${{KEY}}'");
    let (name, value) = typed.split_once(':').ok_or_else(usage)?;
    let (name, value) = (name.trim(), value.trim());
    let shown = one_line(name, 60);
    let scheme = if value.starts_with("Bearer") { "Bearer " } else { "" };
    let fix = format!("--header '{shown}: {scheme}${{VARIABLE}}', in single quotes");
    if value.is_empty() || value == "Bearer" {
        bail!("the header {shown} has no value; if the shell filled in a variable, write {fix}");
    }
    if !in_header(name, value).is_empty() {
        bail!(
            "the header {shown} spells out a secret, and others can read a command line; put it in a variable, and write {fix}"
        );
    }
    Ok((name, value.to_owned()))
}

fn header_variable(typed: &str) -> Result<(&str, String)> {
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !vetgate_secrets::is_secret("name", name)
    };
    match typed.split_once('=').filter(|(_, variable)| is_name(variable)) {
        Some((name, variable)) => Ok((name.trim(), format!("${{{variable}}}"))),
        None => bail!("--header-env takes the name of a variable, as in --header-env X-Key=KEY"),
    }
}

#[derive(Args, Clone, Copy, Default)]
pub(crate) struct Consent {
    /// Answer yes, where a person at a terminal would be asked
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct Timeout {
    /// How long the server may take to start and list
    #[arg(long = "timeout", value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=3600))]
    seconds: u64,
}

impl Timeout {
    pub(crate) fn duration(self) -> Duration {
        Duration::from_secs(self.seconds)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
}

#[derive(Args, Clone, Copy, Default)]
pub(crate) struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

impl Output {
    pub(crate) fn is_json(self) -> bool {
        self.format == Format::Json
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FindingsFormat {
    #[value(alias = "table")]
    Text,
    Json,
    Sarif,
}
