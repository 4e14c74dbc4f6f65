//! Filling in the variables of a bundle's `mcp_config`.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{shown, some_of};

pub(super) const FOLDER: &str = "${__dirname}";
const MOST_FILLED_BYTES: usize = 4 << 20;

/// One key of a manifest's `user_config`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    pub required: bool,
    multiple: bool,
    default: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template {
    /// The unpacked bundle. A store can move, so this is not kept.
    #[serde(skip)]
    pub(super) folder: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) settings: BTreeMap<String, Setting>,
}

impl Template {
    /// A long default that is named often would fill the memory.
    pub(super) fn repeats_too_much(&self) -> bool {
        let texts = self.args.iter().chain(self.env.values());
        let uses: usize = texts.map(|text| text.matches("${user_config.").count()).sum();
        let longest = self.settings.values().map(|it| it.default.to_string().len()).max();
        uses.saturating_mul(longest.unwrap_or_default()) > MOST_FILLED_BYTES
    }

    /// Whether `given`, the keys that a line sets, are the ones that the bundle takes.
    pub(super) fn check(&self, given: &[String]) -> Result<(), String> {
        if let Some(key) = given.iter().find(|key| !self.settings.contains_key(*key)) {
            let known: Vec<_> = self.settings.keys().cloned().collect();
            let known = if known.is_empty() { "none".to_owned() } else { some_of(&known) };
            return Err(format!("the bundle has no setting `{}`; it has {known}", shown(key)));
        }
        for (key, setting) in &self.settings {
            let (count, key) = (given.iter().filter(|it| *it == key).count(), shown(key));
            if count == 0 && setting.required {
                return Err(format!("the bundle needs a setting; add --{key}=VALUE to its line"));
            }
            if count > 1 && !setting.multiple {
                return Err(format!("the bundle's setting `{key}` takes one value; keep one"));
            }
        }
        Ok(())
    }

    /// `given` are words of the form `--KEY=VALUE`. An argument or variable that is only a
    /// setting without a value is left out.
    pub(crate) fn filled(
        &self,
        given: &[String],
        home: &Path,
    ) -> (Vec<String>, BTreeMap<String, String>) {
        let values = |name: &str| self.setting(name, given, home);
        let words = |text: &String| {
            let whole = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
            whole.and_then(values).unwrap_or_else(|| {
                let value = |name: &str| values(name).map(|all| all.join(","));
                vec![replace(text, |name| value(name).or_else(|| self.place(name, home)))]
            })
        };
        let variable = |(name, text): (&String, &String)| {
            Some(words(text)).filter(|all| !all.is_empty()).map(|all| (name.clone(), all.join(",")))
        };
        (self.args.iter().flat_map(words).collect(), self.env.iter().filter_map(variable).collect())
    }

    fn setting(&self, name: &str, given: &[String], home: &Path) -> Option<Vec<String>> {
        let (key, setting) = self.settings.get_key_value(name.strip_prefix("user_config.")?)?;
        let start = format!("--{key}=");
        let typed: Vec<_> = given.iter().filter_map(|word| word.strip_prefix(&start)).collect();
        if !typed.is_empty() {
            return Some(typed.into_iter().map(str::to_owned).collect());
        }
        let usual = &setting.default;
        let all = usual.as_array().map_or(std::slice::from_ref(usual), Vec::as_slice);
        let text = |value: &Value| match value {
            Value::String(text) => replace(text, |name| self.place(name, home)),
            other => other.to_string(),
        };
        Some(all.iter().filter(|value| !value.is_null()).map(text).collect())
    }

    fn place(&self, name: &str, home: &Path) -> Option<String> {
        let path = match name {
            "__dirname" => self.folder.clone(),
            "HOME" => home.to_owned(),
            "DESKTOP" => home.join("Desktop"),
            "DOCUMENTS" => home.join("Documents"),
            "DOWNLOADS" => home.join("Downloads"),
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.into(),
            _ => return None,
        };
        Some(path.display().to_string())
    }
}

/// `text` with each `${NAME}` that `value_of` knows. What is filled in is not read again.
fn replace(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = text.split("${");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        match piece.split_once('}').and_then(|(name, rest)| Some((value_of(name)?, rest))) {
            Some((value, rest)) => done + &value + rest,
            None => done + "${" + piece,
        }
    })
}
