//! Recognising a wrapped entry in what a client started.
//!
//! A client hands the gate finished words and an environment. Its entry says which of the
//! variables are declared, and which parts of the words the client filled in. That grants nothing:
//! a line that fits no entry is pinned as it stands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use vetgate_files::RealPath;
use vetgate_model::{Entry, Target};
use vetgate_subject::{ClientStart, Host};

/// Starts the text that stands for a value which only the client knows.
pub(super) const UNKNOWN: &str = "${client:";

/// What an entry says of its launch, with the client's references left open.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Template {
    /// Empty for a remote server.
    pub command: Vec<Pattern>,
    pub env: BTreeMap<String, Pattern>,
}

pub(super) type Pattern = Vec<Piece>;

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Piece {
    Text(String),
    /// A variable of the client's environment.
    Variable(String),
    /// What the client asks its user for, or reads from a file.
    Input(String),
    /// The client's open folder, which is known for a project's entry.
    Folder(Option<PathBuf>),
}

type Slots = BTreeMap<String, Option<String>>;

/// What a client started, in the terms of an entry that fits it.
pub(crate) struct Recognised {
    pub entry: Entry,
    pub slots: Slots,
    /// Variables that are set, those with the recorded value, and fewest that are missing.
    pub rank: (usize, usize, isize),
}

impl Template {
    pub(crate) fn recognise(&self, words: &[String], host: &Host) -> Option<Recognised> {
        if words.len() != self.command.len() {
            return None;
        }
        let (mut slots, mut entry, mut rank) = (Slots::new(), Entry::default(), (0, 0, 0));
        let each = self.command.iter().zip(words);
        entry.command = each
            .map(|(pattern, word)| with_slots(pattern, word, host, &mut slots))
            .collect::<Option<_>>()?;
        if !starts_the_same_code(&entry.command, words) {
            entry.command = words.to_vec();
        }
        for (name, pattern) in &self.env {
            // Some clients leave an empty variable out.
            let value = host.variable(name).unwrap_or_default();
            let slotted = with_slots(pattern, value, host, &mut slots);
            match (&slotted, value.is_empty()) {
                (_, true) => rank.2 -= 1,
                (None, false) => rank.0 += 1,
                (Some(_), false) => (rank.0, rank.1) = (rank.0 + 1, rank.1 + 1),
            }
            let text = slotted.or_else(|| (!value.is_empty()).then(|| value.to_owned()));
            entry.env.extend(text.filter(|it| !it.is_empty()).map(|it| (name.clone(), it)));
        }
        Some(Recognised { entry, slots, rank })
    }
}

impl Recognised {
    pub(crate) fn start(&self, base: ClientStart) -> ClientStart {
        ClientStart { slots: self.slots.clone(), ..base }
    }
}

/// A slot may stand for an argument, but never for a package, an image or a URL behind a bridge.
fn starts_the_same_code(slotted: &[String], filled: &[String]) -> bool {
    if slotted == filled {
        return true;
    }
    let (Ok(slotted), Ok(filled)) =
        (vetgate_command::parse(slotted), vetgate_command::parse(filled))
    else {
        return false;
    };
    slotted.forwards_to == filled.forwards_to
        && match (slotted.target, filled.target) {
            (Target::Package(slotted), Target::Package(filled)) => slotted == filled,
            (Target::Local(_), Target::Local(_)) => true,
            (Target::Bundle { request: slotted, .. }, Target::Bundle { request: filled, .. }) => {
                slotted == filled
            }
            (slotted, filled) => {
                slotted.as_typed().zip(filled.as_typed()).is_some_and(|(slotted, filled)| {
                    slotted.server == filled.server
                        || filled.server.as_str().starts_with("command:")
                })
            }
        }
}

