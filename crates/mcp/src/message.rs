//! JSON-RPC messages.

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::Fields;
use crate::protocol::meta;

/// A request's id, exactly as its sender wrote it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id(Box<RawValue>);

impl Id {
    pub fn null() -> Self {
        Self(RawValue::NULL.to_owned())
    }

    pub fn as_number(&self) -> Option<u64> {
        self.0.get().parse().ok()
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.0.get().starts_with(|first: char| matches!(first, '"' | '-' | '0'..='9'))
    }
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        RawValue::from_string(number.to_string()).map_or_else(|_| Self::null(), Self)
    }
}

impl PartialEq for Id {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

#[derive(Clone, Debug)]
pub enum Message {
    Request(Request),
    Notification(Notification),
    Response(Response),
}

#[derive(Clone, Debug)]
pub struct Request {
    pub id: Id,
    pub method: String,
    pub params: Fields,
}

#[derive(Clone, Debug)]
pub struct Notification {
    pub method: String,
    pub params: Fields,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub id: Id,
    pub outcome: Result<Fields, RpcError>,
}

/// The `error` member of a response.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct RpcError(pub Fields);

impl RpcError {
    pub fn new(code: i64, message: &str) -> Self {
        Self(Fields::of(&json!({ "code": code, "message": message })))
    }

    pub fn with_data(self, data: &Value) -> Self {
        Self(self.0.with("data", data))
    }

    pub fn code(&self) -> Option<i64> {
        self.0.get("code")
    }

    pub fn message(&self) -> String {
        self.0.get("message").unwrap_or_default()
    }
}

/// Why a line is not a message.
#[derive(Clone, Debug)]
pub struct Invalid {
    pub code: i64,
    pub problem: String,
    /// The id, where the line is clear enough to have one.
    pub id: Option<Id>,
    /// Whether the line names a method, and so is not an answer.
    pub has_method: bool,
}

impl Fields {
    /// The result of a tool call that says only `text`.
    pub fn tool_result(text: &str, is_error: bool) -> Self {
        Self::of(&json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
    }

    /// With `_meta` naming the subscription that the message belongs to.
    pub fn for_subscription(self, id: &Id) -> Self {
        let stamp = self.get::<Self>("_meta").unwrap_or_default();
        self.with("_meta", &stamp.with(meta::SUBSCRIPTION_ID, id))
    }
}

impl Request {
    /// Whether its `_meta` names a protocol version, as that of each modern request does.
    pub fn is_stamped(&self) -> bool {
        let stamp = self.params.get::<Fields>("_meta");
        stamp.is_some_and(|it| it.raw(meta::PROTOCOL_VERSION).is_some())
    }
}

impl Message {
    pub fn request(id: impl Into<Id>, method: &str, params: Fields) -> Self {
        Self::Request(Request { id: id.into(), method: method.to_owned(), params })
    }

    pub fn notification(method: &str, params: Fields) -> Self {
        Self::Notification(Notification { method: method.to_owned(), params })
    }

    pub fn response(id: Id, outcome: Result<Fields, RpcError>) -> Self {
        Self::Response(Response { id, outcome })
    }

    /// The message as one line, ending in a line feed.
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = Vec::new();
        self.write_line(&mut line);
        line
    }

    /// Adds [`Self::to_line`] to `bytes`.
    pub fn write_line(&self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.reserve(self.body().size() + 128);
        // Nothing in a message can fail to be written to memory.
        let _ = serde_json::to_writer(&mut *bytes, self);
        // JSON allows line ends between tokens, and a reader would end the message there.
        if memchr::memchr2(b'\r', b'\n', bytes.get(start..).unwrap_or_default()).is_some() {
            let line = bytes.split_off(start);
            bytes.extend(line.into_iter().filter(|byte| !matches!(byte, b'\r' | b'\n')));
        }
        bytes.push(b'\n');
    }

    pub(crate) fn body(&self) -> &Fields {
        match self {
            Self::Request(Request { params, .. })
            | Self::Notification(Notification { params, .. }) => params,
            Self::Response(Response { outcome: Ok(body) | Err(RpcError(body)), .. }) => body,
        }
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("jsonrpc", "2.0")?;
        match self {
            Self::Request(Request { id, method, params }) => {
                map.serialize_entry("id", id)?;
                map.serialize_entry("method", method)?;
                map.serialize_entry("params", params)?;
            }
            Self::Notification(Notification { method, params }) => {
                map.serialize_entry("method", method)?;
                if !params.is_empty() {
                    map.serialize_entry("params", params)?;
                }
            }
            Self::Response(Response { id, outcome }) => {
                map.serialize_entry("id", id)?;
                match outcome {
                    Ok(result) => map.serialize_entry("result", result)?,
                    Err(error) => map.serialize_entry("error", error)?,
                }
            }
        }
        for (key, value) in self.body().beside.iter().flat_map(|it| it.members()) {
            map.serialize_entry(key, value)?;
        }
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn again(line: &str) -> String {
        String::from_utf8(Message::parse(line).unwrap().to_line()).unwrap()
    }

    #[test]
    fn each_kind_of_message_survives() {
        for line in [
            r#"{"jsonrpc":"2.0","id":0,"method":"a","params":{"n":18446744073709551617}}"#,
            r#"{"jsonrpc":"2.0","method":"b"}"#,
            r#"{"jsonrpc":"2.0","id":1,"result":{},"trace":[1e999]}"#,
            r#"{"jsonrpc":"2.0","id":"x","result":{"odd":[1.0]}}"#,
            r#"{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"m"}}"#,
        ] {
            assert_eq!(again(line), format!("{line}\n"));
        }
    }

    #[test]
    fn a_carriage_return_cannot_hide_a_second_message() {
        let hidden = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call"}"#;
        let line =
            format!(r#"{{"jsonrpc":"2.0","method":"a","params":{{"x":[{0}{hidden}{0}]}}}}"#, '\r');
        assert!(!again(&line).contains('\r'));
    }

    #[test]
    fn an_ambiguous_request_is_refused_with_its_id() {
        let line = r#"{"jsonrpc":"2.0","id":7,"method":"a","params":{"name":"x","NAME":"y"}}"#;
        let invalid = Message::parse(line).unwrap_err();
        assert_eq!((invalid.id, invalid.has_method), (Some(7.into()), true));
        assert!(Message::parse(r#"{"jsonrpc":"2.0","id":1,"Method":"a","result":{}}"#).is_err());
        let deep = r#"{"jsonrpc":"2.0","id":7,"method":"a","params":{"a":[{"b":1,"\u0062":2}]}}"#;
        assert_eq!(Message::parse(deep).unwrap_err().id, Some(7.into()));
        assert!(Message::parse("[]").unwrap_err().problem.contains("array"));
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn writing_is_stable(method in ".*", key in ".*", value in ".*", id in any::<u64>()) {
            let line = Message::request(id, &method, Fields::default().with(&key, &value)).to_line();
            let line = String::from_utf8(line).unwrap();
            prop_assert_eq!(line.matches('\n').count(), 1);
            prop_assert_eq!(again(&line), line);
        }
    }
}
