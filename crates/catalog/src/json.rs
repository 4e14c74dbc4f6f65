//! JSON, with or without comments and trailing commas, and several documents in a row.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::value::RawValue;
use vetgate_files::without_comments;
use vetgate_model::ItemKind;
use vetgate_model::json::has_more_values;
use vetgate_model::text::one_line;

use crate::shape::Found;
use crate::{Catalog, CatalogError, Entry, MOST_VALUES, Place};

pub(crate) fn parse(text: &str) -> Result<Catalog<'_>, CatalogError> {
    let mut plain = Cow::Borrowed(text);
    check_values(text)?;
    let mut found = ranges(text);
    if found.as_ref().is_err_and(serde_json::Error::is_syntax) {
        plain = without_comments(text).into();
        // A quote in a comment misleads the first count.
        check_values(&plain)?;
        found = ranges(&plain);
    }
    let Found { entries: ranges, is_partial, has_list, .. } =
        found.map_err(|error| located(text, &error))??;
    let mut cursor = Cursor { text, at: 0, place: Place::START };
    let entry = |(kind, range): (ItemKind, Range<usize>)| {
        let json = match &plain {
            Cow::Borrowed(text) => text.get(range.clone()).unwrap_or_default().into(),
            Cow::Owned(plain) => plain.get(range.clone()).unwrap_or_default().to_owned().into(),
        };
        Entry { kind, json, place: cursor.advance_to(range.start), range: Some(range) }
    };
    Ok(Catalog { is_partial, has_list, ..Catalog::of(ranges.into_iter().map(entry)) })
}

fn check_values(text: &str) -> Result<(), CatalogError> {
    let problem = || format!("it is past the limit of {MOST_VALUES} values; split it");
    match has_more_values(text, MOST_VALUES) {
        true => Err(CatalogError::at_start(&problem())),
        false => Ok(()),
    }
}

type Ranges = Found<Range<usize>>;

fn ranges(text: &str) -> serde_json::Result<Result<Ranges, CatalogError>> {
    let mut all = Found::default();
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Found<&RawValue>>();
    let mut start = 0;
    while let Some(found) = documents.next().transpose()? {
        let own = text.get(start..documents.byte_offset()).unwrap_or_default();
        all.add(if found.is_one_tool() {
            Found::of_one_tool(serde_json::from_str(own)?)
        } else {
            found
        });
        start = documents.byte_offset();
    }
    Ok(all.checked().map(|all| all.map(|raw| range_in(text, raw.get()))))
}

/// Where `part`, a slice of `whole`, lies in it.
pub(crate) fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(whole.as_ptr().addr());
    start..start + part.len()
}

fn located(text: &str, error: &serde_json::Error) -> CatalogError {
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let before =
        line.get(..line.floor_char_boundary(error.column().saturating_sub(1))).unwrap_or_default();
    let message = error.to_string();
    let cause = one_line(message.rsplit_once(" at line ").map_or(message.as_str(), |it| it.0), 200);
    let problem = match error.classify() {
        serde_json::error::Category::Eof => {
            "it ends in the middle; save it again, whole".to_owned()
        }
        serde_json::error::Category::Syntax => {
            format!("not valid JSON ({cause}); correct it there, or save it again")
        }
        _ => cause,
    };
    CatalogError {
        place: Place { line: error.line().max(1), column: before.chars().count() + 1 },
        problem,
    }
}

/// Turns rising byte offsets into places, reading the text once.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
    place: Place,
}

impl Cursor<'_> {
    fn advance_to(&mut self, offset: usize) -> Place {
        self.place = self.place.after(self.text.get(self.at..offset).unwrap_or_default());
        self.at = offset;
        self.place
    }
}
