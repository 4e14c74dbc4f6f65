//! From a declared server to its subject: what it is, how it starts, and what it lists.
//!
//! Start with [`Candidate`], which an entry becomes with nothing downloaded. Its [`Invocation`] is
//! what the server is really given, [`observe_twice`] learns what it lists, and [`subject_of`]
//! digests it all.

mod candidate;
mod client;
mod data;
mod difference;
mod digest;
mod error;
mod fetched;
mod granted;
mod host;
mod invocation;
mod keys;
mod loader;
mod observe;
mod other_clients;
mod remote;
mod roots;
mod slots;
mod spelled;
mod stderr;
mod template;
mod words;

pub use candidate::{Candidate, Code, Origin};
pub use client::{ClientStart, HEADER_VARIABLE, URL_VARIABLE};
pub use difference::{artifact_difference, launch_differences};
pub use digest::{is_consistent, subject_of};
pub use error::SubjectError;
pub use fetched::Fetched;
pub use granted::Named;
pub use host::{Host, key_for};
pub use invocation::Invocation;
pub use keys::{Key, new_placeholder};
pub use loader::{is_loader, loads_code};
pub use observe::{Observed, StartFailure, Started, TIME_ZONES, observe_twice, without_secrets};
pub use remote::{BRIDGE_COMMAND, BridgePlan, PLAN_VARIABLE, RemoteServer};
pub use spelled::{in_header, masked_command, secret_values_in, secrets_in};
pub use stderr::{StderrTail, inert_line};
pub use vetgate_oauth::{Keeping, Vault};
