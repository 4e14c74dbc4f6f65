//! A language model's opinion of a tool's risk, and of whether its text is poisoned.
//!
//! The tool's author writes what the model reads, and can sway it. So an opinion may only ever be
//! used to tighten.
//!
//! Start with [`Augmenter`], which asks an [`Endpoint`] and keeps each [`Opinion`].

mod answer;
mod augmenter;
mod cache;
mod error;
mod excerpt;
mod prompt;
mod suspicion;

pub use answer::{Nonsense, Opinion};
pub use augmenter::Augmenter;
pub use error::AugmentError;
pub use vetgate_net::chat::Endpoint;
