//! `override`: an operator's values for one tool's risk.

use anyhow::{Result, bail, ensure};
use clap::Args;
use vetgate_model::risk::{
    Approval, BlastRadius, Category, Claims, Reversibility, RiskLevel, TrustLevel,
};
use vetgate_model::text::one_line;
use vetgate_model::{Decision, ItemKind, Ruling, Surface};
use vetgate_review::Draft;
use vetgate_risk::{Field, Habits, Override, override_digest};
use vetgate_state::audit::{About, Event};

use super::classify::{no_such_tool, profile};
use super::decide::{checked_reason, time_after};
use crate::context::Context;
use crate::offers::{Offers, Origin, Source};
use crate::options::Consent;
use crate::{Answer, console};

const USAGE: &str = "vetgate override FILE|NAME TOOL --reason TEXT [OPTIONS]";

#[derive(Args)]
#[command(override_usage = USAGE)]
pub(crate) struct Overrule {
    /// A saved list or a server's name, and the tool
    #[arg(value_name = "WORDS", num_args = 1..=2, required = true)]
    words: Vec<String>,
    /// Why, for the next reader
    #[arg(long, value_name = "TEXT", alias = "evidence")]
    reason: String,
    #[command(flatten)]
    values: Values,
    /// Accept that the tool is critical and cannot be undone, so that it no longer fails
    #[arg(long)]
    accept: bool,
    /// Take the tool's override back
    #[arg(long, conflicts_with_all = ["Values", "accept"])]
    withdraw: bool,
    /// Judge the tool as the last review found it, where another version of it still runs
    #[arg(long, conflicts_with = "live")]
    reviewed: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    source: Source,
}

#[derive(Args)]
struct Values {
    /// low, medium, high or critical
    #[arg(long, value_name = "LEVEL")]
    risk_level: Option<RiskLevel>,
    /// utility, read, observe, mutate, delete or destroy
    #[arg(long)]
    category: Option<Category>,
    /// item, namespace, cluster, organization or global
    #[arg(long, value_name = "RADIUS")]
    blast_radius: Option<BlastRadius>,
    /// auto, manual or none
    #[arg(long)]
    reversibility: Option<Reversibility>,
    /// The whole list, with commas between
    #[arg(long, value_name = "EFFECTS", value_delimiter = ',')]
    side_effects: Option<Vec<String>>,
    /// none, single or multi
    #[arg(long)]
    approval: Option<Approval>,
    /// 1 to 5
    #[arg(long, value_name = "NUMBER")]
    min_trust_level: Option<TrustLevel>,
    /// Whether its calls are hard to undo
    #[arg(long)]
    destructive: Option<bool>,
}

impl Overrule {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (target, [tool]) = self.source.server.split(&self.words, USAGE)?;
        let (claims, evidence) = (self.values.claims(), checked_reason("--reason", &self.reason)?);
        if claims == Claims::default() && !self.accept && !self.withdraw {
            bail!("give a value to set, --accept or --withdraw; see: vetgate help override");
        }
        let offers = self.offers(context, target, tool)?;
        let catalog = offers.catalog()?;
        let profiles: Vec<_> =
            catalog.entries.iter().map(|it| profile(&offers, it)).collect::<Result<_>>()?;
        let named = catalog.entries.iter().zip(&profiles).filter(|(_, it)| it.key.name == *tool);
        let Some((entry, profile)) = named.min_by_key(|(entry, _)| entry.kind) else {
            return Err(no_such_tool(tool, profiles.iter().map(|it| it.key.name.as_str())));
        };
        let is_new_file = self.source.decisions.as_ref().is_some_and(|path| !path.exists());
        let earlier =
            if is_new_file { Vec::new() } else { self.source.decisions(context, &offers)? };
        let (key, digest) = (&profile.key, offers.digest(&profile.key, entry));
        let decision = Decision {
            ruling: Ruling::Risk { item: key.clone(), claims, accepts: self.accept },
            judged: override_digest(key, &digest),
            author: context.author().to_owned(),
            at: time_after(earlier.iter().map(|it| it.at).max()),
            evidence,
        };

