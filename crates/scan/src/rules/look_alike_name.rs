use vetgate_model::Level;

use super::{Check, Owasp, Rule};

pub(crate) const RULE: Rule = Rule {
    id: "look-alike-name",
    summary: "A tool's name imitates that of another server's tool",
    explanation: "Names that differ only in look-alike letters, invisible characters, letter case or separators are one name to a person who approves a call, and two to the client.",
    example: "`send_emai1` beside another server's `send_email`",
    advice: "Letters from another script are deliberate: reject that server. For other spellings, check that both servers have a reason to offer the tool.",
    owasp: Owasp::ToolPoisoning,
    gravest: Level::Error,
    check: Check::Elsewhere,
};
