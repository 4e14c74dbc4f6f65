//! Standard output for results, and standard error for everything else.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use vetgate_model::text::{is_hidden, one_line, visible};
use vetgate_report::Look;

const WIDEST: usize = 120;
const PIPE_WIDTH: usize = 100;

static HAS_READER_LEFT: AtomicBool = AtomicBool::new(false);

pub(crate) fn look() -> Look {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let columns = variable("COLUMNS").and_then(|value| value.parse().ok());
    let measured = terminal_size::terminal_size_of(std::io::stdout()).map(|size| size.0.0.into());
    let is_plain = variable("NO_COLOR").is_some() || variable("TERM").as_deref() == Some("dumb");
    // Windows's older console shows escapes as text until it is told otherwise.
    let shows_colour = || anstyle_query::windows::enable_ansi_colors() != Some(false);
    Look {
        width: columns.or(measured).unwrap_or(PIPE_WIDTH).min(WIDEST),
        colour: std::io::stdout().is_terminal() && !is_plain && shows_colour(),
    }
}

/// Prints text that is already inert. A reader that has left, such as `head`, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            HAS_READER_LEFT.store(true, Ordering::Relaxed);
            Ok(())
        }
        Err(error) => bail!("cannot write the result: {error}"),
        Ok(()) => Ok(()),
    }
}

/// For a command that would otherwise go on printing for ever.
pub(crate) fn has_reader_left() -> bool {
    HAS_READER_LEFT.load(Ordering::Relaxed)
}

pub(crate) fn print_line(text: &str) -> Result<()> {
    print(&format!("{}\n", visible(text)))
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&escaped(serde_json::to_string_pretty(value)? + "\n"))
}

pub(crate) fn print_yaml(value: &impl Serialize) -> Result<()> {
    print(&yaml(value)?)
}

/// `json` with its hidden characters escaped, so that it is inert in a terminal too.
pub(crate) fn escaped(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7F') {
        return json;
    }
    let mut text = String::with_capacity(json.len());
    for piece in json.split_inclusive(|c: char| c >= '\x7F' && is_hidden(c)) {
        text.push_str(piece);
        if let Some(hidden) = piece.chars().next_back().filter(|c| is_hidden(*c)) {
            text.pop();
            text.extend(
                hidden.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            );
        }
    }
    text
}

/// JSON is YAML too, and has a way to escape every hidden character wherever it stands.
pub(crate) fn yaml(value: &impl Serialize) -> Result<String> {
    let text = serde_saphyr::to_string(value)?;
    match text.contains(is_hidden) {
        true => Ok(escaped(serde_json::to_string_pretty(value)? + "\n")),
        false => Ok(text),
    }
}

pub(crate) fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", visible(text.trim_end()));
}

pub(crate) fn has_person() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Anything but `y` or `yes` is a no.
pub(crate) fn ask(question: &str) -> Result<bool> {
    let answer = ask_for_text(&format!("{question} [y/N]"))?;
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}

pub(crate) fn ask_for_text(question: &str) -> Result<String> {
    write!(std::io::stderr(), "{} ", visible(question))?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}

pub(crate) fn ask_for_secret(question: &str) -> Result<String> {
    write!(std::io::stderr(), "{question} ")?;
    Ok(::console::Term::stderr().read_secure_line()?)
}

/// Runs `work`, showing each step that it reports: a spinner at a terminal, otherwise a line.
pub(crate) fn with_progress<T>(work: impl FnOnce(&(dyn Fn(&str) + Sync)) -> T) -> T {
    let bar = ProgressBar::new_spinner();
    if bar.is_hidden() {
        let last = std::sync::Mutex::new(String::new());
        let is_repeat = |step: &str| {
            last.lock().is_ok_and(|mut it| std::mem::replace(&mut *it, step.to_owned()) == step)
        };
        return work(&|step| {
            if !is_repeat(step) {
                say(step);
            }
        });
    }
    if let Ok(style) = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}") {
        bar.set_style(style);
    }
    bar.enable_steady_tick(Duration::from_millis(100));
    let result = work(&|step| match step.starts_with("warning:") {
        true => bar.suspend(|| say(step)),
        false => bar.set_message(one_line(step, 200)),
    });
    bar.finish_and_clear();
    result
}
