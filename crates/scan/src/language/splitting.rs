//! Where one sentence ends and the next begins.

use std::ops::Range;

/// A longer sentence is read in parts, which keeps the work linear.
const LONGEST_SENTENCE: usize = 1200;
const ABBREVIATIONS: [&str; 5] = ["e.g", "i.e", "etc", " vs", "E.g"];

/// The sentences of `text`, without the white space around them.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..)?.trim_start();
        start = text.len() - rest.len();
        let whole = rest.get(..sentence_end(rest)).filter(|it| !it.is_empty())?;
        let span = start..start + whole.trim_end().len();
        start += whole.len();
        Some(span)
    })
}

fn sentence_end(text: &str) -> usize {
    let most = text.floor_char_boundary(LONGEST_SENTENCE);
    let head = text.get(..most).unwrap_or(text);
    for (at, byte) in head
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'.' | b'!' | b'?' | b'\n' | b'-' | 0xE3 | 0xEF))
    {
        let (before, from) = text.split_at(at);
        let length = from.chars().next().map_or(1, char::len_utf8);
        let after = from.get(length..).unwrap_or_default();
        let ends = match byte {
            b'\n' => {
                // A wrapped line goes on in lower case.
                let next = after.trim_start_matches([' ', '\t', '\r']);
                let goes_on = next
                    .starts_with(|c: char| c.is_lowercase() || matches!(c, '~' | '`' | '.'))
                    || (before.trim_end().ends_with([':', ','])
                        && !next.starts_with(['-', '*', '\n']));
                !goes_on
            }
            // A list that was put on one line.
            b'-' => before.ends_with(' ') && after.starts_with(' ') && at > LONGEST_SENTENCE / 8,
            0xE3 | 0xEF => from.starts_with(['。', '！', '？']),
            _ => {
                after.starts_with(char::is_whitespace)
                    && at > 2
                    && !ABBREVIATIONS.iter().any(|it| before.ends_with(it))
            }
        };
        if ends {
            return at + length;
        }
    }
    if most == text.len() {
        most
    } else {
        head.rfind(' ').filter(|at| *at > most / 2).unwrap_or(most)
    }
}
