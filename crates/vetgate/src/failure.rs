//! How a command ends when it could not do its job: the cause, and then the next step.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Command, CommandFactory};

use crate::console;
use crate::manual::{Page, grammar};

/// A failure whose cause has been printed already.
#[derive(Debug)]
pub(crate) struct Reported;

impl std::fmt::Display for Reported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("see above")
    }
}

impl std::error::Error for Reported {}

/// `words` are those after `vetgate`.
pub(crate) fn report(error: &anyhow::Error, words: &[OsString]) -> ExitCode {
    if !error.is::<Reported>() {
        let (message, grammar) = (error.to_string(), grammar());
        console::say(&format!("error: {message}"));
        // A hidden command's error is quoted by the command that started it.
        let whole = crate::Cli::command();
        let is_hidden = words
            .first()
            .and_then(|it| whole.find_subcommand(it))
            .is_some_and(Command::is_hide_set);
        let step = next_step(&message, &Page::named(&grammar, words).path.join(" "));
        step.filter(|_| !is_hidden).inspect(|step| console::say(step));
    }
    ExitCode::from(2)
}

/// A step for a message that ends without one. Most have their own, as in `CAUSE; FIX`.
fn next_step(message: &str, command: &str) -> Option<String> {
    let last = message.trim_end().lines().next_back().unwrap_or_default();
    let is_quoted = last.starts_with("  |");
    let is_hint = message.contains('\n')
        && ["To ", "If ", "It may ", "A review "].iter().any(|it| last.starts_with(it));
    if !is_quoted && (is_hint || last.contains("; ") || last.contains(": vetgate ")) {
        return None;
    }
    let step = match system_error(last).filter(|_| !is_quoted) {
        Some(ErrorKind::NotFound | ErrorKind::NotADirectory) => "Check that path, and try again.",
        Some(ErrorKind::IsADirectory) => "Name a file in place of that folder.",
        Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            "Check who owns it and who may use it, and try again."
        }
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            "Free some space there, and try again."
        }
        Some(ErrorKind::AddrInUse) => "Stop what uses that port, or choose another.",
        Some(
            ErrorKind::ConnectionRefused
            | ErrorKind::ConnectionReset
            | ErrorKind::HostUnreachable
            | ErrorKind::NetworkUnreachable
            | ErrorKind::TimedOut,
        ) => "Check the address, that the service is up, and any proxy. Then try again.",
        _ => return Some(format!("For its options and examples: vetgate help {command}")),
    };
    Some(step.to_owned())
}

/// Errors reach this place as text, in which the system's own end with their number.
fn system_error(line: &str) -> Option<ErrorKind> {
    let (number, _) = line.rsplit_once("(os error ")?.1.split_once(')')?;
    Some(std::io::Error::from_raw_os_error(number.parse().ok()?).kind())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_added_only_where_there_is_none() {
        for (message, step) in [
            ("`x` is not on PATH; install it", None),
            ("it failed\nTo allow it: read the script", None),
            ("cannot read a: No such file or directory (os error 2)", Some("Check that path")),
            ("cannot write a: No space left on device (os error 28)", Some("Free some space")),
            ("it ended\n  | oh; no (os error 28)", Some("vetgate help scan")),
            ("odd (os error many)", Some("vetgate help scan")),
        ] {
            let added = next_step(message, "scan");
            assert_eq!(added.is_some(), step.is_some(), "{message}");
            assert!(added.zip(step).is_none_or(|(it, step)| it.contains(step)), "{message}");
        }
    }
}
