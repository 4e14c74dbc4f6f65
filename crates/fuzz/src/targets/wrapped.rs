//! Recognising a wrapped entry in what a client started.

#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../../state/src/wrapped/pattern.rs"]
mod pattern;

use vetgate_model::Target;
use vetgate_subject::Host;

use self::pattern::{Piece, Template};
use crate::input::{halves, words};

/// Between two `|` stands `REGION`, `UNSET`, `folder`, or the name of an input.
fn pieces(word: &str) -> Vec<Piece> {
    let piece = |(at, part): (usize, &str)| match part {
        _ if at.is_multiple_of(2) => (!part.is_empty()).then(|| Piece::Text(part.into())),
        "REGION" | "UNSET" => Some(Piece::Variable(part.into())),
        "folder" => Some(Piece::Folder(None)),
        _ => Some(Piece::Input(format!("input_{}", part.len()))),
    };
    word.split('|').enumerate().filter_map(piece).collect()
}

fn filled(word: &str, value_of: impl Fn(&str) -> String) -> String {
    let mut parts = word.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        let (name, rest) = part.split_once('}').expect("a slot is closed");
        done + &value_of(name) + rest
    })
}

/// An entry's words, and the words that were started.
pub(super) fn wrapped_entry(bytes: &[u8]) -> Option<()> {
    let (entry, line) = halves(bytes)?;
    let template = Template { command: entry.split('\n').map(pieces).collect(), env: [].into() };
    let variables = [("REGION".into(), "eu".into())].into();
    let (host, started) = (Host { home: None, cwd: "/".into(), variables }, words(line));
    let found = template.recognise(&started, &host)?;
    let package = |words: &[String]| match vetgate_command::parse(words).ok()?.target {
        Target::Package(request) => Some(request),
        _ => None,
    };
    assert_eq!(package(&found.entry.command), package(&started));
    // A word's own `${` cannot be told from a slot here.
    if line.contains("${") {
        return Some(());
    }
    let value_of = |name: &str| found.slots.get(name).cloned().flatten().expect("it is known");
    for (slotted, word) in found.entry.command.iter().zip(&started) {
        assert_eq!(filled(slotted, value_of), *word);
        let hidden = filled(slotted, |name| "x".repeat(value_of(name).len()));
        assert_eq!(hidden.starts_with('-'), word.starts_with('-'), "{slotted}");
    }
    assert!(found.slots.get("REGION").is_none_or(|it| it.as_deref() == Some("eu")));
    Some(())
}
