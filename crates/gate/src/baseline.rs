//! Holding what a running server lists against what was graded or pinned.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use vetgate_model::risk::{Risk, RiskLevel};
use vetgate_model::{
    Decision, Digest, Finding, Greeting, ItemKey, ItemKind, Level, Subject, Triage,
};
use vetgate_risk::{Context, Definition, Habits, Profile};
use vetgate_scan::{ids_at, still_confirmed};
use vetgate_secrets::Redactor;
use vetgate_subject::without_secrets;
use vetgate_surface::{Judgement, judge_with_paths, replacements, with_description};

use crate::call::Tool;
use crate::sieve::Sieve;
use crate::{Admission, STATUS_TOOL, Terms};
use vetgate_state::Handling;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    Sheet,
    Pin,
}

pub struct Baseline {
    pub subject: Arc<Subject>,
    pub greeting: Greeting,
    pub authority: Authority,
    /// The command that shows changes and leads to their acceptance.
    pub remedy: String,
    /// For each item with an error-level finding that no one has cleared, the rule.
    poisoned: BTreeMap<ItemKey, String>,
    /// A reviewer's descriptions, which are served in place of the tools' own.
    described: BTreeMap<ItemKey, String>,
    given: Given,
    /// Its publisher's tier is elevated, so under a pin a harmless change is taken.
    pub is_curated: bool,
    pub terms: Terms,
}

/// What one start of a server was given.
#[derive(Clone)]
pub struct Given {
    /// Knows its secrets.
    pub redactor: Redactor,
    pub paths: Vec<String>,
}

