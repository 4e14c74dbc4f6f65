//! What vetgate says about its own commands: help, man pages and the reference.
//!
//! All of it comes from the parser's grammar and from `contents.txt`.

mod contents;
pub(crate) mod help;
pub(crate) mod markdown;
pub(crate) mod roff;
#[cfg(test)]
mod tests;

use std::ffi::OsString;

use clap::{Command, CommandFactory};

const EXIT_STATUS: &str = "0 fine, 1 the answer is no, 2 could not do the job.";
const STREAMS: &str = "Results go to standard output, and progress to standard error.";

/// The commands that people type, with global options passed down to each.
pub(crate) fn grammar() -> Command {
    let whole = crate::Cli::command();
    // Completion scripts would offer the hidden ones too.
    let mut shown = Command::new("vetgate")
        .version(env!("CARGO_PKG_VERSION"))
        .about(whole.get_about().cloned().unwrap_or_default())
        .disable_help_subcommand(true)
        .subcommands(whole.get_subcommands().filter(|it| !it.is_hide_set()).cloned());
    shown.build();
    shown
}

/// A command, and the words after `vetgate` that lead to it.
pub(crate) struct Page<'a> {
    pub path: Vec<&'a str>,
    pub command: &'a Command,
}

impl<'a> Page<'a> {
    pub(crate) fn root(command: &'a Command) -> Self {
        Self { path: Vec::new(), command }
    }

    /// The deepest command that `words` name. They need not be a valid line.
    pub(crate) fn named(root: &'a Command, words: &[OsString]) -> Self {
        let mut page = Self::root(root);
        for word in words.iter().take_while(|word| *word != "--") {
            let is_option = word.as_encoded_bytes().starts_with(b"-");
            match page.command.find_subcommand(word) {
                Some(inner) => page = page.below(inner),
                // Such a word may be a server's name, but after a command it is an option's value.
                None if page.path.is_empty() && !is_option && word != "help" => break,
                None => {}
            }
        }
        page
    }

    fn below(&self, command: &'a Command) -> Self {
        Self { path: [self.path.as_slice(), &[command.get_name()]].concat(), command }
    }

    /// This page and all below it, each before its own subcommands.
    fn with_all_below(self) -> Vec<Self> {
        let below = self.command.get_subcommands().flat_map(|it| self.below(it).with_all_below());
        let below = Vec::from_iter(below);
        std::iter::once(self).chain(below).collect()
    }

    /// Such as `vetgate pending allow`.
    fn title(&self) -> String {
        [&["vetgate"], self.path.as_slice()].concat().join(" ")
    }

    fn about(&self) -> String {
        self.command.get_about().map(ToString::to_string).unwrap_or_default()
    }

    /// The ways to call it, one a line.
    fn usage(&self) -> Vec<String> {
        let text = self.command.clone().render_usage().to_string();
        text.trim_start_matches("Usage:").lines().map(|line| line.trim().to_owned()).collect()
    }
}
