//! The `allowed_signers` file of ssh-keygen(1).

mod line;
mod options;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use vetgate_files::{Access, check_size, read_text, write_atomic};
use vetgate_model::text::{count, is_hidden};

use crate::error::quoted;
use crate::lock::lock_for;
use crate::{NAMESPACE, PublicKey, SignError};

const LARGEST_FILE: u64 = 4 * 1024 * 1024;
/// A file of something else would otherwise give a warning for each of its lines.
const MOST_PROBLEMS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct AllowedSigners {
    /// The lines that cover vetgate's namespace. Those meant only for others are passed over.
    pub entries: Vec<AllowedSigner>,
    /// `file:line: what is wrong; fix`, for the first lines that were skipped. A last one counts the rest.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AllowedSigner {
    /// Patterns separated by commas, without their quotes.
    pub principals: String,
    pub key: PublicKey,
    pub file: PathBuf,
    /// Counted from 1.
    pub line: usize,
    pub valid_after: Option<Timestamp>,
    pub valid_before: Option<Timestamp>,
}

impl AllowedSigner {
    /// Both ends count, to the second, as in OpenSSH.
    pub fn is_valid_at(&self, now: Timestamp) -> bool {
        self.valid_after.is_none_or(|start| start.as_second() <= now.as_second())
            && self.valid_before.is_none_or(|end| now.as_second() <= end.as_second())
    }

    fn names(&self, principal: &str) -> bool {
        self.principals == principal || self.principals.split(',').any(|each| each == principal)
    }
}

impl AllowedSigners {
    /// A missing file lists nobody.
    pub fn read(path: &Path) -> Result<Self, SignError> {
        Ok(Self::parse(path, &text_of(path)?))
    }

    fn parse(path: &Path, text: &str) -> Self {
        let (mut signers, mut unnamed) = (Self::default(), 0);
        for (number, text) in (1..).zip(text.lines()) {
            match line::parse(text, TimeZone::system) {
                Ok(None) => {}
                Ok(Some(line::Line { principals, options, key })) => {
                    signers.entries.push(AllowedSigner {
                        principals,
                        key,
                        file: path.to_owned(),
                        line: number,
                        valid_after: options.valid_after,
                        valid_before: options.valid_before,
                    });
                }
                Err(_) if signers.problems.len() >= MOST_PROBLEMS => unnamed += 1,
                Err(problem) => {
                    signers.problems.push(format!("{}:{number}: {problem}", path.display()));
                }
            }
        }
        if unnamed > 0 {
            let rest = count(unnamed, "more line");
            signers.problems.push(format!("{}: {rest} cannot be read either", path.display()));
        }
        signers
    }

    /// The first entry that lets `key` sign at `now`.
    pub fn trusts(&self, key: &PublicKey, now: Timestamp) -> Option<&AllowedSigner> {
        self.entries.iter().find(|entry| entry.key == *key && entry.is_valid_at(now))
    }

    /// Trusts `key` for vetgate alone. False if it is already trusted under that name.
    pub fn add(path: &Path, principal: &str, key: &PublicKey) -> Result<bool, SignError> {
        let field = principal_field(principal)?;
        let _lock = lock_for(path)?;
        let mut text = text_of(path)?;
        let now = Timestamp::now();
        let is_same = |entry: &AllowedSigner| {
            entry.key == *key && entry.names(principal) && entry.is_valid_at(now)
        };
        if Self::parse(path, &text).entries.iter().any(is_same) {
            return Ok(false);
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(&format!("{field} namespaces=\"{NAMESPACE}\" {key}\n"));
        check_size(path, &text, LARGEST_FILE)?;
        write_atomic(path, text.as_bytes(), Access::Private)?;
        Ok(true)
    }

    /// Removes each entry with this principal or key, and counts them.
    ///
    /// A line that names several principals goes as a whole: trust follows the key, not the name.
    pub fn remove(path: &Path, principal_or_fingerprint: &str) -> Result<usize, SignError> {
        if !path.exists() {
            return Ok(0);
        }
        let _lock = lock_for(path)?;
        let text = text_of(path)?;
        let mut unwanted = Self::parse(path, &text).entries;
        unwanted.retain(|entry| {
            entry.names(principal_or_fingerprint)
                || entry.key.has_fingerprint(principal_or_fingerprint)
        });
        if !unwanted.is_empty() {
            let kept: String = (1..)
                .zip(text.split_inclusive('\n'))
                .filter(|(number, _)| unwanted.binary_search_by_key(number, |e| e.line).is_err())
                .map(|(_, line)| line)
                .collect();
            write_atomic(path, kept.as_bytes(), Access::Private)?;
        }
        Ok(unwanted.len())
    }
}

fn text_of(path: &Path) -> Result<String, SignError> {
    Ok(read_text(path, LARGEST_FILE)?.unwrap_or_default())
}

/// `principal` as a first field that stands for that one name, and for nothing more.
fn principal_field(principal: &str) -> Result<String, SignError> {
    let has_meaning = |c| matches!(c, '"' | ',' | '*' | '?' | '!' | '\n' | '\t') || is_hidden(c);
    if principal.trim().is_empty() || principal.contains(has_meaning) {
        return Err(SignError::InvalidPrincipal { principal: quoted(principal) });
    }
    let needs_quotes = principal.contains(' ') || principal.starts_with('#');
    Ok(if needs_quotes { format!("\"{principal}\"") } else { principal.to_owned() })
}
