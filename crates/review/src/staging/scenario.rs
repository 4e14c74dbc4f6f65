//! A reviewer's own calls, and the replies that the stand-in network gives.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use vetgate_files::{FileError, inside, read_text, without_comments};
use vetgate_model::json::{has_more_values, parse_unambiguous};

const VERSION: u32 = 1;
const SIZE_LIMIT: u64 = 16 << 20;
const MOST_VALUES: usize = 1_000_000;
const FOLDER: &str = "${folder}";

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    version: u32,
    pub(super) calls: Vec<Call>,
    pub(super) replies: Vec<Reply>,
    /// Texts, by their paths in the scratch folder.
    pub(super) files: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Call {
    #[serde(alias = "name")]
    pub tool: String,
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reply {
    /// `*` stands for any text.
    pub url: String,
    pub method: Option<String>,
    pub status: Option<u16>,
    /// A string is sent as it is, and anything else as JSON.
    #[serde(default)]
    pub body: Value,
}

impl Scenario {
    /// JSON, with or without comments, or YAML.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let wrong = |problem: &str| FileError::malformed(path, problem);
        let text = read_text(path, SIZE_LIMIT)?.ok_or_else(|| wrong("there is no such file"))?;
        let mut value = match text.trim_start().starts_with(['{', '[', '/']) {
            true => {
                let plain = without_comments(&text);
                if has_more_values(&plain, MOST_VALUES) {
                    return Err(wrong(&format!("it is past the limit of {MOST_VALUES} values")));
                }
                parse_unambiguous(&plain).map_err(|it| wrong(&it.to_string()))?
            }
            false => {
                let documents = vetgate_catalog::yaml_documents(&text)
                    .map_err(|it| wrong(&format!("line {}: {}", it.place.line, it.problem)))?;
                let mut documents = documents.into_iter().filter(|it| !it.is_null());
                match (documents.next(), documents.next()) {
                    (only, None) => only.unwrap_or_else(|| json!({})),
                    _ => return Err(wrong("it must hold one document")),
                }
            }
        };
        value.get_mut("version").into_iter().for_each(as_number);
        let replies = value.get_mut("replies").and_then(Value::as_array_mut).into_iter().flatten();
        replies.filter_map(|reply| reply.get_mut("status")).for_each(as_number);
        if value.get("version").and_then(Value::as_u64).is_some_and(|it| it > VERSION.into()) {
            return Err(wrong("its version is later than this vetgate reads; upgrade vetgate"));
        }
        let shape = "a scenario is {\"calls\": [{\"tool\": NAME, \"arguments\": {…}}]}";
        if !value.is_object() {
            return Err(wrong(shape));
        }
        let scenario = Self::deserialize(value).map_err(|it| wrong(&format!("{it}; {shape}")))?;
        let stays_inside =
            |name: &String| inside(name.as_ref()).is_some_and(|it| it.file_name().is_some());
        if !scenario.files.keys().all(stays_inside) {
            return Err(wrong("a name under `files` must be a relative path without `..`"));
        }
        if scenario.replies.iter().flat_map(|it| it.status).any(|it| !(200..600).contains(&it)) {
            return Err(wrong("a reply's `status` must be from 200 to 599"));
        }
        match scenario.calls.is_empty() && scenario.replies.is_empty() && scenario.files.is_empty()
        {
            true => Err(wrong(&format!("it holds nothing to try; {shape}"))),
            false => Ok(scenario),
        }
    }
}

/// People put a number in quotes, and some programs write `200.0`.
fn as_number(value: &mut Value) {
    let typed = value.as_str().map_or_else(|| value.to_string(), |it| it.trim().to_owned());
    if let Ok(number) = typed.strip_suffix(".0").unwrap_or(&typed).parse::<u32>() {
        *value = number.into();
    }
}

impl Call {
    /// With the scratch folder filled in.
    pub(super) fn arguments_in(&self, folder: &str) -> Value {
        fn fill(value: &mut Value, folder: &str) {
            match value {
                Value::String(text) => *text = text.replace(FOLDER, folder),
                Value::Array(all) => all.iter_mut().for_each(|it| fill(it, folder)),
                Value::Object(all) => all.values_mut().for_each(|it| fill(it, folder)),
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        let mut arguments = Value::Object(self.arguments.clone());
        fill(&mut arguments, folder);
        arguments
    }
}
