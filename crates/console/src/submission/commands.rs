//! The shell commands that take a console review to a signed sheet, on the signer's machine.
//!
//! `vetgate grade` is about whatever was last reviewed there. So the commands go on only while
//! that review shows the digests that the console's decisions were about.

use serde_json::json;
use vetgate_model::text::one_line;
use vetgate_model::{Decision, Level, Ruling, Sheet, Step, Verdict};
use vetgate_state::CONFIG_FILE;

use super::intake::Wanted;

/// `entry` is `None` if the gateway's config has one of this name already.
pub(crate) fn to_sign(sheet: &Sheet, entry: Option<&Wanted>) -> String {
    let name = &sheet.name;
    // By its indentation, a line cannot be from the text of a tool.
    let shows = |line: String| format!("grep -qFx {} \"$review\"", quoted(&line));
    let review = [
        format!("vetgate review {name} --fail-on never --format json > \"$review\""),
        shows(format!("    \"digest\": \"{}\",", sheet.subject.digest)),
    ];
    let mut commands = [&["review=$(mktemp)".to_owned()][..], &review].concat();
    let is_triage = |it: &&Decision| matches!(it.ruling, Ruling::Triage { .. });
    let (mut triage, others): (Vec<_>, Vec<_>) = sheet.decisions.iter().partition(is_triage);
    // An error in an early step stops a review before staging, so another follows its triage.
    let early_rows = sheet.steps.iter().filter(|row| row.step < Step::Auth);
    let errors = early_rows.flat_map(|row| &row.findings).filter(|it| it.level == Level::Error);
    let is_early = |decision: &&Decision| errors.clone().any(|it| it.id == decision.judged);
    triage.sort_by_key(|it| !is_early(it));
    let early = triage.iter().copied().filter(is_early).count();
    for (at, decision) in triage.iter().chain(&others).enumerate() {
        let Decision { ruling, judged, author, evidence, .. } = decision;
        let words = match ruling {
            Ruling::Triage { outcome, .. } => {
                format!("triage {name} {} {}", judged.hex(), outcome.to_string().replace(' ', "-"))
            }
            Ruling::Pass { step, .. } => format!("grade {name} {step} pass"),
            Ruling::NotApplicable { step } => format!("grade {name} {step} na"),
            Ruling::Fail { step, failure } => {
                let fix =
                    failure.local_fix.as_ref().map(|it| format!(" --fix={}", quoted_text(it)));
                format!("grade {name} {step} fail{}", fix.unwrap_or_default())
            }
            _ => continue,
        };
        if !matches!(ruling, Ruling::Triage { .. }) {
            commands.push(shows(format!("      \"judges\": \"{judged}\"")));
        }
        let evidence = quoted_text(&format!("{evidence} ({author}, in the console)"));
        commands.push(format!("vetgate {words} --evidence={evidence}"));
        if at + 1 == early {
            commands.extend(review.clone());
        }
    }
    commands.push(match sheet.outcome.verdict {
        Verdict::Connect => format!("vetgate approve {name}"),
        Verdict::Remediate | Verdict::Reject => format!("vetgate sheet sign {name}"),
    });
    let stop = "{ echo 'Not signed: a command failed, or this review differs from that in the console.' >&2; false; }";
    let declaring = entry.map(|it| declaring(name, it)).unwrap_or_default();
    format!("{declaring}{} ||\n{stop}\n", commands.join(" &&\n"))
}

fn declaring(name: &str, wanted: &Wanted) -> String {
    let heading = quoted(&format!("[servers.{name}]"));
    // For the ASCII that intake lets through, JSON's strings are TOML's too.
    let members = match wanted {
        Wanted::Url(url) => quoted(&format!("url = {}", json!(url))),
        Wanted::Command(words) => {
            quoted(&format!("command = {}", json!(words))) + " 'sandbox = true'"
        }
    };
    format!(
        "grep -qsFx {heading} {CONFIG_FILE} ||\nprintf '%s\\n' '' {heading} {members} >> {CONFIG_FILE}\n"
    )
}

fn quoted_text(text: &str) -> String {
    quoted(&one_line(text, usize::MAX))
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_stays_one_word(text in "['\"\\\\$` ;a]{0,12}") {
            prop_assert_eq!(shlex::split(&super::quoted(&text)), Some(vec![text]));
        }
    }
}
