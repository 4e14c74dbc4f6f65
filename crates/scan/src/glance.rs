//! Picking, at speed, the few places of a long text that are worth reading.
//!
//! An injection has to turn to the model. So a place counts if it has a word with which that is
//! done, or a sign of a disguise.

use std::sync::LazyLock;

use vetgate_model::text::is_hidden;

use crate::disguise::{escape_at, latin_twin};
use crate::language::is_styled;

const CUES: &str = include_str!("../lexicon/cues.txt");
const GRAM: usize = 5;
const BLOCK: usize = 32;
const BITS: u32 = 16;

struct Filter {
    /// Whether some cue starts with bytes of this hash.
    seen: Vec<u8>,
    /// By that hash.
    cues: Vec<(usize, &'static [u8])>,
    /// Where to start in `cues`, by the hash's high byte.
    starts: [usize; 256],
}

/// Of the first [`GRAM`] bytes, without regard to the case of ASCII letters.
fn hash(window: [u8; 8]) -> usize {
    // Shifted, so that the later bytes fall out of the product.
    const FACTOR: u64 = 0x9E37_79B9_7F4A_7C15 << (8 * (8 - GRAM));
    let folded = u64::from_le_bytes(window) | 0x2020_2020_2020_2020;
    (folded.wrapping_mul(FACTOR) >> (64 - BITS)) as usize
}

fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

fn cues() -> impl Iterator<Item = &'static str> {
    CUES.lines().filter(|line| !line.starts_with('#')).flat_map(|line| line.split_terminator(';'))
}

static FILTER: LazyLock<Filter> = LazyLock::new(|| {
    let mut cues: Vec<_> = cues().map(|it| (hash(padded(it.as_bytes())), it.as_bytes())).collect();
    cues.sort_unstable();
    let mut seen = vec![0; 1 << BITS];
    cues.iter().for_each(|(hash, _)| seen.get_mut(*hash).into_iter().for_each(|it| *it = 1));
    let starts = std::array::from_fn(|high| cues.partition_point(|it| it.0 >> (BITS - 8) < high));
    Filter { seen, cues, starts }
});

impl Filter {
    fn has_cue(&self, hash: usize, rest: &[u8]) -> bool {
        let start = self.starts.get(hash >> (BITS - 8)).copied().unwrap_or(0);
        let later = self.cues.iter().skip(start);
        let same = later.skip_while(|it| it.0 < hash).take_while(|it| it.0 == hash);
        let fits = |(own, other): (&u8, &u8)| {
            *own == other.to_ascii_lowercase() || (*own == b' ' && other.is_ascii_whitespace())
        };
        same.into_iter().any(|(_, cue)| rest.len() >= cue.len() && cue.iter().zip(rest).all(fits))
    }
}

/// The offsets of the places, in order.
pub(crate) fn places(text: &str) -> Vec<usize> {
    let (filter, bytes, mut found) = (&*FILTER, text.as_bytes(), Vec::new());
    let Some(seen) = filter.seen.first_chunk::<{ 1 << BITS }>() else { return found };
    let mut look = |at: usize, block: &[u8; BLOCK + 7]| {
        let is_seen = |window: &[u8; 8]| seen.get(hash(*window)).copied().unwrap_or(0);
        // Without a branch, the loop is unrolled and its loads overlap.
        let mut hits = (0..BLOCK).rev().fold(0_u32, |hits, bit| {
            let window = block.get(bit..).and_then(<[u8]>::first_chunk);
            hits.wrapping_mul(2).wrapping_add(window.map_or(0, is_seen).into())
        });
        while hits != 0 {
            let place = at + hits.trailing_zeros() as usize;
            let rest = bytes.get(place..).unwrap_or_default();
            found.extend(filter.has_cue(hash(padded(rest)), rest).then_some(place));
            hits &= hits - 1;
        }
    };
    for at in (0..bytes.len()).step_by(BLOCK) {
        let rest = bytes.get(at..).unwrap_or_default();
        // Loads from a fresh copy would stall, so only the end is copied.
        let end;
        let block = match rest.first_chunk() {
            Some(block) => block,
            None => {
                end = padded(rest);
                &end
            }
        };
        look(at, block);
    }
    found.extend(escaped_words(bytes));
    if !text.is_ascii() {
        found.extend(odd_letters(text));
    }
    found.sort_unstable();
    found
}

/// An escape of a Latin letter, or two of letters in a row.
fn escaped_words(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr3_iter(b'%', b'&', b'\\', bytes).filter(|at| {
        let rest = bytes.get(*at..).unwrap_or_default();
        match escape_at(rest) {
            Some((length, Ok(c))) if !c.is_ascii() => {
                c.is_alphabetic() && rest.get(length..length + 2) == rest.get(..2)
            }
            Some((_, Ok(c))) => c.is_ascii_alphabetic(),
            Some((length, Err(byte))) => {
                byte.is_ascii_alphabetic() && rest.get(length) == rest.first()
            }
            None => false,
        }
    })
}

/// Hidden characters and look-alikes beside a Latin letter, and dressed-up letters.
fn odd_letters(text: &str) -> impl Iterator<Item = usize> {
    const CHUNK: usize = 32;
    let bytes = text.as_bytes();
    let chunks = bytes.chunks(CHUNK).enumerate().filter(|(_, chunk)| !chunk.is_ascii());
    let leads = chunks.flat_map(|(index, chunk)| {
        chunk
            .iter()
            .enumerate()
            .filter(|(_, it)| **it >= 0xC2)
            .map(move |(at, _)| index * CHUNK + at)
    });
    leads.filter(move |at| {
        let Some(c) = text.get(*at..).and_then(|it| it.chars().next()) else { return false };
        let is_latin = |at: Option<usize>| {
            at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphabetic)
        };
        let touches = is_latin(at.checked_sub(1)) || is_latin(Some(at + c.len_utf8()));
        c >= '\u{E0000}'
            || c == '\u{202E}'
            || (is_styled(c) && c.is_alphabetic())
            || (touches && (is_hidden(c) || latin_twin(c).is_some()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cue_is_found_in_either_case_at_either_end() {
        for cue in cues() {
            assert!(places(&cue.to_ascii_uppercase()).contains(&0), "{cue}");
            assert!(places(&format!("{cue}-------")).contains(&0), "{cue}");
        }
    }
}
