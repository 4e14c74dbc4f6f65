//! A command as people type it, taken apart.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ServerId;
use crate::fetch::{BundleRequest, FetchRequest};

/// A package registry. Match on it without `_`, so that the compiler lists what a new one needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    Pypi,
}

impl Ecosystem {
    pub const ALL: [Self; 2] = [Self::Npm, Self::Pypi];

    pub fn purl_type(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "pypi",
        }
    }
}

/// A project's or an extra's name as PyPI compares it: the normal form of PEP 503.
pub fn normal_pypi_name(name: &str) -> String {
    let parts = name.split(['-', '_', '.']).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchLine {
    pub target: Target,
    /// The server's own arguments, after the launcher's. All but the first word, for a line that
    /// may run as typed.
    pub args: Vec<String>,
    /// Variables set on the line itself, as in `env KEY=value npx …`.
    pub env: BTreeMap<String, String>,
    /// URLs that a bridge such as `mcp-remote` forwards to. The server also stands for them.
    pub forwards_to: Vec<ServerId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Package(PackageRequest),
    Local(LocalCommand),
    Unpinned(UnpinnedCommand),
    /// A repository or an image. Where it cannot be fetched, the line runs as `typed`.
    Fetched {
        request: FetchRequest,
        typed: UnpinnedCommand,
    },
    Bundle {
        request: BundleRequest,
        server: ServerId,
    },
}

impl Target {
    /// The launch as typed, for a line that may run that way.
    pub fn as_typed(&self) -> Option<&UnpinnedCommand> {
        match self {
            Self::Unpinned(typed) | Self::Fetched { typed, .. } => Some(typed),
            Self::Package(_) | Self::Local(_) | Self::Bundle { .. } => None,
        }
    }
}

/// Registry packages to install, and the command among them to start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageRequest {
    pub ecosystem: Ecosystem,
    pub main: Requirement,
    /// Further packages, from `--with` or a second `--package`.
    pub extra: Vec<Requirement>,
    /// The executable to start. `None` is the main package's default one.
    pub command: Option<String>,
    /// Launcher options that change where packages come from, each as `--option=value`.
    pub indexes: Vec<String>,
    /// The Python version asked for with `--python`.
    pub python: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    /// The registry's normal form of the real name, never an alias.
    pub name: String,
    /// A version, range or tag. `None` floats, as `latest` does.
    pub version: Option<String>,
    /// Python extras, sorted.
    pub extras: Vec<String>,
}

/// A program on this machine, or a script and the interpreter that runs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalCommand {
    /// The interpreter and its own options, as typed. Empty when `code` is started directly.
    pub interpreter: Vec<String>,
    /// The script or program, as typed.
    pub code: String,
}

/// A launch whose code vetgate cannot pin. It runs as `program` with the line's `args`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnpinnedCommand {
    pub program: String,
    /// The image or repository, where the line names one; otherwise the program.
    pub server: ServerId,
    /// Completes "its code is not pinned, because …".
    pub reason: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_holds_every_ecosystem() {
        // serde's complaint quotes the unknown name, and then each known one.
        let complaint = serde_json::from_str::<Ecosystem>(r#""?""#).unwrap_err().to_string();
        let known: Vec<_> = complaint.split('`').skip(3).step_by(2).collect();
        assert_eq!(serde_json::json!(known), serde_json::json!(Ecosystem::ALL));
    }
}
