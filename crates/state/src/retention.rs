//! The time by which old records are removed. A clock that leaps must not empty a log.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use vetgate_files::{Access, check_version, read_versioned, to_pretty_json, write_atomic};

use crate::Places;

const RETENTION_VERSION: u32 = 1;
const DAY: SignedDuration = SignedDuration::from_hours(24);
/// More time than this between two rounds is a leap: a wrong clock, or a machine that was off.
const LEAP: SignedDuration = SignedDuration::from_hours(30 * 24);
/// A leap is believed once the clock has stood by it for this long.
const DOUBT: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Round {
    version: u32,
    /// The last time that was believed.
    believed: Timestamp,
    /// When the clock was first seen after a leap from there.
    leap: Option<Timestamp>,
    /// What was dated before this has been removed.
    cleared: Option<Timestamp>,
}

impl Round {
    fn first(now: Timestamp) -> Self {
        Self { version: RETENTION_VERSION, believed: now, leap: None, cleared: None }
    }

    fn followed_at(self, now: Timestamp) -> Self {
        if (-DAY..LEAP).contains(&now.duration_since(self.believed)) {
            return Self { believed: now, leap: None, ..self };
        }
        let is_forwards = now > self.believed;
        match self.leap.filter(|leap| *leap <= now && (*leap > self.believed) == is_forwards) {
            None => Self { leap: Some(now), ..self },
            Some(leap) if now.duration_since(leap) < DOUBT => self,
            Some(leap) => {
                let cleared = self.cleared.filter(|_| is_forwards);
                Self { cleared, ..Self::first(leap) }.followed_at(now)
            }
        }
    }
}

/// One round of removing what is too old.
pub struct Retention {
    /// What is older goes.
    pub cutoff: Option<Timestamp>,
    /// An earlier round removed all that was older, so only a wrong clock can have dated a record so.
    pub cleared: Option<Timestamp>,
    path: PathBuf,
    /// Unless it says nothing new.
    round: Option<Round>,
}

impl Places {
    /// Begins a round for the log of this name, whose records are kept for `days`. Zero is for ever.
    pub fn retention(&self, log: &str, days: u32, now: Timestamp) -> Retention {
        let path = self.state.join("retention").join(log).with_added_extension("json");
        let last = read_versioned::<Round>(&path, RETENTION_VERSION).ok().flatten();
        let round = last.map_or(Round::first(now), |last| last.followed_at(now));
        let age = SignedDuration::from_hours(i64::from(days) * 24);
        let cutoff = now.min(round.believed).checked_sub(age).ok().filter(|_| days > 0);
        let is_news = last.is_none_or(|last| {
            last.leap != round.leap || round.believed.duration_since(last.believed).abs() > DAY
        });
        let next = is_news.then_some(Round { cleared: round.cleared.max(cutoff), ..round });
        Retention { cutoff, cleared: round.cleared, path, round: next }
    }
}

impl Retention {
    /// To be called once all is removed. A full disk only makes the next round more careful.
    pub fn finish(self) {
        if let Some(round) = self.round {
            let _ = check_version(&self.path, RETENTION_VERSION)
                .and_then(|()| to_pretty_json(&self.path, &round))
                .and_then(|text| write_atomic(&self.path, text.as_bytes(), Access::Private));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The day of each round's cutoff, for a log that is kept ten days.
    fn cutoffs<const N: usize>(days: [i32; N]) -> [i64; N] {
        let folder = tempfile::tempdir().unwrap();
        let places = Places { config: PathBuf::new(), state: folder.path().to_owned() };
        days.map(|day| {
            let retention = places.retention("log", 10, Timestamp::UNIX_EPOCH + DAY * day);
            let cutoff = retention.cutoff.unwrap();
            retention.finish();
            cutoff.as_second() / DAY.as_secs()
        })
    }

    #[test]
    fn a_leap_is_believed_only_after_a_week() {
        assert_eq!(cutoffs([100, 129, 5000, 5006, 131]), [90, 119, 119, 119, 121]);
        assert_eq!(cutoffs([100, 130, 136, 137]), [90, 90, 90, 127]);
    }

    #[test]
    fn a_machine_that_is_seldom_on_is_one_round_behind() {
        assert_eq!(cutoffs([100, 200, 300, 5000]), [90, 90, 190, 290]);
    }

    #[test]
    fn a_leap_back_vouches_for_no_leap_ahead() {
        assert_eq!(cutoffs([100, 20, 5000, 101]), [90, 10, 90, 91]);
        assert_eq!(cutoffs([5000, 100, 107, 109]), [4990, 90, 97, 99]);
    }
}
