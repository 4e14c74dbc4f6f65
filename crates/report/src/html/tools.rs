//! The picture of each tool's reach: a row of marks that say how each thing is known.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use vetgate_model::risk::{BlastRadius, Reversibility, Risk, RiskLevel, side_effect};
use vetgate_model::text::{one_line, some_of};
use vetgate_model::{Finding, ItemKind, Level, Ruling, Sheet, Step, ToolSummary, Triage};

use super::limits::AREAS;
use super::{Tone, name};
use crate::briefing::{Area, Asking, Attempt, Briefing, Conduct};
use crate::findings::settlement;

/// With more tools than this, those that would have the same row share one.
const MOST_SINGLE_ROWS: usize = 30;
const MOST_ATTEMPTS: usize = 4;
const LONGEST_TEXT: usize = 160;

/// What else a tool's text says that it does. The rest have a column.
const EFFECTS: [(&str, &str); 7] = [
    (side_effect::STATE_LOSS, "loses data"),
    (side_effect::OVERWRITES, "overwrites"),
    (side_effect::DOWNTIME, "causes downtime"),
    (side_effect::MOVES_MONEY, "moves money"),
    (side_effect::SENDS, "sends or publishes"),
    (side_effect::CHANGES_ACCESS, "changes access"),
    (side_effect::UNTRUSTED_CONTENT, "returns outsiders' text"),
];

pub(super) struct Tools {
    /// The gravest first.
    pub rows: Vec<Row>,
    pub has_broker: bool,
    pub levels: Vec<(RiskLevel, usize)>,
    pub asking: usize,
    pub has_grants: bool,
}

pub(super) struct Row {
    pub names: Vec<String>,
    /// The tool's own words. Empty in a row that several may share.
    pub summary: String,
    pub profile: Profile,
}

