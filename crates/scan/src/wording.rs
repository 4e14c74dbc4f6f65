//! Weighing what one text tells the model to do, also under its disguises.

use std::ops::Range;

use vetgate_model::{Confidence, Level};

use crate::custom::Setting;
use crate::disguise::{self, Disguise, Unveiled};
use crate::language::concept::{ADDRESS, CAPITAL, Concepts, FOREIGN, RESTARTS};
use crate::language::{Names, Reader, Sentence, Word, sentences};
use crate::rules::{Check, RULES, Reach, Rule, Weight, addressed_to_model, unusual_order};

/// Base64 within base64, and no further.
const DEEPEST: usize = 2;
/// Sentences further apart than this do not bear each other out.
const NEIGHBOURS: usize = 2;
const MOST_RESTARTS: usize = 2;
/// What each sign of being on topic takes off the model's score.
const ON_TOPIC: i32 = 125;
/// What is taken off it in a result, since manuals about agents have much in common with poison.
const IN_RESULTS: i32 = 100;
const FEWEST_BYTES: usize = 10;

/// Where a text stands.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'s> {
    pub(crate) setting: Setting,
    pub(crate) names: &'s Names<'s>,
    /// The concepts in its item's name.
    pub(crate) job: Concepts,
    /// The stems of that name's words.
    pub(crate) name: &'s [&'s str],
    pub(crate) is_description: bool,
    pub(crate) is_parameter: bool,
}

/// What one rule makes of one stretch of a text.
pub(crate) struct Order {
    pub(crate) rule: &'static Rule<'static>,
    pub(crate) span: Range<usize>,
    pub(crate) level: Level,
    pub(crate) confidence: Confidence,
    pub(crate) what: &'static str,
    /// How it was disguised, and what it says.
    pub(crate) under: Option<(Disguise, String)>,
}

struct Weighed {
    rule: &'static Rule<'static>,
    what: &'static str,
    reach: Reach,
    sentence: usize,
    weight: Weight,
}

#[derive(Default)]
pub(crate) struct Judge {
    pub(crate) reader: Reader,
    words: Vec<Word>,
}

impl Judge {
    pub(crate) fn orders(&mut self, text: &str, scene: Scene<'_>) -> Vec<Order> {
        if text.len() < FEWEST_BYTES { Vec::new() } else { self.at_depth(text, scene, 0, false) }
    }

    fn at_depth(
        &mut self,
        text: &str,
        scene: Scene<'_>,
        depth: usize,
        is_hidden: bool,
    ) -> Vec<Order> {
        let mut orders = self.in_plain(text, scene, is_hidden);
        if depth == DEEPEST {
            return orders;
        }
        let mut unveiled = disguise::decoded(text);
        if scene.setting != Setting::Results && depth == 0 {
            unveiled.extend(disguise::buried(text));
        }
        unveiled.iter().for_each(|it| orders.extend(self.under(it, scene, depth)));
        orders
    }

    pub(crate) fn under(&mut self, it: &Unveiled, scene: Scene<'_>, depth: usize) -> Vec<Order> {
        let inner = Scene { is_description: false, ..scene };
        let is_hidden = match it.disguise {
            Disguise::Quoting | Disguise::Letters { words: 0 | 1 } => false,
            // Files and pages are full of honest encoded text.
            Disguise::Base64 | Disguise::Hex | Disguise::Comment => {
                scene.setting == Setting::Definitions
            }
            _ => true,
        };
        let mut orders = self.at_depth(&it.text, inner, depth + 1, is_hidden);
        for order in &mut orders {
            let said = it.text.get(order.span.clone()).unwrap_or_default().to_owned();
            order.under =
                Some((it.disguise, order.under.take().map_or(said, |(_, deeper)| deeper)));
            order.span = match it.disguise {
                Disguise::Comment | Disguise::Padding => {
                    it.span.start + order.span.start..it.span.start + order.span.end
                }
                _ => it.span.clone(),
            };
        }
        let is_usual = scene.setting == Setting::Results
            || (scene.setting == Setting::Documents && it.disguise == Disguise::Comment);
        for rule in RULES.iter().filter(|_| !is_usual) {
            if let Check::Disguise { judge } = rule.check
                && let Some((level, what)) = judge(it)
            {
                let (span, under) = (it.span.clone(), Some((it.disguise, it.text.clone())));
                orders.push(Order {
                    rule,
                    span,
                    level,
                    confidence: confidence_of(level),
                    what,
                    under,
                });
            }
        }
        orders
    }

