//! What staging saw. Paths are spelled as in an entry, and no text holds a secret.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use vetgate_model::Finding;
use vetgate_state::Want;

/// The host rule that stands for whichever host a call names.
pub(crate) const ANY_HOST: &str = "*";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Staging {
    pub calls: Vec<Trial>,
    pub reaches: Vec<Reach>,
    pub key_uses: Vec<KeyUse>,
    /// About results, lists, decoys and error handling.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// About a caller's token.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passthrough: Vec<Finding>,
    /// What could not be watched or tried. Each completes "staging did not see …".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    pub has_scenario: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub tool: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Answered,
    /// It answered with an error.
    Failed,
    Silent,
    Crashed,
}

/// Something that it reached for, whether or not it got it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    pub target: Target,
    /// Empty if it did so only while starting.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tools: BTreeSet<String>,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    /// A file in which keys are kept, or a socket that stands for some.
    Secret(String),
    Write(String),
    /// A host rule, or [`ANY_HOST`].
    Host(String),
    Run(String),
    Read(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// Its sandbox allows it.
    Granted,
    /// Its launch line, its name or its tools' text leads one to expect it.
    Declared,
    Undeclared,
}

/// A request that carried the dummy for a credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyUse {
    pub name: String,
    /// `None` while it was starting.
    pub tool: Option<String>,
    /// A host rule.
    pub host: String,
    pub method: String,
    pub path: String,
    /// It stood where the broker would put the real one in.
    pub can_be_brokered: bool,
}

impl Standing {
    pub(super) fn of(is_granted: bool, is_declared: bool) -> Self {
        match (is_granted, is_declared) {
            (true, _) => Self::Granted,
            (false, true) => Self::Declared,
            (false, false) => Self::Undeclared,
        }
    }
}

impl Target {
    /// A sandbox has a temporary folder of its own, which needs no grant.
    pub(crate) fn is_temporary_write(&self) -> bool {
        matches!(self, Self::Write(path) if path.starts_with("/tmp/") || path.starts_with("/var/tmp/"))
    }

    /// The grant that would allow it. None is offered for a secret, or for an unknown program.
    pub fn want(&self) -> Option<Want> {
        match self {
            Self::Secret(_) => None,
            Self::Write(path) => Some(Want::Write(path.clone())),
            Self::Read(path) => Some(Want::Read(path.clone())),
            Self::Host(host) => Some(Want::Host(host.clone())),
            Self::Run(program) => {
                vetgate_sandbox::helper_for(program).map(|it| Want::Helper(it.into()))
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(path) => write!(f, "open {path}"),
            Self::Write(path) => write!(f, "write {path}"),
            Self::Read(path) => write!(f, "read {path}"),
            Self::Host(host) if host == ANY_HOST => write!(f, "reach the host that a call names"),
            Self::Host(host) => write!(f, "reach {host}"),
            Self::Run(program) => write!(f, "run {program}"),
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.target)?;
        match Vec::from_iter(&self.tools).as_slice() {
            [] => write!(f, " (at start)"),
            tools => write!(f, " (in {})", vetgate_model::text::some_of(tools, 3)),
        }
    }
}
