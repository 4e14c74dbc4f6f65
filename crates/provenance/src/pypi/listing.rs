//! A project's files, from the simple API in JSON (PEP 691) or HTML (PEP 503).

use jiff::Timestamp;
use pep440_rs::Version;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use vetgate_model::normal_pypi_name;

use crate::site::{self, MOST_LISTED_VALUES};
use crate::text::at;

pub(super) const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, text/html;q=0.1";

pub(crate) struct File {
    pub(super) name: String,
    pub(super) sha256: Option<String>,
    pub(super) uploaded: Option<Timestamp>,
    pub(super) provenance: Option<String>,
    /// With the reason, which may be empty.
    pub(super) yanked: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    files: Vec<Value>,
}

pub(crate) fn files_in(body: &[u8]) -> Result<Vec<File>, String> {
    let text = String::from_utf8_lossy(body);
    if text.trim_start_matches('\u{FEFF}').trim_start().starts_with('{') {
        let page: Page = site::json(body, MOST_LISTED_VALUES)?;
        return Ok(page.files.into_iter().filter_map(|file| from_json(&file)).collect());
    }
    // A page's values are its tags and their attributes.
    if body.iter().filter(|byte| matches!(byte, b'<' | b'=')).count() > MOST_LISTED_VALUES {
        return Err(site::too_crowded(MOST_LISTED_VALUES));
    }
    Ok(text.split('<').filter_map(from_anchor).collect())
}

fn from_json(file: &Value) -> Option<File> {
    let is_yanked = file.get("yanked") == Some(&Value::Bool(true));
    Some(File {
        name: at(file, "/filename")?.to_owned(),
        sha256: at(file, "/hashes/sha256").map(str::to_owned),
        uploaded: at(file, "/upload-time").and_then(|it| it.parse().ok()),
        provenance: at(file, "/provenance").map(str::to_owned),
        yanked: at(file, "/yanked").map(str::to_owned).or(is_yanked.then(String::new)),
    })
}

/// `tag` is what follows a `<`. The standard has that character escaped within values.
fn from_anchor(tag: &str) -> Option<File> {
    let rest = tag.strip_prefix(['a', 'A']).filter(|it| it.starts_with(char::is_whitespace))?;
    let get = |wanted: &str| {
        let found = attributes_in(rest).find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| value.replace("&amp;", "&"))
    };
    let link = get("href")?;
    let name = link.split(['?', '#']).next()?.rsplit('/').next()?;
    Some(File {
        name: percent_decode_str(name).decode_utf8_lossy().into_owned(),
        sha256: link.split_once("#sha256=").map(|(_, digest)| digest.to_owned()),
        uploaded: get("data-upload-time").and_then(|it| it.parse().ok()),
        provenance: get("data-provenance"),
        yanked: get("data-yanked"),
    })
}

fn attributes_in(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (name, after) = word(rest.trim_start(), &['=', '>']);
        if name.is_empty() {
            return None;
        }
        let value;
        (value, rest) = match after.trim_start().strip_prefix('=').map(str::trim_start) {
            None => ("", after),
            Some(given) => ['"', '\'']
                .iter()
                .find_map(|quote| given.strip_prefix(*quote)?.split_once(*quote))
                .unwrap_or_else(|| word(given, &['>'])),
        };
        Some((name, value))
    })
}

fn word<'a>(text: &'a str, ends: &[char]) -> (&'a str, &'a str) {
    text.split_at(text.find(|c: char| c.is_whitespace() || ends.contains(&c)).unwrap_or(text.len()))
}

/// The version of a wheel or source archive, if its file is named after `project`.
pub(crate) fn version_in(file: &str, project: &str) -> Option<Version> {
    let (name, version) = match file.strip_suffix(".whl") {
        Some(stem) => {
            stem.split_once('-').and_then(|(name, rest)| Some((name, rest.split('-').next()?)))
        }
        None => [".tar.gz", ".zip"].iter().find_map(|it| file.strip_suffix(it))?.rsplit_once('-'),
    }?;
    version.parse().ok().filter(|_| normal_pypi_name(name) == project)
}
