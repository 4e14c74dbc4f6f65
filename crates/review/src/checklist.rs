//! The sign-off checklist, in words that are true of the sheet that it is signed with.

use vetgate_model::{CHECKLIST, Grade, Sheet, Step};

use crate::briefing::{is_remote, is_signed_by_maker, staging_of, unbrokered_keys};

const VERDICT_ITEM: usize = 8;

/// The standard's nine items. Where a step passed on other grounds than its item names, the item
/// names those, so that nobody confirms what is not so.
pub fn checklist(sheet: &Sheet) -> Vec<String> {
    let item = |(number, standard): (usize, &str)| {
        let row = sheet.steps.iter().find(|row| usize::from(u8::from(row.step)) == number);
        match row {
            Some(row) if row.grade == Grade::NotApplicable => {
                format!("Step {} ({}) does not apply to this server", row.step, row.step.title())
            }
            Some(row) => other_grounds(sheet, row.step).unwrap_or(standard).to_owned(),
            None if number == VERDICT_ITEM && is_remote(sheet) => {
                "The verdict is bound to its URL, scopes and surface, and blocks whatever differs"
                    .to_owned()
            }
            None => standard.to_owned(),
        }
    };
    (1..).zip(CHECKLIST).map(item).collect()
}

fn other_grounds(sheet: &Sheet, step: Step) -> Option<&'static str> {
    let is_remote = is_remote(sheet);
    let exchanges = sheet.subject.launch.guards.credentials.iter().any(|it| it.exchange.is_some());
    let was_called = || staging_of(sheet).is_some_and(|it| !it.calls.is_empty());
    Some(match step {
        Step::Credentials if is_remote => {
            "Its code could not be searched for keys; its credentials have the least access needed"
        }
        Step::Credentials if !unbrokered_keys(sheet).is_empty() => {
            "No key is embedded; credentials arrive at run time, though not all are scoped per tool"
        }
        Step::Auth if !is_remote && !exchanges => {
            "The user's token is never passed through, though none is exchanged for a narrower one"
        }
        Step::Updates if is_remote => {
            "Its code is neither pinned nor signed; the pins on its URL, scopes and surface stand in"
        }
        Step::Updates if !is_signed_by_maker(sheet) => {
            "The reviewed code is pinned and cannot update itself; no signature of its maker was verified, so the pin and this sign-off stand in"
        }
        Step::Staging if is_remote || !was_called() => {
            "vetgate did not try its tools confined, so a reviewer's grade stands in; a person is behind risky actions"
        }
        _ => return None,
    })
}
