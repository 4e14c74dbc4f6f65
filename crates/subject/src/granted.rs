//! The paths that an entry names or grants, as they are on this machine.

use std::path::{Path, PathBuf};

use vetgate_files::without_dots;

use crate::{Candidate, Host, SubjectError};

/// A value among a server's arguments and variables.
pub struct Named {
    /// As a grant would spell it. It may hold a secret.
    pub typed: String,
    pub value: String,
}

impl Candidate {
    /// The absolute path that a grant's `text` stands for. Links are not followed.
    pub fn path_of(&self, text: &str, host: &Host, data: &Path) -> Result<PathBuf, SubjectError> {
        let filled = self.words.fill(text, &self.surroundings(host, data))?;
        // An empty variable must not turn a grant into one of the working folder, or of `/`.
        if filled.is_empty() || (text.starts_with("${") && filled.starts_with("//")) {
            return Err(SubjectError::Unset(text.to_owned()));
        }
        Ok(without_dots(&self.cwd.join(filled)))
    }

    /// Each argument, option's value and variable that can be filled in here.
    pub fn named_values(&self, host: &Host, data: &Path) -> Vec<Named> {
        let host = self.surroundings(host, data);
        let values = self.words.args.iter().filter_map(|word| match word.split_once('=') {
            Some((option, value)) if option.starts_with('-') => Some(value),
            _ => Some(word.as_str()).filter(|word| !word.starts_with('-')),
        });
        let named = |typed: &str| {
            let value = self.words.fill(typed, &host).ok().filter(|it| !it.is_empty())?;
            Some(Named { typed: self.portable(typed), value })
        };
        values.chain(self.words.env.values().map(String::as_str)).filter_map(named).collect()
    }
}