        let habits = Habits::among(&profiles);
        let rate = |decisions: &[Decision]| {
            let operator = Override::find(decisions, key, || digest.clone());
            profile
                .rate(&vetgate_risk::Context { habits, operator, ..<_>::default() })
                .assessment
                .risk
        };
        let (before, after) = (rate(&earlier), rate(std::slice::from_ref(&decision)));
        let change = |field: Field| {
            Some((field.shown(&before), field.shown(&after)))
                .filter(|it| it.0 != it.1)
                .map(|it| format!("{} from [{}] to [{}]", field.key(), it.0, it.1))
        };
        let accepted = self.accept.then(|| "its risk is accepted".to_owned());
        let changes: Vec<_> = Field::ALL.into_iter().filter_map(change).chain(accepted).collect();
        let changes = if changes.is_empty() {
            "no value changes".to_owned()
        } else {
            changes.join(", ").replace(['[', ']'], "`")
        };
        let name = one_line(tool, 80);
        if (self.accept || !after.is_at_least(&before))
            && !context.confirm(self.consent, &format!("For {name}: {changes}. Record that?"))?
        {
            return Ok(Answer::No);
        }
        let about = match &offers.origin {
            Origin::Server { case, .. } => case.about(),
            Origin::File(_) | Origin::Input => {
                About { server: offers.server(), ..About::default() }
            }
        };
        let event = Event::new("override", if self.withdraw { "withdrawn" } else { "recorded" });
        context
            .audit(&about, event.on(tool).because(&format!("{changes}: {}", decision.evidence)))?;
        let places = &context.workspace.places;
        match (&self.source.decisions, offers.server()) {
            (Some(path), _) => places.record_decision_in(path, decision)?,
            (None, Some(server)) => places.record_decision(&server, decision)?,
            (None, None) => bail!(
                "a decision about standard input needs a file to be kept in; add --decisions FILE"
            ),
        }
        places.announce_change()?;
        console::print_line(&format!("Recorded for {name}: {changes}."))?;
        if let (None, Origin::File(_)) = (&self.source.decisions, &offers.origin) {
            console::say(
                "It is kept on this machine. For CI, give both commands --decisions FILE, and commit that file.",
            );
        }
        Ok(Answer::Yes)
    }

    /// The list that runs, or that of the last review, which may be of a newer version.
    fn offers(&self, context: &Context, target: Option<&String>, tool: &str) -> Result<Offers> {
        let offers = self.source.load(context, target)?;
        let Origin::Server { case, surface } = &offers.origin else {
            ensure!(!self.reviewed, "--reviewed is for a server; a saved list has no review");
            return Ok(offers);
        };
        let draft = match self.reviewed {
            true => Some(context.draft(case)?),
            false => Draft::read(&context.workspace.places, &case.located.candidate)?,
        };
        let Some(reviewed) = draft.map(|it| it.subject.surface) else { return Ok(offers) };
        let digest_in = |surface: &Surface| {
            surface
                .of_kind(ItemKind::Tool)
                .find(|it| it.key.name == tool)
                .map(|it| it.digest.clone())
        };
        let (running, next) = (digest_in(surface), digest_in(&reviewed));
        if self.reviewed || running.is_none() && next.is_some() {
            return Offers::of_surface(context.case_of(target, &self.source.server)?, reviewed);
        }
        if next.is_some() && next != running {
            console::say(
                "This is about the tool that runs now. For the one in the last review, which differs, add --reviewed.",
            );
        }
        Ok(offers)
    }
}

impl Values {
    fn claims(&self) -> Claims {
        let effects = |all: &Vec<String>| {
            all.iter().map(|it| one_line(it, 64)).filter(|it| !it.is_empty()).collect()
        };
        Claims {
            risk_level: self.risk_level,
            category: self.category,
            blast_radius: self.blast_radius,
            reversibility: self.reversibility,
            side_effects: self.side_effects.as_ref().map(effects),
            approval_recommendation: self.approval,
            min_trust_level: self.min_trust_level,
            destructive: self.destructive,
        }
    }
}
