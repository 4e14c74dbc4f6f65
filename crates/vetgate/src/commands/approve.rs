use anyhow::Result;
use clap::Args;
use jiff::tz::TimeZone;
use vetgate_gate::Admission;
use vetgate_model::{Grade, Verdict};
use vetgate_review::{checklist, gaps};
use vetgate_state::audit::Event;

use super::review::next_step;
use super::upgrade::Line;
use crate::context::Context;
use crate::options::{Consent, Server};
use crate::signing::{FollowUp, KeyChoice, archive_sheet};
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Approve {
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    key: KeyChoice,
    #[command(flatten)]
    follow_up: FollowUp,
    #[command(flatten)]
    consent: Consent,
}

impl Approve {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let case = context.case(&self.server)?;
        let mut sheet = context.sheet(&case, &context.draft(&case)?)?;
        let (name, artifact) = (&case.located.name, &sheet.subject.artifact);
        let refusal = if sheet.outcome.verdict != Verdict::Connect {
            let unsettled =
                sheet.steps.iter().filter(|row| matches!(row.grade, Grade::Fail | Grade::Open));
            let unsettled: Vec<_> =
                unsettled.map(|row| format!("step {} is {}", row.step, row.grade)).collect();
            let verdict = sheet.outcome.verdict;
            Some(format!(
                "{name} is {verdict}, and only CONNECT can be approved: {}.\n{}",
                unsettled.join(", "),
                next_step(&case, &sheet)
            ))
        } else if sheet.remediation.regrade_by < TimeZone::UTC.to_datetime(case.started).date() {
            Some(format!(
                "The review of {} is too old to sign. Next: {}",
                sheet.date,
                case.located.command("review", "")
            ))
        } else if case.is_ahead(sheet.date) {
            Some(format!(
                "The review is dated {}, so the clock was wrong then or is wrong now. Next: {}",
                sheet.date,
                case.located.command("review", "")
            ))
        } else {
            case.facts()
                .block_on(Some(artifact))
                .map(|block| case.explain(Admission::Blocked(block)))
        };
        if let Some(refusal) = refusal {
            context.audit(&case.about(), Event::new("sign", "refused").because(&refusal))?;
            console::say(&refusal);
            return Ok(Answer::No);
        }
        console::say(&format!(
            "Approving {name}: {}, subject {}",
            artifact.label(),
            sheet.subject.digest.short()
        ));
        self.follow_up.apply(&mut sheet)?;
        let line = Line::for_artifact(&context.workspace, &case.located, &sheet.subject.artifact)?;
        line.notes(&context.workspace).iter().for_each(|note| console::say(note));
        for gap in gaps(&sheet) {
            console::say(&format!("Not checked ({}): {}", gap.topic.to_lowercase(), gap.text));
        }
        let is_agreed = context.is_agreed(self.consent)?;
        let items = checklist(&sheet);
        for (number, item) in (1..).zip(&items) {
            let line = format!("{number}/{} {item}.", items.len());
            if is_agreed {
                console::say(&format!("{line} yes"));
            } else if !console::ask(&line)? {
                console::say("An unchecked item is an open failure, so nothing was signed.");
                return Ok(Answer::No);
            }
        }
        let Some(signer) = self.key.signer(context, self.consent)? else { return Ok(Answer::No) };
        archive_sheet(context, &case, sheet, items, signer)?;
        // Only now, so that the old version runs until the new one is signed.
        line.write(&context.workspace).map(|()| Answer::Yes)
    }
}
