//! A registry's text, made fit for a sheet: inert, short and without e-mail addresses.

use serde_json::Value;
use vetgate_model::text::one_line;

const MOST_NAMES: usize = 200;

pub(crate) fn name(text: &str) -> String {
    fit(text, 100)
}

pub(crate) fn sentence(text: &str) -> String {
    fit(text, 300)
}

fn fit(text: &str, limit: usize) -> String {
    let words: Vec<_> = text.split_whitespace().take(limit).map(without_mail_domain).collect();
    one_line(&words.join(" "), limit)
}

/// `name@1.2.3` and `@scope/name` stay as they are.
fn without_mail_domain(word: &str) -> String {
    let is_domain = |rest: &str| {
        let host = rest.split(|c: char| !(c.is_alphanumeric() || c == '.' || c == '-')).next();
        let top = host.unwrap_or_default().trim_end_matches('.').rsplit_once('.');
        top.is_some_and(|(_, top)| top.len() > 1 && top.chars().all(char::is_alphabetic))
    };
    let (marks, bare) = word.split_at(word.len() - word.trim_start_matches('@').len());
    match bare.split_once('@') {
        Some((user, rest)) if rest.split('@').any(is_domain) => {
            format!("{marks}{user}@…")
        }
        _ => word.to_owned(),
    }
}

/// Sorted, each once. Past the limit, one entry stands for the rest, so that a change still shows.
pub(crate) fn names<'a>(all: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<_> = all.map(name).filter(|name| !name.is_empty()).collect();
    names.sort();
    names.dedup();
    if names.len() > MOST_NAMES {
        let rest = names.split_off(MOST_NAMES);
        let digest = vetgate_sign::digest_json("maintainers", &rest.as_slice().into());
        names.push(format!("({} more, {:.12})", rest.len(), digest.hex()));
    }
    names
}

pub(crate) fn at<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}

pub(crate) fn list_at<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
