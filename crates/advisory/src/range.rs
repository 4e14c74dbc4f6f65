//! Whether a version lies in a range, as the OSV schema defines it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use vetgate_model::{Ecosystem, VersionScheme};

/// Longer than any version that a registry takes.
pub(crate) const LONGEST_VERSION: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

impl Event {
    pub(crate) fn bound(&self) -> &str {
        let (Self::Introduced(it) | Self::Fixed(it) | Self::LastAffected(it) | Self::Limit(it)) =
            self;
        it
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Range {
    /// Ordered by SemVer, whatever the ecosystem's own order.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) semver: bool,
    pub(crate) events: Vec<Event>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Semver(nodejs_semver::Version);

impl FromStr for Semver {
    type Err = ();

    /// Records also write `4.0` for `4.0.0`.
    fn from_str(text: &str) -> Result<Self, ()> {
        let (core, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let zeros = ".0".repeat(2usize.checked_sub(core.matches('.').count()).ok_or(())?);
        format!("{core}{zeros}{rest}").parse().map(Self).map_err(drop)
    }
}

impl Range {
    /// `None` if the version or a bound has no place in the order.
    pub(crate) fn holds(&self, ecosystem: Ecosystem, version: &str) -> Option<bool> {
        let by_semver = || self.holds_in::<Semver>(version);
        let by_pep_440 = || self.holds_in::<pep440_rs::Version>(version);
        match ecosystem.registry().versions {
            VersionScheme::Semver => by_semver(),
            VersionScheme::Pep440 if self.semver => by_semver().or_else(by_pep_440),
            VersionScheme::Pep440 => by_pep_440(),
        }
    }

    fn holds_in<V: FromStr + Ord>(&self, version: &str) -> Option<bool> {
        let version: V = version.parse().ok()?;
        let (mut passed, mut before_a_limit) = (Vec::new(), None);
        for event in &self.events {
            match event {
                Event::Limit(bound) => {
                    let is_before = bound.contains('*') || version < bound.parse().ok()?;
                    before_a_limit = Some(is_before || before_a_limit == Some(true));
                }
                // `None` sorts before every version, as "0" must: 0.0.0-a and 0.dev1 included.
                Event::Introduced(bound) if bound == "0" => passed.push((None, event)),
                Event::Introduced(bound) | Event::Fixed(bound) | Event::LastAffected(bound) => {
                    let bound: V = bound.parse().ok()?;
                    let is_inclusive = matches!(event, Event::LastAffected(_));
                    if bound < version || (bound == version && !is_inclusive) {
                        passed.push((Some(bound), event));
                    }
                }
            }
        }
        passed.sort_by(|one, other| one.0.cmp(&other.0));
        let mut is_affected = false;
        for events in passed.chunk_by(|one, other| one.0 == other.0) {
            let opens = events.iter().any(|it| matches!(it.1, Event::Introduced(_)));
            let closes = events.iter().any(|it| !matches!(it.1, Event::Introduced(_)));
            // Both at one version: a span ends where the next begins, or it begins and ends there.
            if opens != closes {
                is_affected = opens;
            }
        }
        Some(is_affected && before_a_limit != Some(false))
    }

    pub(crate) fn fixes(&self) -> impl Iterator<Item = &str> {
        self.events.iter().filter_map(|event| match event {
            Event::Fixed(version) => Some(version.as_str()),
            _ => None,
        })
    }
}

/// Whether two texts name one version, such as `1.0` and `1.0.0` on PyPI.
pub(crate) fn is_same(ecosystem: Ecosystem, one: &str, other: &str) -> bool {
    one == other || order(ecosystem, one, other).is_some_and(std::cmp::Ordering::is_eq)
}

pub(crate) fn order(ecosystem: Ecosystem, one: &str, other: &str) -> Option<std::cmp::Ordering> {
    fn compare<V: FromStr + Ord>(one: &str, other: &str) -> Option<std::cmp::Ordering> {
        Some(one.parse::<V>().ok()?.cmp(&other.parse().ok()?))
    }
    match ecosystem.registry().versions {
        VersionScheme::Semver => compare::<Semver>(one, other),
        VersionScheme::Pep440 => compare::<pep440_rs::Version>(one, other),
    }
}
