use jiff::{SignedDuration, Timestamp};

/// The clocks of two replicas that are both right enough can differ by this much.
const SKEW_SECONDS: i64 = 5 * 60;

pub(crate) fn after(time: Timestamp, seconds: i64) -> Timestamp {
    time.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(Timestamp::MAX)
}

pub(crate) fn from_now(seconds: i64) -> Timestamp {
    after(Timestamp::now(), seconds)
}

pub(crate) fn has_come(time: Timestamp) -> bool {
    time <= Timestamp::now()
}

/// Whether a term of `seconds` that ends at `until` runs now. One that a wrong clock dated ahead
/// does not, or it would last until that date.
pub(crate) fn is_running(until: Timestamp, seconds: i64) -> bool {
    !has_come(until) && until <= from_now(seconds + SKEW_SECONDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_runs_neither_after_its_end_nor_long_before_its_start() {
        let ends = [-1, 60, 60 + SKEW_SECONDS - 1, 86_400];
        assert_eq!(ends.map(|it| is_running(from_now(it), 60)), [false, true, true, false]);
    }
}
