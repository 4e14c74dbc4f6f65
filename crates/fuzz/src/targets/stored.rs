//! Stored records. A sheet, a revocation, decisions and an export can come from another team.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use vetgate_files::{parse_versioned, to_pretty_json};
use vetgate_model::{Decision, Sheet, Subject};
use vetgate_report::{Look, sheet_markdown, sheet_text};
use vetgate_state::imports::Bundle;
use vetgate_state::{Grants, Memory, Pin, Revocation, Stop, Ticket};
use vetgate_surface::{changes, is_intact};

use crate::check::inert;
use crate::input::halves;

#[derive(Serialize, serde::Deserialize)]
struct Decisions {
    version: u32,
    decisions: Vec<Decision>,
}

/// What is read can be written, and that reads back to the same bytes.
fn read_back<T: Serialize + DeserializeOwned>(text: &str) -> Option<T> {
    let path = Path::new("record.json");
    let record: T = parse_versioned(path, text, 1).ok()?;
    let written = to_pretty_json(path, &record).expect("it can be written");
    let again: T = parse_versioned(path, &written, 1).expect("it reads back");
    assert_eq!(to_pretty_json(path, &again).ok(), Some(written));
    Some(record)
}

fn check_subject(Subject { server, surface, .. }: &Subject) {
    assert!(!server.slug().contains(['/', '\\']) && !server.slug().starts_with('.'));
    assert!(!is_intact(surface) || changes(surface, surface).is_empty());
}

/// A kind of record, and its JSON.
pub(super) fn stored_record(bytes: &[u8]) -> Option<()> {
    let (kind, text) = halves(bytes)?;
    match kind {
        "sheet" => read_back(text).map(|sheet: Sheet| {
            check_subject(&sheet.subject);
            inert(sheet_text(&sheet, Look { width: 60, colour: false }));
            inert(sheet_markdown(&sheet));
        }),
        "pin" => read_back(text).map(|pin: Pin| check_subject(&pin.subject)),
        "decisions" => read_back::<Decisions>(text).map(drop),
        "revocation" => read_back::<Revocation>(text).map(drop),
        "memory" => read_back::<Memory>(text).map(drop),
        "grants" => read_back::<Grants>(text).map(drop),
        "ticket" => read_back::<Ticket>(text).map(drop),
        "stop" => read_back::<Stop>(text).map(drop),
        "export" => read_back::<Bundle>(text).map(drop),
        _ => None,
    }
}
