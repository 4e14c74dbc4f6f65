//! `stop` and `resume`: one switch for every gate of this user.

use anyhow::Result;
use clap::Args;
use vetgate_model::text::one_line;
use vetgate_state::audit::{About, Event};

use crate::context::Context;
use crate::options::Consent;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Stop {
    /// Why, for the log and for whoever meets a stopped gate
    #[arg(
        long,
        value_name = "TEXT",
        alias = "evidence",
        default_value = "",
        hide_default_value = true
    )]
    reason: String,
}

#[derive(Args)]
pub(crate) struct Resume {
    #[command(flatten)]
    consent: Consent,
}

impl Stop {
    /// The switch comes before the record, which must not be able to hold it up.
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let reason = one_line(&vetgate_secrets::Redactor::default().redact(&self.reason), 300);
        context.workspace.places.stop(context.author(), &reason)?;
        console::print_line(
            "Every gate now refuses calls and ends its server. Undo it with: vetgate resume",
        )?;
        if let Err(error) =
            context.audit(&About::default(), Event::new("stop", "stopped").because(&reason))
        {
            console::say(&format!("warning: the audit log has a gap: {error}"));
        }
        Ok(Answer::Yes)
    }
}

impl Resume {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let places = &context.workspace.places;
        if matches!(places.stopped(), Ok(None)) {
            console::print_line("The gates are not stopped.")?;
            return Ok(Answer::Yes);
        }
        if !context.confirm(self.consent, "Let every gate start its server again?")? {
            return Ok(Answer::No);
        }
        context.audit(&About::default(), Event::new("stop", "resumed"))?;
        places.resume()?;
        console::print_line("The gates start their servers again.")?;
        Ok(Answer::Yes)
    }
}
