//! What vetgate keeps: config layers, signed sheets, pins, decisions and the audit log.
//!
//! Start with [`Workspace`], which holds the layers as seen from one folder. It turns a name into a
//! [`Located`] server, and reads the [`Records`] about it. [`Places`] says where each file lies.

mod advisories;
mod archive;
pub mod audit;
mod clock;
mod code;
mod config;
mod decisions;
mod denials;
mod error;
mod grants;
pub mod imports;
mod list_index;
mod locate;
mod memory;
mod pins;
mod places;
mod publishers;
mod records;
mod retention;
mod revocation;
mod scan_rules;
mod signed;
mod stop;
mod taint;
mod tickets;
mod trust;
mod updates;
mod workspace;
mod wrapped;

pub use archive::Archive;
pub use code::{Obtained, Reuse};
pub use config::{
    CONFIG_FILE, Declared, DeclaredRule, FromClient, GateSettings, Handling, Layer, Policy,
    Revision, Webhook,
};
pub use decisions::read_decisions;
pub use denials::{Denial, Want};
pub use error::StateError;
pub use grants::{Grants, RuleStanding, TimedGrant};
pub use locate::{Extras, Located, Wanted};
pub use memory::{Block, BlockKind, Memory};
pub use pins::{PIN_VERSION, Pin};
pub use places::Places;
pub use publishers::read_overlay;
pub use records::Records;
pub use retention::Retention;
pub use revocation::{REVOCATION_VERSION, Revocation, Undone};
pub use signed::{Distrust, Signed, read_sheet, write_pair};
pub use stop::Stop;
pub use taint::{Taint, TaintKind};
pub use tickets::{Answer, HeldCall, Ticket};
pub use trust::{SignerList, Trust};
pub use updates::UpdateCheck;
pub use workspace::Workspace;
pub use wrapped::{WrapRecord, Wrapped};

/// The JSON Schema of `vetgate.toml`.
pub const CONFIG_SCHEMA: &str = include_str!("config/schema.json");
