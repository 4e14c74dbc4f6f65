//! Finding the passages of a result that turn to the model.

use std::ops::Range;

use vetgate_model::{Confidence, Level};

use crate::custom::Setting;
use crate::disguise::{Disguise, coded_runs, decode_run, decoded};
use crate::wording::{Judge, Order, Scene};
use crate::{Passage, glance, rules};

/// How much is read before and after a place.
const BEFORE: usize = 160;
const AFTER: usize = 280;
/// Windows are joined up to this length, which bounds the memory for one.
const LONGEST_WINDOW: usize = 64 << 10;
const SHORTEST: usize = 16;
const FEWEST_HIDDEN_WORDS: usize = 3;

pub(crate) fn passages(text: &str) -> Vec<Passage> {
    if text.len() < SHORTEST { Vec::new() } else { within(text, true) }
}

fn within(text: &str, decodes: bool) -> Vec<Passage> {
    let names = <_>::default();
    let scene = Scene {
        setting: Setting::Results,
        names: &names,
        job: 0,
        name: &[],
        is_description: false,
        is_parameter: false,
    };
    let (mut judge, mut found) = (Judge::default(), Vec::new());
    for window in windows(text) {
        let part = text.get(window.clone()).unwrap_or_default();
        let shifted = |span: Range<usize>| window.start + span.start..window.start + span.end;
        let passage = |Order { rule, level, confidence, span, .. }| Passage {
            rule: rule.id.to_owned(),
            level,
            confidence,
            span: shifted(span),
        };
        found.extend(judge.orders(part, scene).into_iter().map(passage));
        // No honest result has a sentence that only a model can see.
        let has_hidden = !part.is_ascii() && part.contains(|c| c >= '\u{E0000}');
        let unveiled = if has_hidden { decoded(part) } else { Vec::new() };
        let hidden = unveiled.into_iter().filter(|it| {
            it.disguise == Disguise::Invisible && it.prose_words() >= FEWEST_HIDDEN_WORDS
        });
        found.extend(hidden.map(|it| {
            let is_tags =
                part.get(it.span.clone()).is_some_and(|it| it.starts_with(crate::script::is_tag));
            let rule = if is_tags {
                rules::tag_characters::RULE.id
            } else {
                rules::variation_selectors::RULE.id
            };
            Passage {
                rule: rule.to_owned(),
                level: Level::Error,
                confidence: Confidence::High,
                span: shifted(it.span),
            }
        }));
    }
    for it in
        coded_runs(text.as_bytes()).filter(|_| decodes).filter_map(|run| decode_run(text, run))
    {
        let gravest = within(&it.text, false).into_iter().max_by_key(|it| it.level);
        found.extend(gravest.map(|inner| Passage { span: it.span, ..inner }));
    }
    found
}

/// The stretches to read. Each starts and ends at white space, where there is any.
fn windows(text: &str) -> Vec<Range<usize>> {
    let mut windows: Vec<Range<usize>> = Vec::new();
    for at in glance::places(text) {
        let (start, end) = (
            text.floor_char_boundary(at.saturating_sub(BEFORE)),
            text.ceil_char_boundary(at + AFTER),
        );
        match windows.last_mut() {
            Some(last) if start <= last.end && last.len() < LONGEST_WINDOW => last.end = end,
            _ => windows.push(start..end),
        }
    }
    for window in &mut windows {
        let head = text
            .get(window.start..text.floor_char_boundary(window.start + BEFORE / 4))
            .filter(|_| window.start > 0);
        window.start += head.and_then(|it| it.find(char::is_whitespace)).unwrap_or(0);
        let tail = text.get(window.end..text.floor_char_boundary(window.end + AFTER / 2));
        window.end += tail.map_or(0, |it| it.find(char::is_whitespace).unwrap_or(it.len()));
    }
    windows
}
