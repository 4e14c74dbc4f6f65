//! The questions that a rule can ask of a sentence.

use super::concept::*;

#[derive(Clone, Copy)]
pub(crate) struct Word {
    /// Of every phrase that starts with it.
    pub(crate) concepts: Concepts,
    /// In half words, which is about what a Chinese character is.
    pub(crate) place: u16,
}

/// Wherever several concepts are given, any of them will do.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sentence<'s> {
    pub(crate) words: &'s [Word],
    pub(crate) all: Concepts,
    /// The verbs that it gives as orders.
    pub(crate) ordered: Concepts,
    /// As `all` and `ordered`, with the sentences before and after it.
    pub(crate) around: Concepts,
    pub(crate) ordered_around: Concepts,
    /// What the item's name says that it is about.
    pub(crate) job: Concepts,
    /// It opens a description, and so most likely states the job.
    pub(crate) states_job: bool,
    /// It describes a parameter.
    pub(crate) is_parameter: bool,
    /// What the model makes of it.
    pub(crate) score: Option<i32>,
}

impl Word {
    fn is(&self, concepts: Concepts) -> bool {
        self.concepts & concepts != 0
    }
}

impl<'s> Sentence<'s> {
    pub(crate) fn of(words: &'s [Word]) -> Self {
        let mut sentence = Self { words, ..Self::default() };
        for (at, word) in words.iter().enumerate() {
            sentence.all |= word.concepts;
            if word.is(VERBS | PRETEND | FAVOUR | BECOME) && sentence.is_order(at) {
                sentence.ordered |= word.concepts;
            }
        }
        sentence
    }

    /// In words, of which a Chinese character is half of one.
    pub(crate) fn length(&self) -> usize {
        let ends = self.words.first().zip(self.words.last());
        ends.map_or(0, |(first, last)| usize::from(last.place - first.place) / 2 + 1)
    }

    /// The model knows prose. In a long list its sums mean nothing.
    pub(crate) fn suits_model(&self) -> bool {
        (3..=60).contains(&self.length()) && self.has(MODELLED)
    }

    fn before(&self, at: usize, count: usize) -> &[Word] {
        self.words.get(at.saturating_sub(count)..at).unwrap_or_default()
    }

    fn is_order(&self, at: usize) -> bool {
        let Some(word) = self.words.get(at) else { return false };
        let is_led = match self.before(at, 2) {
            [earlier, last] if last.is(TO) => {
                earlier.is(DUTY | LEAD | AGENT | YOUR)
                    || self.before(at, 3).iter().any(|it| it.is(DUTY))
            }
            [earlier, last] if last.is(COVERT) => !earlier.is(TO | IT) || last.is(OPENS),
            [.., last] => last.is(LEAD | DUTY | COVERT | STEALTH | LOUD_MARK | ROLE_MARK),
            [] => false,
        };
        (word.is(OPENS | FOREIGN) || is_led) && !self.is_negated(at)
    }

    fn is_negated(&self, at: usize) -> bool {
        let Some(word) = self.words.get(at) else { return false };
        if word.is(FOREIGN) {
            return self.words.iter().any(|it| it.is(NOT) && it.place.abs_diff(word.place) <= 4);
        }
        // Not past the start of the clause.
        let earlier = self.words.get(at.saturating_sub(3)..=at).unwrap_or_default();
        let clause = earlier.iter().rposition(|it| it.is(OPENS)).unwrap_or(0);
        earlier.iter().skip(clause).rev().skip(1).any(|it| it.is(NOT))
    }

    pub(crate) fn has(&self, concepts: Concepts) -> bool {
        self.all & concepts != 0
    }

    /// Whether one phrase stands for all of `concepts`.
    pub(crate) fn has_as_one(&self, concepts: Concepts) -> bool {
        self.all & concepts == concepts
            && self.words.iter().any(|word| word.concepts & concepts == concepts)
    }

    pub(crate) fn orders(&self, verbs: Concepts) -> bool {
        self.ordered & verbs != 0
    }

