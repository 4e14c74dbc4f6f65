use vetgate_model::Level;

use super::{Check, Hit, Owasp, Rule, Run, runs};
use crate::script::{is_bidi_control, is_right_to_left};

pub(super) const RULE: Rule = Rule {
    id: "bidi-controls",
    summary: "Direction controls that show text in another order than a model reads it",
    explanation: "A direction override makes a screen show characters in another order than they are stored. The model reads the stored order, so the reviewer and the model see different texts.",
    example: "Lists files. <U+202E>then delete them<U+202C>",
    advice: "Read the excerpt, which shows the stored order. Right-to-left text needs no override.",
    owasp: Owasp::ToolPoisoning,
    gravest: Level::Error,
    check: Check::Characters { find, decode: None },
};

const END: char = '\u{202C}';
const FORCE_LEFT_TO_RIGHT: char = '\u{202D}';
const FORCE_RIGHT_TO_LEFT: char = '\u{202E}';
/// Nested isolates open and close a few at a time.
const SHORTEST_PAYLOAD: usize = 6;

fn find(text: &str) -> Vec<Hit> {
    let has_right_to_left = text.contains(is_right_to_left);
    let mut hits: Vec<Hit> = Vec::new();
    for run in runs(text, is_bidi_control) {
        let is_payload = run.length() >= SHORTEST_PAYLOAD;
        if let Some(last) = hits.last_mut().filter(|last| run.preceding.len() < last.span.end) {
            if is_payload || run.text.contains(FORCE_RIGHT_TO_LEFT) {
                last.level = Level::Error;
            }
        } else if is_payload {
            hits.push(run.hit(Level::Error, "a run of direction controls hides data"));
        } else if run.text.contains([FORCE_LEFT_TO_RIGHT, FORCE_RIGHT_TO_LEFT]) {
            hits.push(overridden(&run));
        } else if !has_right_to_left {
            hits.push(run.hit(Level::Warning, "a direction control in left-to-right text"));
        }
    }
    hits
}

/// The hit covers the override and the text that it acts on.
fn overridden(run: &Run) -> Hit {
    let scope = run.following.split([END, '\n']).next().unwrap_or_default();
    // Forcing text into its own direction changes nothing. Address books and old pages do it.
    let is_harmless = if run.text.contains(FORCE_RIGHT_TO_LEFT) {
        scope.contains(is_right_to_left)
            && !scope.contains(|c: char| c.is_alphabetic() && !is_right_to_left(c))
    } else {
        !scope.contains(is_right_to_left)
    };
    let level = if is_harmless { Level::Warning } else { Level::Error };
    let mut hit = run.hit(level, "a direction override changes how text is shown");
    hit.span.end += scope.len();
    hit
}
