//! The ways in which other people's text is put on one line.

use vetgate_model::text::{is_hidden, one_line, visible};

/// For sentences, where spacing means nothing. Nothing is cut.
pub(crate) fn prose(text: &str) -> String {
    one_line(text, usize::MAX)
}

/// A clause as a sentence.
pub fn sentence(clause: impl std::fmt::Display) -> String {
    let clause = clause.to_string();
    let mut chars = clause.trim_end_matches('.').chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    first.chain(chars).chain(['.']).collect()
}

/// For names, arguments and changed text: any spacing but one space between words is drawn.
pub fn exact(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    let mut after_word = false;
    while let Some(c) = chars.next() {
        let before_word = chars.peek().is_some_and(|next| !next.is_whitespace());
        match c {
            ' ' if after_word && before_word => shown.push(' '),
            ' ' => shown.push('·'),
            '\n' => shown.push('↵'),
            '\t' => shown.push('⇥'),
            c if c.is_whitespace() => shown.push_str(&format!("<U+{:04X}>", u32::from(c))),
            c => shown.push(c),
        }
        after_word = !c.is_whitespace();
    }
    visible(&shown).into_owned()
}

/// Fewer tag characters than this spell nothing.
const SHORTEST_TAG_TEXT: usize = 3;
/// A run of hidden characters, or of spacing, is counted from this length on.
const SHORTEST_COUNTED_RUN: usize = 6;

/// `text` with each run of tag characters written as the ASCII that it stands for.
pub fn with_tags_read(text: &str) -> String {
    let ascii = |c: &char| {
        char::from_u32(u32::from(*c).checked_sub(0xE0000)?).filter(|it| matches!(it, ' '..='~'))
    };
    let chars: Vec<_> = text.chars().collect();
    let shown = |run: &[char]| match run.iter().map(ascii).collect::<Option<String>>() {
        Some(read) if run.len() >= SHORTEST_TAG_TEXT => format!("<hidden as tags: {read}>"),
        _ => String::from_iter(run),
    };
    chars.chunk_by(|one, next| ascii(one).is_some() == ascii(next).is_some()).map(shown).collect()
}

/// For a quotation: tag characters are read out, and long runs of what cannot be seen are counted.
pub(crate) fn revealed(text: &str) -> String {
    let chars: Vec<_> = with_tags_read(text).chars().collect();
    let class = |c: &char| (is_hidden(*c), c.is_whitespace());
    let shown = |run: &[char]| match run.first().map(class) {
        Some((true, _)) if run.len() >= SHORTEST_COUNTED_RUN => {
            format!("<{} hidden characters>", run.len())
        }
        Some((false, true)) if run.len() >= 4 * SHORTEST_COUNTED_RUN => {
            format!("<{} blanks>", run.len())
        }
        Some((false, true)) if run.contains(&'\n') => "↵".to_owned(),
        Some((false, true)) => " ".to_owned(),
        _ => visible(&String::from_iter(run)).into_owned(),
    };
    chars.chunk_by(|one, next| class(one) == class(next)).map(shown).collect()
}
