//! What the gate decides, with no process behind it.
#![expect(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, reason = "these are tests")]

mod books;
mod conversation;
#[path = "../../src/samples/pins.rs"]
mod samples;
mod simulation;
