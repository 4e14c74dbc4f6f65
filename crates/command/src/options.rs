//! Reading a launcher's own options from a table.

use crate::program::listed;
use crate::{CommandError, identity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Changes neither what is installed nor what runs.
    Harmless,
    HarmlessValue,
    /// Could change either, in a way that vetgate does not follow.
    Unmodelled,
    UnmodelledValue,
    /// Names the package that holds the command.
    Package,
    /// Names further packages.
    With,
    Index,
    Python,
    /// Gives code or a shell line in place of a file or command.
    Code,
    /// Names a module to find on a search path.
    Module,
    /// Not in the table.
    Unknown,
}

impl Role {
    fn takes_value(self) -> bool {
        !matches!(self, Self::Harmless | Self::Unmodelled | Self::Unknown)
    }

    /// Whether what follows belongs to the server.
    pub(crate) fn is_last(self) -> bool {
        matches!(self, Self::Code | Self::Module)
    }
}

pub(crate) struct Grammar<'a> {
    /// Each role's spellings, split by spaces. The first match counts.
    pub(crate) roles: &'a [(Role, &'a str)],
    /// The role of an option that is not listed.
    pub(crate) otherwise: fn(&str) -> Role,
    /// `-ab` means `-a -b`, and `-pVALUE` means `-p VALUE`.
    pub(crate) clusters: bool,
}

pub(crate) fn unknown(_: &str) -> Role {
    Role::Unknown
}

pub(crate) struct Given {
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) value: Option<String>,
}

impl Given {
    pub(crate) fn value(&self) -> &str {
        self.value.as_deref().unwrap_or("")
    }

    /// Why this option costs the pin, if it does.
    pub(crate) fn doubt(&self) -> Option<String> {
        let is_doubtful = match self.role {
            Role::Unmodelled | Role::UnmodelledValue | Role::Unknown => true,
            // `--ignore-scripts=false` is not the switch that the table means.
            Role::Harmless => self.value.as_ref().is_some_and(|value| value != "true"),
            _ => false,
        };
        is_doubtful.then(|| {
            format!(
                "the option `{}` can change which code runs, in a way that vetgate does not \
                 follow; remove it",
                identity::shown(&self.name)
            )
        })
    }
}

impl Grammar<'_> {
    fn listed_role(&self, name: &str) -> Option<Role> {
        self.roles.iter().find(|(_, spellings)| listed(spellings, name)).map(|(role, _)| *role)
    }

    fn role(&self, name: &str) -> Role {
        self.listed_role(name).unwrap_or_else(|| (self.otherwise)(name))
    }

    /// The options at the start of `words`, and the words after them and after any `--`.
    pub(crate) fn read<'a>(
        &self,
        launcher: &str,
        mut words: &'a [String],
    ) -> Result<(Vec<Given>, &'a [String]), CommandError> {
        let mut given = Vec::new();
        while let Some((word, rest)) = words.split_first().filter(|(word, _)| is_option(word)) {
            words = rest;
            if word == "--" {
                break;
            }
            given.extend(self.in_word(word));
            let Some(last) = given.last_mut() else { continue };
            if last.role.takes_value() && last.value.is_none() {
                let (value, rest) =
                    words.split_first().ok_or_else(|| CommandError::MissingValue {
                        launcher: identity::shown(launcher),
                        option: identity::shown(&last.name),
                    })?;
                (last.value, words) = (Some(value.clone()), rest);
            }
            if last.role.is_last() {
                break;
            }
        }
        Ok((given, words))
    }

    fn in_word(&self, word: &str) -> Vec<Given> {
        let (name, value) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
        if !self.clusters || word.starts_with("--") || self.listed_role(name).is_some() {
            let value = value.map(str::to_owned);
            return vec![Given { name: name.to_owned(), role: self.role(name), value }];
        }
        let mut given = Vec::new();
        let mut letters = word.strip_prefix('-').unwrap_or(word).chars();
        while let Some(letter) = letters.next() {
            let name = format!("-{letter}");
            let role = self.role(&name);
            let rest = letters.as_str();
            if role.takes_value() || rest.starts_with('=') {
                let value = (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest));
                given.push(Given { name, role, value: value.map(str::to_owned) });
                break;
            }
            given.push(Given { name, role, value: None });
        }
        given
    }
}

pub(crate) fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

pub(crate) fn values(given: &[Given], role: Role) -> impl Iterator<Item = &str> {
    given.iter().filter(move |option| option.role == role).map(Given::value)
}

/// The start of `words` that was read to leave `rest`.
pub(crate) fn consumed<'a>(words: &'a [String], rest: &[String]) -> &'a [String] {
    words.get(..words.len().saturating_sub(rest.len())).unwrap_or(words)
}
