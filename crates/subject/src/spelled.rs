//! The secrets that an entry spells out: naming them, and masking them.

use vetgate_model::Entry;
use vetgate_model::text::visible;
use vetgate_secrets::{Secret, in_arguments, in_variable, is_placeholder};

use crate::slots::splice;
use crate::{HEADER_VARIABLE, URL_VARIABLE};

/// The names of the real secrets that `entry` spells out.
pub fn secrets_in(entry: &Entry) -> Vec<String> {
    spelled_out(entry).map(|(name, _)| name).collect()
}

pub fn secret_values_in(entry: &Entry) -> Vec<String> {
    spelled_out(entry).map(|(_, value)| value).collect()
}

fn spelled_out(entry: &Entry) -> impl Iterator<Item = (String, String)> {
    let env = entry.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let mut found = secrets_of(&entry.command, env);
    if let Some(remote) = &entry.remote {
        let headers = remote.headers.iter().map(|(name, value)| (value, in_header(name, value)));
        let texts = headers.chain([(&remote.url, in_url(&remote.url))]);
        found.extend(texts.flat_map(|(text, secrets)| named(text, secrets)));
    }
    found.into_iter().filter(|(_, value)| !is_placeholder(value))
}

/// `words` as a shell would take them, on one line, with `SECRET` in place of each secret.
pub fn masked_command(words: &[String]) -> String {
    let shown = |(word, secrets): (&String, Vec<Secret>)| {
        let is_variable =
            |text: &str| text.starts_with(HEADER_VARIABLE) || text.contains(URL_VARIABLE);
        let word =
            splice(word, &secrets, |_, it| if is_variable(it) { it } else { "SECRET" }.to_owned());
        let word = visible(&word).replace(['\n', '\t'], " ");
        let is_plain = |c: char| c.is_alphanumeric() || "@%+=:,./_-".contains(c);
        match !word.is_empty() && word.chars().all(is_plain) {
            true => word,
            false => format!("'{}'", word.replace('\'', r"'\''")),
        }
    };
    words.iter().zip(in_arguments(words)).map(shown).collect::<Vec<_>>().join(" ")
}

pub(crate) fn secrets_of<'a>(
    args: &'a [String],
    env: impl Iterator<Item = (&'a str, &'a str)>,
) -> Vec<(String, String)> {
    let in_args = args.iter().map(String::as_str).zip(in_arguments(args));
    let texts = in_args.chain(env.map(|(name, value)| (value, in_variable(name, value))));
    texts.flat_map(|(text, secrets)| named(text, secrets)).collect()
}

/// The name and the value of each of `secrets` in `text`.
fn named(text: &str, secrets: Vec<Secret>) -> impl Iterator<Item = (String, String)> {
    secrets.into_iter().filter_map(|it| Some((it.name, text.get(it.range)?.to_owned())))
}

pub(crate) fn in_url(url: &str) -> Vec<Secret> {
    in_arguments(&[url.to_owned()]).concat()
}

/// The secrets that the value of a header spells out.
pub fn in_header(name: &str, value: &str) -> Vec<Secret> {
    let lead = format!("{name}: ");
    let words = ["--header".to_owned(), format!("{lead}{value}")];
    let within = |secret: Secret| {
        let range = secret.range.start.checked_sub(lead.len())?..secret.range.end - lead.len();
        Some(Secret { range, ..secret })
    };
    let found: Vec<_> = in_arguments(&words).concat().into_iter().filter_map(within).collect();
    if found.is_empty() { in_variable(name, value) } else { found }
}
