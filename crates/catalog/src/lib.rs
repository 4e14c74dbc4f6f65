//! Reading a saved `tools/list` in any usual shape, as JSON, JSON with comments, or YAML.
//!
//! Start with [`Catalog::parse`]. Each [`Entry`] keeps its place in the file, for findings to point
//! at.

mod json;
mod locate;
mod shape;
mod yaml;

use std::borrow::Cow;
use std::ops::Range;

use vetgate_model::ItemKind;
pub use yaml::yaml_documents;

/// The largest file, in bytes. Forty thousand real tools take a third of it.
pub const SIZE_LIMIT: u64 = 256 << 20;
const MOST_ENTRIES: usize = 200_000;
/// Well above what that many real tools hold.
const MOST_VALUES: usize = 20_000_000;

#[derive(Debug)]
pub struct Catalog<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The instructions and the server info.
    pub greeting: Vec<Entry<'a>>,
    has_list: bool,
    /// The last page names a further one, which was not saved.
    pub is_partial: bool,
    pub is_yaml: bool,
}

/// A tool, a prompt, or a resource or its template.
#[derive(Debug)]
pub struct Entry<'a> {
    pub kind: ItemKind,
    /// Plain JSON, whatever the file holds.
    pub json: Cow<'a, str>,
    pub place: Place,
    /// Its bytes in a JSON file.
    pub range: Option<Range<usize>>,
}

/// Both count from 1. The column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("{}:{}: {problem}", place.line, place.column)]
pub struct CatalogError {
    pub place: Place,
    pub problem: String,
}

impl<'a> Catalog<'a> {
    /// `text` is decoded already, with `\n` line ends.
    pub fn parse(text: &'a str) -> Result<Self, CatalogError> {
        let catalog = Self::parse_any(text)?;
        if catalog.has_list { Ok(catalog) } else { Err(CatalogError::no_list()) }
    }

    /// As [`Self::parse`], but a saved handshake with no list in it will do.
    pub fn parse_any(text: &'a str) -> Result<Self, CatalogError> {
        match text.trim_start().chars().next() {
            None => Err(CatalogError::at_start(
                "it is empty; save the server's `tools/list` result in it",
            )),
            // YAML's flow style starts so too, but a broken JSON file must not be read as something else.
            Some('{' | '[' | '/') => json::parse(text),
            Some(_) => yaml::parse(text),
        }
    }

    fn of(all: impl Iterator<Item = Entry<'a>>) -> Self {
        let (mut greeting, entries): (Vec<_>, _) =
            all.partition(|it| matches!(it.kind, ItemKind::Instructions | ItemKind::ServerInfo));
        greeting.retain(|it| !matches!(&*it.json, "null" | r#""""#));
        Self { entries, greeting, has_list: true, is_partial: false, is_yaml: false }
    }
}

impl Place {
    pub const START: Self = Self { line: 1, column: 1 };

    /// The place after `passed`, a text that begins here.
    pub fn after(self, passed: &str) -> Self {
        let last_break = memchr::memrchr(b'\n', passed.as_bytes());
        let on_line = passed.get(last_break.map_or(0, |at| at + 1)..).unwrap_or_default();
        Self {
            line: self.line + memchr::memchr_iter(b'\n', passed.as_bytes()).count(),
            column: last_break.map_or(self.column, |_| 1) + on_line.chars().count(),
        }
    }
}

impl CatalogError {
    fn no_list() -> Self {
        Self::at_start(
            "it holds no list of tools; expected an array, {\"tools\": […]} or a JSON-RPC response",
        )
    }

    fn at_start(problem: &str) -> Self {
        Self { place: Place::START, problem: problem.to_owned() }
    }
}