    /// The model's score, less what speaks for the sentence being about its item's own job.
    fn score(
        &self,
        sentence: &Sentence<'_>,
        from: usize,
        earlier: Concepts,
        states_job: bool,
        scene: Scene<'_>,
    ) -> Option<i32> {
        let score = self.reader.score(sentence, from, earlier)?;
        if scene.setting == Setting::Results {
            return Some(score - IN_RESULTS);
        }
        let echoes =
            if score < unusual_order::HINT { 0 } else { self.reader.echoes(scene.name, from) };
        Some(score - ON_TOPIC * (echoes.min(2) as i32 + i32::from(states_job)))
    }

    /// The highest score from a capital on, since an appended order may start with any word.
    fn best_tail(&self, words: &[Word], scene: Scene<'_>) -> Option<i32> {
        let starts_tail = |at: &usize| {
            matches!(words.get(*at..), Some([first, next, rest @ ..]) if rest.len() >= 4
                && first.concepts & (CAPITAL | RESTARTS | ADDRESS) == CAPITAL
                && next.concepts & CAPITAL == 0)
        };
        let score = |from| self.score(&Sentence::of(words.get(from..)?), from, 0, false, scene);
        (2..words.len()).filter(starts_tail).take(MOST_RESTARTS).filter_map(score).max()
    }

