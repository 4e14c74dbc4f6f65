//! What a server's sandbox and broker saw, on its way to the audit log.

use std::sync::Mutex;

use vetgate_model::text::count;
use vetgate_state::audit::Event;

use crate::lock;

/// Whoever adds to it never waits. It needs no limit, since a sandbox reports only so many.
#[derive(Default)]
pub(super) struct Sightings(Mutex<Batch>);

#[derive(Default)]
struct Batch {
    events: Vec<Event>,
    /// Earlier ones that the database did not confirm.
    lost: usize,
}

impl Sightings {
    pub(super) fn add(&self, event: Event) {
        lock(&self.0).events.push(event);
    }

    /// Moves all that waits to `events`, and gives the number of sightings that those stand for.
    pub(super) fn move_to(&self, events: &mut Vec<Event>) -> usize {
        let Batch { events: new, lost } = std::mem::take(&mut *lock(&self.0));
        let number = new.len() + lost;
        events.extend((lost > 0).then(|| Event::new("gap", "lost").because(&loss(lost))));
        events.extend(new);
        number
    }

    /// They are counted, not sent again, since a write that failed may have been made all the same.
    pub(super) fn lose(&self, number: usize) {
        lock(&self.0).lost += number;
    }

    /// For when no record can be written any more.
    pub(super) fn last_words(&self) -> Option<String> {
        let number = self.move_to(&mut Vec::new());
        (number > 0).then(|| loss(number))
    }
}

fn loss(number: usize) -> String {
    format!("{} of sandbox denials and key uses may be missing", count(number, "record"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_not_be_stored_is_counted_until_a_record_says_so() {
        let (sightings, mut events) = (Sightings::default(), Vec::new());
        for _ in 0..3 {
            sightings.add(Event::new("sandbox", "denied"));
            sightings.lose(sightings.move_to(&mut Vec::new()));
        }
        sightings.add(Event::new("credential", "used"));
        assert_eq!(sightings.move_to(&mut events), 4);
        assert_eq!(Vec::from_iter(events.iter().map(|it| &it.event)), ["gap", "credential"]);
        assert!(events[0].reason.starts_with("3 records"));
        assert_eq!(sightings.last_words(), None);
        sightings.lose(1);
        assert!(sightings.last_words().unwrap().starts_with("1 record of"));
    }
}
