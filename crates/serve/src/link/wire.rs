//! What passes between a link and its server, be that a process or a connection.

use vetgate_gate::Given;
use vetgate_mcp::{Message, Output};

/// What the threads around a server tell its link.
pub(super) enum Heard {
    Started(Box<dyn Wire>, Given),
    Output(Output),
    /// The ledger has new sightings.
    Sighted,
    /// It completes "NAME could not be started: …", or "has stopped".
    Ended(String),
}

/// The way to a running server. Dropping it ends the server.
pub(super) trait Wire: Send {
    /// Says whether the server still takes its input.
    fn send(&mut self, message: &Message) -> bool;
    fn hear(&mut self, _output: &Output) {}
}