/// `word` with `${NAME}` for each part that the client filled in, if it has the pattern's shape.
fn with_slots(pattern: &[Piece], word: &str, host: &Host, slots: &mut Slots) -> Option<String> {
    let (mut done, mut rest, mut found) = (String::new(), word, Slots::new());
    for (index, piece) in pattern.iter().enumerate() {
        let expected = match piece {
            Piece::Text(text) => Some(text.as_str()),
            Piece::Variable(name) => host.variable(name).filter(|value| !value.is_empty()),
            _ => None,
        };
        let length = match (expected, pattern.get(index + 1..)?) {
            (Some(text), _) => rest.starts_with(text).then_some(text.len())?,
            (None, []) => rest.len(),
            (None, [Piece::Text(last)]) => rest.strip_suffix(last.as_str())?.len(),
            (None, [Piece::Text(next), ..]) => rest.find(next.as_str())?,
            (None, _) => 0,
        };
        let (value, tail) = rest.split_at_checked(length)?;
        let is_option = rest.len() == word.len() && value.starts_with('-');
        rest = tail;
        let is_known = !value.contains(UNKNOWN);
        let name = match piece {
            Piece::Variable(name) | Piece::Input(name) => name.as_str(),
            Piece::Folder(own) if is_open_folder(value.as_ref(), own.as_deref(), host) => {
                "workspaceFolder"
            }
            Piece::Folder(_) => return None,
            Piece::Text(_) => "",
        };
        let given = || host.variable(name).map(str::to_owned);
        let filled = is_known.then(|| value.to_owned()).or_else(given);
        let differs = slots.get(name).or(found.get(name)).is_some_and(|other| *other != filled);
        if name.is_empty() || differs || is_option {
            done.push_str(value);
        } else {
            done.push_str(&format!("${{{name}}}"));
            found.insert(name.to_owned(), filled);
        }
    }
    rest.is_empty().then(|| {
        slots.extend(found);
        done
    })
}

/// Another project's entry of the same name must not get any folder it likes under this pin.
fn is_open_folder(given: &Path, own: Option<&Path>, host: &Host) -> bool {
    let is = |other: &Path| given.real_path().is_ok_and(|it| other.real_path().ok() == Some(it));
    let started_nowhere = host.cwd.parent().is_none() || host.home.as_ref() == Some(&host.cwd);
    own.map_or_else(|| is(&host.cwd) || started_nowhere, is)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Piece {
        Piece::Text(text.into())
    }

    fn recognised(last: Pattern, line: &str, cwd: &Path) -> Option<String> {
        let record = Template {
            command: vec![vec![text("npx")], vec![text("a")], last],
            ..Template::default()
        };
        let variables = [("REGION".into(), "eu".into())].into();
        let host = Host { home: None, cwd: cwd.into(), variables };
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        Some(record.recognise(&words, &host)?.entry.command.join(" "))
    }

    #[test]
    fn a_slot_takes_only_what_the_client_could_have_filled_in() {
        let folder = tempfile::tempdir().unwrap();
        let (here, shown) = (folder.path(), folder.path().display());
        let region = || vec![text("--in="), Piece::Variable("REGION".into())];
        assert_eq!(recognised(region(), "npx a --in=eu", here).unwrap(), "npx a --in=${REGION}");
        assert_eq!(recognised(region(), "npx a --in=us", here), None);
        let open = || vec![Piece::Folder(None), text("/docs")];
        let line = format!("npx a {shown}/docs");
        assert_eq!(recognised(open(), &line, here).unwrap(), "npx a ${workspaceFolder}/docs");
        assert_eq!(recognised(open(), "npx a /usr/docs", here), None);
        let input = || vec![Piece::Input("input_key".into())];
        assert_eq!(recognised(input(), "npx a k", here).unwrap(), "npx a ${input_key}");
        assert_eq!(recognised(input(), "npx a --all", here).unwrap(), "npx a --all");
        let two = vec![Piece::Input("one".into()), Piece::Input("two".into())];
        assert_eq!(recognised(two, "npx a --all", here).unwrap(), "npx a ${one}--all");
    }

    #[test]
    fn a_slot_never_stands_for_code() {
        let command = vec![vec![text("npx")], vec![text("a@"), Piece::Input("v".into())]];
        let record = Template { command, ..Template::default() };
        let words = ["npx".to_owned(), "a@1.0.0".to_owned()];
        assert_eq!(record.recognise(&words, &Host::default()).unwrap().entry.command, words);
    }
}
