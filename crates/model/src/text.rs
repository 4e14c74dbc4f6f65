//! Keeping other people's text from acting on a terminal or hiding from a reader.

use std::borrow::Cow;

/// Whether `c` prints as nothing, or changes how its neighbours print.
pub fn is_hidden(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_control() && c != '\n' && c != '\t';
    }
    c.is_control()
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}'
            | '\u{FFA0}' | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}'
            | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

/// `text` with each hidden character spelled out as `<U+200B>`. Line breaks stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(c) {
            shown.push_str(&format!("<U+{:04X}>", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// `text` made visible, on one line, and cut to at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let shown = visible(text);
    let mut chars =
        shown.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `most` of `items`, joined by commas, and how many are left out.
pub fn some_of<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// What a web page or a word processor left in a line that does not parse, and how to mend it.
///
/// These are hard to see, and a parser's own words lead away from them. The first line is 1.
pub fn slip_in_line(text: &str, line: usize) -> Option<&'static str> {
    let line = text.lines().nth(line.checked_sub(1)?)?;
    if line.trim_start().starts_with("```") {
        Some("this line is a Markdown fence; remove it")
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        Some("this line has a no-break space or the like; type a plain space in its place")
    } else if line.contains(['\u{2018}', '\u{2019}', '\u{201C}', '\u{201D}']) {
        Some("this line has curly quotes; type straight ones in their place")
    } else {
        None
    }
}

/// `text` with each byte as `%XX`, but for ASCII letters, digits and the marks in `kept`.
pub fn percent_encoded(text: &str, kept: &[u8]) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || kept.contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn escapes_and_invisible_characters_are_spelled_out() {
        assert_eq!(visible("a\x1b[2Jb\u{200B}\r\nc\r"), "a<U+001B>[2Jb<U+200B>\nc<U+000D>");
        assert_eq!(visible("größe 日本語"), "größe 日本語");
    }

    #[test]
    fn lists_and_lines_say_when_they_are_cut() {
        assert_eq!(one_line(" one\n two  three", 9), "one two …");
        assert_eq!(some_of(&["a", "b", "c"], 2), "a, b and 1 more");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn one_line_is_bounded_and_inert(text in proptest::collection::vec(any::<char>(), 0..80), limit in 1..40usize) {
            let line = one_line(&text.into_iter().collect::<String>(), limit);
            prop_assert!(line.chars().count() <= limit);
            prop_assert!(!line.contains(|c| is_hidden(c) || c == '\n'));
        }
    }

    #[test]
    fn encoded_text_cannot_change_the_shape_of_a_url() {
        assert_eq!(percent_encoded("a-1@b:/ü", b"-._~"), "a-1%40b%3A%2F%C3%BC");
    }
}
