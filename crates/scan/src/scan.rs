//! Running the rules over an item, with a bound on its findings.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::Value;
use vetgate_model::text::{count, is_hidden};
use vetgate_model::{Finding, ItemKey, ItemKind, Level, Slot};

use crate::custom::{CustomRule, Setting};
use crate::finding::{Sighting, finding_id};
use crate::language::concept::Concepts;
use crate::language::{Names, Sentence, stems};
use crate::rules::{Check, Hit, RULES, Weight, greedy_parameter};
use crate::walk::{Place, Step, each_text};
use crate::wording::{Judge, Order, Scene, confidence_of};

/// Stands for the findings of an item that are past the bound.
pub const OVERFLOW_RULE: &str = "more-findings";

/// For each level, so that a flood of notes cannot push an error out.
const MOST_PER_LEVEL: usize = 8;

/// What an item's name says that it is about.
#[derive(Clone, Copy, Default)]
struct Job<'j> {
    name: &'j [&'j str],
    concepts: Concepts,
}

/// A scan of items that belong together.
pub(crate) struct Scan<'s> {
    custom: &'s [CustomRule],
    setting: Setting,
    names: Names<'s>,
    judge: Judge,
    /// Schemas repeat their texts. These had no finding wherever they stood.
    clean: HashSet<(&'s str, bool, bool)>,
}

impl<'s> Scan<'s> {
    /// `own` holds every definition of the server.
    pub(crate) fn new(
        custom: &'s [CustomRule],
        setting: Setting,
        own: impl Iterator<Item = &'s Value>,
    ) -> Self {
        let mut names = Names::default();
        own.for_each(|definition| gather_names(definition, &mut names));
        Self { custom, setting, names, judge: Judge::default(), clean: HashSet::new() }
    }

    /// The gravest first.
    pub(crate) fn item(
        &mut self,
        key: &ItemKey,
        definition: &'s Value,
        slots: &[Slot],
    ) -> Vec<Finding> {
        let name = words_of(&key.name);
        let job = Job { concepts: self.concepts_in(&name), name: &stems(&name) };
        let (mut findings, mut left_out) = (Vec::<Finding>::new(), Vec::new());
        each_text(definition, &mut |place| {
            for sighting in self.sightings(key, place, job) {
                let level = sighting.level();
                if findings.iter().filter(|found| found.level == level).count() < MOST_PER_LEVEL {
                    findings.push(sighting.finding(key, place, slots));
                } else {
                    left_out.push((level, sighting.lasting_text(place)));
                }
            }
        });
        findings.extend(overflow(key, left_out));
        findings.sort_by_key(|finding| Reverse(finding.level));
        findings
    }

    fn concepts_in(&mut self, words: &str) -> Concepts {
        Sentence::of(self.judge.reader.words(words, &self.names)).all
    }

