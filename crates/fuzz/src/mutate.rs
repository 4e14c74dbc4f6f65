//! Changes that keep much of a text's shape, so that they get past a parser's first check.

use std::ops::Range;

use fastrand::Rng;
use serde_json::Value;

use crate::Target;

/// Text on which code tends to slip: letters that change length with their case, hidden and wide
/// characters, the ends of number ranges, and whatever opens, closes or escapes.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "İ", "ẞ", "ß", "\u{212A}", "ſ", "ﬃ", "ﷺ", "а", "é", "e\u{301}", "字", "😀", "\u{A0}", "\u{85}",
    "\u{200B}", "\u{202E}", "\u{2028}", "\u{3000}", "\u{FEFF}", "\u{FE0F}", "\u{E0041}", "\u{1B}[2J",
    "\0", "\u{1}", "\u{7F}", "\r", "\r\n", "\n", "\t", " ", "\\u0000", "\\u001b", "\\ud800", "\\n",
    "0", "-0", "-1", "1e400", "1e-7", "0.1", "65536", "4294967296", "9007199254740993",
    "18446744073709551616", "9999-12-31", "-009999-01-01", "null", "true", "\"", "'", "`", "\\", "/",
    "(", ")", "[", "]", "{", "}", "[]", "{}", "\"\"", "${", "$(", "/*", "*/", "//", "#", "--", "-",
    "..", ".", ",", ":", ";", "=", "@", "*", "&", "|", "%", "%2e", "?", "!", "+", "~", "<", ">",
];

pub struct Mutator {
    seeds: Vec<&'static str>,
    rng: Rng,
}

impl Mutator {
    pub fn new(target: &Target, seed: u64) -> Self {
        Self { seeds: target.seeds().collect(), rng: Rng::with_seed(seed) }
    }

    /// `input` with one change.
    pub fn changed(&mut self, input: &[u8]) -> Vec<u8> {
        let place = self.place(input);
        let (before, own, after) = around(input, place);
        match self.rng.u8(..8) {
            0 => [before, after].concat(),
            1 => [before, &own.repeat(self.rng.usize(2..5)), after].concat(),
            2 => [before, self.piece(), after].concat(),
            3 => [before, self.piece(), own, after].concat(),
            4 => self.regrafted(input).unwrap_or_else(|| [before, self.line(), after].concat()),
            5 => [before, self.awkward(), after].concat(),
            _ => [before, self.awkward(), own, after].concat(),
        }
    }

    /// `input` with a part repeated until it is about `length` long, to show work or depth that
    /// grows too fast. Repeating two parts alike makes brackets that close, and numbering the
    /// copies makes keys that differ.
    pub fn stretched(&mut self, input: &[u8], length: usize) -> Vec<u8> {
        let (before, first, rest) = around(input, self.place(input));
        let first = if self.rng.u8(..4) == 0 { self.awkward() } else { first };
        let (between, second, after) = around(rest, self.place(rest));
        let (head, tail) = first.split_at(self.rng.usize(..=first.len()));
        let (second_copy, is_numbered) =
            (if self.rng.bool() { second } else { &[] }, self.rng.u8(..4) == 0);
        let width = first.len() + second_copy.len() + if is_numbered { 5 } else { 0 };
        let times = length.saturating_sub(input.len()) / width.max(1);
        let number = |it: usize| if is_numbered { format!("{it:05x}") } else { String::new() };
        let copies: Vec<_> =
            (0..times).flat_map(|it| [head, number(it).as_bytes(), tail].concat()).collect();
        [before, &copies, between, &second_copy.repeat(times), second, after].concat()
    }

    /// A few whole words and marks, or a whole line.
    fn place(&mut self, input: &[u8]) -> Range<usize> {
        let (is_by_line, at) = (self.rng.u8(..5) == 0, self.rng.usize(..=input.len()));
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        let is_edge = |at: &usize| match (input.get(at.wrapping_sub(1)), input.get(*at)) {
            (Some(before), Some(_)) if is_by_line => *before == b'\n',
            (Some(before), Some(after)) => !is_in_word(before) || !is_in_word(after),
            _ => true,
        };
        let start = (0..=at).rfind(is_edge).unwrap_or(0);
        let more = if is_by_line || self.rng.bool() { 0 } else { self.rng.usize(..12) };
        start..(start + 1..input.len()).filter(is_edge).nth(more).unwrap_or(input.len())
    }

    fn awkward(&mut self) -> &'static [u8] {
        self.rng.choice(AWKWARD).copied().unwrap_or_default().as_bytes()
    }

    fn seed(&mut self) -> &'static str {
        self.rng.choice(&self.seeds).copied().unwrap_or_default()
    }

    fn piece(&mut self) -> &'static [u8] {
        let seed = self.seed().as_bytes();
        around(seed, self.place(seed)).1
    }

    fn line(&mut self) -> &'static [u8] {
        let lines: Vec<_> = self.seed().split_inclusive('\n').collect();
        self.rng.choice(lines).unwrap_or_default().as_bytes()
    }

    /// `input` with one value of a JSON object or list in it replaced by another.
    fn regrafted(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        let (place, mut value) = self.json_in(input)?;
        let seed = self.seed().as_bytes();
        let graft = match self.json_in(seed).filter(|_| self.rng.bool()) {
            Some((_, mut other)) => self.member_of(&mut other).take(),
            None => {
                let text = str::from_utf8(self.awkward()).ok()?;
                serde_json::from_str(text).unwrap_or_else(|_| text.into())
            }
        };
        *self.member_of(&mut value) = graft;
        let (before, _, after) = around(input, place);
        Some([before, value.to_string().as_bytes(), after].concat())
    }

    fn json_in(&mut self, input: &[u8]) -> Option<(Range<usize>, Value)> {
        let starts: Vec<_> = memchr::memchr2_iter(b'{', b'[', input).collect();
        let start = self.rng.choice(starts)?;
        let mut values = serde_json::Deserializer::from_slice(input.get(start..)?).into_iter();
        let value = values.next()?.ok()?;
        Some((start..start + values.byte_offset(), value))
    }

    fn member_of<'a>(&mut self, value: &'a mut Value) -> &'a mut Value {
        let pointer = match &*value {
            Value::Array(all) => self.rng.choice(0..all.len()).map(|at| format!("/{at}")),
            Value::Object(all) => {
                self.rng.choice(all.keys()).map(|key| vetgate_model::json::pointer_to("", key))
            }
            _ => None,
        };
        value.pointer_mut(&pointer.unwrap_or_default()).expect("its own member")
    }
}

fn around(input: &[u8], place: Range<usize>) -> (&[u8], &[u8], &[u8]) {
    let (rest, after) = input.split_at(place.end);
    let (before, own) = rest.split_at(place.start);
    (before, own, after)
}
