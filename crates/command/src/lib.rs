//! Launch lines as people type them, taken apart. Nothing here does I/O.
//!
//! Whatever could change the code that runs is either understood, or makes the launch
//! [`Target::Unpinned`] with the reason. It is never ignored.
//!
//! Start with [`parse`]. `Kind::of` is the table of the programs that it knows.

mod bridges;
mod bundle;
mod container;
mod error;
mod gate;
mod git;
mod identity;
mod interpreters;
mod npm;
mod options;
mod package;
mod plain;
mod program;
mod python;
mod reading;
mod runners;
mod shell;
mod wrappers;

use std::borrow::Cow;
use std::collections::BTreeMap;

use vetgate_model::fetch::FetchRequest;
use vetgate_model::{LaunchLine, Target, UnpinnedCommand};

pub use bundle::is_bundle;
pub use error::CommandError;
pub use gate::gate_in;
use program::listed;
use reading::{NOT_IN_PLACE, Read, Reading};

const DEEPEST_WRAPPING: usize = 8;

/// Takes `command` apart into what it starts, the server's arguments and its variables.
///
/// An unpinned launch keeps its wrappers: `program` and `args` are the words as typed, and `env`
/// is empty. So does one of a repository or an image, but that its `env` is filled.
pub fn parse(command: &[String]) -> Result<LaunchLine, CommandError> {
    let command = separated(command)?;
    let mut reading = read(&command, 0)?;
    let doubt = match &mut reading.fetch {
        Some(_) if !command.ends_with(&reading.args) => Some(NOT_IN_PLACE.to_owned()),
        Some(FetchRequest::Image(image)) => container::find_engine(image, &command).err(),
        _ => None,
    };
    let reading = reading.doubted(doubt);
    let forwards_to = bridges::forwards_to(&reading);
    let Reading { server, code, fetch, args, env } = reading;
    match code {
        Ok(target) => Ok(LaunchLine { target, args, env, forwards_to }),
        Err(reason) => {
            let (program, args) = command.split_first().ok_or(CommandError::Empty)?;
            let typed = UnpinnedCommand { program: program.clone(), server, reason };
            let (target, env) = match fetch {
                Some(request) => (Target::Fetched { request, typed }, env),
                None => (Target::Unpinned(typed), BTreeMap::new()),
            };
            Ok(LaunchLine { target, args: args.to_vec(), env, forwards_to })
        }
    }
}

/// The identity of the server at `url`: the same as behind a bridge.
pub fn server_at(url: &str) -> Option<vetgate_model::ServerId> {
    identity::url(url)
}

/// The identity of an image, whatever its tag or digest.
pub fn image_at(reference: &str) -> vetgate_model::ServerId {
    vetgate_model::ServerId::image(&container::image_name(reference))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Npm,
    Python,
    /// The launcher of any other registry.
    Plain,
    Container,
    Interpreter,
    Shell,
    Cmd,
    Env,
    Runner,
    Other,
}

impl Kind {
    fn of(name: &str) -> Self {
        match name {
            "npx" | "npm" | "pnpm" | "pnpx" | "pnx" | "yarn" | "bunx" => Self::Npm,
            "uvx" | "uv" | "pipx" => Self::Python,
            "docker" | "podman" | "nerdctl" | "finch" => Self::Container,
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" => Self::Shell,
            "cmd" => Self::Cmd,
            "env" => Self::Env,
            _ if interpreters::find(name).is_some() => Self::Interpreter,
            _ if plain::ecosystem_of(name).is_some() => Self::Plain,
            _ if listed(runners::BUILDERS, name) || listed(runners::CARRIERS, name) => Self::Runner,
            _ => Self::Other,
        }
    }

    /// The reader for a program that fetches published code.
    fn launcher(self) -> Option<fn(&str, &[String]) -> Read> {
        match self {
            Self::Npm => Some(npm::read),
            Self::Python => Some(python::read),
            Self::Plain => Some(plain::read),
            Self::Container => Some(container::read),
            _ => None,
        }
    }
}

fn read(line: &[String], depth: usize) -> Read {
    if depth > DEEPEST_WRAPPING {
        return Err(CommandError::TooDeep(DEEPEST_WRAPPING));
    }
    let line = separated(line)?;
    let (typed, words) = line.split_first().ok_or(CommandError::Empty)?;
    if is_bundle(typed) {
        return bundle::read(typed, words);
    }
    let name = program::family(typed);
    if name == "vetgate" && words.iter().any(|word| word == "run") {
        return Err(CommandError::AlreadyGated);
    }
    if let Some(interpreter) = interpreters::find(&name) {
        return interpreter.read(&name, &line);
    }
    let kind = Kind::of(&name);
    match (kind.launcher(), kind) {
        (Some(read), _) => read(&name, words),
        (_, Kind::Shell) => wrappers::sh(&name, &line, depth),
        (_, Kind::Cmd) => wrappers::cmd(words, depth),
        (_, Kind::Env) => wrappers::env(words, depth),
        _ if kind == Kind::Runner || runners::carries_command(&name, words) => {
            Ok(runners::read(&name, words))
        }
        _ => Ok(Reading::local(&[], typed, words)),
    }
}

/// Splits a first word such as `npx -y server`, where that is its only reading.
fn separated(command: &[String]) -> Result<Cow<'_, [String]>, CommandError> {
    let (first, rest) = (command.split_first().filter(|(first, _)| !first.trim().is_empty()))
        .ok_or(CommandError::Empty)?;
    let Some((head, tail)) = first.trim_start().split_once(char::is_whitespace) else {
        return Ok(Cow::Borrowed(command));
    };
    let name = program::family(head);
    let is_known = match Kind::of(&name) {
        Kind::Other => name == "vetgate",
        // Many are ordinary words, as in `Task Board.exe`.
        Kind::Runner => head.ends_with(&name),
        _ => true,
    };
    let is_option = |word: &str| word.starts_with('-') && word.contains(char::is_alphabetic);
    let has_option = tail.split_whitespace().any(is_option);
    // `/opt/node apps/server` is a path with a space in it.
    let is_path = head.contains(['/', '\\']) && tail.contains(['/', '\\']) && !has_option;
    if is_path || !(is_known || has_option || shell::assignment(head).is_some()) {
        return Ok(Cow::Borrowed(command));
    }
    match shell::simple_command(first).filter(|_| is_known && !first.contains('\\')) {
        Some(words) => Ok(Cow::Owned([words.as_slice(), rest].concat())),
        None => Err(CommandError::OneWord(identity::shown(first))),
    }
}
