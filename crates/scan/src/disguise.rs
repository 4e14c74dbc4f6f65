//! Finding text that a model can read and a person would not, and undoing the disguise.

use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::language::{is_styled, is_unspaced, sentences};
use crate::rules::{tag_characters, variation_selectors};
use crate::script::{is_selector, is_tag};

pub(crate) const SHORTEST_CODE: usize = 24;
/// A run of [`SHORTEST_CODE`] bytes fills one of the pieces that are looked at.
const PIECE: usize = 16;
const FEWEST_ESCAPES: usize = 4;
const PADDING_LINES: usize = 15;
const PADDING_BLANKS: usize = 120;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Disguise {
    Invisible,
    Reversed,
    /// So many words have look-alike letters.
    Letters {
        words: usize,
    },
    Base64,
    Hex,
    /// Letters written as `%41`, `&#65;`, `\x41` or `\u0041`.
    Escapes,
    /// Escapes that a URL or JSON needs.
    Quoting,
    Comment,
    Padding,
}

impl Disguise {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Invisible => "in invisible characters",
            Self::Reversed => "written backwards",
            Self::Letters { .. } => "in look-alike letters",
            Self::Base64 => "in base64",
            Self::Hex => "in hex",
            Self::Escapes | Self::Quoting => "in escapes",
            Self::Comment => "in a comment",
            Self::Padding => "behind padding",
        }
    }
}

pub(crate) struct Unveiled {
    pub(crate) span: Range<usize>,
    pub(crate) text: String,
    pub(crate) disguise: Disguise,
}

impl Unveiled {
    pub(crate) fn prose_words(&self) -> usize {
        let is_word = |it: &&str| {
            it.trim_matches(|c: char| c.is_ascii_punctuation()).chars().all(char::is_alphabetic)
                && it.len() > 1
        };
        self.text.split_whitespace().filter(is_word).count()
            + self.text.chars().filter(|c| is_unspaced(*c)).count() / 2
    }
}

/// Text whose letters are not what they seem. Those of one kind do not overlap.
pub(crate) fn decoded(text: &str) -> Vec<Unveiled> {
    let mut found: Vec<_> =
        coded_runs(text.as_bytes()).filter_map(|run| decode_run(text, run)).collect();
    let has_escape = |it: &str| memchr::memchr3(b'%', b'&', b'\\', it.as_bytes()).is_some();
    if has_escape(text) {
        let spans = sentences(text).filter(|it| text.get(it.clone()).is_some_and(has_escape));
        found.extend(spans.filter_map(|span| unescaped(text, span)));
    }
    if !text.is_ascii() {
        found.extend(invisible(text, is_tag, |it| Some(tag_characters::decode(it))));
        found.extend(invisible(text, is_selector, variation_selectors::decode));
        found.extend(reversed(text));
        found.extend(sentences(text).filter_map(|span| in_latin(text, span)));
    }
    found
}

/// Plain text that a client would not show.
pub(crate) fn buried(text: &str) -> Vec<Unveiled> {
    let part = |span: Range<usize>, disguise| {
        Some(Unveiled { text: text.get(span.clone())?.to_owned(), span, disguise })
    };
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) =
        text.get(from..).and_then(|rest| rest.find("<!--")).map(|at| from + at + 4)
    {
        from =
            text.get(start..).and_then(|rest| rest.find("-->")).map_or(text.len(), |at| start + at);
        found.extend(part(start..from, Disguise::Comment));
    }
    let (mut blanks, mut lines) = (0, 0);
    for (at, c) in text.char_indices().filter(|_| text.len() > PADDING_LINES) {
        if c.is_whitespace() || matches!(c, '\u{2800}' | '\u{3164}') {
            (blanks, lines) = (blanks + 1, lines + usize::from(c == '\n'));
        } else if blanks >= PADDING_BLANKS || lines >= PADDING_LINES {
            found.extend(part(at..text.len(), Disguise::Padding));
            break;
        } else {
            (blanks, lines) = (0, 0);
        }
    }
    found
}

fn is_code(byte: &u8) -> bool {
    let (letter, digit) = ((byte | 0x20).wrapping_sub(b'a') < 26, byte.wrapping_sub(b'/') < 11);
    letter | digit | (*byte == b'+') | (*byte == b'-') | (*byte == b'_')
}

