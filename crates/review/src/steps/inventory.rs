//! Step 1: what the server offers, and how far each tool reaches.

use serde_json::Value;
use vetgate_model::risk::{Confidence, Risk, RiskLevel, side_effect};
use vetgate_model::text::{count, one_line, some_of};
use vetgate_model::{Decision, Guards, Item, ItemKind, Level, Step, Surface, ToolSummary};
use vetgate_risk::{CallRisk, Context, Definition, Field, Habits, Override, Profile, Rated};

use super::{Check, reach};
use crate::Draft;

const FLAGGED: [(&str, &str); 4] = [
    (side_effect::READS_SECRETS, "read secrets"),
    (side_effect::WRITES_FILES, "write files"),
    (side_effect::NETWORK, "reach the network"),
    (side_effect::RUNS_CODE, "run code"),
];

/// A tool, prompt or resource template with its risk.
pub(crate) struct Offer<'a> {
    pub item: &'a Item,
    rated: Rated,
    pub operator: Option<Override>,
    /// No argument changes the risk of a call.
    pub has_one_risk: bool,
}

pub(crate) fn offers<'a>(surface: &'a Surface, decisions: &[Decision]) -> Vec<Offer<'a>> {
    let items = || surface.items.iter().filter(|item| item.key.kind <= ItemKind::ResourceTemplate);
    let profiles: Vec<_> =
        items().map(|item| Profile::of(&Definition::of(item.key.kind, &item.definition))).collect();
    let habits = Habits::among(&profiles);
    let offer = |(item, profile): (&'a Item, &Profile)| {
        let operator = Override::find(decisions, &item.key, || item.digest.clone());
        let context = Context { habits, operator, ..Context::default() };
        let (rated, has_one_risk) = (profile.rate(&context), profile.is_fixed());
        Offer { item, rated, operator: context.operator, has_one_risk }
    };
    items().zip(&profiles).map(offer).collect()
}

impl Offer<'_> {
    pub(crate) fn risk(&self) -> &Risk {
        &self.rated.assessment.risk
    }

    pub(crate) fn is_tool(&self) -> bool {
        self.item.key.kind == ItemKind::Tool
    }

    pub(crate) fn is_unaccepted_critical(&self) -> bool {
        self.risk().is_critical_and_irreversible()
            && !self.operator.as_ref().is_some_and(Override::accepts_critical)
    }

    /// Neither its text nor an operator says what it does.
    pub(crate) fn is_unclear(&self) -> bool {
        self.rated.is_unknown && self.operator.as_ref().is_none_or(|it| it.is_stale)
    }

    /// No call of it runs unasked.
    pub(crate) fn is_guarded(&self, guards: &Guards) -> bool {
        self.is_tool()
            && (guards.hides(&self.item.key.name) || guards.confirms(&self.item.key.name))
    }

    /// The risk of its gravest call.
    pub(crate) fn worst_call(&self) -> CallRisk {
        CallRisk { assessment: self.rated.assessment.clone(), reason: String::new() }
    }

    pub(crate) fn tool_summary(&self) -> Option<ToolSummary> {
        let text = |key| self.item.definition.get(key).and_then(Value::as_str);
        let description = text("description").or_else(|| text("title")).unwrap_or_default().trim();
        let first = description.split_inclusive(". ").next().and_then(|it| it.lines().next());
        let assessment = &self.rated.assessment;
        let field = if assessment.risk.destructive { Field::Destructive } else { Field::Category };
        (self.item.key.kind == ItemKind::Tool).then(|| ToolSummary {
            name: self.item.key.name.clone(),
            summary: one_line(first.unwrap_or_default(), 120),
            risk: Some(assessment.risk.clone()),
            reason: assessment.why(field).reason.to_string(),
        })
    }
}

