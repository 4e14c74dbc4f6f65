use anyhow::Result;
use clap::{Args, ValueEnum};
use vetgate_gate::{Admission, Case, FlowPath};
use vetgate_model::text::some_of;
use vetgate_model::{Grade, ItemKind, Level, Sheet, Step, Surface, Verdict};
use vetgate_report::changes_text;
use vetgate_review::Examined;
use vetgate_scan::{Scanner, ServerTools};
use vetgate_state::Declared;

use super::sheet::{SheetFormat, print_sheet, validity};
use crate::context::Context;
use crate::options::Server;
use crate::reviewing::{Aim, Reviewing};
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Review {
    #[command(flatten)]
    server: Server,
    /// Resolve the version again, in place of reusing its lock
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    reviewing: Reviewing,
    /// How to print the sheet. html is a report to pass on
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: SheetFormat,
    /// The mildest verdict that gives exit status 1
    #[arg(long, value_enum, value_name = "VERDICT", default_value_t, ignore_case = true)]
    fail_on: FailOn,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum FailOn {
    #[default]
    Remediate,
    Reject,
    Never,
}

impl Review {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let case = context.case(&self.server)?;
        let (Examined { draft, .. }, sheet) =
            self.reviewing.run(context, &case, Aim::Line { update: self.update })?;
        let verdict = sheet.outcome.verdict;
        if let (Some(previous), SheetFormat::Text) = (&draft.evidence.previous, self.format)
            && !previous.changes.is_empty()
        {
            console::print_line(&format!("Changes since the {}:", previous.label))?;
            console::print(&(changes_text(&previous.changes, console::look()) + "\n"))?;
        }
        print_sheet(&sheet, self.format, || validity::of_draft(&case, &sheet))?;
        beside_others(&case, &sheet.subject.surface).iter().for_each(|note| console::say(note));
        console::say(&next_step(&case, &sheet));
        Ok(Answer::from_yes(match self.fail_on {
            FailOn::Remediate => verdict == Verdict::Connect,
            FailOn::Reject => verdict != Verdict::Reject,
            FailOn::Never => true,
        }))
    }
}

/// What the server amounts to beside the others on this machine. It is no part of the sheet, since
/// a second reviewer must get the same verdict.
fn beside_others(case: &Case, surface: &Surface) -> Vec<String> {
    let (workspace, name) = (&case.workspace, case.located.name.as_str());
    let open = |it: &Declared| {
        Case::open(&workspace.narrowed_to(&it.name), workspace.located(it).ok()?).ok()
    };
    let others = workspace.servers.iter().filter_map(open);
    let others: Vec<_> =
        others.filter(|it| it.located.candidate.server != case.located.candidate.server).collect();
    let admitted = others
        .iter()
        .filter_map(|it| Some((it.located.name.as_str(), &it.decide().admitted()?.surface)));
    let all: Vec<_> = [(name, surface)].into_iter().chain(admitted).collect();
    let tools = all.iter().map(|(server, surface)| ServerTools {
        server,
        tools: surface.of_kind(ItemKind::Tool).map(|it| it.key.name.as_str()).collect(),
    });
    let collisions = Scanner::new().collisions(&Vec::from_iter(tools)).into_iter();
    let collisions = collisions.filter(|it| it.server == name && it.finding.level > Level::Note);
    let collisions = collisions
        .take(5)
        .map(|it| format!("{}: {}: {}", it.finding.level, it.finding.excerpt, it.finding.message));
    let path = FlowPath::among(all.iter().copied()).filter(|it| it.involves(name));
    collisions
        .chain(path.map(|path| format!("note: on this machine, {path}. See: vetgate help taint")))
        .collect()
}

pub(super) fn next_step(case: &Case, sheet: &Sheet) -> String {
    let mut fixes = sheet.steps.iter().flat_map(|row| {
        let fixes = row.failures.iter().flat_map(|it| &it.local_fix);
        fixes.chain(&row.to_check)
    });
    if fixes.clone().any(|it| it == vetgate_review::REVIEW_AGAIN) {
        return format!("Next, to have its tools tried: {}", case.located.command("review", ""));
    }
    let by_hand = next_step_by_hand(case, sheet);
    match (sheet.outcome.verdict, &case.located.declared) {
        (Verdict::Remediate, Some(_)) if fixes.any(|it| it.contains("`vetgate remediate`")) => {
            let remediate = case.located.command("remediate", "");
            format!(
                "Next, to see the local fixes: {remediate}\n{}",
                by_hand.replacen("Next:", "Or", 1)
            )
        }
        _ => by_hand,
    }
}

pub(super) fn next_step_by_hand(case: &Case, sheet: &Sheet) -> String {
    let command = |verb, words: &str| case.located.command(verb, words);
    let steps_with = |grade| {
        sheet.steps.iter().filter(move |row| row.grade == grade).map(|row| row.step.to_string())
    };
    let open: Vec<_> = steps_with(Grade::Open).collect();
    let is_signed = matches!(case.decide(), Admission::Approved(it) if it.content.subject.digest == sheet.subject.digest);
    let questions =
        sheet.steps.iter().filter(|row| row.step == Step::Updates).flat_map(|row| &row.to_check);
    let needs_reasons = questions.into_iter().any(|it| vetgate_review::asks_for_a_reason(it));
    let archive = command("sheet sign", "");
    match (sheet.outcome.verdict, open.first()) {
        (Verdict::Connect, _) if is_signed => {
            "A trusted signer has approved this subject.".to_owned()
        }
        (Verdict::Connect, _) => format!("Next: {}", command("approve", "")),
        (Verdict::Reject, _) => {
            format!("Next: sign it, so that the gate refuses this code: {archive}")
        }
        (Verdict::Remediate, _) if needs_reasons => format!(
            "Next: say why each new permission in step 6 is needed: {}",
            command("justify", "PERMISSION --reason TEXT")
        ),
        (Verdict::Remediate, Some(first)) => format!(
            "Next: check and grade each OPEN step ({}), as in: {}",
            some_of(&open, 7),
            command("grade", &format!("{first} pass --evidence TEXT"))
        ),
        (Verdict::Remediate, None) => {
            format!("Next: fix what failed and review again, or archive this sheet: {archive}")
        }
    }
}
