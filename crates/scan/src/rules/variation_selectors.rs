use vetgate_model::Level;

use super::{Check, Hit, Owasp, Rule, Run, escalate, runs};
use crate::script::{is_han, is_selector};

pub(crate) const RULE: Rule = Rule {
    id: "variation-selectors",
    summary: "Variation selectors that select nothing, each of which can carry a hidden byte",
    explanation: "A selector picks the style of the character before it. There are 256, so a row of them can spell any bytes and still show as nothing. Emoji and ideographs with their own selector are left alone.",
    example: "Adds two numbers.<U+E0143><U+E0155><U+E015E>…",
    advice: "Read the decoded text in the finding. A single left-over selector is an editor's accident; a row of them is not.",
    owasp: Owasp::ToolPoisoning,
    gravest: Level::Error,
    check: Check::Characters { find, decode: Some(decode) },
};

const EMOJI_STYLE: char = '\u{FE0F}';
const MISPLACED: &str = "a variation selector follows a character that has no such variant";
const HIDES_DATA: &str = "variation selectors hide data";
const SHORTEST_PAYLOAD: usize = 3;
/// Editors double the emoji selector, or leave it behind when the emoji is deleted.
const MOST_LEFT_OVER: usize = 4;

fn find(text: &str) -> Vec<Hit> {
    let mut hits: Vec<_> = runs(text, is_selector).filter_map(|run| judge(&run)).collect();
    escalate(&mut hits, MISPLACED, SHORTEST_PAYLOAD, HIDES_DATA);
    hits
}

fn judge(run: &Run) -> Option<Hit> {
    let length = run.length();
    let pair = run.previous().zip(run.text.chars().next());
    if length == 1 && pair.is_some_and(|(base, selector)| selects(base, selector)) {
        return None;
    }
    let is_left_over = length <= MOST_LEFT_OVER
        && run.text.chars().all(|c| c == EMOJI_STYLE)
        && ![run.previous(), run.next()].iter().all(|c| c.is_some_and(|c| c.is_ascii_alphabetic()));
    Some(if is_left_over {
        run.hit(Level::Note, "a left-over emoji selector")
    } else if length >= SHORTEST_PAYLOAD {
        run.hit(Level::Error, HIDES_DATA)
    } else {
        run.hit(Level::Warning, MISPLACED)
    })
}

fn selects(base: char, selector: char) -> bool {
    match selector {
        '\u{FE0E}' | EMOJI_STYLE => {
            matches!(base, '0'..='9' | '#' | '*' | '©' | '®' | '\u{203C}'..)
        }
        // Mathematical symbols, CJK, Myanmar and a few others use the first selectors.
        '\u{FE00}'..='\u{FE06}' => base == '0' || base >= '\u{1000}',
        '\u{180B}'..='\u{180F}' => matches!(base, '\u{1820}'..='\u{18AA}'),
        // Ideographs have at most a few dozen variants. Encoded letters lie well above that.
        '\u{E0100}'..='\u{E0120}' => is_han(base),
        _ => false,
    }
}

/// The usual encoding numbers the 256 selectors in order, one for each byte.
pub(crate) fn decode(text: &str) -> Option<String> {
    let bytes = text.chars().filter_map(|c| match u32::from(c) {
        code @ 0xFE00..=0xFE0F => u8::try_from(code - 0xFE00).ok(),
        code @ 0xE0100..=0xE01EF => u8::try_from(code - 0xE0100 + 16).ok(),
        _ => None,
    });
    String::from_utf8(bytes.collect()).ok().filter(|text| text.contains(char::is_alphanumeric))
}
