//! Which of a command's writes meet a fault.

use std::fmt::Debug;

use super::faulty::{Fault, Point};

/// How many writes meet each kind of fault: a number, or `all`. Without it, one does.
const VARIABLE: &str = "VETGATE_TEST_FAULTS";

/// The middle one of each of so many equal stretches.
pub(super) fn spread<T: Copy>(all: &[T]) -> Vec<T> {
    assert!(!all.is_empty(), "no write was seen");
    let count = match std::env::var(VARIABLE).as_deref() {
        Ok("all") => all.len(),
        Ok(number) => number.parse::<usize>().unwrap().clamp(1, all.len()),
        Err(_) => 1,
    };
    (0..count).map(|stretch| all[(2 * stretch + 1) * all.len() / (2 * count)]).collect()
}

/// Kills, among them one at the first call that holds each of `includes`, and then `full` disks.
pub(super) fn faults_among<'p>(
    points: &'p [Point],
    includes: &[&str],
    full: Fault,
) -> Vec<(Fault, &'p Point)> {
    let first = |words: &&str| points.iter().find(|it| it.call.contains(words));
    let mut kills = spread(&Vec::from_iter(points));
    kills.extend(includes.iter().map(|it| first(it).unwrap_or_else(|| panic!("{it}?"))));
    kills.sort_by_key(|it| it.number);
    kills.dedup_by_key(|it| it.number);
    let fulls = spread(&Vec::from_iter(points.iter().filter(|it| it.needs_room)));
    let kills = kills.into_iter().map(|it| (Fault::Kill, it));
    kills.chain(fulls.into_iter().map(|it| (full, it))).collect()
}

#[expect(clippy::print_stderr, reason = "with --nocapture, it shows how much was tried")]
pub(super) fn try_each<T: Debug>(what: &str, faults: Vec<T>, mut attempt: impl FnMut(T)) {
    let count = faults.len();
    for fault in faults {
        let _note = Note(format!("`{what}`, {fault:?}"));
        attempt(fault);
    }
    eprintln!("swept `{what}`: {count} faults");
}

/// Says where a sweep was when it failed.
struct Note(String);

impl Drop for Note {
    #[expect(clippy::print_stderr, reason = "it explains a failed test")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("after {}", self.0);
        }
    }
}
