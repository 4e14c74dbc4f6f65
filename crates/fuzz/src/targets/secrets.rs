//! Finding secrets, and taking them out.

use serde_json::json;
use vetgate_secrets::{
    Redactor, dummy, in_arguments, in_variable, is_marked, keys_in_code, marked_dummy,
    tokens_in_code,
};

use crate::check::apart;
use crate::input::{json, text, words};

pub(super) fn secrets(bytes: &[u8]) -> Option<()> {
    let text = text(bytes)?;
    let words = words(text);
    for (word, found) in words.iter().zip(in_arguments(&words)) {
        let is_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        assert!(found.iter().all(|it| it.name.chars().all(is_name)));
        apart(word, found.into_iter().map(|it| it.range));
    }
    let (name, value) = text.split_once('=').unwrap_or(("HEADERS", text));
    apart(value, in_variable(name, value).into_iter().map(|it| it.range));
    dummy(name, value);
    assert!(is_marked(&marked_dummy(name, value, 7)));
    for found in [tokens_in_code(text), keys_in_code(text)] {
        apart(text, found.into_iter().map(|it| it.range));
    }
    apart(text, Redactor::default().leaks(text).into_iter().map(|it| it.range));
    Some(())
}

/// Text or JSON, in which a known secret stands for each `@@`.
pub(super) fn redaction(bytes: &[u8]) -> Option<()> {
    const SECRET: &str = "Zq7vK2mw-9tLx4Rb";
    let text = text(bytes)?.replace("@@", SECRET);
    let redactor = Redactor::new([SECRET.to_owned()]);
    let value = json(&text).unwrap_or_else(|| json!([text]));
    for shown in [
        redactor.redact(&text).into_owned(),
        redactor.redact_prose(&text).into_owned(),
        redactor.redact_json(&value).to_string(),
        redactor.redacted_json_text(&value, bytes.len() / 2),
    ] {
        assert!(!shown.contains(SECRET), "{shown}");
    }
    Some(())
}
