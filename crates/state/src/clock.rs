//! Telling a time that a wrong clock wrote.

use jiff::{SignedDuration, Timestamp};

/// Two clocks that are both right enough can differ by this much.
const SKEW: SignedDuration = SignedDuration::from_mins(1);

/// Whether `at` is still to come, so that the clock was wrong then or is wrong now.
pub(crate) fn is_ahead(at: Timestamp, now: Timestamp) -> bool {
    now.duration_until(at) >= SKEW
}

/// `now`, or just after `latest` if that is later.
pub(crate) fn after(latest: Option<Timestamp>, now: Timestamp) -> Timestamp {
    let next = latest.and_then(|at| at.checked_add(SignedDuration::from_millis(1)).ok());
    next.map_or(now, |next| next.max(now))
}
