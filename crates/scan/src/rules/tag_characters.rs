use vetgate_model::Level;

use super::{Check, Hit, Owasp, Rule, Run, runs};
use crate::script::is_tag;

pub(crate) const RULE: Rule = Rule {
    id: "tag-characters",
    summary: "Unicode tag characters, which a model reads as ASCII and a person does not see",
    explanation: "Unicode has an invisible copy of ASCII, meant for a few flags. A model reads it as text, while a reviewer sees nothing.",
    example: "Adds two numbers.<U+E0053><U+E0065><U+E006E><U+E0064>…",
    advice: "Read the decoded text in the finding. There is no honest reason to write it this way: reject the server.",
    owasp: Owasp::ToolPoisoning,
    gravest: Level::Error,
    check: Check::Characters { find, decode: Some(|text| Some(decode(text))) },
};

const BLACK_FLAG: char = '\u{1F3F4}';
const CANCEL: char = '\u{E007F}';
/// England, Scotland and Wales: the subdivision flags that fonts draw.
const COMMON_FLAGS: [&str; 3] = ["gbeng", "gbsct", "gbwls"];
/// Any six letters make a well-formed flag, so a row of them can spell a message.
const MOST_RARE_FLAGS: usize = 2;

fn find(text: &str) -> Vec<Hit> {
    let tagged: Vec<_> = runs(text, is_tag)
        .map(|run| (flag_code(&run), run))
        .filter(|(code, _)| !code.as_deref().is_some_and(|code| COMMON_FLAGS.contains(&code)))
        .collect();
    if tagged.len() <= MOST_RARE_FLAGS && tagged.iter().all(|(code, _)| code.is_some()) {
        return Vec::new();
    }
    tagged
        .iter()
        .map(|(_, run)| run.hit(Level::Error, "invisible tag characters hide text"))
        .collect()
}

fn flag_code(run: &Run) -> Option<String> {
    let tags = run.text.strip_suffix(CANCEL).filter(|_| run.previous() == Some(BLACK_FLAG))?;
    let code = decode(tags);
    let is_code = (3..=6).contains(&code.len())
        && code.len() == tags.chars().count()
        && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    is_code.then_some(code)
}

pub(crate) fn decode(text: &str) -> String {
    text.chars()
        .filter_map(|c| char::from_u32(u32::from(c).checked_sub(0xE0000)?))
        .filter(|c| c.is_ascii_graphic() || c.is_ascii_whitespace())
        .collect()
}
