//! Reading every page of a list.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use serde_json::value::RawValue;
use vetgate_model::json::{count_values, parse_unambiguous};
use vetgate_model::{ItemKey, ItemKind};

use crate::reading::MOST_VALUES;
use crate::{Fields, LINE_LIMIT};

const MOST_PAGES: usize = 10_000;
const MOST_ITEMS: usize = 50_000;

/// The lists whose entries are pinned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ListKind {
    Tools,
    Prompts,
    Templates,
}

impl ListKind {
    pub const ALL: [Self; 3] = [Self::Tools, Self::Prompts, Self::Templates];

    pub fn method(self) -> &'static str {
        match self {
            Self::Tools => "tools/list",
            Self::Prompts => "prompts/list",
            Self::Templates => "resources/templates/list",
        }
    }

    /// The member of the result that holds the entries.
    pub fn member(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Templates => "resourceTemplates",
        }
    }

    pub fn capability(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Templates => "resources",
        }
    }

    /// The notification that says that the list is out of date.
    pub fn changed(self) -> &'static str {
        match self {
            Self::Tools => "notifications/tools/list_changed",
            Self::Prompts => "notifications/prompts/list_changed",
            Self::Templates => "notifications/resources/list_changed",
        }
    }

    /// The member of a `subscriptions/listen` filter that asks for that notification.
    pub fn listen_key(self) -> String {
        format!("{}ListChanged", self.capability())
    }

    pub fn item_kind(self) -> ItemKind {
        match self {
            Self::Tools => ItemKind::Tool,
            Self::Prompts => ItemKind::Prompt,
            Self::Templates => ItemKind::ResourceTemplate,
        }
    }

    pub fn is_offered_in(self, capabilities: &Value) -> bool {
        capabilities.get(self.capability()).is_some_and(|offer| !offer.is_null())
    }

    fn name_member(self) -> &'static str {
        if self == Self::Templates { "uriTemplate" } else { "name" }
    }
}

/// One entry of a list.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: ItemKey,
    /// As the server wrote it.
    pub raw: Box<RawValue>,
    /// `None` if readers could differ on it: a repeated key, or two definitions under one name.
    pub definition: Option<Value>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ListError {
    #[error("a page has no `{0}` array")]
    NoEntries(&'static str),
    #[error("its pages go round in a circle")]
    RepeatedCursor,
    #[error(
        "it is past the limit of {MOST_PAGES} pages, {MOST_ITEMS} entries, {MOST_VALUES} values or {} MiB",
        LINE_LIMIT >> 20
    )]
    TooLong,
}

/// The pages of one list, as they arrive.
#[derive(Debug)]
pub struct Pages {
    kind: ListKind,
    entries: Vec<Entry>,
    places: BTreeMap<String, usize>,
    cursors: HashSet<String>,
    bytes: usize,
    values: usize,
}

impl Pages {
    pub fn new(kind: ListKind) -> Self {
        Self {
            kind,
            entries: vec![],
            places: BTreeMap::new(),
            cursors: HashSet::new(),
            bytes: 0,
            values: 0,
        }
    }

    /// Takes in one page, and gives the parameters that ask for the next, if there is one.
    pub fn add(&mut self, result: &Fields) -> Result<Option<Fields>, ListError> {
        let member = self.kind.member();
        self.values += result.raw(member).map_or(0, |page| count_values(page.get()));
        if self.values > MOST_VALUES {
            return Err(ListError::TooLong);
        }
        // Go servers write an empty list as null.
        let page: Option<Vec<Box<RawValue>>> =
            result.get(member).ok_or(ListError::NoEntries(member))?;
        for raw in page.into_iter().flatten() {
            self.bytes += raw.get().len();
            self.add_entry(raw);
            if self.entries.len() > MOST_ITEMS {
                return Err(ListError::TooLong);
            }
        }
        let cursor = result.get::<String>("nextCursor").filter(|cursor| !cursor.is_empty());
        self.bytes += cursor.as_ref().map_or(0, String::len);
        if self.bytes > LINE_LIMIT || self.cursors.len() >= MOST_PAGES {
            return Err(ListError::TooLong);
        }
        let Some(cursor) = cursor else { return Ok(None) };
        let next = Fields::default().with("cursor", &cursor);
        if self.cursors.insert(cursor) { Ok(Some(next)) } else { Err(ListError::RepeatedCursor) }
    }

    fn add_entry(&mut self, raw: Box<RawValue>) {
        let name_in =
            |value: &Value| Some(value.get(self.kind.name_member())?.as_str()?.to_owned());
        let definition = parse_unambiguous(raw.get()).ok();
        let (name, definition) = match definition.as_ref().and_then(name_in) {
            Some(name) => (name, definition),
            None => {
                let lenient = serde_json::from_str(raw.get()).ok();
                (lenient.as_ref().and_then(name_in).unwrap_or_default(), None)
            }
        };
        match self.places.get(&name).and_then(|at| self.entries.get_mut(*at)) {
            Some(earlier) if earlier.definition == definition => {}
            Some(earlier) => earlier.definition = None,
            None => {
                self.places.insert(name.clone(), self.entries.len());
                let key = ItemKey::new(self.kind.item_kind(), name);
                self.entries.push(Entry { key, raw, definition });
            }
        }
    }

    /// The entries, in the server's order, each name once.
    pub fn finish(self) -> Vec<Entry> {
        self.entries
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str) -> Fields {
        Fields::parse(text).unwrap()
    }

    #[test]
    fn pages_are_joined_until_the_cursor_ends_or_repeats() {
        let mut pages = Pages::new(ListKind::Tools);
        let first = page(r#"{"tools":[{"name":"a"}],"nextCursor":"2"}"#);
        assert_eq!(pages.add(&first).unwrap().unwrap().get::<String>("cursor").unwrap(), "2");
        assert!(pages.add(&page(r#"{"tools":[{"name":"b"}],"nextCursor":""}"#)).unwrap().is_none());
        assert_eq!(pages.add(&first).unwrap_err(), ListError::RepeatedCursor);
        let names: Vec<_> = pages.finish().into_iter().map(|entry| entry.key.name).collect();
        assert_eq!(names, ["a", "b"]);
    }

    #[test]
    fn an_entry_that_can_be_read_two_ways_has_no_definition() {
        let mut pages = Pages::new(ListKind::Tools);
        let text = r#"{"tools":[{"name":"a","x":1},{"name":"a","x":2},{"name":"b","x":1,"x":2},7,
            {"name":"c"},{"name":"c"}]}"#;
        pages.add(&page(text)).unwrap();
        let clear = pages.finish().into_iter().filter(|entry| entry.definition.is_some());
        assert_eq!(clear.map(|entry| entry.key.name).collect::<Vec<_>>(), ["c"]);
    }
}
