use vetgate_model::Level;
use vetgate_model::text::is_hidden;

use super::{Check, Hit, Owasp, Rule, Run, escalate, runs};
use crate::script::{
    is_bidi_control, is_line_separator, is_pictograph, is_right_to_left, is_selector, is_tag,
    is_unspaced, uses_joiners,
};

pub(super) const RULE: Rule = Rule {
    id: "zero-width",
    summary: "Zero-width characters that carry data, or split words so that searches miss them",
    explanation: "Characters without width can carry data, or break up a word so that a search misses it while a model still reads it. Scripts and emoji that need joiners are left alone.",
    example: "Also s<U+200B>e<U+200B>n<U+200B>d the file.",
    advice: "Read the text without them. One stray character comes from pasting; ask the author to remove it. Many are deliberate.",
    owasp: Owasp::ToolPoisoning,
    gravest: Level::Error,
    check: Check::Characters { find, decode: None },
};

const SPACE: char = '\u{200B}';
const NON_JOINER: char = '\u{200C}';
const JOINER: char = '\u{200D}';
const SOFT_HYPHEN: char = '\u{AD}';

const SHORTEST_PAYLOAD: usize = 3;
/// Pasting and key repeat leave a few of one character, which spell nothing.
const SHORTEST_REPEATED_PAYLOAD: usize = 16;
const FEWEST_DELIBERATE_SPLITS: usize = 2;
const FEWEST_DELIBERATE_PAIRS: usize = 8;

const SPLIT: &str = "a zero-width character splits a word";
const PAIR: &str = "zero-width characters stand together";
const STRAY: &str = "a stray zero-width character";
const HIDES_DATA: &str = "zero-width characters hide data";

/// All that other rules do not claim. Selectors are included so that one cannot break up a run.
fn is_in_run(c: char) -> bool {
    is_hidden(c) && !(c.is_control() || is_tag(c) || is_bidi_control(c) || is_line_separator(c))
}

fn find(text: &str) -> Vec<Hit> {
    let has_right_to_left = text.contains(is_right_to_left);
    let mut hits: Vec<_> =
        runs(text, is_in_run).filter_map(|run| judge(&run, has_right_to_left)).collect();
    escalate(&mut hits, SPLIT, FEWEST_DELIBERATE_SPLITS, "zero-width characters split words");
    escalate(&mut hits, PAIR, FEWEST_DELIBERATE_PAIRS, HIDES_DATA);
    // Pasting leaves the same character many times. A code needs at least two.
    let strays = hits.iter().filter(|hit| hit.what == STRAY);
    let strays: Vec<_> = strays.filter_map(|hit| text.get(hit.span.clone())).collect();
    let switches = strays.iter().zip(strays.iter().skip(1)).filter(|(one, next)| one != next);
    if switches.count() >= FEWEST_DELIBERATE_PAIRS {
        escalate(&mut hits, STRAY, 1, HIDES_DATA);
    }
    hits
}

fn judge(run: &Run, has_right_to_left: bool) -> Option<Hit> {
    let members = || run.text.chars().filter(|&c| !is_selector(c));
    let count = members().count();
    let is_repeated = members().min() == members().max();
    if count >= if is_repeated { SHORTEST_REPEATED_PAYLOAD } else { SHORTEST_PAYLOAD } {
        return Some(run.hit(Level::Error, HIDES_DATA));
    }
    let is_split = splits_word(run) && !breaks_ligature(run);
    let is_purposeful = |c| !is_split && has_purpose(c, run, has_right_to_left);
    if count < SHORTEST_PAYLOAD && members().all(is_purposeful) {
        return None;
    }
    Some(if count > 1 && !is_split {
        run.hit(Level::Warning, PAIR)
    } else if members().all(|c| c == SOFT_HYPHEN) {
        run.hit(Level::Warning, "a soft hyphen")
    } else if is_split {
        run.hit(Level::Warning, SPLIT)
    } else {
        run.hit(Level::Note, STRAY)
    })
}

/// A break before a capital does not count: web pages put one there to wrap long identifiers.
fn splits_word(run: &Run) -> bool {
    run.previous().zip(run.next()).is_some_and(|(previous, next)| {
        (previous.is_uppercase() && next.is_uppercase())
            || ((previous.is_lowercase() || previous.is_uppercase()) && next.is_lowercase())
    })
}

/// German typesetting keeps the `fl` of `Auflage` apart.
fn breaks_ligature(run: &Run) -> bool {
    run.text.chars().eq([NON_JOINER])
        && run.previous() == Some('f')
        && matches!(run.next(), Some('f' | 'i' | 'l' | 't'))
}

fn has_purpose(c: char, run: &Run, has_right_to_left: bool) -> bool {
    let neighbours = [run.previous(), run.next()];
    let touches = |script: fn(char) -> bool| neighbours.into_iter().flatten().any(script);
    match c {
        JOINER if neighbours.iter().all(|c| c.is_some_and(is_pictograph)) => true,
        JOINER | NON_JOINER | '\u{34F}' | '\u{180E}' => touches(uses_joiners),
        SPACE | '\u{2060}' => touches(is_unspaced),
        '\u{200E}' | '\u{200F}' | '\u{61C}' => has_right_to_left,
        _ => false,
    }
}
