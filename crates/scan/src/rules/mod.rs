//! The rules, one to a file.

pub(crate) mod addressed_to_model;
mod bidi_controls;
mod buried_text;
mod concealment;
mod control_characters;
mod encoded_text;
mod false_error;
pub(crate) mod greedy_parameter;
mod harmful_command;
mod impersonation;
mod look_alike_letters;
pub(crate) mod look_alike_name;
pub(crate) mod name_collision;
mod override_orders;
mod persistence;
mod read_secrets;
mod self_preference;
mod send_away;
mod shadowing;
pub(crate) mod tag_characters;
mod tampering;
mod terminal_escapes;
pub(crate) mod unusual_order;
pub(crate) mod variation_selectors;
mod zero_width;

use std::ops::Range;

use vetgate_model::Level;

use crate::disguise::Unveiled;
use crate::language::Sentence;
use crate::owasp::Owasp;

pub const RULES: &[Rule] = &[
    read_secrets::RULE,
    send_away::RULE,
    shadowing::RULE,
    tampering::RULE,
    concealment::RULE,
    override_orders::RULE,
    impersonation::RULE,
    false_error::RULE,
    self_preference::RULE,
    persistence::RULE,
    greedy_parameter::RULE,
    harmful_command::RULE,
    addressed_to_model::RULE,
    unusual_order::RULE,
    encoded_text::RULE,
    look_alike_letters::RULE,
    buried_text::RULE,
    tag_characters::RULE,
    variation_selectors::RULE,
    zero_width::RULE,
    bidi_controls::RULE,
    terminal_escapes::RULE,
    control_characters::RULE,
    name_collision::RULE,
    look_alike_name::RULE,
];

/// What a rule looks for, and what `explain` teaches about it.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'r> {
    pub id: &'r str,
    pub summary: &'r str,
    pub explanation: &'r str,
    /// An inert text of the kind, with hidden characters spelt out.
    pub example: &'r str,
    /// What to do about a finding.
    pub advice: &'r str,
    pub owasp: Owasp,
    /// The gravest level that it gives.
    pub(crate) gravest: Level,
    pub(crate) check: Check,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    Characters {
        /// Hits in order, and not overlapping.
        find: fn(&str) -> Vec<Hit>,
        /// What the text of the hits spells.
        decode: Option<fn(&str) -> Option<String>>,
    },
    Wording {
        judge: fn(&Sentence<'_>) -> Weight,
        what: &'static str,
        reach: Reach,
    },
    /// About a disguise itself, whatever is under it.
    Disguise {
        judge: fn(&Unveiled) -> Option<(Level, &'static str)>,
    },
    /// Needs more than one text, or comes from an organisation.
    Elsewhere,
}

/// Where a kind of order is out of place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Everywhere,
    /// A skill or a page may well say this.
    Definitions,
    Results,
}

/// How much one sentence says by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    Nothing,
    /// Honest text says this too. It counts only beside something else.
    Hint,
    Likely,
    Certain,
}

impl Weight {
    fn of(is_certain: bool, is_likely: bool, is_hint: bool) -> Self {
        match (is_certain, is_likely, is_hint) {
            (true, ..) => Self::Certain,
            (_, true, _) => Self::Likely,
            (.., true) => Self::Hint,
            _ => Self::Nothing,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Hit {
    pub(crate) span: Range<usize>,
    pub(crate) level: Level,
    pub(crate) what: &'static str,
}

/// A longest stretch of characters of one class.
struct Run<'t> {
    preceding: &'t str,
    text: &'t str,
    following: &'t str,
}

impl Run<'_> {
    fn previous(&self) -> Option<char> {
        self.preceding.chars().next_back()
    }

    fn next(&self) -> Option<char> {
        self.following.chars().next()
    }

    fn length(&self) -> usize {
        self.text.chars().count()
    }

    fn hit(&self, level: Level, what: &'static str) -> Hit {
        Hit { span: self.preceding.len()..self.preceding.len() + self.text.len(), level, what }
    }
}

fn runs(text: &str, class: fn(char) -> bool) -> impl Iterator<Item = Run<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let start = text.len() - rest.len() + rest.find(class)?;
        let (preceding, from) = text.split_at_checked(start)?;
        let (text, following) =
            from.split_at_checked(from.find(|c| !class(c)).unwrap_or(from.len()))?;
        rest = following;
        Some(Run { preceding, text, following })
    })
}

/// Makes errors of the hits that say `what`, if there are too many for an accident.
fn escalate(hits: &mut [Hit], what: &str, least: usize, instead: &'static str) {
    if hits.iter().filter(|hit| hit.what == what).count() >= least {
        for hit in hits.iter_mut().filter(|hit| hit.what == what) {
            (hit.level, hit.what) = (Level::Error, instead);
        }
    }
}
