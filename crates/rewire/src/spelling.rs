//! The keys of an entry that rewiring reads and writes.

use vetgate_clients::CommandShape;

/// Keys that may say how a server is reached.
pub(crate) const KIND_KEYS: [&str; 3] = ["type", "transport", "transportType"];

/// The keys that lead to the program, and those that lead to the list of its arguments.
pub(crate) fn command_keys(shape: CommandShape) -> [&'static [&'static str]; 2] {
    match shape {
        CommandShape::Separate => [&["command"], &["args"]],
        CommandShape::Cmd => [&["cmd"], &["args"]],
        CommandShape::List => [&["command"], &["command"]],
        CommandShape::Nested => [&["command", "path"], &["command", "args"]],
    }
}
