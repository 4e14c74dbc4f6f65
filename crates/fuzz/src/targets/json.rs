//! The readers and writers of JSON, held against each other and against `serde_json`.

use vetgate_attest::python_canonical;
use vetgate_files::without_comments;
use vetgate_mcp::{Fields, exact_value, nearest_value};
use vetgate_model::json::parse_unambiguous;
use vetgate_sign::digest_json;

use crate::input::{json, text};

pub(super) fn canonical_json(bytes: &[u8]) -> Option<()> {
    let text = text(bytes)?;
    let (nearest, exact) = (nearest_value(text).ok(), exact_value(text).ok());
    let (value, strict) = (json(text)?, parse_unambiguous(text).ok());
    assert!(nearest.as_ref() == Some(&value) && exact.is_some());
    if value.is_object() {
        let repeats = Fields::parse(text).ok().is_none_or(|it| it.repeats_a_key());
        assert_eq!(repeats, strict.is_none());
    }
    assert_eq!(strict?, value);

    let canonical = vetgate_sign::canonical_json(&value);
    assert_eq!(vetgate_sign::canonical_json(&json(&canonical).expect("JSON")), canonical);
    let mut sorted = json(&format!("{value:#}")).expect("JSON");
    sorted.sort_all_objects();
    assert_eq!(digest_json("fuzz", &sorted), digest_json("fuzz", &value));

    let python = python_canonical(text, &[]).expect("it takes what has no repeated key");
    assert!(python.is_ascii());
    assert_eq!(python_canonical(&python, &[]).ok().as_ref(), Some(&python));
    assert_eq!(vetgate_sign::canonical_json(&json(&python).expect("JSON")), canonical);
    Some(())
}

pub(super) fn json_comments(bytes: &[u8]) -> Option<()> {
    let text = text(bytes)?;
    let plain = without_comments(text);
    assert_eq!(plain.len(), text.len());
    let is_kept = |(old, new): (u8, u8)| old == new || (new == b' ' && old != b'\n');
    assert!(text.bytes().zip(plain.bytes()).all(is_kept));
    assert!(json(text).is_none() || plain == text);
    json(&plain).map(drop)
}
