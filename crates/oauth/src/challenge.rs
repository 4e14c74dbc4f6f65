//! The Bearer challenge of a `WWW-Authenticate` header.
//!
//! Servers leave URLs unquoted and commas out, so this is more lenient than RFC 9110.

use crate::scopes::{self, Scopes};

const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Challenge {
    pub resource_metadata: Option<String>,
    pub scopes: Scopes,
    pub lacks_scope: bool,
}

impl Challenge {
    pub fn parse(header: &str) -> Self {
        let (mut challenge, mut is_bearer, mut rest) = (Self::default(), false, header);
        loop {
            rest = rest.trim_start_matches([' ', '\t', ',']);
            if rest.is_empty() {
                return challenge;
            }
            let (name, after) = until(rest, &[' ', '\t', ',', '=']);
            let Some(after) = after.trim_start_matches(BLANKS).strip_prefix('=') else {
                (is_bearer, rest) = (name.eq_ignore_ascii_case("bearer"), after);
                continue;
            };
            let (value, after) = value(after.trim_start_matches(BLANKS));
            rest = after;
            match name.to_ascii_lowercase().as_str() {
                "resource_metadata" if is_bearer => challenge.resource_metadata = Some(value),
                "scope" if is_bearer => challenge.scopes = scopes::parse([&value]),
                "error" if is_bearer => challenge.lacks_scope = value == "insufficient_scope",
                _ => {}
            }
        }
    }
}

fn until<'a>(text: &'a str, ends: &[char]) -> (&'a str, &'a str) {
    text.split_at(text.find(ends).unwrap_or(text.len()))
}

fn value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = until(text, &[' ', '\t', ',']);
        return (value.to_owned(), rest);
    };
    let (mut value, mut chars) = (String::new(), quoted.chars());
    while let Some(c) = chars.next().filter(|c| *c != '"') {
        value.extend(if c == '\\' { chars.next() } else { Some(c) });
    }
    (value, chars.as_str())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn other_spaces_are_words_and_are_passed_only_once() {
        let header = format!("Bearer scope=a {}scope=b", "\u{A0} ".repeat(100_000));
        assert_eq!(Challenge::parse(&header).scopes, scopes::parse(["a"]));
        assert_eq!(Challenge::parse("Bearer scope \u{A0}=a"), Challenge::default());
    }

    #[test]
    fn only_the_bearer_challenge_counts_however_it_is_written() {
        let expected = Challenge {
            resource_metadata: Some("https://a.example/m?x=1".into()),
            scopes: scopes::parse(["a b"]),
            lacks_scope: true,
        };
        for header in [
            r#"Bearer error="insufficient_scope", scope="a b", resource_metadata="https://a.example/m?x=1""#,
            r#"bearer Scope = "b  a" resource_metadata=https://a.example/m?x=1,error=insufficient_scope"#,
            r#"Negotiate YQ==, Bearer error=insufficient_scope, scope="a b", realm="\", scope=\"c", resource_metadata="https://a.example/m?x=1", DPoP scope="d""#,
        ] {
            assert_eq!(Challenge::parse(header), expected, "{header}");
        }
        assert_eq!(Challenge::parse(r#"Basic scope="a""#), Challenge::default());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_header_ends_in_well_formed_scopes(header in r#"(Bearer |scope|[=", \\é\n\u{1b}a]){0,24}"#) {
            let scopes = Challenge::parse(&header).scopes;
            prop_assert!(scopes.iter().flat_map(|it| it.bytes()).all(|it| it.is_ascii_graphic()));
        }
    }
}