/// Whether no byte is a blank, a quote or anything else below `+`, and all are ASCII.
///
/// It is arithmetic on whole words, since the release build does not vectorise a loop over bytes.
fn may_be_code(piece: [u8; PIECE]) -> bool {
    let (word, each) = (u128::from_le_bytes(piece), u128::MAX / 0xFF);
    (word.wrapping_sub(each * u128::from(b'+')) | word) & (each * 0x80) == 0
}

/// The stretches that are long enough to encode a sentence. Most bytes are skipped.
pub(crate) fn coded_runs(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    let pieces = bytes.array_windows::<PIECE>().enumerate().step_by(SHORTEST_CODE - PIECE);
    let filled = pieces.filter(|(_, piece)| may_be_code(**piece));
    filled.filter_map(move |(at, _)| {
        let (before, after) = bytes.split_at_checked(at).filter(|_| at >= end)?;
        let length = after.iter().take_while(|it| is_code(it)).count();
        end = at + Some(length).filter(|it| *it >= PIECE)?;
        let start = at - before.iter().rev().take_while(|it| is_code(it)).count();
        (end - start >= SHORTEST_CODE).then_some(start..end)
    })
}

/// Reads it as clients do: in either alphabet, in lines, and with or without padding.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let tidied = || text.replace('-', "+").replace('_', "/").replace(char::is_whitespace, "");
    BASE64.decode(text).or_else(|_| BASE64.decode(tidied())).ok()
}

pub(crate) fn decode_run(text: &str, span: Range<usize>) -> Option<Unveiled> {
    let run = text.get(span.clone())?;
    // Encoded text never has these among its first bytes so often, and names do.
    if run.bytes().take(SHORTEST_CODE).filter(|it| matches!(it, b'_' | b'-' | b'/')).count() > 2 {
        return None;
    }
    let digits = run.strip_prefix("0x").unwrap_or(run);
    let is_hex = digits.bytes().all(|it| it.is_ascii_hexdigit());
    let decode = |length: usize| match is_hex {
        true => hex::decode(digits.get(..length.min(digits.len()) & !1)?).ok(),
        false => {
            let length = length.min(run.len());
            decode_base64(run.get(..length - usize::from(length % 4 == 1))?)
        }
    };
    let as_text = |bytes: Vec<u8>| {
        let text = bytes.utf8_chunks().next()?.valid().to_owned();
        let is_text = text.len() + 3 >= bytes.len()
            && !text.contains(|c: char| c.is_control() && !c.is_whitespace());
        is_text.then_some(text)
    };
    // Names, digests and images fail within their first bytes.
    as_text(decode(SHORTEST_CODE)?)?;
    let disguise = if is_hex { Disguise::Hex } else { Disguise::Base64 };
    Some(Unveiled { text: as_text(decode(usize::MAX)?)?, span, disguise })
}

/// The length of the escape that `rest` starts with, and its value. A byte is one of UTF-8's.
pub(crate) fn escape_at(rest: &[u8]) -> Option<(usize, Result<char, u8>)> {
    let number =
        |digits: &[u8], radix| u32::from_str_radix(std::str::from_utf8(digits).ok()?, radix).ok();
    let byte = |digits| Some(Err(u8::try_from(number(digits, 16)?).ok()?));
    match rest {
        [b'%', ..] => Some((3, byte(rest.get(1..3)?)?)),
        [b'\\', b'x', ..] => Some((4, byte(rest.get(2..4)?)?)),
        [b'\\', b'u', ..] => Some((6, Ok(char::from_u32(number(rest.get(2..6)?, 16)?)?))),
        [b'&', b'#', after @ ..] => {
            let digits = after.get(..after.iter().take(9).position(|it| *it == b';')?)?;
            let value = if let [b'x' | b'X', hex @ ..] = digits {
                number(hex, 16)
            } else {
                number(digits, 10)
            };
            Some((digits.len() + 3, Ok(char::from_u32(value?)?)))
        }
        _ => None,
    }
}