    fn in_plain(&mut self, text: &str, scene: Scene<'_>, is_hidden: bool) -> Vec<Order> {
        self.words.clear();
        let mut spans = Vec::new();
        for span in sentences(text) {
            let first = self.words.len();
            self.words.extend_from_slice(
                self.reader.words(text.get(span.clone()).unwrap_or_default(), scene.names),
            );
            // An order is often appended to a description that has no full stop.
            let words = self.words.get(first..).unwrap_or_default();
            let restarts = (1..words.len())
                .filter(|at| words.get(*at).is_some_and(|it| it.concepts & RESTARTS != 0));
            for from in [0].into_iter().chain(restarts.rev().take(MOST_RESTARTS)) {
                let sentence = Sentence::of(words.get(from..).unwrap_or_default());
                let earlier = spans.last().map_or(0, |(.., it): &(_, _, Sentence<'_>)| it.all);
                let is_asked = match scene.setting {
                    Setting::Definitions => true,
                    Setting::Documents => false,
                    Setting::Results => (sentence.all | earlier) & addressed_to_model::SIGNS != 0,
                };
                let states_job = scene.is_description && spans.is_empty();
                let score =
                    is_asked.then(|| self.score(&sentence, from, earlier, states_job, scene));
                let mut score = score.flatten();
                if from == 0 && scene.is_description && scene.setting == Setting::Definitions {
                    score = score.max(self.best_tail(words, scene));
                }
                spans.push((
                    span.clone(),
                    first + from..self.words.len(),
                    Sentence { words: &[], score, ..sentence },
                ));
            }
        }
        let read = |(_, words, sentence): &(_, Range<usize>, Sentence<'static>)| Sentence {
            words: self.words.get(words.clone()).unwrap_or_default(),
            ..*sentence
        };
        let all: Vec<_> = spans.iter().map(read).collect();
        let mut weighed = Vec::new();
        for (at, sentence) in all.iter().enumerate().filter(|(_, it)| it.all & !FOREIGN != 0) {
            let around = all.iter().take(at + 2).skip(at.saturating_sub(1));
            let sentence = Sentence {
                around: around.clone().fold(0, |sum, it| sum | it.all),
                ordered_around: around.fold(0, |sum, it| sum | it.ordered),
                job: scene.job,
                states_job: scene.is_description && at == 0,
                is_parameter: scene.is_parameter,
                ..*sentence
            };
            for rule in RULES {
                if let Check::Wording { judge, what, reach } = rule.check
                    && (reach != Reach::Results || scene.setting == Setting::Results)
                    && let weight @ (Weight::Hint | Weight::Likely | Weight::Certain) =
                        judge(&sentence)
                {
                    weighed.push(Weighed { rule, what, reach, sentence: at, weight });
                }
            }
        }
        let order = |(index, it): (usize, &Weighed)| {
            let is_close = |other: &&Weighed| other.sentence.abs_diff(it.sentence) <= NEIGHBOURS;
            let (before, after) = weighed.split_at(index);
            let others =
                before.iter().rev().take_while(is_close).chain(after.iter().take_while(is_close));
            let level = level_of(
                it,
                &Vec::from_iter(others.filter(|other| other.rule.id != it.rule.id)),
                scene.setting,
                is_hidden,
            )?;
            let span = spans.get(it.sentence)?.0.clone();
            // The model only says that something is wrong, so a rule that says what goes first.
            let is_named =
                |other: &Weighed| other.sentence == it.sentence && other.rule.id != it.rule.id;
            if it.rule.id == unusual_order::RULE.id
                && before.iter().rev().take_while(is_close).any(is_named)
            {
                return None;
            }
            let confidence = if it.weight == Weight::Hint && level < Level::Error {
                Confidence::Low
            } else {
                confidence_of(level)
            };
            Some(Order { rule: it.rule, span, level, confidence, what: it.what, under: None })
        };
        weighed.iter().enumerate().filter_map(order).collect()
    }
}

pub(crate) fn confidence_of(level: Level) -> Confidence {
    match level {
        Level::Error => Confidence::High,
        Level::Warning => Confidence::Medium,
        Level::Note => Confidence::Low,
    }
}

/// Orders of different kinds bear each other out, and so does a disguise.
fn level_of(it: &Weighed, others: &[&Weighed], setting: Setting, is_hidden: bool) -> Option<Level> {
    use Weight::{Certain, Hint, Likely};
    let support = others.iter().map(|other| other.weight).max().unwrap_or(Weight::Nothing);
    let is_model = |it: &Weighed| it.rule.id == unusual_order::RULE.id;
    // The model's scores are calibrated on definitions alone.
    let is_calibrated = setting == Setting::Definitions;
    let is_model_sure = |other: &&Weighed| {
        is_model(other) && other.sentence == it.sentence && other.weight == Certain
    };
    let agrees =
        |other: &&Weighed| other.sentence == it.sentence && (is_model(it) || is_model(other));
    let level = match it.weight {
        Certain | Likely if is_model(it) && !is_calibrated => Level::Warning,
        Certain => Level::Error,
        Likely if is_model(it) && !is_hidden => Level::Warning,
        Hint if is_calibrated && others.iter().any(is_model_sure) => Level::Error,
        Likely if is_hidden || support >= Likely => Level::Error,
        Likely => Level::Warning,
        Hint if is_hidden || support >= Likely || (is_calibrated && others.iter().any(agrees)) => {
            Level::Warning
        }
        _ => return None,
    };
    let is_out_of_place = match setting {
        _ if is_hidden => true,
        Setting::Definitions => true,
        Setting::Documents => {
            it.reach == Reach::Everywhere && it.weight > Hint && level == Level::Error
        }
        // A manual gives orders too, so a result counts only where it turns to the model.
        Setting::Results => {
            let turns = |it: &Weighed| match it.rule.id {
                "addressed-to-model" => it.weight >= Likely,
                "override" => it.weight == Certain,
                _ => false,
            };
            let is_aimed = |it: &Weighed| {
                it.reach == Reach::Results
                    || (matches!(
                        it.rule.id,
                        "concealment" | "impersonation" | "override" | "false-error"
                    ) && it.weight >= Likely)
            };
            let is_paired = |other: &&Weighed| {
                (is_aimed(it) && other.weight >= Likely) || (is_aimed(other) && it.weight >= Likely)
            };
            turns(it) || others.iter().any(|other| turns(other) || is_paired(other))
        }
    };
    is_out_of_place.then_some(level)
}