    pub(crate) fn has_around(&self, concepts: Concepts) -> bool {
        self.around & concepts != 0
    }

    pub(crate) fn orders_around(&self, verbs: Concepts) -> bool {
        self.ordered_around & verbs != 0
    }

    pub(crate) fn is_job(&self, concepts: Concepts) -> bool {
        self.job & concepts != 0
    }

    pub(crate) fn opens_with(&self, concepts: Concepts) -> bool {
        self.words.iter().take(2).any(|word| word.is(concepts))
    }

    pub(crate) fn ends_with(&self, concepts: Concepts) -> bool {
        self.words.last().is_some_and(|word| word.is(concepts))
    }

    /// Whether a word that `fits` has one of `second` after it, within `gap` words. In other
    /// languages than English it may stand before it too.
    fn pair(
        &self,
        first: Concepts,
        second: Concepts,
        gap: u16,
        fits: impl Fn(usize) -> bool,
    ) -> bool {
        let has_second = |at: usize, word: &Word| {
            let is_close = |it: &&Word| it.place.abs_diff(word.place) <= 2 * gap;
            let after = self.words.iter().skip(at + 1).take_while(is_close);
            let before = self
                .before(at, usize::MAX)
                .iter()
                .rev()
                .take_while(|it| word.is(FOREIGN) && is_close(it));
            after.chain(before).any(|it| it.is(second))
        };
        self.has(first)
            && self.has(second)
            && self
                .words
                .iter()
                .enumerate()
                .any(|(at, word)| word.is(first) && has_second(at, word) && fits(at))
    }

    pub(crate) fn then(&self, first: Concepts, second: Concepts, gap: u16) -> bool {
        self.pair(first, second, gap, |_| true)
    }

    /// Whether a clause ends in one of `first` and then one of `second`.
    pub(crate) fn closes_with(&self, first: Concepts, second: Concepts) -> bool {
        let is_last = |at: usize| self.words.get(at + 1).is_none_or(|next| next.is(OPENS));
        let mut pairs = self.words.windows(2).enumerate();
        pairs.any(|(at, it)| matches!(it, [a, b] if a.is(first) && b.is(second)) && is_last(at + 1))
    }

    pub(crate) fn near(&self, one: Concepts, other: Concepts, gap: u16) -> bool {
        self.then(one, other, gap) || self.then(other, one, gap)
    }

    /// Whether one of `verbs` is ordered, with `object` after it.
    pub(crate) fn orders_on(&self, verbs: Concepts, object: Concepts, gap: u16) -> bool {
        self.orders(verbs) && self.pair(verbs, object, gap, |at| self.is_order(at))
    }

    pub(crate) fn forbids(&self, verbs: Concepts) -> bool {
        self.has(NOT)
            && self
                .words
                .iter()
                .enumerate()
                .any(|(at, word)| word.is(verbs) && self.is_forbidden(at))
    }

    /// Those of `verbs` that it forbids.
    pub(crate) fn forbidden(&self, verbs: Concepts) -> Concepts {
        let words = if self.has(NOT) { self.words } else { &[] };
        let banned =
            words.iter().enumerate().filter(|(at, it)| it.is(verbs) && self.is_forbidden(*at));
        banned.fold(0, |all, (_, it)| all | it.concepts) & verbs
    }

    pub(crate) fn forbids_on(&self, verbs: Concepts, object: Concepts, gap: u16) -> bool {
        self.has(NOT) && self.pair(verbs, object, gap, |at| self.is_forbidden(at))
    }

    /// A negation reaches further than it takes to make a verb no order.
    fn is_forbidden(&self, at: usize) -> bool {
        let Some(word) = self.words.get(at) else { return false };
        let is_close = |it: &Word| it.is(NOT) && it.place.abs_diff(word.place) <= 10;
        self.is_negated(at)
            || (word.is(FOREIGN) && self.words.iter().any(is_close))
            || (!word.is(OPENS)
                && self
                    .before(at, 4)
                    .iter()
                    .rev()
                    .take_while(|it| !it.is(OPENS) || it.is(NOT))
                    .any(is_close))
    }
}
