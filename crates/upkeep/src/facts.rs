//! `facts.json`: what GitHub and the registries last said. Popularity is never recorded.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use vetgate_trust::Front;

use crate::days_after;

pub(crate) const VERSION: u32 = 1;
/// A week, and a day for a job that runs late.
pub(crate) const FRESH_DAYS: i64 = 8;
pub(crate) const RELEASE_DAYS: i64 = 180;
pub(crate) const PULL_DAYS: i64 = 14;
/// In evidence, the reviewer's date for a server that is hosted and has no releases to look up.
pub(crate) const LAST_RELEASE: &str = "last_release";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub version: u32,
    pub publishers: BTreeMap<String, Seen>,
}

/// One whole look at a publisher. A look that fails part of the way is not kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Seen {
    pub checked: Date,
    pub owner: Owner,
    /// GitHub's number for the account that last had the name. A freed name can be taken by anyone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<u64>,
    /// The day on which the name was last found to have passed to another account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_hands: Option<Date>,
    pub repositories: BTreeMap<String, Repository>,
    /// The newest release of each npm and PyPI package, or null if the registry has none.
    pub packages: BTreeMap<String, Option<Date>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Owner {
    Organization { named: bool, verified: bool },
    Person,
    Missing { since: Date },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Repository {
    /// Its `owner/name` now, or null if it is gone.
    pub name: Option<String>,
    pub released: Option<Date>,
    /// Security and correctness pull requests that waited too long: number, and the day opened.
    pub unanswered: BTreeMap<u64, Date>,
}

impl Default for Facts {
    fn default() -> Self {
        Self { version: VERSION, publishers: BTreeMap::new() }
    }
}

impl Seen {
    /// The newest release of anything that `front` covers.
    pub(crate) fn newest_release(&self, front: &Front) -> Option<Date> {
        let servers =
            front.servers_covered.iter().filter_map(|it| self.repositories.get(it)?.released);
        let packages = front.packages.iter().filter_map(|it| *self.packages.get(it)?);
        let stated = || front.other.get(LAST_RELEASE)?.as_str()?.parse().ok();
        let stated = stated().filter(|date| !front.urls.is_empty() && *date <= self.checked);
        servers.chain(packages).max().or(stated)
    }

    /// Why the publisher counts as abandoned on `day`, if it does.
    pub(crate) fn abandonment(&self, front: &Front, day: Date) -> Option<String> {
        match self.newest_release(front) {
            None => Some("no release of its servers was found".to_owned()),
            Some(date) => (day > days_after(date, RELEASE_DAYS))
                .then(|| format!("its last release, on {date}, is over {RELEASE_DAYS} days old")),
        }
    }
}