#[derive(PartialEq)]
pub(super) struct Profile {
    pub level: Option<RiskLevel>,
    pub extent: Option<(BlastRadius, Reversibility)>,
    pub asking: Asking,
    /// In the order of [`AREAS`].
    pub cells: Vec<(Area, Vec<Mark>)>,
    /// A label and its text.
    pub notes: Vec<(&'static str, String)>,
    /// The steps with a finding about it that stands.
    pub flagged: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Inferred,
    Seen,
    /// Seen, and not granted by its sandbox.
    Tried,
    Granted,
    Withheld,
}

impl Tools {
    pub(super) fn of(sheet: &Sheet, briefing: &Briefing) -> Self {
        let (is_grouped, unknown) = (sheet.tools.len() > MOST_SINGLE_ROWS, Conduct::default());
        let has_broker = sheet.subject.launch.guards.credentials.iter().any(|it| !it.inject);
        let flags = flags(sheet);
        let (mut rows, mut asking) = (Vec::<Row>::new(), 0);
        for tool in &sheet.tools {
            let conduct = briefing.tools.get(&tool.name).unwrap_or(&unknown);
            asking += usize::from(matches!(conduct.asking, Asking::Always | Asking::Sometimes));
            let profile = Profile::of(tool, conduct, has_broker, &flags);
            match rows.iter_mut().find(|row| is_grouped && row.profile == profile) {
                Some(row) => row.names.push(name(&tool.name)),
                None => {
                    let summary = if is_grouped { "" } else { &tool.summary };
                    let summary = one_line(summary, LONGEST_TEXT);
                    rows.push(Row { names: vec![name(&tool.name)], summary, profile });
                }
            }
        }
        rows.sort_by_key(|Row { profile, .. }| {
            Reverse((!profile.flagged.is_empty(), profile.level, profile.extent))
        });
        let tally = |level: &RiskLevel| {
            let risks = sheet.tools.iter().filter_map(|it| it.risk.as_ref());
            (*level, risks.filter(|it| it.risk_level == *level).count())
        };
        let levels = RiskLevel::ALL.iter().rev().map(tally).filter(|it| it.1 > 0).collect();
        let has_grants = sheet.decisions.iter().any(|it| matches!(it.ruling, Ruling::Grant { .. }));
        Self { rows, has_broker, levels, asking, has_grants }
    }
}

/// Each tool that has a finding which is no note and is not settled, with that finding's step.
fn flags(sheet: &Sheet) -> BTreeSet<(&str, Step)> {
    let stands = |finding: &&Finding| {
        let outcome = settlement(finding, &sheet.decisions).map(|it| it.0);
        finding.level > Level::Note && outcome.is_none_or(|it| it == Triage::Confirmed)
    };
    let each = sheet.steps.iter().flat_map(|row| {
        let items = row.findings.iter().filter(stands).filter_map(|it| it.item.as_ref());
        items.filter(|it| it.kind == ItemKind::Tool).map(|it| (it.name.as_str(), row.step))
    });
    each.collect()
}

impl Profile {
    fn of(
        tool: &ToolSummary,
        conduct: &Conduct,
        has_broker: bool,
        flags: &BTreeSet<(&str, Step)>,
    ) -> Self {
        let risk = tool.risk.as_ref();
        let cell = |area| {
            let broker = match conduct.brokered_keys.is_empty() {
                _ if area != Area::Keys || !has_broker => None,
                true => Some(Mark::Withheld),
                false => Some(Mark::Granted),
            };
            (area, broker.into_iter().chain(evidence(area, risk, conduct)).collect())
        };
        let has = |effect| risk.is_some_and(|it| it.side_effects.contains(effect));
        let effects: Vec<_> = EFFECTS.iter().filter(|it| has(it.0)).map(|it| it.1).collect();
        let attempts: Vec<_> = conduct.attempts.iter().map(attempted).collect();
        let keys: Vec<_> = conduct.brokered_keys.iter().map(|it| name(it)).collect();
        let mut notes = vec![
            ("Inferred", effects.join(", ")),
            ("Seen", some_of(&attempts, MOST_ATTEMPTS)),
            ("Granted", some_of(&keys, MOST_ATTEMPTS)),
            ("Staging", conduct.caveat.unwrap_or_default().to_owned()),
        ];
        notes.retain(|it| !it.1.is_empty());
        let is_flagged = |step: &Step| flags.contains(&(tool.name.as_str(), *step));
        Self {
            level: risk.map(|it| it.risk_level),
            extent: risk.map(|it| (it.blast_radius, it.reversibility)),
            asking: conduct.asking,
            cells: AREAS.map(cell).into(),
            notes,
            flagged: Step::ALL.into_iter().filter(is_flagged).collect(),
        }
    }
}

/// What was seen counts for more than what was inferred.
fn evidence(area: Area, risk: Option<&Risk>, conduct: &Conduct) -> Vec<Mark> {
    let effect = match area {
        Area::Reads => side_effect::READS_FILES,
        Area::Writes => side_effect::WRITES_FILES,
        Area::Hosts => side_effect::NETWORK,
        Area::Keys => side_effect::READS_SECRETS,
        Area::Programs => side_effect::RUNS_CODE,
    };
    let was_seen = |is_outside| {
        conduct.attempts.iter().any(|it| it.area == area && it.is_outside_sandbox == is_outside)
    };
    let is_inferred = risk.is_some_and(|it| it.side_effects.contains(effect));
    let marks = [
        (Mark::Seen, was_seen(false)),
        (Mark::Tried, was_seen(true)),
        (Mark::Inferred, is_inferred && !was_seen(false) && !was_seen(true)),
    ];
    marks.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

pub(super) fn attempted(attempt: &Attempt) -> String {
    let refusal = if attempt.is_outside_sandbox { " (not granted)" } else { "" };
    one_line(&attempt.what, LONGEST_TEXT) + refusal
}

impl Mark {
    /// Also its class.
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Inferred => "inferred",
            Self::Seen => "seen",
            Self::Tried => "tried",
            Self::Granted => "granted",
            Self::Withheld => "withheld",
        }
    }
}

impl Asking {
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Hidden => "Hidden: no calls",
            Self::Always => "Every call",
            Self::Sometimes => "Risky calls",
            Self::Never => "No",
            Self::Unknown => "Depends on tier",
        }
    }

    pub(super) fn is_guard(self) -> bool {
        matches!(self, Self::Hidden | Self::Always | Self::Sometimes)
    }
}

pub(super) fn risk_tone(level: &RiskLevel) -> Tone {
    match level {
        RiskLevel::Low => Tone::Quiet,
        RiskLevel::Medium => Tone::Info,
        RiskLevel::High => Tone::Warn,
        RiskLevel::Critical => Tone::Bad,
    }
}

pub(super) fn undoing(reversibility: &Reversibility) -> &'static str {
    match reversibility {
        Reversibility::Auto => "nothing to undo",
        Reversibility::Manual => "undone by hand",
        Reversibility::None => "cannot be undone",
    }
}
