//! `pending`: the calls that wait for a person, and answering them.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp};
use serde::{Serialize, Serializer};
use vetgate_gate::wording;
use vetgate_model::text::one_line;
use vetgate_report::table;
use vetgate_state::audit::{About, Event};
use vetgate_state::{Places, Ticket, TimedGrant};

use crate::context::Context;
use crate::options::{Consent, Output};
use crate::{Answer, console};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Pending {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// List the calls that wait
    List(Output),
    /// Show one call, with all its arguments
    Show {
        /// It can be left out where only one call waits
        id: Option<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Let one call through, once, with exactly its arguments
    Allow {
        /// It can be left out where only one call waits
        id: Option<String>,
        /// Also allow this tool for a while, such as 15m or 2h
        #[arg(long = "for", value_name = "TIME", value_parser = length)]
        lasting: Option<Duration>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Turn one call down
    Deny {
        /// It can be left out where only one call waits
        id: Option<String>,
        /// Every call that waits
        #[arg(long, conflicts_with = "id")]
        all: bool,
        /// Changes nothing: a denial needs no consent
        #[arg(long, short, hide = true)]
        yes: bool,
    },
}

impl Pending {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let places = &context.workspace.places;
        let tickets = || places.tickets_as(Ticket::without_arguments);
        let whole = |id| -> Result<Ticket> {
            places.ticket(&find(&tickets()?, id)?.id)?.ok_or_else(too_late)
        };
        match self.action.unwrap_or(Action::List(self.output)) {
            Action::List(output) if output.is_json() => {
                console::print_json(&BTreeMap::from([("pending", Whole(places, tickets()?))]))?
            }
            Action::List(_) => list(places)?,
            Action::Show { id, output } if output.is_json() => console::print_json(&whole(id)?)?,
            Action::Show { id, .. } => console::print_line(&described(&whole(id)?))?,
            Action::Allow { id, lasting, consent } => {
                // What waits can change between a look and this command, so it is shown or named.
                if id.is_none() && consent.yes {
                    bail!("with --yes, name the call; `vetgate pending` lists the ids");
                }
                return allow(context, &whole(id)?, lasting, consent);
            }
            Action::Deny { all: true, .. } => {
                let mut open = tickets()?;
                open.retain(|it| it.answer.as_ref().is_none_or(|it| it.allowed));
                open.iter().try_for_each(|ticket| answer(context, ticket, false))?;
            }
            Action::Deny { id, .. } => answer(context, find(&tickets()?, id)?, false)?,
        }
        Ok(Answer::Yes)
    }
}

/// These tickets with their arguments, each of which is read as it is written out.
struct Whole<'a>(&'a Places, Vec<Ticket>);

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().filter_map(|it| self.0.ticket(&it.id).ok()?))
    }
}

fn too_late() -> anyhow::Error {
    anyhow!("that call has lapsed or been answered; see: vetgate pending")
}

fn list(places: &Places) -> Result<()> {
    let cells = |ticket: Ticket| {
        let state = ticket
            .answer
            .as_ref()
            .map_or("waiting", |it| if it.allowed { "allowed" } else { "denied" });
        let (call, left) =
            (&ticket.call, Timestamp::now().duration_until(ticket.expires).as_mins() + 1);
        vec![
            ticket.id.clone(),
            one_line(&call.name, 40),
            one_line(&call.tool, 60),
            call.risk.risk_level.to_string(),
            format!("{state}, {left} min left"),
            one_line(&call.arguments.to_string(), 120),
        ]
    };
    let rows = places.tickets_as(cells)?;
    if rows.is_empty() {
        return console::print_line("No call waits.");
    }
    console::print(&table(
        &["ID", "SERVER", "TOOL", "RISK", "STATE", "ARGUMENTS"],
        &rows,
        console::look(),
    ))?;
    console::say("Answer with: vetgate pending allow ID, or vetgate pending deny ID");
    Ok(())
}

