//! The review report: one page with no script, which asks no host for anything.

mod escape;
mod limits;
mod summary;
mod tools;

use askama::Template;
use vetgate_model::text::{count, one_line};
use vetgate_model::{Finding, Grade, Level, Sheet, StepResult};

pub use escape::Inert;

use crate::briefing::{Briefing, Signature, Validity};
use crate::findings::{by_severity, place, triage};
use crate::inert::{exact, sentence};
use crate::sheet::facts::{self, FactValue};
use crate::sheet::steps;
use limits::Limits;
use summary::Summary;
use tools::Tools;

const LONGEST_NAME: usize = 100;
/// For each step. Warnings and errors are never left out.
const MOST_NOTES: usize = 10;
const MOST_SLOTS: usize = 12;

/// The whole page. The same arguments give the same bytes.
pub fn sheet_html(
    sheet: &Sheet,
    briefing: &Briefing,
    validity: &Validity,
) -> Result<String, std::fmt::Error> {
    let report = Report {
        sheet,
        briefing,
        validity,
        summary: Summary::of(sheet, validity),
        limits: Limits::of(sheet, briefing),
        tools: Tools::of(sheet, briefing),
    };
    report.render().map(|page| page + "\n").map_err(|_| std::fmt::Error)
}

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    sheet: &'a Sheet,
    briefing: &'a Briefing,
    validity: &'a Validity,
    summary: Summary,
    limits: Limits,
    tools: Tools,
}

impl Report<'_> {
    fn details(&self, row: &StepResult) -> Vec<facts::Fact> {
        steps::details(self.sheet, row, MOST_SLOTS)
    }

    /// Those to show, and how many notes are left out.
    fn findings<'a>(&self, row: &'a StepResult) -> (Vec<&'a Finding>, usize) {
        let mut all = by_severity(&row.findings);
        let shown = all.iter().filter(|it| it.level > Level::Note).count() + MOST_NOTES;
        let left_out = all.len().saturating_sub(shown);
        all.truncate(shown);
        (all, left_out)
    }

    /// A file's name goes into a command that the reader may paste, so only a plain one does.
    fn file(&self) -> &str {
        let is_plain = |name: &&str| {
            name.len() <= 2 * LONGEST_NAME
                && name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
        };
        self.validity.file.as_deref().filter(is_plain).unwrap_or("SHEET.json")
    }
}

/// The class that gives a status its colour and its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tone {
    Good,
    Warn,
    Bad,
    Info,
    Quiet,
}

impl std::fmt::Display for Tone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
            Self::Info => "info",
            Self::Quiet => "quiet",
        })
    }
}

fn grade_tone(row: &StepResult) -> Tone {
    match row.grade {
        Grade::Pass => Tone::Good,
        Grade::Open => Tone::Warn,
        Grade::Fail => Tone::Bad,
        Grade::NotApplicable => Tone::Quiet,
    }
}

fn level_tone(finding: &Finding) -> Tone {
    match finding.level {
        Level::Error => Tone::Bad,
        Level::Warning => Tone::Warn,
        Level::Note => Tone::Quiet,
    }
}

/// A name with its spacing drawn, and cut where it would crowd out the page.
fn name(text: &str) -> String {
    one_line(&exact(text), LONGEST_NAME)
}