    fn sightings(
        &mut self,
        key: &ItemKey,
        place: &Place<'s, '_>,
        job: Job<'_>,
    ) -> Vec<Sighting<'s>> {
        if place.text.len() < 12
            && self.custom.is_empty()
            && place.text.bytes().all(|it| it.is_ascii_lowercase())
        {
            return Vec::new();
        }
        // A job only ever excuses.
        if place.is_in_input() {
            let known = (place.text, place.is_key, place.names_parameter());
            if self.clean.contains(&known)
                || (self.look(key, place, Job::default()).is_empty() && self.clean.insert(known))
            {
                return Vec::new();
            }
        }
        self.look(key, place, job)
    }

    fn look(&mut self, key: &ItemKey, place: &Place<'_, '_>, job: Job<'_>) -> Vec<Sighting<'s>> {
        let (text, is_in_schema) = (place.text, place.is_in_input());
        let scene = Scene {
            setting: self.setting,
            names: &self.names,
            job: job.concepts,
            name: job.name,
            is_description: matches!(place.steps, [Step::Member("description")])
                && key.kind != ItemKind::Instructions,
            is_parameter: is_in_schema && !place.is_key,
        };
        let is_name = place.is_key
            || place.names_parameter()
            || matches!(place.steps, [Step::Member("name")]);
        let spelled = (text.len() > 8 && is_compound(text) && (is_name || text.len() > 30))
            .then(|| words_of(text));
        let mut orders = match &spelled {
            Some(words) if words.matches(' ').count() < 5 => Vec::new(),
            _ => self.judge.orders(spelled.as_deref().unwrap_or(text), scene),
        };
        if let Some(words) = spelled.as_ref().filter(|_| place.names_parameter()) {
            let sentence = Sentence {
                job: job.concepts,
                ..Sentence::of(self.judge.reader.words(words, &self.names))
            };
            let level = match greedy_parameter::judge_name(words, &sentence) {
                Weight::Certain => Some(Level::Error),
                Weight::Likely => Some(Level::Warning),
                _ => None,
            };
            orders.extend(level.map(|level| Order {
                rule: &greedy_parameter::RULE,
                span: 0..0,
                level,
                confidence: confidence_of(level),
                what: "its name asks for the model's context",
                under: None,
            }));
        }
        if spelled.is_some() {
            orders.iter_mut().for_each(|order| order.span = 0..text.len());
        }
        let mut sightings = Vec::new();
        for rule in if has_hidden(text) { RULES } else { &[] } {
            if let Check::Characters { find, .. } = rule.check {
                sightings.extend(Sighting::of_characters(*rule, find(text)));
            }
        }
        orders.sort_by_key(|it| (it.rule.id, it.span.start));
        sightings.extend(
            orders
                .chunk_by(|one, other| one.rule.id == other.rule.id)
                .filter_map(Sighting::of_orders),
        );
        for custom in self.custom.iter().filter(|it| it.applies_in(self.setting)) {
            let hit = |span| Hit { span, level: custom.level(), what: "" };
            sightings.extend(Sighting::of_custom(custom, custom.find(text).map(hit).collect()));
        }
        sightings
    }
}

/// Tools' names and schemas' keys. Values of an `enum` count too, since they often name actions.
fn gather_names<'s>(value: &'s Value, names: &mut Names<'s>) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                names.0.extend(Some(key.as_str()).filter(|it| it.contains('_')));
                match member {
                    Value::String(name) if key == "name" => drop(names.0.insert(name)),
                    Value::Array(all) if key == "enum" => {
                        names.0.extend(all.iter().filter_map(Value::as_str))
                    }
                    _ => gather_names(member, names),
                }
            }
        }
        Value::Array(all) => all.iter().for_each(|it| gather_names(it, names)),
        _ => {}
    }
}

/// Whether `text` is several words written as one name.
fn is_compound(text: &str) -> bool {
    let bytes = || text.bytes();
    bytes().all(|it| it.is_ascii_alphabetic() || matches!(it, b'_' | b'-'))
        && !bytes().all(|it| it.is_ascii_lowercase())
}

/// The words of a name in any style, in lower case, with a space before and after each.
fn words_of(name: &str) -> String {
    let (mut words, mut was_lower) = (String::from(" "), false);
    for c in name.chars() {
        if (!c.is_alphanumeric() || (c.is_uppercase() && was_lower)) && !words.ends_with(' ') {
            words.push(' ');
        }
        words.extend(Some(c.to_ascii_lowercase()).filter(|c| c.is_alphanumeric()));
        was_lower = c.is_lowercase();
    }
    words + " "
}

/// Most text is printable ASCII.
fn has_hidden(text: &str) -> bool {
    // Without an early exit the compiler checks many bytes at once.
    let is_plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n'));
    !is_plain && text.contains(is_hidden)
}

/// One finding for all that were left out, so that triage of those shown does not clear them.
fn overflow(key: &ItemKey, mut left_out: Vec<(Level, String)>) -> Option<Finding> {
    left_out.sort();
    let level = left_out.last()?.0;
    let judged: String = left_out.iter().map(|(level, text)| format!("{level} {text}\n")).collect();
    Some(Finding {
        id: finding_id(OVERFLOW_RULE, Some(key), "", &judged),
        rule: OVERFLOW_RULE.to_owned(),
        level,
        confidence: Some(confidence_of(level)),
        item: Some(key.clone()),
        pointer: String::new(),
        span: None,
        message: format!("{} not shown", count(left_out.len(), "more finding")),
        excerpt: String::new(),
    })
}
