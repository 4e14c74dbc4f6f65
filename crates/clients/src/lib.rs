//! Where MCP clients keep their servers, and what those files say. Nothing here starts anything.
//!
//! [`CLIENTS`] is the one table. [`find_on_machine`] and [`find_under`] give [`ConfigFile`]s, and
//! each of those reads into a [`Config`]: servers, administrators' rules and auto-approvals.

mod approval;
mod client;
mod config;
mod document;
mod entry;
mod find;
mod gated;
mod machine;
mod pattern;
mod policy;
mod read_entry;
mod table;
mod variables;
mod walk;

pub use approval::{Approval, Approved};
pub use client::{Client, Dialect, Scope, Spelling};
pub use config::{Config, ConfigFile, LARGEST_CONFIG, Problem};
pub use document::{Step, Syntax};
pub use entry::{CommandShape, Entry, Launch, Remote, Stdio, Transport};
pub use find::{Found, find_in_project, find_on_machine, find_under, identify, is_client_config};
pub use gated::{GATES_VARIABLES, Gated, Inside};
pub use machine::{Machine, Platform};
pub use policy::{Matcher, Policy};
pub use table::CLIENTS;
pub use variables::{Variable, VariableKind, VariableSyntax};
