//! Telling secrets from settings, and keeping them out of text.
//!
//! A secret becomes a slot that may change without a new review. So both errors matter: a missed
//! secret lands in a committed sheet, and a setting taken for a secret changes unnoticed.
//!
//! [`in_arguments`] and [`in_variable`] find each [`Secret`] of a launch. [`dummy()`] stands in for
//! one, and a [`Redactor`] takes them out of text.

mod dummy;
mod embedded;
mod hints;
mod json;
mod leaks;
mod names;
mod pairs;
mod prose;
mod redact;
mod shapes;
mod spans;
mod tokens;
mod urls;
mod values;
mod vocabulary;

pub use dummy::{dummy, is_marked, marked_dummy};
pub use embedded::{Embedded, Nature, keys_in_code, tokens_in_code};
pub use leaks::OWN_SECRET;
pub use redact::{Redactor, fill};
pub use spans::{Secret, in_arguments, in_variable, is_secret};
pub use values::is_placeholder;
