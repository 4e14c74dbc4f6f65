//! What templates call.

use std::borrow::Borrow;
use std::fmt::Display;

use jiff::Timestamp;
pub(crate) use vetgate_report::parts::sentence;

/// The class that gives a status word its colour and its mark.
pub(crate) fn tone(word: impl Display) -> &'static str {
    match word.to_string().to_lowercase().as_str() {
        "served" | "connect" | "pass" | "allowed" | "connected" | "false alarm" | "mitigated"
        | "issued" => "good",
        "remediate" | "open" | "pending" | "held" | "high" | "warning" | "shadow" | "stale"
        | "unconfined" | "changed" | "ended" => "warn",
        "reject" | "rejected" | "revoked" | "fail" | "failed" | "denied" | "refused" | "error"
        | "critical" | "untrusted" | "broken" | "stopped" | "confirmed" | "gone" => "bad",
        "medium" | "waiting" | "reviewing" | "graded" => "info",
        _ => "quiet",
    }
}

/// `5 min ago`, or `in 3 h`.
pub(crate) fn relative(at: impl Borrow<Timestamp>) -> String {
    let seconds = Timestamp::now().duration_until(*at.borrow()).as_secs();
    let span = match seconds.unsigned_abs() {
        ..60 if seconds <= 0 => return "just now".to_owned(),
        whole @ ..60 => format!("{whole} s"),
        whole @ ..7200 => format!("{} min", whole / 60),
        whole @ ..172_800 => format!("{} h", whole / 3600),
        whole => format!("{} days", (whole + 43_200) / 86_400),
    };
    if seconds < 0 { format!("{span} ago") } else { format!("in {span}") }
}

pub(crate) fn instant(at: impl Borrow<Timestamp>) -> String {
    at.borrow().strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// `12,345`.
pub(crate) fn grouped(number: impl Display) -> String {
    let digits: Vec<_> = number.to_string().chars().collect();
    Vec::from_iter(digits.rchunks(3).rev().map(String::from_iter)).join(",")
}

/// The attribute of an `<option>`.
pub(crate) fn selected(chosen: &str, value: &str) -> &'static str {
    if chosen == value { " selected" } else { "" }
}

/// One segment of a path.
pub(crate) fn segment(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

const RESERVED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[cfg(test)]
mod tests {
    use askama::Template;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use vetgate_model::text::is_hidden;

    #[derive(Template)]
    #[template(source = "{{ text }}", ext = "html")]
    struct Only<'a> {
        text: &'a str,
    }

    #[test]
    fn templates_spell_out_what_is_hidden() {
        let shown = Only { text: "a\u{202E}b\u{E0068}\u{E0069}\u{E0021}" }.render().unwrap();
        assert_eq!(shown, "a&#60;U+202E&#62;b&#60;hidden as tags: hi!&#62;");
    }

    #[test]
    fn no_template_opts_out_of_escaping_or_has_anything_inline() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/templates");
        for file in std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
            let text = std::fs::read_to_string(&file).unwrap().replace("| ", "|");
            for mark in ["|safe", "|escape", "<script", "<style", " style="] {
                assert!(!text.contains(mark), "{mark} in {}", file.display());
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_becomes_markup_or_hides(text in "([<>\"'&\u{200B}\u{E0041}\u{1B}]|.){0,20}") {
            let shown = Only { text: &text }.render().unwrap();
            prop_assert!(!shown.contains(|c| "<>\"'".contains(c) || is_hidden(c)));
        }
    }
}
