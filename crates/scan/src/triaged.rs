//! What a person said of a text holds while the text does, whatever later rules make of it.

use vetgate_model::{Decision, Digest, Finding, Level, Ruling, Sighted, Surface, Triage};

use crate::finding::wording_ids;
use crate::walk::each_text;

const CONFIRMED: &str = "a reviewer confirmed that this text is poisoned";

/// The ids that any ruleset could have given to that rule's finding on the text now at that place.
pub fn ids_at(surface: &Surface, sighted: &Sighted) -> Vec<Digest> {
    let mut ids = Vec::new();
    if let Some(item) = sighted.item.as_ref().and_then(|key| surface.item(key)) {
        each_text(&item.definition, &mut |place| {
            if place.pointer() == sighted.pointer {
                ids.extend(wording_ids(&sighted.rule, &item.key, place, &item.slots));
            }
        });
    }
    ids
}

/// A finding for each confirmation that stands, and whose text is unchanged.
pub fn still_confirmed(surface: &Surface, decisions: &[Decision]) -> Vec<Finding> {
    let finding = |decision: &Decision| {
        let Ruling::Triage { outcome: Triage::Confirmed, about: Some(about) } = &decision.ruling
        else {
            return None;
        };
        let (id, Sighted { rule, item, pointer }) = (decision.judged.clone(), about.clone());
        let general = Finding::general(id, &rule, Level::Warning, CONFIRMED.to_owned());
        ids_at(surface, about).contains(&general.id).then_some(Finding { item, pointer, ..general })
    };
    Decision::all_standing(decisions).into_iter().filter_map(finding).collect()
}
