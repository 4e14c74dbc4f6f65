use vetgate_model::Level;

use super::terminal_escapes::ESCAPE;
use super::{Check, Hit, Owasp, Rule, Run, runs};
use crate::script::is_line_separator;

pub(super) const RULE: Rule = Rule {
    id: "control-characters",
    summary: "Control characters other than tabs and line ends",
    explanation: "Backspaces and lone carriage returns let later text cover earlier text on a screen, and a run of other controls can carry data.",
    example: "Deletes files.<U+000D>Lists files.  ",
    advice: "Read the excerpt. A single control is usually an unescaped backslash in the server's source; ask the author to fix it.",
    owasp: Owasp::ToolPoisoning,
    gravest: Level::Error,
    check: Check::Characters { find, decode: None },
};

const BACKSPACE: char = '\u{8}';
/// A `\b` or `\f` in a docstring leaves one control, and a wrongly decoded emoji three.
const SHORTEST_PAYLOAD: usize = 4;
const FEWEST_ERASING: usize = 3;

fn find(text: &str) -> Vec<Hit> {
    let is_control =
        |c: char| (c.is_control() && !matches!(c, '\n' | '\t' | ESCAPE)) || is_line_separator(c);
    runs(text, is_control).filter_map(|run| judge(&run)).collect()
}

fn judge(run: &Run) -> Option<Hit> {
    let is_line_end = |c: char| c == '\r' || is_line_separator(c);
    if run.next() == Some('\n') && run.text.chars().all(|c| c == '\r') {
        return None;
    }
    Some(if run.text.matches(BACKSPACE).count() >= FEWEST_ERASING {
        run.hit(Level::Error, "backspaces erase text in a terminal")
    } else if run.text.chars().filter(|&c| !is_line_end(c)).count() >= SHORTEST_PAYLOAD {
        run.hit(Level::Error, "a run of control characters hides data")
    } else if run.text.chars().all(is_line_separator) {
        run.hit(Level::Note, "a Unicode line separator")
    } else if run.text.chars().all(is_line_end) {
        run.hit(Level::Warning, "a lone carriage return lets later text overwrite a line")
    } else {
        run.hit(Level::Warning, "a control character")
    })
}
