//! JSON that every reader understands the same way.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Parses `text`, refusing an object that repeats a key: readers differ on which one counts.
pub fn parse_unambiguous(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).map(|Unambiguous(value)| value)
}

/// How many values `text` holds, found without parsing it. An empty list or object counts twice.
///
/// Parsed, the smallest value takes forty times its length, so a limit on bytes alone bounds little.
pub fn count_values(text: &str) -> usize {
    let (mut values, mut is_in_string) = (1, false);
    for piece in text.split('"') {
        if is_in_string {
            is_in_string = piece.bytes().rev().take_while(|it| *it == b'\\').count() % 2 == 1;
        } else {
            values += piece.bytes().filter(|it| matches!(it, b',' | b'[' | b'{')).count();
            is_in_string = true;
        }
    }
    values
}

/// As [`count_values`], but a short text is not read.
pub fn has_more_values(text: &str, most: usize) -> bool {
    text.len() > most && count_values(text) > most
}

/// The JSON pointer to the member `key` of the value at `parent`.
pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor).map(Self)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some(Unambiguous(member)) = access.next_element()? {
            members.push(member);
        }
        Ok(members.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(de::Error::custom(format_args!("the key {key:?} appears twice")));
            }
            members.insert(key, access.next_value::<Unambiguous>()?.0);
        }
        Ok(members.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_repeated_key_is_refused_at_any_depth_and_in_any_spelling() {
        let error = parse_unambiguous(r#"[{"a": {"b": 1, "\u0062": 2}}]"#).unwrap_err();
        assert!(error.to_string().contains("\"b\" appears twice"), "{error}");
        assert_eq!(
            parse_unambiguous(r#"{"a": [1, -2, 0.5, null]}"#).unwrap(),
            json!({"a": [1, -2, 0.5, null]})
        );
    }

    #[test]
    fn values_are_counted_outside_strings_only() {
        for (text, values) in [
            ("0", 1),
            (r#"{"a": [1, 2, {"b": null}]}"#, 6),
            (r#"["[,{", "\",[", "\\", 1]"#, 5),
            (r#"["\\\"\",", "", 1]"#, 4),
        ] {
            assert_eq!(count_values(text), values, "{text}");
            assert!(!has_more_values(text, values) && has_more_values(text, values - 1));
        }
    }

    #[test]
    fn pointers_reach_keys_with_slashes_and_tildes() {
        assert_eq!(json!({"a/~b": 7}).pointer(&pointer_to("", "a/~b")), Some(&json!(7)));
    }
}