impl Default for Given {
    fn default() -> Self {
        Self { redactor: Redactor::new([]), paths: Vec::new() }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Vetted {
    /// Serve it as the server wrote it.
    AsWritten,
    Serve(Value),
    /// It changed, scans clean, and may be taken without a person.
    Taken(Value),
    /// `live` is what `accept` would take, without secrets.
    Withhold {
        why: Withheld,
        live: Option<Value>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Withheld {
    New,
    Changed,
    Poisoned { rule: String },
    Ambiguous,
    Reserved,
}

impl Withheld {
    /// Completes "it is withheld, because …". It quotes nothing that the server wrote.
    pub(crate) fn reason(&self, authority: Authority) -> String {
        let then = if authority == Authority::Sheet { "graded" } else { "pinned" };
        match self {
            Self::New => format!("it is new since the server was {then}"),
            Self::Changed => format!("its definition changed since it was {then}"),
            Self::Poisoned { rule } => format!("its definition is poisoned ({rule})"),
            Self::Ambiguous => "its definition can be read in two ways".to_owned(),
            Self::Reserved => "its name is the gate's own".to_owned(),
        }
    }
}

impl Baseline {
    /// `None` unless the server is admitted.
    pub fn of(
        admission: Admission<'_>,
        remedy: String,
        given: Given,
        terms: Terms,
    ) -> Option<Self> {
        let (subject, greeting, authority) = match admission {
            Admission::Approved(it) => {
                (&it.content.subject, &it.content.greeting, Authority::Sheet)
            }
            Admission::Pinned(pin) => (&pin.subject, &pin.greeting, Authority::Pin),
            _ => return None,
        };
        let is_cleared = |id: &Digest| match admission {
            Admission::Approved(sheet) => {
                Decision::triage_of(&sheet.content.decisions, id) == Some(Triage::FalseAlarm)
            }
            Admission::Pinned(pin) => pin.cleared.contains(id),
            _ => false,
        };
        // Under a sheet, only a signed description is served.
        let signed = if let Admission::Approved(it) = admission {
            &it.content.decisions
        } else {
            &terms.decisions
        };
        let replacements = replacements(&subject.surface, signed);
        let withholds = |it: &Finding| match Decision::triage_of(&terms.decisions, &it.id) {
            Some(Triage::Confirmed) => true,
            _ => {
                it.level == Level::Error
                    && !is_cleared(&it.id)
                    && !ids_at(&subject.surface, &it.into()).iter().any(is_cleared)
                    && !replacements.iter().any(|own| own.covers(it))
            }
        };
        let findings = terms.scanner.scan_surface(&subject.surface).into_iter().filter(withholds);
        let confirmed = still_confirmed(&subject.surface, &terms.decisions).into_iter();
        let poisoned = confirmed.chain(findings);
        let poisoned = poisoned.filter_map(|it| Some((it.item?, it.rule))).collect();
        let described = replacements
            .iter()
            .map(|it| (it.item.key.clone(), it.description.to_owned()))
            .collect();
        let (subject, greeting) = (Arc::new(subject.clone()), greeting.clone());
        Some(Self {
            subject,
            greeting,
            authority,
            remedy,
            poisoned,
            given,
            is_curated: false,
            described,
            terms,
        })
    }

    /// `live` is `None` for a definition that readers could differ on.
    pub(crate) fn vet(&self, key: &ItemKey, live: Option<&Value>) -> Vetted {
        let withhold = |why| Vetted::Withhold { why, live: None };
        if key.kind == ItemKind::Tool && key.name.eq_ignore_ascii_case(STATUS_TOOL) {
            return withhold(Withheld::Reserved);
        }
        let Some(written) = live else { return withhold(Withheld::Ambiguous) };
        let judge =
            |live: &Value| judge_with_paths(&self.subject.surface, key, live, &self.given.paths);
        let (mut judgement, mut scrubbed) = (judge(written), None);
        if matches!(judgement, Judgement::Changed | Judgement::New) {
            let live = scrubbed.insert(written.clone());
            if without_secrets(live, &self.given.redactor) {
                judgement = judge(live);
            }
        }
        let why = match (judgement, self.poisoned.get(key)) {
            (Judgement::Changed, _) => Withheld::Changed,
            (Judgement::New, _) => Withheld::New,
            (_, Some(rule)) => return withhold(Withheld::Poisoned { rule: rule.clone() }),
            (judgement, None) if let Some(description) = self.described.get(key) => {
                let own =
                    if let Judgement::Serve(served) = judgement { Some(served) } else { scrubbed };
                return Vetted::Serve(with_description(
                    own.unwrap_or_else(|| written.clone()),
                    description,
                ));
            }
            (Judgement::Serve(served), None) => return Vetted::Serve(served),
            (Judgement::Same, None) => return scrubbed.map_or(Vetted::AsWritten, Vetted::Serve),
        };
        let is_clean = |live: &Value| {
            let findings = self.terms.scanner.scan_change(&self.subject.surface, key, live);
            // A change would take the reviewer's description away.
            !self.described.contains_key(key) && findings.iter().all(|it| it.level == Level::Note)
        };
        match scrubbed {
            Some(live) if self.would_take(key, &live) && is_clean(&live) => Vetted::Taken(live),
            live => Vetted::Withhold { why, live },
        }
    }

    /// What is new must be of low risk, and what has changed no riskier than it was.
    fn would_take(&self, key: &ItemKey, live: &Value) -> bool {
        let risk = |definition| {
            Profile::of(&Definition::of(key.kind, definition))
                .rate(&Context::default())
                .assessment
                .risk
        };
        let is_no_riskier = || match self.subject.surface.item(key) {
            Some(item) => risk(&item.definition).is_at_least(&risk(live)),
            None => risk(live).risk_level == RiskLevel::Low,
        };
        self.subject.launch.dev
            || (self.is_curated && self.authority == Authority::Pin && is_no_riskier())
    }

    /// Why a change was taken without a person.
    pub(crate) fn why_taken(&self) -> &'static str {
        match self.subject.launch.dev {
            true => "it scans clean, and the entry says `dev = true`",
            false => "it scans clean and is no riskier, and its publisher's tier is elevated",
        }
    }

    /// The reviewed items of one kind that would be listed, as they would be.
    pub fn listed(&self, kind: ItemKind) -> impl Iterator<Item = (&ItemKey, Value)> {
        let shown = self
            .subject
            .surface
            .of_kind(kind)
            .filter(move |it| kind != ItemKind::Tool || !self.terms.hides(&it.key.name));
        shown.filter_map(|item| match self.vet(&item.key, Some(&item.definition)) {
            Vetted::AsWritten => Some((&item.key, item.definition.clone())),
            Vetted::Serve(served) | Vetted::Taken(served) => Some((&item.key, served)),
            Vetted::Withhold { .. } => None,
        })
    }

    /// The risk of one call of a reviewed tool.
    pub fn risk_of_call(&self, tool: &str, arguments: &Value) -> Option<Risk> {
        let item = self.subject.surface.of_kind(ItemKind::Tool).find(|it| it.key.name == tool)?;
        let tool = Tool::new(item, &item.definition, self.habits(), &self.terms);
        Some(tool.risk(arguments).assessment.risk.clone())
    }

    pub(crate) fn habits(&self) -> Habits {
        let all = self.subject.surface.of_kind(ItemKind::Tool);
        Habits::in_definitions(all.map(|it| Definition::of(ItemKind::Tool, &it.definition)))
    }

    /// The reviewed text of `key`, unless it is poisoned.
    pub(crate) fn reviewed(&self, key: &ItemKey) -> Option<&Value> {
        let item = self.subject.surface.item(key).filter(|_| !self.poisoned.contains_key(key))?;
        Some(&item.definition)
    }

    /// Instructions and server info cannot be called, so their reviewed text stands in for a change.
    pub(crate) fn served_text(&self, key: &ItemKey, live: &Value) -> Option<Value> {
        match self.vet(key, Some(live)) {
            Vetted::AsWritten => Some(live.clone()),
            Vetted::Serve(served) | Vetted::Taken(served) => Some(served),
            Vetted::Withhold { .. } => self.reviewed(key).cloned(),
        }
    }

    /// `None` where scanning is off. A layer that asks for more than a mark keeps it on.
    pub(crate) fn sieve(&self) -> Option<Sieve<'_>> {
        let Terms { scanner, policy, settings, .. } = &self.terms;
        let is_on = settings.scans_results
            || policy.strict_flow
            || policy.on_injection.max(policy.on_secret) > Handling::Mark;
        is_on.then(|| Sieve {
            scanner,
            redactor: self.redactor(),
            policy: *policy,
            observes: self.terms.observes(),
        })
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        &self.given.redactor
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.given.redactor.redact(text).into_owned()
    }
}

#[cfg(test)]
mod tests;
