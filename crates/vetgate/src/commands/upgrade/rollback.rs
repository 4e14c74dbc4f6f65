use anyhow::{Result, anyhow, bail};
use clap::Args;
use jiff::Timestamp;
use vetgate_gate::{Admission, Case};
use vetgate_model::{Sheet, Subject, Verdict};
use vetgate_report::{changes_text, edit_text, paragraph};
use vetgate_state::Pin;
use vetgate_state::audit::{About, Event};
use vetgate_subject::Code;

use super::graded::approval_of;
use super::line::Line;
use crate::context::Context;
use crate::options::Consent;
use crate::signing::{KeyChoice, archive_sheet};
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Rollback {
    /// The server to take back
    name: String,
    #[command(flatten)]
    key: KeyChoice,
    #[command(flatten)]
    consent: Consent,
}

impl Rollback {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<Answer> {
        let (workspace, name) = (&context.workspace, &self.name);
        let declared = workspace.named(name).next().ok_or_else(|| workspace.unknown(name))?;
        let case = Case::open(workspace, workspace.located(declared)?)?;
        if let Some(sheet) = approval_of(&case) {
            return self.to_earlier_sheet(context, &case, sheet);
        }
        let now = match case.decide() {
            Admission::Pinned(pin) | Admission::Unconfirmed(pin) | Admission::Held(pin) => {
                Some(pin)
            }
            Admission::Blocked(_) => case.records.pins.first(),
            other => bail!("{}", case.explain(other)),
        };
        let is_other = |it: &Pin| {
            now.is_none_or(|now| now.subject.artifact.digest != it.subject.artifact.digest)
        };
        let earlier =
            workspace.places.earlier_pins(&case.located.candidate)?.into_iter().find(is_other);
        let (earlier, now) = earlier
            .zip(now)
            .ok_or_else(|| anyhow!("{name} has no earlier version to go back to"))?;
        let artifact = &earlier.subject.artifact;
        if let Some(block) = case.facts().block_on(Some(artifact)) {
            console::say(&case.explain(Admission::Blocked(block)));
            return Ok(Answer::No);
        }
        let line = Line::for_artifact(workspace, &case.located, artifact)?;
        show(context, name, (&now.subject, &earlier.subject), &line)?;
        if !context.confirm(self.consent, "Go back?")? {
            return Ok(Answer::No);
        }
        let candidate = &line.located().candidate;
        console::with_progress(|progress| workspace.install(candidate, artifact, progress))?;
        let about = About { subject: Some(earlier.subject.digest.clone()), ..case.about() };
        context.audit(&about, Event::new("rollback", "accepted").on(&artifact.label()))?;
        let pin = Pin { asked: line.asked(), at: Timestamp::now(), ..earlier.clone() };
        workspace.places.restore_pin_with(candidate, &pin, || line.write(workspace))?;
        console::print_line(&format!("Pinned {name}: {}.", artifact.label())).map(|()| Answer::Yes)
    }

    /// The earlier sheet still counts, so naming its version in the entry is enough. Where no version
    /// tells the two apart, it is signed again, since the newest sheet stands.
    fn to_earlier_sheet(&self, context: &Context, case: &Case, now: &Sheet) -> Result<Answer> {
        let (workspace, name, facts) = (&context.workspace, &self.name, case.facts());
        let sheets = facts.standing_sheets().map(|it| &it.content);
        let mut before = sheets.skip_while(|it| it.subject.digest != now.subject.digest).skip(1);
        let sheet = before.find(|Sheet { outcome, subject: Subject { artifact, .. }, .. }| {
            outcome.verdict == Verdict::Connect
                && artifact.lock().is_some()
                && facts.block_on(Some(artifact)).is_none()
        });
        let sheet =
            sheet.ok_or_else(|| anyhow!("{name} has no earlier approved version to go back to"))?;
        let (earlier, label) = (&sheet.subject, sheet.subject.artifact.label());
        let line = match &case.located.candidate.code {
            Code::Package(_) => Line::exactly(workspace, &case.located, &earlier.artifact)?,
            _ => Line::for_artifact(workspace, &case.located, &earlier.artifact)?,
        };
        let next = Case::open(workspace, line.located().clone())?;
        let needs_signing = next.decide().admitted().is_none_or(|it| it.digest != earlier.digest);
        show(context, name, (&now.subject, earlier), &line)?;
        let question =
            if needs_signing { "Sign its sheet again, and go back?" } else { "Go back?" };
        if !context.confirm(self.consent, question)? {
            return Ok(Answer::No);
        }
        let candidate = &next.located.candidate;
        console::with_progress(|progress| {
            workspace.install(candidate, &earlier.artifact, progress)
        })?;
        if needs_signing {
            let Some(signer) = self.key.signer(context, self.consent)? else {
                return Ok(Answer::No);
            };
            archive_sheet(context, &next, sheet.clone(), vetgate_review::checklist(sheet), signer)?;
        }
        let about = About { subject: Some(earlier.digest.clone()), ..next.about() };
        context.audit(&about, Event::new("rollback", "accepted").on(&label))?;
        // Otherwise the next `approve` would sign the version that was just left.
        vetgate_files::remove_file(&workspace.places.draft(candidate))?;
        line.write(workspace)?;
        workspace.places.announce_change()?;
        console::print_line(&format!("{name} is at {label} again, under its own sheet."))?;
        Ok(Answer::Yes)
    }
}

fn show(
    context: &Context,
    name: &str,
    (now, earlier): (&Subject, &Subject),
    line: &Line,
) -> Result<()> {
    let (look, changes) =
        (console::look(), vetgate_surface::changes(&now.surface, &earlier.surface));
    console::print(&edit_text(name, &now.artifact.label(), &earlier.artifact.label(), look))?;
    console::print(&paragraph(&line.notes(&context.workspace).join("\n"), 2, look))?;
    console::print(&changes_text(&changes, look))
}
