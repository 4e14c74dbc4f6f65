//! From a rule's hits to a finding with a lasting id.

use std::cmp::Reverse;
use std::ops::Range;

use serde_json::json;
use vetgate_model::text::{count, is_hidden, one_line};
use vetgate_model::{Confidence, Digest, Finding, ItemKey, Level, Piece, Slot, Span, Variation};
use vetgate_sign::digest_json;

use crate::custom::CustomRule;
use crate::disguise::Disguise;
use crate::rules::{Check, Hit, Rule};
use crate::walk::{Place, Step};
use crate::wording::{Order, confidence_of};

const EXCERPT_CONTEXT_BYTES: usize = 30;
const EXCERPT_CHARS: usize = 160;
const DECODED_CHARS: usize = 300;

/// The id that triage is bound to: over the rule, the place and the text judged.
pub fn finding_id(rule: &str, item: Option<&ItemKey>, pointer: &str, judged_text: &str) -> Digest {
    digest_json("finding", &json!([rule, item, pointer, judged_text]))
}

/// The id that a finding of a rule on wording has at `place`, for each level.
pub(crate) fn wording_ids(
    rule: &str,
    key: &ItemKey,
    place: &Place<'_, '_>,
    slots: &[Slot],
) -> [Digest; 3] {
    let (pointer, variation) = locate(place, slots);
    let text = match variation {
        Some(Variation::Text { pieces }) => blanked(pieces),
        _ => place.text.to_owned(),
    };
    [Level::Note, Level::Warning, Level::Error]
        .map(|level| finding_id(rule, Some(key), &pointer, &judged(place, level, &text)))
}

fn judged(place: &Place<'_, '_>, level: Level, text: &str) -> String {
    format!("{} {level} {text}", if place.is_key { "key" } else { "value" })
}

fn blanked(pieces: &[Piece]) -> String {
    let parts = pieces.iter().map(|piece| match piece {
        Piece::Fixed(fixed) => fixed,
        Piece::Slot(_) => "slot",
    });
    parts.collect()
}

/// What one rule saw in one string.
pub(crate) struct Sighting<'s> {
    rule: Rule<'s>,
    hits: Vec<Hit>,
    worst: Hit,
    confidence: Confidence,
    /// How the worst was disguised, and what it says.
    under: Option<(Disguise, String)>,
}

impl<'s> Sighting<'s> {
    pub(crate) fn of_characters(rule: Rule<'s>, hits: Vec<Hit>) -> Option<Self> {
        let worst = hits.iter().min_by_key(|hit| Reverse(hit.level))?.clone();
        Some(Self { rule, confidence: confidence_of(worst.level), hits, worst, under: None })
    }

    pub(crate) fn of_custom(rule: &'s CustomRule, hits: Vec<Hit>) -> Option<Self> {
        Some(Self { confidence: rule.confidence(), ..Self::of_characters(rule.rule(), hits)? })
    }

    /// `orders` are of one rule, and in order.
    pub(crate) fn of_orders(orders: &[Order]) -> Option<Self> {
        let hit = |it: &Order| Hit { span: it.span.clone(), level: it.level, what: it.what };
        let worst = orders.iter().min_by_key(|it| Reverse((it.level, it.under.is_some())))?;
        let mut hits: Vec<_> = orders.iter().map(hit).collect();
        hits.dedup_by(|next, last| next.span.start < last.span.end);
        let (confidence, under) = (worst.confidence, worst.under.clone());
        Some(Self { rule: *worst.rule, hits, worst: hit(worst), confidence, under })
    }

    pub(crate) fn level(&self) -> Level {
        self.worst.level
    }

    pub(crate) fn finding(&self, key: &ItemKey, place: &Place<'_, '_>, slots: &[Slot]) -> Finding {
        let Self { rule, worst, .. } = self;
        let (stable_pointer, variation) = locate(place, slots);
        let judged = judged(place, worst.level, &self.judged_text(place, variation));
        Finding {
            id: finding_id(rule.id, Some(key), &stable_pointer, &judged),
            rule: rule.id.to_owned(),
            level: worst.level,
            confidence: Some(self.confidence),
            item: Some(key.clone()),
            pointer: place.pointer(),
            // A span counts into the string at the pointer, which a key is not.
            span: (!place.is_key).then_some(Span { start: worst.span.start, end: worst.span.end }),
            message: self.message(place),
            excerpt: excerpt(place.text, &worst.span),
        }
    }

