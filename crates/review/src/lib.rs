//! Reviewing a server: [`review`] gathers evidence into a [`Draft`], and [`Draft::sheet`] grades it.
//!
//! Grading is a pure function of the draft and the decisions on record, so a reviewer's grade
//! takes effect without starting the server again.

mod baseline;
mod briefing;
mod checklist;
mod credentials;
mod delta;
mod draft;
mod error;
mod examine;
mod grading;
mod hints;
mod inquiry;
mod keys;
mod options;
mod permissions;
mod reader;
mod release_notes;
mod remedy;
mod stage;
mod staging;
mod steps;
mod trial;

pub use briefing::{briefing, gaps};
pub use checklist::checklist;
pub use delta::Delta;
pub use draft::{Draft, Evidence, Previous};
pub use error::ReviewError;
pub use examine::{Examined, examine, rehearse, review};
pub use grading::{Grader, can_be_mitigated};
pub use hints::start_hints;
pub use inquiry::{Inquiry, Namespace, Origin, Reading};
pub use keys::{KeySearch, embedded_keys};
pub use options::Options;
pub use permissions::Permission;
pub use reader::{READER_COMMAND, read_code, serve_reader};
pub use remedy::{Proposal, Wishes, propose};
pub use stage::{Confinement, Grants};
pub use staging::{Scenario, StagedCopy, Staging};
pub use steps::poisoning::CHANGE_RULE;
pub use steps::staging::REVIEW_AGAIN;
pub use steps::updates::asks_for_a_reason;

/// A thread's result. Its panic goes on in this one.
fn joined<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
