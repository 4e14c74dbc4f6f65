//! Rules that an organisation writes as data.

use std::ops::Range;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use vetgate_model::text::one_line;
use vetgate_model::{Confidence, Level};

use crate::owasp::Owasp;
use crate::rules::{Check, RULES, Rule};
use crate::scan::OVERFLOW_RULE;

const FORMAT_VERSION: u32 = 1;
const MOST_RULES: usize = 1000;
const MOST_PATTERN_BYTES: usize = 4 << 20;
/// A project brings its own rules, and every gate in it compiles them.
const MOST_BYTES_IN_ALL: usize = 128 << 20;
const LONGEST_ID: usize = 40;
const MESSAGE_CHARS: usize = 400;
const SMALLER: &str = r"use fewer phrases, or `[a-z0-9]` for a repeated `\w`";

/// What a text is for, which decides what counts as out of place in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Setting {
    Definitions,
    Documents,
    Results,
}

/// A fault in a file of rules. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RuleError {
    #[error("{0}")]
    Syntax(String),
    #[error(
        "version {0} is not known; this vetgate reads `version: 1`. For a later one, upgrade vetgate"
    )]
    Version(u32),
    #[error("more than {MOST_RULES} rules; join some with longer `phrases` lists")]
    TooMany,
    #[error("rule {id}: {problem}")]
    Rule { id: String, problem: String },
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    version: u32,
    rules: Vec<Written>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Written {
    id: String,
    summary: String,
    #[serde(default, deserialize_with = "in_any_case")]
    level: Option<Level>,
    #[serde(default, deserialize_with = "in_any_case")]
    confidence: Option<Confidence>,
    #[serde(default)]
    phrases: Vec<String>,
    pattern: Option<String>,
    #[serde(default)]
    unless: Vec<String>,
    #[serde(rename = "in", default, deserialize_with = "in_any_case")]
    settings: Option<Vec<Setting>>,
    explanation: Option<String>,
    example: Option<String>,
    advice: Option<String>,
    owasp: Option<String>,
}

fn in_any_case<'d, D: Deserializer<'d>, T: DeserializeOwned>(source: D) -> Result<T, D::Error> {
    let lower = serde_json::Value::deserialize(source)?.to_string().to_lowercase();
    let value = serde_json::from_str(&lower).and_then(serde_json::from_value);
    value.map_err(D::Error::custom)
}

#[derive(Clone, Debug)]
pub(crate) struct CustomRule {
    pub(crate) written: Written,
    owasp: Owasp,
    wanted: Regex,
    excuse: Option<Regex>,
}

/// The rules in `text`, which may not reuse an id of `earlier`.
pub(crate) fn parse(text: &str, earlier: &[CustomRule]) -> Result<Vec<CustomRule>, RuleError> {
    let text = text.trim_start_matches('\u{FEFF}');
    let file: RuleFile =
        serde_saphyr::from_str(text).map_err(|e| {
            if e.budget_breach().is_some() {
                return RuleError::Syntax("with its aliases written out, it is past a limit for YAML: 250000 values, 64 MiB or 64 levels".to_owned());
            }
            // A later format may have keys that this one lacks.
            if let Ok(Header { version }) = serde_saphyr::from_str(text) && version != FORMAT_VERSION {
                return RuleError::Version(version);
            }
            let error = e.to_string();
            let cause = error.lines().next().unwrap_or_default().trim_start_matches("error: ");
            RuleError::Syntax(one_line(cause, MESSAGE_CHARS))
        })?;
    if file.version != FORMAT_VERSION {
        return Err(RuleError::Version(file.version));
    }
    if earlier.len() + file.rules.len() > MOST_RULES {
        return Err(RuleError::TooMany);
    }
    let mut rules: Vec<CustomRule> = Vec::new();
    let mut bytes: usize = earlier.iter().map(CustomRule::bytes).sum();
    for written in file.rules {
        let id = one_line(&written.id, MESSAGE_CHARS);
        let own = earlier.iter().chain(&rules).map(|rule| rule.written.id.as_str());
        let built_in = RULES.iter().map(|rule| rule.id).chain([OVERFLOW_RULE]);
        let is_taken = own.collect::<Vec<_>>().contains(&written.id.as_str())
            || built_in.collect::<Vec<_>>().contains(&written.id.as_str());
        let compiled = if is_taken {
            Err("another rule has this id; choose a new one".to_owned())
        } else {
            compile(written)
        };
        let compiled = compiled.and_then(|rule| {
            bytes += rule.bytes();
            (bytes <= MOST_BYTES_IN_ALL).then_some(rule).ok_or_else(|| {
                format!(
                    "with it, the compiled rules are past the limit of {} MiB; {SMALLER}",
                    MOST_BYTES_IN_ALL >> 20
                )
            })
        });
        rules.push(compiled.map_err(|problem| RuleError::Rule { id, problem })?);
    }
    Ok(rules)
}