    /// What stands for it where its slot is not looked up.
    pub(crate) fn lasting_text(&self, place: &Place<'_, '_>) -> String {
        self.judged_text(place, self.is_of_characters().then_some(&Variation::Reviewed))
    }

    fn is_of_characters(&self) -> bool {
        matches!(self.rule.check, Check::Characters { .. })
    }

    /// What was judged, less whatever varies from one start to the next. A sentence takes its
    /// meaning from those around it, so for wording that is the whole string.
    fn judged_text(&self, place: &Place<'_, '_>, variation: Option<&Variation>) -> String {
        let text = joined(place.text, &self.hits);
        match (variation, self.rule.check) {
            (Some(Variation::Text { pieces }), check) => {
                let blanked = blanked(pieces);
                let Check::Characters { find, .. } = check else { return blanked };
                joined(&blanked, &find(&blanked)) + &hidden_only(&text)
            }
            (Some(Variation::Reviewed), Check::Characters { .. }) => hidden_only(&text),
            (Some(Variation::Reviewed), _) => text,
            (_, Check::Characters { .. }) => text.clone() + &hidden_only(&text),
            _ => place.text.to_owned(),
        }
    }

    fn message(&self, place: &Place<'_, '_>) -> String {
        let mut message = one_line(
            if self.worst.what.is_empty() { self.rule.summary } else { self.worst.what },
            DECODED_CHARS,
        );
        if let (Some((disguise, _)), Check::Wording { .. }) = (&self.under, self.rule.check) {
            message.push_str(&format!(", {}", disguise.phrase()));
        }
        if place.is_key {
            message.push_str(", in an object key");
        }
        if self.hits.len() > 1 {
            message.push_str(&format!(" ({} in all)", count(self.hits.len(), "place")));
        }
        let decoded = match (self.rule.check, &self.under) {
            (Check::Characters { decode: Some(decode), .. }, _) => {
                decode(&joined(place.text, &self.hits))
            }
            (_, Some((Disguise::Comment | Disguise::Padding, _)) | None) => None,
            (_, Some((_, said))) => Some(said.clone()),
        };
        if let Some(decoded) = decoded.filter(|decoded| !decoded.trim().is_empty()) {
            message.push_str(&format!(": \"{}\"", one_line(&decoded, DECODED_CHARS)));
        }
        message
    }
}

fn joined(text: &str, hits: &[Hit]) -> String {
    hits.iter().filter_map(|hit| text.get(hit.span.clone())).collect::<Vec<_>>().join(" ")
}

fn hidden_only(text: &str) -> String {
    text.chars().filter(|&c| is_hidden(c)).collect()
}

/// The pointer to `place` with positions in sets left out, and the slot that holds its text.
fn locate<'s>(place: &Place, slots: &'s [Slot]) -> (String, Option<&'s Variation>) {
    let slot_at = |pointer: &str| slots.iter().find(|s| s.pointer == pointer).map(|s| &s.variation);
    let (mut pointer, mut stable) = (String::new(), String::new());
    let (mut is_unordered, mut is_reviewed) = (false, false);
    for step in place.steps {
        let variation = slot_at(&pointer);
        is_reviewed |= variation == Some(&Variation::Reviewed);
        is_unordered |= is_reviewed || variation == Some(&Variation::Set);
        match step {
            Step::Element(_) if is_unordered => stable.push_str("/~*"),
            _ => step.append_to(&mut stable),
        }
        step.append_to(&mut pointer);
        is_unordered = matches!(step, Step::Member("required" | "enum" | "type"));
    }
    let own = slot_at(&pointer).filter(|_| !place.is_key);
    (stable, if is_reviewed { Some(&Variation::Reviewed) } else { own })
}

fn excerpt(text: &str, span: &Range<usize>) -> String {
    let start = text.ceil_char_boundary(span.start.saturating_sub(EXCERPT_CONTEXT_BYTES));
    let end = text.floor_char_boundary(span.end + EXCERPT_CONTEXT_BYTES);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    let shown = text.get(start..end).unwrap_or_default();
    one_line(&[cut(start > 0), shown, cut(end < text.len())].concat(), EXCERPT_CHARS)
}
