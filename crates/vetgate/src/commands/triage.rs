//! `triage` and `describe`: what a reviewer makes of a finding, and their own text for a tool.

use anyhow::{Result, anyhow, bail};
use clap::Args;
use serde_json::json;
use vetgate_gate::{Admission, Case};
use vetgate_model::text::{one_line, some_of};
use vetgate_model::{self as model, Decision, Digest, Finding, ItemKey, ItemKind, Level, Ruling};
use vetgate_review::{Draft, can_be_mitigated};
use vetgate_state::audit::{About, Event};
use vetgate_surface::replacement_digest;

use super::classify::no_such_tool;
use super::decide::{Grounds, checked_reason, report, time_after};
use super::scan::Scanned;
use crate::context::Context;
use crate::endpoint::Model;
use crate::offers::Source;
use crate::options::Consent;
use crate::{Answer, console};

const TRIAGE: &str =
    "vetgate triage FILE|NAME FINDING false-alarm|confirmed|mitigated|withdrawn --evidence TEXT";
const DESCRIBE: &str = "vetgate describe NAME TOOL --text TEXT --evidence TEXT";
const LONGEST_DESCRIPTION: usize = 20_000;

#[derive(Args)]
#[command(override_usage = TRIAGE)]
pub(crate) struct Triage {
    /// The file or server, the start of the finding's id, and what it amounts to
    #[arg(value_name = "WORDS", num_args = 1..=3, required = true)]
    words: Vec<String>,
    /// What you checked, for the next reader
    #[arg(long, value_name = "TEXT", alias = "reason")]
    evidence: String,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    source: Source,
}

impl Triage {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (target, [id, typed]) = self.source.server.split(&self.words, TRIAGE)?;
        let (workspace, typed) = (&context.workspace, typed.to_lowercase().replace('_', "-"));
        let outcome = (typed != "withdrawn")
            .then(|| serde_json::from_value::<model::Triage>(typed.as_str().into()));
        let outcome =
            outcome.transpose().map_err(|_| anyhow!("unknown outcome; type: {TRIAGE}"))?;
        let evidence = checked_reason("--evidence", &self.evidence)?;
        let is_server = self.source.server.is_given()
            || target.is_some_and(|it| workspace.named(it).next().is_some());
        let case = is_server.then(|| context.case_of(target, &self.source.server)).transpose()?;
        let draft = case
            .as_ref()
            .map(|it| Draft::read(&workspace.places, &it.located.candidate))
            .transpose()?
            .flatten();
        let (finding, server) = match case.as_ref().map(|case| on_record(case, draft.as_ref(), id))
        {
            Some(Ok(finding)) => {
                (finding, case.as_ref().map(|it| it.located.candidate.server.clone()))
            }
            Some(Err(error)) if draft.is_some() => return Err(error),
            _ => self.in_scan(context, target, id)?,
        };
        if outcome == Some(model::Triage::Mitigated) && !can_be_mitigated(&finding) {
            console::say(&format!(
                "The gate enforces no fix for {}, so it is either confirmed or a false alarm.",
                finding.rule
            ));
            return Ok(Answer::No);
        }
        let earlier = match (&self.source.decisions, &case, &server) {
            (Some(path), ..) => vetgate_state::read_decisions(path)?,
            (None, Some(case), Some(server)) => workspace.decisions(server, &case.records)?,
            (None, None, Some(server)) => workspace.places.decisions(server)?,
            (None, _, None) => bail!(
                "a decision about standard input needs a file to be kept in; add --decisions FILE"
            ),
        };
        let word = outcome.map_or(typed, |it| it.to_string());
        let about = case
            .as_ref()
            .map_or_else(|| About { server: server.clone(), ..About::default() }, Case::about);
        context
            .audit(&about, Event::new("triage", &word).on(finding.id.short()).because(&evidence))?;
        let decision = Decision {
            ruling: outcome.map_or(Ruling::Withdrawn, |outcome| Ruling::Triage {
                outcome,
                about: Some((&finding).into()),
            }),
            at: time_after(Decision::standing(&earlier, &finding.id).map(|it| it.at)),
            judged: finding.id.clone(),
            author: context.author().to_owned(),
            evidence,
        };
        match (&self.source.decisions, &server) {
            (Some(path), _) => workspace.places.record_decision_in(path, decision)?,
            (None, server) => server
                .iter()
                .try_for_each(|it| workspace.places.record_decision(it, decision.clone()))?,
        }
        workspace.places.announce_change()?;
        let done = format!("Recorded {} as {word}", finding.id.short());
        if let (Some(case), Some(draft)) = (&case, &draft) {
            return report(context, case, draft, &done);
        }
        console::print_line(&format!("{done}."))?;
        match &case {
            Some(case) if outcome != Some(model::Triage::Confirmed) => {
                console::say(&format!(
                    "Next, take it into the pin: {}",
                    case.located.command("accept", "")
                ));
            }
            None if self.source.decisions.is_none() => {
                console::say(
                    "It is kept on this machine. For CI, give this and `scan` --decisions FILE, and commit that file.",
                );
            }
            _ => {}
        }
        Ok(Answer::Yes)
    }

    fn in_scan(
        &self,
        context: &Context,
        target: Option<&String>,
        id: &str,
    ) -> Result<(Finding, Option<model::ServerId>)> {
        let offers = self.source.load(context, target)?;
        let Scanned { mut findings, items, .. } =
            Scanned::of(&offers, &context.workspace.scanner()?)?;
        findings.extend(
            self.model
                .suspicions(&context.workspace, items.iter().map(|(key, it)| (key.as_ref(), it)))?,
        );
        Ok((the_finding(findings, id)?, offers.server()))
    }
}

