//! What MCP servers a machine has, and which of them bypass the gate. Nothing here starts one.
//!
//! Start with [`Inventory`]: a [`Sighting`] for each entry of a client, with its [`Concern`]s.
//! [`running_servers`] looks at processes, and [`Enforcement`] writes a client's own allowlist.

mod concern;
mod enforce;
mod flow;
mod origin;
mod processes;
mod running;
mod secrets;
mod sighting;

pub use concern::{Concern, ConcernKind};
pub use enforce::{Enforced, Enforcement};
pub use flow::Flow;
pub use running::{Running, running_servers};
pub use secrets::{plain_secrets, plain_variables};
pub use sighting::{Inventory, Sighting, shown_launch};