fn compile(written: Written) -> Result<CustomRule, String> {
    let is_id_byte = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    if !(1..=LONGEST_ID).contains(&written.id.len()) || !written.id.bytes().all(is_id_byte) {
        return Err(format!(
            "write the id with up to {LONGEST_ID} lower-case letters, digits and hyphens"
        ));
    }
    if written.settings.as_ref().is_some_and(Vec::is_empty) {
        return Err("`in` is empty; name definitions, documents or results".to_owned());
    }
    let owasp = written.owasp.as_deref().map_or(Some(Owasp::ToolPoisoning), Owasp::from_id);
    let owasp = owasp.ok_or("`owasp` must be one of MCP01 to MCP10")?;
    let wanted = any_of(&written.phrases, written.pattern.as_deref())?
        .ok_or("it looks for nothing; add `phrases` or a `pattern`")?;
    let rule = CustomRule { excuse: any_of(&written.unless, None)?, written, owasp, wanted };
    match &rule.written.example {
        Some(example) if rule.find(example).next().is_none() => {
            Err("it does not match its own `example`".to_owned())
        }
        _ => Ok(rule),
    }
}

fn any_of(phrases: &[String], pattern: Option<&str>) -> Result<Option<Regex>, String> {
    let build = |source: &str| {
        let mut builder = Regex::builder();
        builder.syntax(syntax::Config::new().case_insensitive(true));
        builder.configure(Regex::config().nfa_size_limit(Some(MOST_PATTERN_BYTES)));
        builder.build(source).map_err(|error| {
            let Some(error) = error.syntax_error().map(ToString::to_string) else {
                return format!(
                    "compiled, it is past the limit of {} MiB; {SMALLER}",
                    MOST_PATTERN_BYTES >> 20
                );
            };
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("`pattern` is not a usable regular expression: {cause}")
        })
    };
    let spaced = |phrase: &String| {
        phrase.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+")
    };
    let mut choices: Vec<_> = phrases.iter().map(spaced).collect();
    if let Some(pattern) = pattern {
        build(pattern)?;
        choices.push(format!("(?:{pattern})"));
    }
    if choices.is_empty() {
        return Ok(None);
    }
    let regex = build(&choices.join("|"))?;
    if regex.is_match("") {
        return Err("an empty phrase or pattern would match every text".to_owned());
    }
    Ok(Some(regex))
}

impl CustomRule {
    fn bytes(&self) -> usize {
        self.wanted.memory_usage() + self.excuse.as_ref().map_or(0, Regex::memory_usage)
    }

    pub(crate) fn rule(&self) -> Rule<'_> {
        let written = &self.written;
        Rule {
            id: &written.id,
            summary: &written.summary,
            explanation: written.explanation.as_deref().unwrap_or(&written.summary),
            example: written.example.as_deref().unwrap_or_default(),
            advice: written.advice.as_deref().unwrap_or_default(),
            owasp: self.owasp,
            gravest: self.level(),
            check: Check::Elsewhere,
        }
    }

    pub(crate) fn level(&self) -> Level {
        self.written.level.unwrap_or(Level::Warning)
    }

    pub(crate) fn confidence(&self) -> Confidence {
        self.written.confidence.unwrap_or(Confidence::Medium)
    }

    pub(crate) fn applies_in(&self, setting: Setting) -> bool {
        let settings = self.written.settings.as_ref();
        settings.map_or(setting != Setting::Results, |settings| settings.contains(&setting))
    }

    pub(crate) fn find<'t>(&'t self, text: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
        let is_excused = self.excuse.as_ref().is_some_and(|excuse| excuse.is_match(text));
        self.wanted.find_iter(text).map(|found| found.range()).take_while(move |_| !is_excused)
    }
}
