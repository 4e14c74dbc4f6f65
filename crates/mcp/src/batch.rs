//! Several messages on one line, as a JSON array.

use serde_json::value::RawValue;

use crate::protocol::code;
use crate::reading::check_values;
use crate::{Invalid, Message};

const MOST_MEMBERS: usize = 1000;

/// The members of a batch, each read by itself.
pub struct Batch(pub Vec<Result<Message, Invalid>>);

impl Batch {
    /// `None` if `line` does not open an array.
    pub fn parse(line: &str) -> Option<Result<Self, Invalid>> {
        let invalid = |code, problem| Err(Invalid { code, problem, id: None, has_method: false });
        line.trim_start().starts_with('[').then(|| {
            check_values(line)?;
            match serde_json::from_str::<Vec<&RawValue>>(line) {
                Err(error) => invalid(code::PARSE_ERROR, error.to_string()),
                Ok(members) if (1..=MOST_MEMBERS).contains(&members.len()) => {
                    Ok(Self(members.iter().map(|member| Message::parse(member.get())).collect()))
                }
                Ok(_) => invalid(
                    code::INVALID_REQUEST,
                    format!("a batch needs from 1 to {MOST_MEMBERS} members"),
                ),
            }
        })
    }

    /// `messages` as one line, ending in a line feed.
    pub fn line_of(messages: &[Message]) -> Vec<u8> {
        let lines: Vec<_> = messages.iter().map(Message::to_line).collect();
        let members: Vec<_> = lines.iter().map(|line| line.trim_ascii_end()).collect();
        [b"[", members.join(&b',').as_slice(), b"]\n"].concat()
    }
}
