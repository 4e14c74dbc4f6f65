//! Rules over server-written text.
//!
//! `disguise` finds text under disguises, `language` reads sentences as concepts, and each of the
//! `rules` weighs one kind of order. `scan` makes one finding for each rule and string of a
//! definition. A result is long and seldom hostile, so `glance` first picks the places to read.

mod custom;
mod disguise;
mod finding;
mod glance;
mod language;
mod names;
mod owasp;
mod results;
mod rules;
mod scan;
mod scanner;
mod script;
mod triaged;
mod walk;
mod wording;

pub use custom::RuleError;
pub use disguise::decode_base64;
pub use finding::finding_id;
#[doc(hidden)]
pub use language::model::features;
pub use names::{Collision, ServerTools};
pub use owasp::Owasp;
pub use rules::{RULES, Rule};
pub use scan::OVERFLOW_RULE;
pub use scanner::{Passage, Scanner};
pub use triaged::{ids_at, still_confirmed};
