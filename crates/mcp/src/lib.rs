//! MCP messages, framing and protocol eras, and a client that lists what a server offers.
//!
//! Start with [`Message`], whose [`Fields`] keep each member as it was written. [`Lines`] frames
//! messages, [`adapter`] speaks to a modern server for a legacy client, and [`survey()`] is the
//! client.

pub mod adapter;
mod batch;
mod caller;
mod downgrade;
mod fields;
mod glance;
mod lines;
mod lists;
mod message;
mod output;
mod oversized;
pub mod protocol;
mod reading;
mod strings;
mod survey;
mod tokens;
mod wire;

pub use batch::Batch;
pub use caller::Caller;
pub use downgrade::downgrade;
pub use fields::Fields;
pub use glance::{Glance, glance};
pub use lines::{LINE_LIMIT, LineError, Lines};
pub use lists::{Entry, ListError, ListKind, Pages};
pub use message::{Id, Invalid, Message, Notification, Request, Response, RpcError};
pub use output::{Output, OutputError, ServerOutput};
pub use oversized::Oversized;
pub use strings::Spot;
pub use survey::{Survey, SurveyError, greeting_items, survey};
pub use tokens::{exact_value, nearest_value};
