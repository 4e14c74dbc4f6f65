//! Properties that several targets share.

use std::fmt::Display;
use std::ops::Range;

use vetgate_model::text::is_hidden;

/// Nothing in `text` acts on a terminal, or hides from a reader.
#[track_caller]
pub(crate) fn inert(text: impl Display) {
    let text = text.to_string();
    assert!(!text.contains(is_hidden), "not inert: {text:?}");
}

/// The value of `result`. Its error must be inert.
#[track_caller]
pub(crate) fn or_inert<T>(result: Result<T, impl Display>) -> Option<T> {
    if let Err(error) = &result {
        inert(error);
    }
    result.ok()
}

/// The ranges lie in `text` on character boundaries, in order, and do not overlap.
#[track_caller]
pub(crate) fn apart(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) {
    let mut end = 0;
    for range in ranges {
        assert!(text.get(range.clone()).is_some(), "{range:?} is not in {text:?}");
        assert!(end <= range.start, "{range:?} starts before {end} in {text:?}");
        end = range.end;
    }
}
