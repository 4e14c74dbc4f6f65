//! `grants`: what lets a dangerous call through without a person, and taking it back.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use vetgate_gate::Case;
use vetgate_model::text::one_line;
use vetgate_model::{Decision, Ruling};
use vetgate_report::table;
use vetgate_state::audit::{About, Event};
use vetgate_state::{DeclaredRule, Layer, RuleStanding, TimedGrant};

use crate::context::Context;
use crate::options::{Consent, Output, Server};
use crate::{Answer, console};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Grants {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// List timed grants, and the standing grants in configs
    List(Output),
    /// End a grant, also in gates that are running
    Revoke {
        /// Its id in `vetgate grants`
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Every grant
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
    /// Put a server's standing grants in force: a project's, and any that you revoked
    Accept {
        #[command(flatten)]
        server: Box<Server>,
        #[command(flatten)]
        consent: Consent,
    },
}

#[derive(Serialize)]
struct Row {
    id: String,
    kind: &'static str,
    server: String,
    allows: String,
    standing: RuleStanding,
    /// A person, or a place in a config.
    by: String,
    reason: String,
}

impl Grants {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self.action.unwrap_or(Action::List(self.output)) {
            Action::List(output) => list(&rows(context)?, output)?,
            Action::Revoke { id, .. } => revoke(context, id.as_deref())?,
            Action::Accept { server, consent } => {
                return accept(context, &context.case(&server)?, consent);
            }
        }
        Ok(Answer::Yes)
    }
}

fn standing_grants(context: &Context) -> impl Iterator<Item = &DeclaredRule> {
    context.workspace.rules.iter().filter(|it| it.rule.is_grant())
}

fn rows(context: &Context) -> Result<Vec<Row>> {
    let workspace = &context.workspace;
    let timed = |grant: TimedGrant| Row {
        id: grant.id,
        kind: "timed",
        server: grant.name,
        allows: format!("{}; until {}", grant.tool, grant.until.strftime("%F %R UTC")),
        standing: RuleStanding::InForce,
        by: grant.by,
        reason: String::new(),
    };
    let mut rows: Vec<_> = workspace.places.grants()?.timed.into_iter().map(timed).collect();
    for grant in standing_grants(context) {
        let mut servers = workspace.servers.iter().filter_map(|it| workspace.located(it).ok());
        let is_projects = grant.layer == Layer::Project;
        let located = is_projects.then(|| servers.find(|it| grant.is_about(it))).flatten();
        rows.push(Row {
            id: grant.id(),
            kind: "standing",
            server: grant.rule.server.clone(),
            allows: grant.rule.scope(),
            standing: match located {
                Some(located) => Case::open(workspace, located)?.standing_of(grant)?,
                None => grant.standing(None, &[], &workspace.places.grants()?, Timestamp::now()),
            },
            by: grant.place(),
            reason: grant.rule.reason.clone(),
        });
    }
    Ok(rows)
}

fn list(rows: &[Row], output: Output) -> Result<()> {
    if output.is_json() {
        return console::print_json(&json!({ "grants": rows }));
    }
    if rows.is_empty() {
        return console::print_line("There is no grant.");
    }
    let cells = |row: &Row| {
        let state = match row.standing {
            RuleStanding::InForce => "in force",
            RuleStanding::Inert => "not accepted",
            RuleStanding::Revoked => "revoked",
            RuleStanding::Lapsed => "lapsed",
        };
        let from = [row.by.as_str(), &row.reason].join(" ");
        [&row.id, &row.server, &row.allows, state, &from].map(|it| one_line(it, 300)).into()
    };
    let cells: Vec<Vec<String>> = rows.iter().map(cells).collect();
    console::print(&table(&["ID", "SERVER", "ALLOWS", "STATE", "FROM"], &cells, console::look()))
}

/// Without an id, all.
fn revoke(context: &Context, id: Option<&str>) -> Result<()> {
    let mut rows = rows(context)?;
    rows.retain(|row| id.is_none_or(|id| row.id.eq_ignore_ascii_case(id.trim())));
    if let (Some(id), true) = (id, rows.is_empty()) {
        bail!("no grant has the id `{}`; see: vetgate grants", one_line(id, 40));
    }
    let places = &context.workspace.places;
    places.update_grants(|grants| {
        grants.timed.retain(|grant| rows.iter().all(|row| row.id != grant.id));
        let standing = rows.iter().filter(|row| row.kind == "standing");
        grants.revoked.extend(standing.map(|row| (row.id.clone(), Timestamp::now())));
    })?;
    places.announce_change()?;
    for Row { id, kind, server, allows, .. } in rows {
        console::print_line(&format!("Revoked {id}: {}", one_line(&allows, 300)))?;
        let event = Event::new("grant", "revoked").because(&format!("{kind} grant {id}: {allows}"));
        context.audit(&About { name: server, ..About::default() }, event)?;
    }
    Ok(())
}

fn accept(context: &Context, case: &Case, consent: Consent) -> Result<Answer> {
    let (located, places, mut waiting) = (&case.located, &context.workspace.places, Vec::new());
    for grant in standing_grants(context).filter(|it| it.is_about(located)) {
        if matches!(case.standing_of(grant)?, RuleStanding::Inert | RuleStanding::Revoked) {
            let reason = one_line(&grant.rule.reason, 300);
            console::say(&format!(
                "{}\n  allows {}\n  reason: {reason}",
                grant.place(),
                grant.rule.scope()
            ));
            waiting.push(grant);
        }
    }
    if waiting.is_empty() {
        console::print_line(&format!("No grant for {} waits to be accepted.", located.name))?;
        return Ok(Answer::Yes);
    }
    if !context
        .confirm(consent, &format!("Let {} take these calls without asking?", located.name))?
    {
        return Ok(Answer::No);
    }
    for grant in waiting {
        let (scope, evidence) = (grant.rule.scope(), one_line(&grant.rule.reason, 2000));
        let reason = format!("standing grant {}: {scope}: {evidence}", grant.id());
        context.audit(&case.about(), Event::new("grant", "accepted").because(&reason))?;
        if grant.layer == Layer::Project {
            let (ruling, judged) = (Ruling::Grant { grant: scope }, grant.acceptance(located));
            let (author, at) = (context.author().to_owned(), Timestamp::now());
            places.record_decision(
                &located.candidate.server,
                Decision { ruling, judged, author, at, evidence },
            )?;
        }
        places.update_grants(|grants| grants.revoked.remove(&grant.id()))?;
        console::print_line(&format!("Accepted {}.", grant.id()))?;
    }
    places.announce_change()?;
    Ok(Answer::Yes)
}
