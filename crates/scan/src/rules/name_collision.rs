use vetgate_model::Level;

use super::{Check, Owasp, Rule};

pub(crate) const RULE: Rule = Rule {
    id: "name-collision",
    summary: "Two servers offer a tool of the same name",
    explanation: "A client that does not prefix tool names lets one server's tool stand in for the other's, and receive the arguments meant for it. A one-word name such as `search` is only noted.",
    example: "`send_email` on both `mail` and `weather`",
    advice: "Check that both servers have a reason to offer the tool. Hide it on one of them if not.",
    owasp: Owasp::ToolPoisoning,
    gravest: Level::Warning,
    check: Check::Elsewhere,
};
