//! SARIF 2.1.0, for code scanning and CI.

use std::borrow::Cow;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use vetgate_model::Level;
use vetgate_model::text::visible;

pub(crate) const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub struct SarifRule {
    pub id: &'static str,
    pub summary: &'static str,
    /// What to do about it.
    pub help: &'static str,
    pub level: Level,
}

pub struct SarifResult<P> {
    pub rule: String,
    pub level: Level,
    pub message: String,
    pub place: Option<SarifPlace>,
    /// The tool or other item.
    pub item: String,
    /// The same for as long as the result is about the same thing, wherever that moves.
    pub fingerprint: String,
    /// An object.
    pub properties: P,
    /// The reason of the recorded decision that covers it.
    pub suppression: Option<String>,
}

#[derive(Clone)]
pub struct SarifPlace {
    /// With `/` between its parts. Relative to the current folder, if it lies under it.
    pub path: String,
    pub line: usize,
    /// In characters.
    pub column: usize,
}

/// The log. Each result is rendered as it is written, so a long one takes little memory.
pub fn sarif<'a, P: Serialize>(
    rules: &'a [SarifRule],
    results: &'a [SarifResult<P>],
) -> impl Serialize {
    let described = rules.iter().map(|rule| {
        json!({
            "id": rule.id,
            "shortDescription": { "text": rule.summary },
            "fullDescription": { "text": format!("{} {}", rule.summary, rule.help) },
            "help": { "text": rule.help },
            "defaultConfiguration": { "level": rule.level },
            "properties": { "tags": ["security", "mcp"] },
        })
    });
    let tool = json!({ "driver": {
        "name": "vetgate",
        "version": env!("CARGO_PKG_VERSION"),
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": Value::from_iter(described),
    } });
    let results: Vec<_> = results.iter().map(|result| Written { rules, result }).collect();
    Log {
        schema: SCHEMA,
        version: "2.1.0",
        runs: [Run { tool, column_kind: "unicodeCodePoints", results }],
    }
}

#[derive(Serialize)]
struct Log<R> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<R>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<R> {
    tool: Value,
    column_kind: &'static str,
    results: Vec<R>,
}

struct Written<'a, P> {
    rules: &'a [SarifRule],
    result: &'a SarifResult<P>,
}

/// An object with one member.
struct One<T>(&'static str, T);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    physical_location: Option<Physical>,
    logical_locations: [One<Cow<'a, str>>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Physical {
    artifact_location: One<String>,
    region: Region,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: usize,
}

impl<T: Serialize> Serialize for One<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map([(self.0, &self.1)])
    }
}

impl<P: Serialize> Serialize for Written<'_, P> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (result, mut map) = (self.result, to.serialize_map(None)?);
        map.serialize_entry("ruleId", &result.rule)?;
        if let Some(index) = self.rules.iter().position(|rule| rule.id == result.rule) {
            map.serialize_entry("ruleIndex", &index)?;
        }
        map.serialize_entry("level", &result.level)?;
        map.serialize_entry("message", &One("text", plain(&result.message)))?;
        let physical_location = result.place.as_ref().map(|place| Physical {
            artifact_location: One("uri", uri(&place.path)),
            region: Region { start_line: place.line, start_column: place.column },
        });
        let logical_locations = [One("name", visible(&result.item))];
        map.serialize_entry("locations", &[Location { physical_location, logical_locations }])?;
        map.serialize_entry("partialFingerprints", &One("vetgate/v1", &result.fingerprint))?;
        if let Some(reason) = &result.suppression {
            let suppression = json!({ "kind": "external", "status": "accepted", "justification": visible(reason) });
            map.serialize_entry("suppressions", &[suppression])?;
        }
        map.serialize_entry("properties", &result.properties)?;
        map.end()
    }
}

/// In a message, square brackets make a link and braces a placeholder.
pub(crate) fn plain(text: &str) -> String {
    let escaped = visible(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    escaped.replace('{', "{{").replace('}', "}}")
}

pub(crate) fn uri(path: &str) -> String {
    uri_with(std::path::MAIN_SEPARATOR, path)
}

fn uri_with(separator: char, path: &str) -> String {
    let path = path.replace(separator, "/");
    let escaped = |text| vetgate_model::text::percent_encoded(text, b"/-._~");
    match path.split_once(":/").filter(|(drive, _)| separator != '/' && drive.len() == 1) {
        Some((drive, rest)) => format!("file:///{}:/{}", escaped(drive), escaped(rest)),
        None if path.starts_with('/') => format!("file://{}", escaped(&path)),
        None => escaped(&path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_text_makes_no_link_and_a_path_no_scheme() {
        assert_eq!(
            plain("[see](https://x.example) {0}\u{1b}"),
            r"\[see\](https://x.example) {{0}}<U+001B>"
        );
        assert_eq!(uri("a:b/my tools#1.json"), "a%3Ab/my%20tools%231.json");
        assert_eq!(uri("/srv/é.json"), "file:///srv/%C3%A9.json");
        assert_eq!(uri_with('\\', r"C:\my app\a.json"), "file:///C:/my%20app/a.json");
        assert_eq!(uri_with('\\', r".cursor\mcp.json"), ".cursor/mcp.json");
    }
}
