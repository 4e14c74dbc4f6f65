//! Help at the terminal, and what follows a line that cannot be read.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use vetgate_report::{Look, paragraph};

use super::contents::{Example, examples, groups};
use super::{EXIT_STATUS, Page, grammar};
use crate::console;

/// Below this width, a command's summary goes under its name.
const NARROW: usize = 50;
const WIDEST: usize = 100;

/// Prints what the parser had in place of a command, and gives the exit status.
pub(crate) fn answer(error: &clap::Error, words: &[OsString]) -> ExitCode {
    let (grammar, look) = (grammar(), console::look());
    let look = Look { width: look.width.min(WIDEST), ..look };
    let page = Page::named(&grammar, words);
    let printed = match error.kind() {
        ErrorKind::DisplayHelp if page.path.is_empty() => console::print(&overview(&page, look)),
        ErrorKind::DisplayHelp => {
            let text =
                if look.colour { error.render().ansi().to_string() } else { error.to_string() };
            console::print(&(text + &example_section(&examples(&page.path), look)))
        }
        ErrorKind::DisplayVersion => console::print(&error.to_string()),
        kind => {
            let _ = error.print();
            console::say(&format!("\n{}", advice(kind, &page, words)));
            return ExitCode::from(2);
        }
    };
    printed.map_or_else(|error| crate::failure::report(&error, words), |()| ExitCode::SUCCESS)
}

fn advice(kind: ErrorKind, page: &Page<'_>, words: &[OsString]) -> String {
    if page.path.is_empty() {
        return match words.first().and_then(|word| meant_by(word.to_str()?)) {
            Some(meant) => format!("You may want: vetgate {meant}"),
            None => "For every command: vetgate help".to_owned(),
        };
    }
    let takes_command = page.command.get_arguments().any(clap::Arg::is_last_set);
    let examples = examples(&page.path);
    if kind == ErrorKind::UnknownArgument && takes_command && !words.iter().any(|it| it == "--") {
        let start = if page.path == ["add"] { "vetgate add NAME".to_owned() } else { page.title() };
        return format!("A server's own command goes after `--`, as in: {start} -- npx -y PACKAGE");
    }
    examples.first().map(|it| format!("For example: {}", it.line)).unwrap_or_default()
}

/// What other tools call a command.
fn meant_by(word: &str) -> Option<&'static str> {
    Some(match word {
        "list" | "ls" | "ps" => "status",
        "init" | "setup" | "wrap" => "protect",
        "unwrap" | "uninstall" => "unprotect",
        "start" | "proxy" => "run NAME",
        "rm" | "delete" => "remove NAME",
        "update" => "upgrade",
        "audit" | "logs" => "log",
        "allow" | "deny" => "pending",
        "report" => "review NAME --format html",
        "inspect" => "tools NAME",
        "version" => "--version",
        _ => return None,
    })
}

fn overview(root: &Page<'_>, look: Look) -> String {
    let mut text = paragraph(&root.about(), 0, look);
    text += &format!("\n{} vetgate [COMMAND]\n", strong("Usage:", look));
    let longest = root.command.get_subcommands().map(|it| it.get_name().len()).max();
    let column = longest.unwrap_or(0) + 4;
    for group in groups() {
        text += &format!("\n{}\n", strong(&format!("{}:", group.title), look));
        for command in group.topics.iter().filter_map(|it| root.command.find_subcommand(it.name)) {
            let (name, about) = (command.get_name(), root.below(command).about());
            text += &format!("  {}", strong(name, look));
            text += &match look.width < NARROW {
                true => format!("\n{}", paragraph(&about, 4, look)),
                false => paragraph(&about, column, look).chars().skip(name.len() + 2).collect(),
            };
        }
    }
    let closing = format!(
        "\nExit status: {EXIT_STATUS}\nFor a command's options and examples: vetgate help COMMAND\nFor the version: vetgate --version"
    );
    text + &example_section(&examples(&[]), look) + &paragraph(&closing, 0, look)
}

/// An example is never wrapped, so that it can be copied.
fn example_section(examples: &[Example], look: Look) -> String {
    let inner = Look { width: look.width.saturating_sub(4), ..look };
    let mut text = format!("\n{}\n", strong("Examples:", look));
    for Example { line, why } in examples {
        text.extend(paragraph(why, 0, inner).lines().map(|it| format!("  # {it}\n")));
        text += &format!("  {}\n", strong(line, look));
    }
    text
}

fn strong(text: &str, look: Look) -> String {
    if look.colour { format!("\x1b[1m{text}\x1b[0m") } else { text.to_owned() }
}
