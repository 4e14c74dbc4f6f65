//! The gate: what may start, what is listed and what is relayed.
//!
//! [`admission`], [`Baseline`] and [`Conversation`] decide, and do no I/O. [`relay`] drives them
//! over standard input and output.

pub mod admission;
mod attach;
mod baseline;
mod batches;
mod books;
mod call;
mod conversation;
mod dialect;
mod flow;
mod modern;
pub mod relay;
#[cfg(test)]
mod samples;
mod session;
mod sieve;
mod turns;
mod upstream;

pub use admission::{Admission, Case};
pub use attach::{AttachError, Inspection, cleared_findings, inspect};
pub use baseline::{Authority, Baseline, Given};
pub use books::{Books, Objection};
pub use call::{Guarded, Terms, wording};
pub use conversation::{Conversation, Legacy};
pub use flow::{FlowPath, Player};
pub use session::{Action, Cause, Closure, Order, STATUS_TOOL, Session};
