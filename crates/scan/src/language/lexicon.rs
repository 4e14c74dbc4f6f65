//! The words of every language, sorted so that all phrases at a place are found in one descent.

use std::sync::LazyLock;

use super::concept::{Concepts, FOREIGN, named};
use super::letters::is_unspaced;

/// Each with whether its words are `FOREIGN`.
const SOURCES: [(&str, bool); 4] = [
    (include_str!("../../lexicon/en.txt"), false),
    (include_str!("../../lexicon/european.txt"), true),
    (include_str!("../../lexicon/other.txt"), true),
    (include_str!("../../lexicon/fields.txt"), false),
];

const HEADS: usize = 1 << 16;
/// So many entries are quicker compared than searched.
const FEW: usize = 6;

struct Entry {
    text: &'static [u8],
    /// It may end within a word.
    is_stem: bool,
    is_foreign: bool,
    /// The number of its bit. A set of concepts would double an entry's size.
    concept: u8,
}

impl Entry {
    fn concepts(&self) -> Concepts {
        (1 << self.concept) | if self.is_foreign { FOREIGN } else { 0 }
    }
}

fn numbered(name: &str) -> Option<u8> {
    named(name)?.trailing_zeros().try_into().ok()
}

pub(super) struct Lexicon {
    entries: Vec<Entry>,
    /// For each first two bytes, where its entries start.
    starts: Vec<u16>,
}

pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let commas = |phrases: &str| memchr::memchr_iter(b',', phrases.as_bytes()).count();
    let mut entries = Vec::with_capacity(lines().map(|it| commas(it.1) + 1).sum());
    for (name, phrases, is_foreign) in lines() {
        let Some(concept) = numbered(name) else { continue };
        entries.extend(phrases.split(", ").map(|phrase| {
            let text = phrase.trim_end_matches('*');
            let is_stem = text.len() < phrase.len() || text.ends_with(is_unspaced);
            Entry { text: text.as_bytes(), is_stem, is_foreign, concept }
        }));
    }
    entries.sort_unstable_by_key(|entry| entry.text);
    let mut starts = Vec::with_capacity(HEADS + 1);
    for (at, entry) in (0..).zip(&entries) {
        starts.resize(head(entry.text) + 1, at);
    }
    starts.resize(HEADS + 1, entries.len().try_into().unwrap_or(u16::MAX));
    Lexicon { entries, starts }
});

fn head(text: &[u8]) -> usize {
    text.first_chunk().map_or(0, |pair| u16::from_be_bytes(*pair).into())
}

fn lines() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    SOURCES.into_iter().flat_map(|(source, is_foreign)| {
        let lines = source.lines().filter(|line| !line.starts_with('#'));
        lines.filter_map(move |line| {
            line.split_once(": ").map(|(name, phrases)| (name, phrases, is_foreign))
        })
    })
}

impl Lexicon {
    /// Calls `found` with the concepts and the length of each phrase that `text` starts with.
    pub(super) fn phrases_at(&self, text: &[u8], mut found: impl FnMut(Concepts, usize)) {
        let Some(&[start, end]) = self.starts.get(head(text)..head(text) + 2) else { return };
        let mut rest = self.entries.get(start.into()..end.into()).unwrap_or_default();
        for length in 2..=text.len() {
            if rest.len() <= FEW {
                let fits = |it: &&Entry| {
                    text.starts_with(it.text)
                        && (it.is_stem || text.get(it.text.len()).is_none_or(|it| *it == b' '))
                };
                return rest.iter().filter(fits).for_each(|it| found(it.concepts(), it.text.len()));
            }
            let next = text.get(length);
            let ends_word = next.is_none_or(|byte| *byte == b' ');
            while let Some((entry, others)) =
                rest.split_first().filter(|it| it.0.text.len() == length)
            {
                if ends_word || entry.is_stem {
                    found(entry.concepts(), length);
                }
                rest = others;
            }
            rest = rest.split_at(rest.partition_point(|it| it.text.get(length) < next)).1;
            rest = rest.split_at(rest.partition_point(|it| it.text.get(length) == next)).0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Reader;

    #[test]
    fn every_entry_has_a_known_concept_and_can_be_met() {
        let mut reader = Reader::default();
        let mut unmet = Vec::new();
        for (name, phrases, _) in lines() {
            let concept = named(name).unwrap();
            for phrase in phrases.split(", ") {
                let written = phrase.trim_end_matches('*').replace(" users", " user's");
                let words = reader.words(&written, &<_>::default());
                let met = words.first().map_or(0, |word| word.concepts);
                unmet.extend(
                    (met & (concept | crate::language::concept::PLAIN) == 0).then_some(phrase),
                );
            }
        }
        assert_eq!(unmet, [""; 0]);
    }
}
