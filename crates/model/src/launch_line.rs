//! A command as people type it, taken apart.

use std::collections::BTreeMap;

use crate::fetch::{BundleRequest, FetchRequest};
use crate::{Ecosystem, ServerId};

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
