//! From a line to a message, refusing whatever two readers could understand differently.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use vetgate_model::json::has_more_values;

use crate::protocol::code;
use crate::{Fields, Id, Invalid, Message, Notification, Request, RpcError};

const ENVELOPE: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
/// In one message, and in all the pages of one list.
pub(crate) const MOST_VALUES: usize = 4_000_000;

/// The members of a message. Nearly every line is read straight into this, in one pass.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    #[serde(default, deserialize_with = "even_if_null")]
    id: Option<Id>,
    method: Option<String>,
    params: Option<Fields>,
    result: Option<Fields>,
    error: Option<Fields>,
}

#[derive(Deserialize)]
struct Addressed {
    id: Id,
}

#[derive(Deserialize)]
struct Outline {
    id: Option<Id>,
    method: Option<IgnoredAny>,
}

/// Refuses a line with more than [`MOST_VALUES`], before any of them is held in memory.
pub(crate) fn check_values(line: &str) -> Result<(), Invalid> {
    if !has_more_values(line, MOST_VALUES) {
        return Ok(());
    }
    let is_object = line.trim_start().starts_with('{');
    let outline = is_object.then(|| serde_json::from_str::<Outline>(line).ok()).flatten();
    Err(Invalid {
        code: code::INVALID_REQUEST,
        problem: format!("a message is past the limit of {MOST_VALUES} values"),
        has_method: outline.as_ref().is_some_and(|it| it.method.is_some()),
        id: outline.and_then(|it| it.id).filter(Id::is_valid),
    })
}

fn even_if_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Id>, D::Error> {
    Id::deserialize(from).map(Some)
}

impl Message {
    /// A result may still repeat a key further in: one entry of a list must not spoil the rest.
    /// Ask [`Fields::repeats_a_key`] before passing one on.
    pub fn parse(line: &str) -> Result<Self, Invalid> {
        check_values(line)?;
        let is_object = line.trim_start().starts_with('{');
        let usual = serde_json::from_str::<Envelope<'_>>(line).ok().filter(|_| is_object);
        match usual.map(|it| it.into_message(None).and_then(unambiguous)) {
            Some(Ok(message)) => Ok(message),
            _ => parse_unusual(line),
        }
    }
}

/// Reads member by member, to keep unknown ones or to say what is wrong.
fn parse_unusual(line: &str) -> Result<Message, Invalid> {
    let members = Fields::parse(line).map_err(|error| {
        let (code, problem) = match error.is_data() {
            true if line.trim_start().starts_with('[') => {
                (code::INVALID_REQUEST, "an array is not a message".to_owned())
            }
            true => (code::INVALID_REQUEST, error.to_string()),
            false => (code::PARSE_ERROR, error.to_string()),
        };
        // Where some key other than `id` is repeated, it is still clear whom to answer.
        let id = serde_json::from_str::<Addressed>(line).ok().map(|it| it.id);
        let keys = serde_json::from_str::<HashMap<String, IgnoredAny>>(line);
        let has_method = keys.is_ok_and(|keys| keys.contains_key("method"));
        let id = id.filter(|id| id.is_valid() && line.trim_start().starts_with('{'));
        Invalid { code, problem, id, has_method }
    })?;
    let (id, has_method) =
        (members.get("id").filter(Id::is_valid), members.raw("method").is_some());
    let message = from_members(members).and_then(unambiguous);
    message.map_err(|problem| Invalid { code: code::INVALID_REQUEST, problem, id, has_method })
}

fn unambiguous(message: Message) -> Result<Message, String> {
    let is_result = matches!(&message, Message::Response(it) if it.outcome.is_ok());
    match !is_result && message.body().repeats_a_key() {
        true => Err("a key appears twice".to_owned()),
        false => Ok(message),
    }
}

fn from_members(mut members: Fields) -> Result<Message, String> {
    if members.has_lookalike_of(&ENVELOPE) {
        return Err("a key differs from a JSON-RPC key only in case".to_owned());
    }
    let member = |key| members.raw(key).filter(|raw| raw.get() != "null");
    let object = |key| {
        let read = |raw: &RawValue| Fields::parse(raw.get());
        member(key).map(read).transpose().map_err(|error| format!("`{key}`: {error}"))
    };
    let method = member("method").map(|_| members.get("method").ok_or("`method` must be a string"));
    let envelope = Envelope {
        jsonrpc: members.get::<String>("jsonrpc").unwrap_or_default().into(),
        id: members.get("id"),
        method: method.transpose()?,
        params: object("params")?,
        result: object("result")?,
        error: object("error")?,
    };
    ENVELOPE.into_iter().for_each(|key| drop(members.remove(key)));
    envelope.into_message((!members.is_empty()).then(|| Box::new(members)))
}

impl Envelope<'_> {
    fn into_message(self, beside: Option<Box<Fields>>) -> Result<Message, String> {
        let body = |mut body: Fields| {
            body.beside = beside;
            body
        };
        if self.jsonrpc != "2.0" {
            return Err("`jsonrpc` must be \"2.0\"".to_owned());
        }
        let Some(method) = self.method else {
            let outcome = match (self.result, self.error) {
                (Some(result), None) => Ok(body(result)),
                (None, Some(error)) => Err(RpcError(body(error))),
                _ => return Err("a response needs either `result` or `error`".to_owned()),
            };
            return Ok(Message::response(self.id.unwrap_or_else(Id::null), outcome));
        };
        let params = body(self.params.unwrap_or_default());
        match self.id {
            None => Ok(Message::Notification(Notification { method, params })),
            Some(id) if id.is_valid() => Ok(Message::Request(Request { id, method, params })),
            Some(_) => Err("`id` must be a string or a number".to_owned()),
        }
    }
}