fn find(tickets: &[Ticket], id: Option<String>) -> Result<&Ticket> {
    let Some(id) = id else {
        return match Vec::from_iter(tickets.iter().filter(|it| it.answer.is_none())).as_slice() {
            [only] => Ok(only),
            [] => bail!("no call waits"),
            _ => bail!("several calls wait, so name one; `vetgate pending` lists the ids"),
        };
    };
    tickets.iter().find(|ticket| ticket.id.eq_ignore_ascii_case(id.trim())).ok_or_else(|| {
        let id = one_line(&id, 40);
        anyhow!(
            "no call waits under `{id}`: it may have lapsed or been answered; see: vetgate pending"
        )
    })
}

/// The facts come last, so that long arguments do not push them off the screen.
fn described(ticket: &Ticket) -> String {
    format!(
        "Arguments: {}\n{}",
        wording::whole_arguments(&ticket.call),
        wording::facts(&ticket.call)
    )
}

fn allow(
    context: &Context,
    ticket: &Ticket,
    lasting: Option<Duration>,
    consent: Consent,
) -> Result<Answer> {
    if lasting.is_some() && !ticket.call.may_last {
        bail!(
            "this call can only be allowed once, because of its risk or the policy; leave out --for"
        );
    }
    console::say(&described(ticket));
    let question = match lasting.map(SignedDuration::try_from).transpose()? {
        Some(length) => format!("Allow this call, and this tool for {length:#}?"),
        None => "Allow this call?".to_owned(),
    };
    if !context.confirm(consent, &question)? {
        return Ok(Answer::No);
    }
    // An earlier attempt may have ended between the answer and the grant.
    if lasting.is_none() || !ticket.answer.as_ref().is_some_and(|it| it.allowed) {
        answer(context, ticket, true)?;
    }
    if let Some(length) = lasting {
        let grant = TimedGrant::new(&ticket.call, context.author(), length);
        context.audit(&about(ticket), grant.event())?;
        let advice = format!("To end it early: vetgate grants revoke {}", grant.id);
        context.workspace.places.update_grants(|grants| {
            let tool = (&grant.subject, &grant.tool_digest);
            grants.timed.retain(|it| (&it.subject, &it.tool_digest) != tool);
            grants.timed.push(grant);
        })?;
        console::print_line(&advice)?;
    }
    Ok(Answer::Yes)
}

fn answer(context: &Context, ticket: &Ticket, allowed: bool) -> Result<()> {
    let (by, tool) = (context.author().to_owned(), one_line(&ticket.call.tool, 80));
    if ticket.answer.as_ref().is_some_and(|it| allowed || !it.allowed) {
        return Err(too_late());
    }
    let event = Event::new("pending", if allowed { "allowed" } else { "denied" });
    let event = event.on(&format!("tool {tool}")).because(&format!("ticket {}", ticket.id));
    // A denial stands even where it cannot be recorded.
    context
        .audit(&about(ticket), event)
        .or_else(|error| if allowed { Err(error) } else { Ok(()) })?;
    let how = format!("answered ticket {} with `vetgate pending`", ticket.id);
    if !context
        .workspace
        .places
        .answer_ticket(ticket, vetgate_state::Answer { allowed, by, how })?
    {
        return Err(too_late());
    }
    console::print_line(&match allowed {
        true => {
            format!("Allowed this call of {tool}. If the agent was turned away, have it try again.")
        }
        false => format!("Denied this call of {tool}."),
    })
}

fn about(ticket: &Ticket) -> About {
    let call = ticket.call.clone();
    let (server, subject) = (Some(call.server), Some(call.subject));
    About { name: call.name, server, subject, publisher: call.publisher, ..About::default() }
}

fn length(text: &str) -> Result<Duration, &'static str> {
    let typed = text.trim().to_lowercase().parse::<SignedDuration>().ok();
    let length = typed.and_then(|it| Duration::try_from(it).ok());
    let length = length.filter(|it| !it.is_zero() && *it <= TimedGrant::LONGEST);
    length.ok_or("give a time of at most 24 hours, such as 15m or 2h")
}