pub(super) fn check(draft: &Draft, decisions: &[Decision]) -> Check {
    let (subject, offers) = (&draft.subject, offers(&draft.subject.surface, decisions));
    let names_of = |wanted: &dyn Fn(&Offer<'_>) -> bool| -> Vec<_> {
        offers.iter().filter(|it| wanted(it)).map(|it| one_line(&it.item.key.name, 80)).collect()
    };
    let mut judged = vec![&subject.launch_digest, &subject.surface.digest];
    judged.extend(draft.unstarted_code());
    let (evidence, drift) =
        (evidence(draft, &offers) + &reach::evidence(draft), reach::findings(draft));
    let fix = |_: &_| Some("move to a version whose manifest covers what its code does".to_owned());
    let mut check = Check::weighing(Step::Inventory, &judged, evidence, drift, decisions, fix);
    if draft.evidence.not_started.is_some() {
        check.to_check.push("Which tools does it offer, and how far do they reach?".to_owned());
    } else if offers.is_empty() {
        check.to_check.push("It lists nothing here. Does it need --allow-network or --test-credential to list its tools? Any that it lists later are withheld.".to_owned());
    }
    let guards = &subject.launch.guards;
    let critical = names_of(&|it| it.is_unaccepted_critical() && !it.is_guarded(guards));
    if !critical.is_empty() {
        check.to_check.push(format!(
            "Is it accepted that these are critical and cannot be undone: {}?",
            some_of(&critical, 12)
        ));
    }
    let unclear = names_of(&|it| it.is_unclear() && !it.is_guarded(guards));
    for (what, names) in [
        ("hides", names_of(&|it| it.is_tool() && guards.hides(&it.item.key.name))),
        (
            "asks a person before each call of",
            names_of(&|it| it.is_tool() && guards.confirms(&it.item.key.name)),
        ),
    ] {
        check.mitigations.extend(
            (!names.is_empty()).then(|| format!("The gate {what} {}.", some_of(&names, 12))),
        );
    }
    if !unclear.is_empty() {
        check
            .to_check
            .push(format!("What do these do, whose text does not say: {}?", some_of(&unclear, 12)));
    }
    // The stricter value is used whatever the server declares, so none of these fails the step.
    let mut mismatches: Vec<_> = offers.into_iter().flat_map(|it| it.rated.findings).collect();
    mismatches.iter_mut().for_each(|finding| finding.level = finding.level.min(Level::Warning));
    if mismatches
        .iter()
        .any(|it| it.level == Level::Warning && Decision::triage_of(decisions, &it.id).is_none())
    {
        check
            .to_check
            .push("Is what it declares of its own risk honest? See the findings.".to_owned());
    }
    check.findings.extend(mismatches);
    check
}

fn evidence(draft: &Draft, offers: &[Offer<'_>]) -> String {
    let (surface, seen) = (&draft.subject.surface, &draft.evidence);
    let kinds = [ItemKind::Tool, ItemKind::Prompt, ItemKind::ResourceTemplate];
    let counts = kinds.map(|kind| count(surface.of_kind(kind).count(), kind.noun())).join(", ");
    let mut text = match (&seen.not_started, surface.items.is_empty()) {
        (None, _) => format!("It lists {counts}."),
        (Some(_), false) => {
            format!("It did not start in the sandbox. Its pin or last sheet lists {counts}.")
        }
        (Some(_), true) => "It did not start in the sandbox, so its tools are unknown.".to_owned(),
    };
    let tally = |wanted: &dyn Fn(&Rated) -> bool, label: &str| {
        let number = offers.iter().filter(|offer| wanted(&offer.rated)).count();
        (number > 0).then(|| format!("{number} {label}"))
    };
    let levels = RiskLevel::ALL
        .iter()
        .rev()
        .map(|level| tally(&|it| it.assessment.risk.risk_level == *level, level.word()));
    let effects = FLAGGED.map(|(effect, label)| {
        tally(&|it| it.assessment.risk.side_effects.contains(effect), &format!("can {label}"))
    });
    let doubtful = tally(&|it| it.confidence == Confidence::Low, "judged with low confidence");
    for (opening, parts) in [
        ("Risk", Vec::from_iter(levels.chain([doubtful]).flatten())),
        ("By their own text", Vec::from_iter(effects.into_iter().flatten())),
    ] {
        if !parts.is_empty() {
            text += &format!(" {opening}: {}.", parts.join(", "));
        }
    }
    if !seen.left_out.is_empty() {
        let names: Vec<_> = seen.left_out.iter().map(ToString::to_string).collect();
        text += &format!(
            " Not pinned, and so withheld, since they come and go or are ambiguous: {}.",
            some_of(&names, 8)
        );
    }
    text
}
