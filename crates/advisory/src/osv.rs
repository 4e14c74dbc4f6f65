//! Reading a record in the OSV format. Nothing in it is trusted.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use vetgate_model::Ecosystem;
use vetgate_model::json::has_more_values;
use vetgate_model::text::one_line;

use crate::Severity;
use crate::range::{Event, LONGEST_VERSION, Range};
use crate::record::{Affected, Record};

pub(crate) const LARGEST_RECORD: u64 = 16 << 20;
/// Parsed, the smallest value takes forty times its length.
const MOST_VALUES: usize = 1_000_000;
/// For one package. Finding the nearest fix takes time by the square of it.
const MOST_EVENTS: usize = 1000;
const MOST_ALIASES: usize = 32;
const LONGEST_SUMMARY: usize = 160;

/// An ecosystem as OSV spells it.
pub fn osv_name(ecosystem: Ecosystem) -> &'static str {
    ecosystem.registry().osv_name
}

pub(crate) fn normal_name(ecosystem: Ecosystem, name: &str) -> String {
    ecosystem.normal_name(name.trim())
}

/// Safe in a URL's path and on a terminal.
pub(crate) fn is_id(text: &str) -> bool {
    text.len() <= 100
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
}

pub(crate) struct Parsed {
    pub(crate) id: String,
    pub(crate) modified: Timestamp,
    pub(crate) is_withdrawn: bool,
    /// By ecosystem and normal name. Other ecosystems are left out.
    pub(crate) packages: BTreeMap<(Ecosystem, String), Record>,
}

// Lists are options because real records hold `null` for them.
#[derive(Deserialize)]
#[serde(expecting = "an OSV record")]
struct Wire {
    id: String,
    modified: Timestamp,
    withdrawn: Option<String>,
    aliases: Option<Vec<String>>,
    summary: Option<String>,
    details: Option<String>,
    severity: Option<Vec<Score>>,
    affected: Option<Vec<WireAffected>>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Deserialize)]
struct Score {
    score: Option<String>,
}

#[derive(Deserialize)]
struct WireAffected {
    package: Option<Package>,
    severity: Option<Vec<Score>>,
    ranges: Option<Vec<WireRange>>,
    versions: Option<Vec<String>>,
    #[serde(default)]
    ecosystem_specific: Value,
}

#[derive(Deserialize)]
struct Package {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
struct WireRange {
    #[serde(rename = "type")]
    kind: String,
    events: Vec<Event>,
}

/// The error is one inert line.
pub(crate) fn parse(bytes: Vec<u8>) -> Result<Parsed, String> {
    let text = vetgate_files::decode(bytes)?;
    let read = |text: &str| match has_more_values(text, MOST_VALUES) {
        true => Err(serde::de::Error::custom(format!("it has more than {MOST_VALUES} values"))),
        false => serde_json::from_str::<Wire>(text),
    };
    let wire = read(&text).or_else(|error| match error.is_syntax() {
        true => read(&vetgate_files::without_comments(&text)),
        false => Err(error),
    });
    wire.map_err(|error| error.to_string()).and_then(Wire::parsed).map_err(|it| one_line(&it, 200))
}

impl Wire {
    fn parsed(self) -> Result<Parsed, String> {
        if !is_id(&self.id) {
            return Err("`id` is not made of at most 100 letters, digits and `-_.:`".to_owned());
        }
        let is_withdrawn = self.withdrawn.as_ref().is_some_and(|it| !it.is_empty());
        let mut blank =
            Record { id: self.id.clone(), modified: self.modified, ..Record::default() };
        if !is_withdrawn {
            let aliases = self.aliases.iter().flatten().filter(|it| is_id(it));
            blank.aliases = aliases.take(MOST_ALIASES).cloned().collect();
            let mut texts = [&self.summary, &self.details].into_iter().flatten();
            let text = texts.find(|it| !it.trim().is_empty());
            blank.summary = text.map(|it| one_line(it, LONGEST_SUMMARY)).unwrap_or_default();
        }
        let (mut packages, severity_for) = (BTreeMap::new(), self.rating());
        for entry in self.affected.iter().flatten() {
            let Some(key) = entry.package.as_ref().and_then(Package::key) else { continue };
            let ecosystem = key.0;
            let record = packages.entry(key).or_insert_with(|| blank.clone());
            if !is_withdrawn {
                let affected = entry.affected(severity_for(entry));
                check_size(&record.affected, &affected)?;
                record.affected.push(affected.compact(ecosystem));
            }
        }
        Ok(Parsed { id: self.id, modified: self.modified, is_withdrawn, packages })
    }

    /// The package's own rating comes before the record's, which is worked out only once.
    fn rating(&self) -> impl Fn(&WireAffected) -> Severity + use<> {
        let weaknesses = self.database_specific.get("cwe_ids").and_then(Value::as_array);
        let is_malicious = Severity::of_id(&self.id) == Severity::Malicious
            || weaknesses.is_some_and(|all| all.iter().any(|it| it == "CWE-506"));
        let overall = rated(&self.database_specific, self.severity.as_deref()).unwrap_or_default();
        move |entry: &WireAffected| match is_malicious {
            true => Severity::Malicious,
            false => rated(&entry.ecosystem_specific, entry.severity.as_deref()).unwrap_or(overall),
        }
    }
}

/// A label comes before a vector.
fn rated(extra: &Value, scores: Option<&[Score]>) -> Option<Severity> {
    let label = extra.get("severity").and_then(Value::as_str).and_then(Severity::of_label);
    label.or_else(|| scores?.iter().filter_map(|it| Severity::of_cvss(it.score.as_ref()?)).max())
}

impl Package {
    fn key(&self) -> Option<(Ecosystem, String)> {
        let ecosystem = Ecosystem::find(|it| it.osv_name.eq_ignore_ascii_case(&self.ecosystem))?;
        Some((ecosystem, normal_name(ecosystem, &self.name)))
    }
}

impl WireAffected {
    fn affected(&self, severity: Severity) -> Affected {
        // A range of commits says nothing about a release, whose commit is not known.
        let ranges = self.ranges.iter().flatten().filter(|range| range.kind != "GIT");
        let range =
            |it: &WireRange| Range { semver: it.kind == "SEMVER", events: it.events.clone() };
        let versions = self.versions.iter().flatten().filter(|it| it.len() <= LONGEST_VERSION);
        Affected {
            severity,
            ranges: ranges.map(range).collect(),
            versions: versions.cloned().collect(),
        }
    }
}

fn check_size(earlier: &[Affected], next: &Affected) -> Result<(), String> {
    let events =
        || earlier.iter().chain([next]).flat_map(|it| &it.ranges).flat_map(|it| &it.events);
    if earlier.len() >= MOST_EVENTS || events().count() > MOST_EVENTS {
        return Err(format!("it has more than {MOST_EVENTS} entries or bounds for one package"));
    }
    if events().any(|event| event.bound().len() > LONGEST_VERSION) {
        return Err(format!("a bound of a range is longer than {LONGEST_VERSION} bytes"));
    }
    Ok(())
}
