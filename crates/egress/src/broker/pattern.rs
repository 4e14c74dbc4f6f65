//! The patterns of a grant's paths and tools.

use percent_encoding::percent_decode_str;
use vetgate_model::CredentialGrant;

/// Whether the broker may use `grant` during a call of `tool`.
pub fn is_granted_to(grant: &CredentialGrant, tool: &str) -> bool {
    grant.tools.iter().any(|pattern| fits(pattern, tool))
}

/// Whether `text` is `pattern`, with each `*` standing for any text. Letter case counts.
pub(super) fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let pass = |text, part| str::split_once(text, part).map(|(_, after)| after);
    inner.and_then(|inner| middle.split('*').try_fold(inner, pass)).is_some()
}

/// The path decoded. `None` if some server or proxy might take it for another path.
pub(super) fn plain_path(path: &str) -> Option<String> {
    let segments: Vec<_> = path.strip_prefix('/')?.split('/').collect();
    let mut plain = String::new();
    for (at, segment) in segments.iter().enumerate() {
        let segment = percent_decode_str(segment).decode_utf8().ok()?;
        let is_closing_slash = segment.is_empty() && at + 1 == segments.len();
        if segment.contains(|c: char| c.is_control() || "/\\%;?#".contains(c))
            || (segment.trim_matches(['.', ' ']).is_empty() && !is_closing_slash)
        {
            return None;
        }
        plain.extend(["/", &segment]);
    }
    Some(plain)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_path_that_could_be_read_two_ways_is_not_plain() {
        for (path, plain) in [("/", "/"), ("/a/%62%20c/", "/a/b c/"), ("/.git/a..b", "/.git/a..b")]
        {
            assert_eq!(plain_path(path).as_deref(), Some(plain));
        }
        let odd = "* /a/../b /a/. /a/%2e%2E/b /a%2Fb /a%5cb /a\\b /a/%252e /a/..;/b //a /a//b /a%00 \
            /a%3f/b /%c0%ae /a/..%20/b";
        for path in odd.split(' ') {
            assert_eq!(plain_path(path), None, "{path}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_star_is_any_text(pattern in "[ab*]{0,6}", text in "[ab]{0,6}") {
            prop_assert_eq!(fits(&pattern, &text), vetgate_model::rule::fits_loosely(&pattern, &text));
        }
    }
}
