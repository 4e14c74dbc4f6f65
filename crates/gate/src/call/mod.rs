//! Whether one call of a pinned tool passes, is refused, or waits for a person.

mod guarded;
mod rates;
mod ruling;
mod terms;
#[cfg(test)]
mod tests;
mod tool;
pub mod wording;

pub use guarded::Guarded;
pub(crate) use rates::Rates;
pub(crate) use ruling::{Call, Concern, Ruling, Wider};
pub use terms::Terms;
pub(crate) use tool::Tool;