/// Among the findings of the last review and of the pins.
fn on_record(case: &Case, draft: Option<&Draft>, id: &str) -> Result<Finding> {
    let scanner = case.workspace.scanner()?;
    let reviewed = draft.iter().flat_map(|it| it.automatic_steps(&[])).flat_map(|row| row.findings);
    let pinned =
        case.records.pins.iter().flat_map(|pin| scanner.scan_surface(&pin.subject.surface));
    // A confirmation outlives its finding, and has to be taken back by the same id.
    let decisions = case.workspace.decisions(&case.located.candidate.server, &case.records)?;
    let sheets = case.facts().standing_sheets().map(|it| &it.content.subject);
    let subjects = case.records.pins.iter().map(|it| &it.subject).chain(sheets);
    let subjects = subjects.chain(draft.map(|it| &it.subject));
    let confirmed = subjects.flat_map(|it| vetgate_scan::still_confirmed(&it.surface, &decisions));
    the_finding(reviewed.chain(pinned).chain(confirmed).collect(), id)
}

fn the_finding(mut findings: Vec<Finding>, typed: &str) -> Result<Finding> {
    findings.sort_by(|one, other| one.id.cmp(&other.id));
    findings.dedup_by(|one, other| one.id == other.id);
    let start = typed.rsplit(':').next().unwrap_or(typed).to_lowercase();
    let matching: Vec<_> =
        findings.iter().filter(|it| start.len() >= 4 && it.id.hex().starts_with(&start)).collect();
    let known: Vec<_> =
        findings.iter().map(|it| format!("{} ({})", it.id.short(), it.rule)).collect();
    match matching.as_slice() {
        [finding] => Ok((*finding).clone()),
        _ if known.is_empty() => bail!("it has no finding"),
        _ => bail!(
            "no single finding's id starts with `{}`; choose from {}",
            one_line(typed, 80),
            some_of(&known, 10)
        ),
    }
}

#[derive(Args)]
#[command(override_usage = DESCRIBE)]
pub(crate) struct Describe {
    /// The server, and the tool
    #[arg(value_name = "WORDS", num_args = 1..=2, required = true)]
    words: Vec<String>,
    /// The description that the model is to see
    #[arg(long, required_unless_present = "withdraw")]
    text: Option<String>,
    /// Serve the tool's own description again
    #[arg(long, conflicts_with = "text")]
    withdraw: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    grounds: Grounds,
}

impl Describe {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (name, [tool]) = self.grounds.server.split(&self.words, DESCRIBE)?;
        let (workspace, case) = (&context.workspace, context.case_of(name, &self.grounds.server)?);
        let (draft, admission) =
            (Draft::read(&workspace.places, &case.located.candidate)?, case.decide());
        let pinned = if let Admission::Pinned(pin) = admission { Some(&pin.subject) } else { None };
        let subjects = Vec::from_iter(draft.iter().map(|it| &it.subject).chain(pinned));
        let Some(surface) = subjects.first().map(|it| &it.surface) else {
            bail!(
                "{} has no pin and no review here; start with: {}",
                case.located.name,
                case.located.command("review", "")
            );
        };
        let item = ItemKey::new(ItemKind::Tool, tool);
        let names = surface.of_kind(ItemKind::Tool).map(|it| it.key.name.as_str());
        let judged: Digest =
            replacement_digest(surface.item(&item).ok_or_else(|| no_such_tool(tool, names))?);
        let ruling = match self.text.as_deref().map(str::trim) {
            None => Ruling::Withdrawn,
            Some(text) if text.is_empty() || text.len() > LONGEST_DESCRIPTION => {
                bail!("--text takes 1 to {LONGEST_DESCRIPTION} bytes")
            }
            Some(text) => {
                let findings = workspace.scanner()?.scan_change(
                    surface,
                    &item,
                    &json!({ "description": text }),
                );
                if let Some(error) = findings.iter().find(|it| it.level == Level::Error) {
                    bail!("your own text has a finding, {}: {}", error.rule, error.message);
                }
                Ruling::Describe { item, description: checked_reason("--text", text)? }
            }
        };
        let (tool, word) =
            (one_line(tool, 80), if self.withdraw { "withdrawn" } else { "replaced" });
        if !self.withdraw
            && !context.confirm(
                self.consent,
                &format!("Serve {tool} with this description, whatever its own says?"),
            )?
        {
            return Ok(Answer::No);
        }
        self.grounds.record(
            context,
            &case,
            ruling,
            judged,
            Event::new("describe", word).on(&tool),
        )?;
        workspace.places.announce_change()?;
        let done = format!(
            "The description of {tool} is {}",
            if self.withdraw { "its own again" } else { word }
        );
        match &draft {
            Some(draft) => report(context, &case, draft, &done),
            None => console::print_line(&format!("{done}.")).map(|()| Answer::Yes),
        }
    }
}
