use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use jiff::Timestamp;
use vetgate_gate::{Admission, AttachError, Case, Inspection, inspect};
use vetgate_model::text::{count, some_of};
use vetgate_model::{ItemKind, Level};
use vetgate_report::{changes_text, findings_text};
use vetgate_state::audit::{About, Event};
use vetgate_state::{Pin, Reuse};

use crate::context::Context;
use crate::examining::start_failure;
use crate::options::{Consent, Server, Timeout};
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Attach {
    #[command(flatten)]
    server: Server,
    /// Resolve the version again, and pin what the line means today
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    consent: Consent,
}

impl Attach {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let case = context.case(&self.server)?;
        let admission = case.decide();
        match admission {
            Admission::Approved(_) if self.update => {
                let review = case.located.command("review", "--update");
                console::say(&format!(
                    "A sheet governs {}, so a new version needs: {review}",
                    case.located.name
                ));
                Ok(Answer::No)
            }
            Admission::Approved(_) | Admission::Pinned(_) if !self.update => {
                console::print_line(&case.explain(admission)).map(|()| Answer::Yes)
            }
            _ => {
                let reuse = if self.update { Reuse::Nothing } else { Reuse::Trusted };
                attach(context, &case, reuse, self.timeout.duration(), self.consent)
            }
        }
    }
}

/// Asks, starts the server, shows what it lists, and pins it.
pub(super) fn attach(
    context: &Context,
    case: &Case,
    reuse: Reuse<'_>,
    timeout: Duration,
    consent: Consent,
) -> Result<Answer> {
    let admission = case.decide();
    case.trust_events(None)
        .into_iter()
        .try_for_each(|event| context.audit(&case.about(), event))?;
    if matches!(
        admission,
        Admission::Untrusted(_) | Admission::Blocked(_) | Admission::Unapproved(_)
    ) {
        context.audit(
            &case.about(),
            Event::new("attach", "refused").because(&case.cause(admission)),
        )?;
        console::say(&case.explain(admission));
        return Ok(Answer::No);
    }
    console::say(&case.question());
    case.distrusted().iter().for_each(|note| console::say(note));
    let is_silent = matches!(admission, Admission::Curated(_));
    if !is_silent && !context.confirm(consent, "Attach it?")? {
        return Ok(Answer::No);
    }
    if let (Admission::Unconfirmed(pin), Reuse::Trusted) = (admission, reuse) {
        return store_pin(
            context,
            case,
            &Pin { at: Timestamp::now(), ..pin.clone() },
            "attach",
            consent,
        );
    }
    let inspection =
        match console::with_progress(|progress| inspect(case, reuse, timeout, progress)) {
            Err(AttachError::Refused(message)) => {
                console::say(&message);
                return Ok(Answer::No);
            }
            Err(AttachError::Start { failure, skipped }) => {
                let lines = start_failure(&failure, &skipped, &case.located, false);
                return Err(anyhow!("{}", lines.join("\n")));
            }
            other => other?,
        };
    let has_changes = show(context, case, &inspection)?;
    if has_changes && !is_silent && !context.confirm(consent, "Pin it with these changes?")? {
        return Ok(Answer::No);
    }
    let Inspection { pin, findings, .. } = &inspection;
    store_pin(context, case, pin, "attach", consent)?;
    let is_poisoned =
        findings.iter().any(|it| it.level == Level::Error && !pin.cleared.contains(&it.id));
    if is_poisoned {
        let triage = case.located.command("triage", "FINDING false-alarm --evidence TEXT");
        console::say(&format!(
            "An item with an error is withheld. If the finding is wrong: {triage}"
        ));
    }
    Ok(Answer::from_yes(!is_poisoned))
}

/// Prints what was seen, and says whether it differs from an earlier pin.
fn show(context: &Context, case: &Case, inspection: &Inspection) -> Result<bool> {
    let (candidate, look) = (&case.located.candidate, console::look());
    let earlier = case.records.pins.first().cloned();
    let earlier = earlier.or_else(|| context.workspace.places.newest_pin_of_server(candidate));
    let surface = &inspection.pin.subject.surface;
    let changes = earlier.map(|pin| vetgate_surface::changes(&pin.subject.surface, surface));
    let changes = changes.unwrap_or_default();
    console::print(&changes_text(&changes, look))?;
    let decisions = context.workspace.decisions(&candidate.server, &case.records)?;
    console::print(&findings_text(&inspection.findings, &decisions, look))?;
    let left_out: Vec<_> = inspection.left_out.iter().map(ToString::to_string).collect();
    let skipped: Vec<_> = inspection.skipped.iter().map(|need| need.package.clone()).collect();
    let notes = [
        ("Withheld, since they come and go or are ambiguous", &left_out, 8),
        ("Install scripts were not run for", &skipped, 8),
        ("The gate drops lines of its output that are not MCP, such as", &inspection.noise, 1),
    ];
    for (what, items, most) in notes.into_iter().filter(|(_, items, _)| !items.is_empty()) {
        console::say(&format!("{what}: {}", some_of(items, most)));
    }
    Ok(!changes.is_empty())
}

pub(super) fn store_pin(
    context: &Context,
    case: &Case,
    pin: &Pin,
    event: &str,
    consent: Consent,
) -> Result<Answer> {
    let about = About { subject: Some(pin.subject.digest.clone()), ..case.about() };
    let how = match (case.decide(), consent.yes) {
        (Admission::Curated(_), _) => "its publisher's tier lets it attach without a prompt",
        (_, true) => "--yes",
        (_, false) => "answered at a terminal",
    };
    context.audit(&about, Event::new(event, "accepted").because(how))?;
    context.workspace.places.write_pin(&case.located.candidate, pin)?;
    let tools = count(pin.subject.surface.of_kind(ItemKind::Tool).count(), "tool");
    console::print_line(&format!(
        "Pinned {}: {}, {tools}.",
        case.located.name,
        pin.subject.artifact.label()
    ))?;
    Ok(Answer::Yes)
}
