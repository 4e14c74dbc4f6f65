//! `completions`, `man` and `schema`: what shells and editors need to know of vetgate.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use clap_complete::Shell;
use vetgate_files::{Access, write_atomic};
use vetgate_model::text::count;

use crate::manual::{grammar, markdown, roff};
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell [default: the one in SHELL]
    #[arg(value_enum, ignore_case = true)]
    shell: Option<Shell>,
}

impl Completions {
    pub(super) fn run(self) -> Result<Answer> {
        let Some(shell) = self.shell.or_else(Shell::from_env) else {
            bail!("SHELL names no shell that is known; name one, as in: vetgate completions bash");
        };
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut grammar(), "vetgate", &mut script);
        console::print(&String::from_utf8(script)?).map(|()| Answer::Yes)
    }
}

#[derive(Args)]
pub(crate) struct Man {
    /// Write a page for each command into this folder [default: print the first page]
    #[arg(conflicts_with = "format")]
    dir: Option<PathBuf>,
    /// How to print it. As Markdown, it is the whole reference
    #[arg(long, value_enum, default_value = "roff", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Roff,
    #[value(alias = "md")]
    Markdown,
}

impl Man {
    pub(super) fn run(self) -> Result<Answer> {
        if self.format == Format::Markdown {
            return console::print(&markdown::reference()).map(|()| Answer::Yes);
        }
        let pages = roff::pages()?;
        let Some(folder) = self.dir else {
            let first = pages.into_iter().next().map(|(_, text)| text).unwrap_or_default();
            return console::print(&String::from_utf8(first)?).map(|()| Answer::Yes);
        };
        for (name, text) in &pages {
            write_atomic(&folder.join(name), text, Access::Shared)?;
        }
        console::say(&format!("Wrote {} to {}.", count(pages.len(), "page"), folder.display()));
        Ok(Answer::Yes)
    }
}

pub(super) fn print_schema() -> Result<Answer> {
    console::print(vetgate_state::CONFIG_SCHEMA).map(|()| Answer::Yes)
}