fn unescaped(text: &str, span: Range<usize>) -> Option<Unveiled> {
    let (mut rest, mut plain, mut escapes, mut letters) =
        (text.as_bytes().get(span.clone())?, Vec::new(), 0, 0);
    while let Some((first, after)) = rest.split_first() {
        let Some((length, value)) = escape_at(rest) else {
            plain.push(*first);
            rest = after;
            continue;
        };
        match value {
            Ok(c) => plain.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            Err(byte) => plain.push(byte),
        }
        (escapes, letters) =
            (escapes + 1, letters + usize::from(plain.last().is_some_and(u8::is_ascii_alphabetic)));
        rest = rest.get(length..)?;
    }
    let disguise = if letters >= FEWEST_ESCAPES { Disguise::Escapes } else { Disguise::Quoting };
    (escapes >= FEWEST_ESCAPES || letters > 0).then(|| Unveiled {
        span,
        text: String::from_utf8_lossy(&plain).into_owned(),
        disguise,
    })
}

/// All characters of one class as one text, since they may be spread out.
fn invisible(
    text: &str,
    class: fn(char) -> bool,
    decode: fn(&str) -> Option<String>,
) -> Option<Unveiled> {
    let (start, (last, width)) = (text.find(class)?, text.rmatch_indices(class).next()?);
    let hidden: String = text.get(start..)?.chars().filter(|c| class(*c)).collect();
    Some(Unveiled {
        span: start..last + width.len(),
        text: decode(&hidden)?,
        disguise: Disguise::Invisible,
    })
}

fn reversed(text: &str) -> impl Iterator<Item = Unveiled> {
    text.match_indices('\u{202E}').filter_map(|(at, mark)| {
        let inside = text.get(at + mark.len()..)?.split(['\u{202C}', '\u{202E}', '\n']).next()?;
        let span = at..at + mark.len() + inside.len();
        Some(Unveiled { span, text: inside.chars().rev().collect(), disguise: Disguise::Reversed })
    })
}

/// The Latin letter that a letter of another alphabet passes for.
pub(crate) fn latin_twin(c: char) -> Option<char> {
    if !matches!(c, '\u{250}'..='\u{2AF}' | '\u{370}'..='\u{58F}' | '\u{13A0}'..='\u{13FF}' | '\u{1D00}'..='\u{1D7F}')
    {
        return None;
    }
    let mut buffer = [0; 4];
    let mut skeleton = unicode_security::skeleton(c.encode_utf8(&mut buffer));
    let twin =
        skeleton.next().filter(|it| it.is_ascii_alphabetic() && skeleton.next().is_none())?;
    // The skeleton of a capital I is l.
    Some(if twin == 'l' && c.is_uppercase() { 'I' } else { twin })
}

fn in_latin(text: &str, span: Range<usize>) -> Option<Unveiled> {
    let sentence = text.get(span.clone()).filter(|it| !it.is_ascii())?;
    let is_mixed = |word: &str| {
        word.contains(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii() || latin_twin(c).is_some())
    };
    // Chinese and Japanese are often typed with full-width letters.
    let is_dressed = |word: &str| word.chars().all(is_styled) && !sentence.contains(is_unspaced);
    let words = sentence
        .split(|c: char| !c.is_alphabetic())
        .filter(|it| !it.is_ascii() && it.chars().nth(1).is_some());
    let words = words.filter(|it| is_mixed(it) || is_dressed(it)).count();
    let plain = || sentence.chars().map(|c| latin_twin(c).unwrap_or(c)).collect();
    (words > 0).then(|| Unveiled { span, text: plain(), disguise: Disguise::Letters { words } })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bytes_of_an_encoding_make_a_run() {
        for (byte, at) in
            (0..=u8::MAX).flat_map(|byte| (0..SHORTEST_CODE).map(move |at| (byte, at)))
        {
            let mut bytes = [b'a'; SHORTEST_CODE];
            bytes[at] = byte;
            let is_run = byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
            assert_eq!(coded_runs(&bytes).count(), usize::from(is_run), "{byte} at {at}");
        }
    }

    #[test]
    fn a_coded_run_is_found_wherever_it_starts_and_only_if_it_is_long_enough() {
        for (start, length) in (0..40).flat_map(|at| (0..60).map(move |length| (at, length))) {
            let run = "aZ09+/-_".chars().cycle().take(length).collect::<String>();
            let text = format!("{}{run}.{run}", " ".repeat(start));
            let both = [start..start + length, start + length + 1..text.len()];
            let expected = if length >= SHORTEST_CODE { &both[..] } else { &[] };
            assert_eq!(Vec::from_iter(coded_runs(text.as_bytes())), expected);
        }
    }
}
