//! `remediate`: from REMEDIATE to CONNECT, by the fixes that can be made here.

mod remedy;
mod version;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::{Value, json};
use vetgate_gate::Case;
use vetgate_model::{Decision, Grade, Ruling, Sheet, Triage, Verdict};
use vetgate_report::{paragraph, table};
use vetgate_state::Layer;
use vetgate_state::audit::Event;

use super::decide::time_after;
use super::review::next_step_by_hand;
use crate::context::Context;
use crate::options::{Consent, Output, Server};
use crate::reviewing::{Reviewing, record};
use crate::{Answer, console};
pub(super) use remedy::{Remedy, Search};

#[derive(Args)]
pub(crate) struct Remediate {
    #[command(flatten)]
    server: Server,
    /// Also propose what it reached for without declaring it, and what its sandbox has denied it
    #[arg(long)]
    grant_observed: bool,
    /// Show the proposal, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    reviewing: Reviewing,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    consent: Consent,
}

impl Remediate {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let case = context.case(&self.server)?;
        let Some(declared) = case.located.declared.clone() else {
            bail!(
                "a fix is written into a server's entry, and this one has none; start with: vetgate add NAME {}",
                case.located.spelling
            );
        };
        if declared.layer == Layer::System && !self.dry_run {
            bail!(
                "{} is in the system's config; see the proposal with --dry-run, and have an administrator make it",
                case.located.name
            );
        }
        let mut options = self.reviewing.options(context, &case)?;
        let examine = |case: &Case, options: &_| self.reviewing.examine(case, None, options);
        let search = Search {
            context,
            examine: &examine,
            grants_observed: self.grant_observed,
            confines_only: false,
        };
        let first = examine(&case, &options)?;
        let mut remedy = Remedy::begin(declared, case.clone(), first);
        version::seek_clean(&search, &mut remedy, &mut options)?;
        if context.sheet(&remedy.case, &remedy.examined.draft)?.outcome.verdict != Verdict::Reject {
            search.refine(&mut remedy, &mut options)?;
        }
        let revision = remedy.revision(context)?;
        let proposal = remedy.text(context, revision.as_ref());
        if self.output.is_json() {
            console::say(&proposal)
        } else {
            console::print(&proposal)?
        }
        let has_work = revision.is_some() || !remedy.mitigated.is_empty();
        if has_work && !self.dry_run && !context.confirm(self.consent, "Apply this?")? {
            return Ok(Answer::No);
        }
        let sheet = match self.dry_run {
            true => {
                let mut decisions = remedy.case.decisions_to_sign()?;
                decisions.extend(mitigations(context, &remedy));
                context.sheet_with(&remedy.case, &remedy.examined.draft, &decisions)
            }
            false => {
                revision.iter().try_for_each(|it| remedy.apply(context, it))?;
                for decision in mitigations(context, &remedy) {
                    let event = Event::new("triage", "mitigated").on(decision.judged.short());
                    context.audit(&remedy.case.about(), event.because(&decision.evidence))?;
                    context
                        .workspace
                        .places
                        .record_decision(&remedy.case.located.candidate.server, decision)?;
                }
                record(context, &remedy.case, &remedy.examined)?
            }
        };
        self.report(&case, &remedy, &sheet, has_work)?;
        Ok(Answer::from_yes(sheet.outcome.verdict == Verdict::Connect))
    }

    fn report(&self, before: &Case, remedy: &Remedy, sheet: &Sheet, has_work: bool) -> Result<()> {
        if self.output.is_json() {
            let withheld =
                remedy.withheld.iter().map(|(what, want)| json!({ "what": what, "want": want }));
            console::print_json(&json!({
                "name": sheet.name,
                "verdict": sheet.outcome.verdict,
                "applied": has_work && !self.dry_run,
                "fixes": remedy.reasons,
                "notGranted": withheld.collect::<Value>(),
                "guards": sheet.subject.launch.guards,
                "subject": { "digest": sheet.subject.digest },
                "steps": sheet.steps,
            }))?;
        } else {
            console::print(&grades_text(sheet))?;
        }
        if self.dry_run {
            console::say("Nothing was changed.");
            return Ok(());
        }
        if before.decide().admitted().is_some() && remedy.case.decide().admitted().is_none() {
            console::say(
                "Its entry has changed, so the gate holds it until it is approved or attached again.",
            );
        }
        console::say(&format!(
            "The whole sheet: {}",
            remedy.case.located.command("sheet show", "")
        ));
        console::say(&next_step_by_hand(&remedy.case, sheet));
        Ok(())
    }
}

fn mitigations(context: &Context, remedy: &Remedy) -> Vec<Decision> {
    let earlier = remedy.case.decisions_to_sign().unwrap_or_default();
    let decision = |finding: &vetgate_model::Finding| Decision {
        ruling: Ruling::Triage { outcome: Triage::Mitigated, about: Some(finding.into()) },
        judged: finding.id.clone(),
        author: context.author().to_owned(),
        at: time_after(Decision::standing(&earlier, &finding.id).map(|it| it.at)),
        evidence: "The gate's filtering closes it; accepted in `vetgate remediate`.".to_owned(),
    };
    remedy.mitigated.iter().map(decision).collect()
}

/// The grades, and all that still stands in the way.
fn grades_text(sheet: &Sheet) -> String {
    let look = console::look();
    let rows = sheet
        .steps
        .iter()
        .map(|row| vec![row.step.to_string(), row.grade.to_string(), row.title.clone()]);
    let mut text = format!("\n{}", table(&["STEP", "GRADE", "CHECK"], &Vec::from_iter(rows), look));
    for row in sheet.steps.iter().filter(|row| matches!(row.grade, Grade::Fail | Grade::Open)) {
        let failures = row.failures.iter().map(|it| match &it.local_fix {
            Some(fix) => format!("{}. To fix it: {fix}.", it.reason),
            None => format!("{}. Nothing here can fix that.", it.reason),
        });
        for line in failures.chain(row.to_check.iter().cloned()) {
            text += &paragraph(&format!("Step {}: {line}", row.step), 0, look);
        }
    }
    format!("{text}VERDICT: {}\n", sheet.outcome.verdict)
}
