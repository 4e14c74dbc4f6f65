//! What a server's sandbox has lately denied it, for `doctor` and `remediate`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_files::{Access, check_version, read_versioned, to_pretty_json, write_atomic};
use vetgate_model::{Launch, Sandbox};

use crate::places::file_stem;
use crate::{Located, Places, StateError};

const DENIALS_VERSION: u32 = 1;
const MOST_KEPT: usize = 50;

/// A grant that a server lacks. Paths are spelled as in an entry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Want {
    Read(String),
    Write(String),
    Host(String),
    Helper(String),
    /// `setting` of the credential `name` would have to hold `value`.
    Credential {
        name: String,
        setting: String,
        value: String,
    },
}

impl Want {
    /// What the setting would have to hold. Empty for a flag.
    pub fn value(&self) -> &str {
        let (Self::Read(value)
        | Self::Write(value)
        | Self::Host(value)
        | Self::Helper(value)
        | Self::Credential { value, .. }) = self;
        value
    }

    /// What to do to the entry of `launch`, unless it has that already. A key can be set only once,
    /// so the line holds what the entry grants so far.
    pub fn step(&self, table: &str, launch: &Launch) -> Option<String> {
        let (guards, sandbox) = (&launch.guards, launch.guards.sandbox.clone().unwrap_or_default());
        let is_bare = sandbox == Sandbox::default()
            && matches!(self, Self::Read(_) | Self::Write(_) | Self::Host(_));
        let held = match self {
            Self::Read(_) => sandbox.read,
            Self::Write(_) => sandbox.write,
            Self::Host(_) => sandbox.hosts,
            Self::Helper(_) => launch.helpers.clone(),
            Self::Credential { name, setting, .. } => {
                let grant = guards.grants_of(name).next().cloned().unwrap_or_default();
                match setting.as_str() {
                    "hosts" => grant.hosts,
                    "methods" => grant.methods,
                    "paths" => grant.paths,
                    "tools" => grant.tools,
                    _ => Vec::new(),
                }
            }
        };
        let line = self.line(table, &held);
        (!held.iter().any(|it| it == self.value())).then(|| match held.is_empty() {
            true if is_bare => format!("add {line}, in place of any `sandbox = true`"),
            true => format!("add {line}"),
            false => format!("change its line to {line}"),
        })
    }

    fn line(&self, table: &str, held: &[String]) -> String {
        let values = held.iter().map(String::as_str).chain([self.value()]);
        let list = toml_edit::Array::from_iter(values);
        match self {
            Self::Read(_) => format!("read = {list} under [{table}.sandbox]"),
            Self::Write(_) => format!("write = {list} under [{table}.sandbox]"),
            Self::Host(_) => format!("hosts = {list} under [{table}.sandbox]"),
            Self::Helper(_) => format!("helpers = {list} under [{table}]"),
            Self::Credential { name, setting, value } => {
                let value = if value.is_empty() { "true".to_owned() } else { list.to_string() };
                format!("{setting} = {value} under [[{table}.credentials]] for {name}")
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    /// Completes "the sandbox kept it from …".
    pub what: String,
    /// `None` where no line of config would help.
    pub want: Option<Want>,
}

impl Denial {
    /// A sentence for the owner of `located`, with what would allow it.
    pub fn explained(&self, located: &Located) -> String {
        let step =
            self.want.as_ref().zip(located.declared.as_ref()).and_then(|(want, declared)| {
                want.step(&declared.table(), &located.candidate.launch)
            });
        let step = step.map(|it| format!(". To allow that, {it}")).unwrap_or_default();
        format!("its sandbox kept it from {}{step}", self.what)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    denials: Vec<Denial>,
    #[serde(default)]
    appeared: Vec<String>,
}

impl Places {
    /// It is keyed by the launch, so a change to the entry starts afresh.
    fn denials_path(&self, located: &Located) -> PathBuf {
        let candidate = &located.candidate;
        let key = json!([candidate.server, candidate.launch_digest]);
        self.state.join("denials").join(file_stem(&candidate.server, &key) + ".json")
    }

    fn stored_denials(&self, located: &Located) -> Result<Stored, StateError> {
        Ok(read_versioned(&self.denials_path(located), DENIALS_VERSION)?.unwrap_or_default())
    }

    /// Oldest first.
    pub fn denials(&self, located: &Located) -> Result<Vec<Denial>, StateError> {
        Ok(self.stored_denials(located)?.denials)
    }

    /// The obeyed files that appeared while the server ran, where it could write.
    pub fn appeared(&self, located: &Located) -> Result<Vec<String>, StateError> {
        Ok(self.stored_denials(located)?.appeared)
    }

    pub fn record_denial(&self, located: &Located, denial: &Denial) -> Result<(), StateError> {
        self.update_denials(located, |it| put_last(&mut it.denials, denial.clone()))
    }

    pub fn record_appearance(&self, located: &Located, path: &str) -> Result<(), StateError> {
        self.update_denials(located, |it| put_last(&mut it.appeared, path.to_owned()))
    }

    fn update_denials(
        &self,
        located: &Located,
        change: impl FnOnce(&mut Stored),
    ) -> Result<(), StateError> {
        let (_lock, path) = (self.lock("denials")?, self.denials_path(located));
        check_version(&path, DENIALS_VERSION)?;
        let stored = self.stored_denials(located).unwrap_or_default();
        let mut stored = Stored { version: DENIALS_VERSION, ..stored };
        change(&mut stored);
        Ok(write_atomic(&path, to_pretty_json(&path, &stored)?.as_bytes(), Access::Private)?)
    }
}

fn put_last<T: PartialEq>(kept: &mut Vec<T>, new: T) {
    kept.retain(|it| *it != new);
    kept.push(new);
    kept.drain(..kept.len().saturating_sub(MOST_KEPT));
}
