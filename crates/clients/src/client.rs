//! What a row of the table can say.

use serde::{Deserialize, Serialize};

use crate::approval::ApprovalKey;
use crate::policy::PolicyKeys;
use crate::{CommandShape, Platform, VariableSyntax};

#[derive(Debug)]
pub struct Client {
    /// Stable, for JSON and options: `claude-code`.
    pub id: &'static str,
    pub name: &'static str,
    pub dialect: Dialect,
    pub spelling: Spelling,
    /// The references that the client fills in. The first one spells an environment variable.
    pub variables: &'static [VariableSyntax],
    /// It is started from a desktop, where `PATH` is short.
    pub is_desktop: bool,
    pub(crate) places: &'static [Place],
    /// Key paths to the servers. `*` is any key, and the empty path is the whole document.
    pub(crate) servers: &'static [&'static str],
    pub(crate) approvals: &'static [ApprovalKey],
    pub(crate) policy: PolicyKeys,
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Client {}

/// The keys and words with which a client writes an entry. Reading takes every spelling.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    pub shape: CommandShape,
    pub env: &'static str,
    /// The `type` of a server that the client starts.
    pub local_kind: &'static str,
    pub url: &'static str,
    pub headers: &'static str,
    /// The `type` of a server at a URL.
    pub remote_kind: &'static str,
}

/// What a client's entries mean, where that differs from the usual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `command`, `args`, `env`; `url`, `headers`; an optional `type`.
    Standard,
    /// As `Standard`, but `httpUrl` is HTTP and a bare `url` is SSE.
    Gemini,
    /// `command`, `args`, `env`, `env_vars`; `url`, `http_headers`, `bearer_token_env_var`.
    Codex,
    /// `type` is `local` or `remote`, `command` is a list, and variables are in `environment`.
    Opencode,
    /// `cmd`, `args`, `envs`; `uri`; `type` is required.
    Goose,
    /// As `Standard`, but the servers are a list, and each has a `name`.
    Continue,
    /// As `Standard`, but `disabled` is ignored, and `command` may be `{path, args, env}`.
    Zed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// An administrator's file.
    Managed,
    User,
    Project,
    /// Installed by the client, which may replace it at an update.
    Plugin,
}

impl Scope {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Managed => "managed",
            Self::User => "user",
            Self::Project => "project",
            Self::Plugin => "plugin",
        }
    }
}

/// One file, or a pattern of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) scope: Scope,
    pub(crate) path: &'static str,
    pub(crate) platform: Option<Platform>,
    /// In place of the client's usual key paths.
    pub(crate) servers: Option<&'static [&'static str]>,
    /// The name alone gives it away, wherever it lies, but no client reads it there unasked.
    pub(crate) is_loose: bool,
}

const fn place(scope: Scope, path: &'static str) -> Place {
    Place { scope, path, platform: None, servers: None, is_loose: false }
}

pub(crate) const fn user(path: &'static str) -> Place {
    place(Scope::User, path)
}

pub(crate) const fn project(path: &'static str) -> Place {
    place(Scope::Project, path)
}

pub(crate) const fn plugin(path: &'static str) -> Place {
    place(Scope::Plugin, path)
}

pub(crate) const fn managed(path: &'static str) -> Place {
    place(Scope::Managed, path)
}

pub(crate) const fn loose(name: &'static str) -> Place {
    Place { is_loose: true, ..project(name) }
}

impl Place {
    pub(crate) const fn on(self, platform: Platform) -> Self {
        Self { platform: Some(platform), ..self }
    }

    pub(crate) const fn servers(self, paths: &'static [&'static str]) -> Self {
        Self { servers: Some(paths), ..self }
    }

    /// It holds approvals or rules, and no servers.
    pub(crate) const fn settings(self) -> Self {
        self.servers(&[])
    }
}
