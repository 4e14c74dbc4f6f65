use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use vetgate_model::Digest;

/// RFC 8785 writes every number as a double, which is exact only up to here.
const LARGEST_EXACT: u64 = 1 << 53;

/// The digest of `value` for one `purpose`, so that a digest of one thing never passes for another.
pub fn digest_json(purpose: &str, value: &Value) -> Digest {
    let (mut hasher, mut rounded) = (hasher_for(purpose), Vec::new());
    hasher.update(canonical_json(value));
    collect_rounded_integers(value, &mut String::new(), &mut rounded);
    finish(hasher, rounded)
}

/// [`digest_json`] of the array of `members`, without copying them into one.
pub fn digest_list(purpose: &str, members: &[&Value]) -> Digest {
    let (mut hasher, mut rounded) = (hasher_for(purpose), Vec::new());
    hasher.update("[");
    for (at, member) in members.iter().enumerate() {
        hasher.update(if at == 0 { "" } else { "," });
        hasher.update(canonical_json(member));
        collect_rounded_integers(member, &mut format!("/{at}"), &mut rounded);
    }
    hasher.update("]");
    finish(hasher, rounded)
}

fn hasher_for(purpose: &str) -> Sha256 {
    Sha256::new_with_prefix(format!("vetgate/1/{purpose}\0"))
}

/// Real schemas hold bounds such as 2^63 - 1. Hashing their digits too keeps neighbours apart.
fn finish(mut hasher: Sha256, mut rounded: Vec<String>) -> Digest {
    if !rounded.is_empty() {
        rounded.sort();
        hasher.update(format!("\0{}", json!(rounded)));
    }
    Digest::from_sha256(hasher.finalize().into())
}

/// `value` in the form of RFC 8785.
#[expect(
    clippy::expect_used,
    reason = "fails only on NaN or a key that is no string; a Value has neither"
)]
pub fn canonical_json(value: &Value) -> String {
    serde_json_canonicalizer::to_string(value).expect("a JSON value has a canonical form")
}

fn collect_rounded_integers(value: &Value, place: &mut String, found: &mut Vec<String>) {
    let mut descend = |key: &str, member| {
        let length = place.len();
        place.push_str(&vetgate_model::json::pointer_to("", key));
        collect_rounded_integers(member, place, found);
        place.truncate(length);
    };
    match value {
        Value::Object(members) => members.iter().for_each(|(key, member)| descend(key, member)),
        Value::Array(members) => {
            members.iter().enumerate().for_each(|(at, member)| descend(&at.to_string(), member));
        }
        Value::Number(number) => {
            let size = number.as_u64().or_else(|| number.as_i64().map(i64::unsigned_abs));
            if size.is_some_and(|size| size > LARGEST_EXACT) {
                found.push(format!("{place}={number}"));
            }
        }
        Value::Null | Value::Bool(_) | Value::String(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_order_and_number_spelling_do_not_count() {
        let (one, other) = (json!({"a": 1.0, "b": [2]}), json!({"b": [2], "a": 1}));
        assert_eq!(canonical_json(&one), r#"{"a":1,"b":[2]}"#);
        assert_eq!(digest_json("test", &one), digest_json("test", &other));
        assert_ne!(digest_json("test", &one), digest_json("other", &one));
    }

    #[test]
    fn integers_that_a_double_would_merge_stay_apart() {
        let digest = |bound: i64| digest_json("test", &json!({"maximum": bound}));
        assert_ne!(digest(i64::MAX), digest(i64::MAX - 1));
        assert_ne!(digest(i64::MIN), digest(i64::MIN + 1));
    }

    #[test]
    fn a_list_has_the_digest_of_its_array() {
        let members = [json!("a"), json!({"b": [1.0, u64::MAX], "a": null}), json!(i64::MIN)];
        for length in 0..=members.len() {
            let some = Vec::from_iter(&members[..length]);
            assert_eq!(digest_list("test", &some), digest_json("test", &json!(some)));
        }
    }

    /// Stored pins and sheets depend on this value.
    #[test]
    fn the_scheme_is_fixed() {
        // printf 'vetgate/1/test\0{"a":1}' | sha256sum
        assert_eq!(
            digest_json("test", &json!({"a": 1})).hex(),
            "819fe9419b418e2b000e145aac733a11d60742df54a8b73d4b22922f4316a1d4"
        );
    }
}
