//! The list of servers: those that are declared, and those that `discover` has seen.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use vetgate_model::Verdict;
use vetgate_serve::{Server, View};

use super::Service;
use crate::problem::Problem;

pub(crate) const PAGE_SIZE: usize = 50;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Filter {
    pub q: String,
    /// A state, or `stale`, or `unserved` for all that are declared and not served.
    pub state: String,
    pub tier: String,
    /// From 1.
    pub page: Option<usize>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listed {
    pub name: String,
    /// Its purl or URL.
    pub id: Option<String>,
    pub version: Option<String>,
    pub state: &'static str,
    pub publisher: Option<String>,
    pub tier: Option<String>,
    pub verdict: Option<Verdict>,
    pub regrade_by: Option<Date>,
    pub is_overdue: bool,
    /// Why its publisher's tier is due for another look.
    pub stale_tier: Option<String>,
    /// For a shadow server: where it was found.
    pub seen_on: Vec<String>,
    /// In how many places, which may be more than `seen_on` names.
    pub seen_count: usize,
}

#[derive(Default, Serialize)]
pub(crate) struct Counts {
    pub served: usize,
    pub unserved: usize,
    pub stale: usize,
    pub shadow: usize,
    /// Sightings of further shadow servers, past the limit of the list.
    pub unlisted: usize,
}

#[derive(Serialize)]
pub(crate) struct Inventory {
    pub servers: Vec<Listed>,
    /// How many fit the filter.
    pub total: usize,
    pub page: usize,
    pub pages: usize,
    /// Whatever the filter.
    pub counts: Counts,
}

impl Listed {
    pub(super) fn of(view: &View, server: &Server) -> Self {
        let sheet = server.sheet().or(server.sheets.first()).map(|it| &it.content);
        let (standing, served) = (server.standing.as_ref(), server.served.as_ref());
        let regrade_by = served.and_then(|it| it.regrade_by);
        let regrade_by = regrade_by.or(sheet.map(|it| it.remediation.regrade_by));
        let known = standing.filter(|it| it.publisher.is_some() || it.is_blocked());
        let tier = known.map_or_else(|| "unknown-publisher".to_owned(), |it| it.tier.to_string());
        Self {
            name: server.name.clone(),
            id: server.located.as_ref().map(|it| it.candidate.server.to_string()),
            version: sheet.and_then(|it| it.subject.artifact.version()).map(str::to_owned),
            state: match served {
                None => server.state,
                Some(_) if view.revocation_of(server).is_some() => "revoked",
                Some(_) if view.rules.is_stopped => "stopped",
                Some(_) => "served",
            },
            publisher: standing.and_then(|it| it.publisher.clone()),
            tier: Some(served.map_or(tier, |it| it.facts.tier.clone())),
            verdict: sheet.map(|it| it.outcome.verdict),
            regrade_by,
            is_overdue: regrade_by.is_some_and(|it| it < today()),
            stale_tier: standing.and_then(|it| it.stale.clone()),
            seen_on: Vec::new(),
            seen_count: 0,
        }
    }

    pub(crate) fn is_shadow(&self) -> bool {
        self.state == "shadow"
    }

    fn is_in(&self, state: &str) -> bool {
        match state {
            "" => true,
            "stale" => self.is_overdue || self.stale_tier.is_some(),
            "unserved" => self.state != "served" && !self.is_shadow(),
            state => self.state == state,
        }
    }
}

pub(super) fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}

impl Inventory {
    fn of(mut all: Vec<Listed>, filter: &Filter) -> Self {
        let [served, unserved, stale, shadow] = ["served", "unserved", "stale", "shadow"]
            .map(|state| all.iter().filter(|it| it.is_in(state)).count());
        let words = filter.q.to_lowercase();
        all.retain(|it| {
            let texts = || [&it.name].into_iter().chain(&it.id).chain(&it.publisher);
            let is_mentioned = |word| texts().any(|text| text.to_lowercase().contains(word));
            it.is_in(&filter.state)
                && (filter.tier.is_empty() || it.tier.as_ref() == Some(&filter.tier))
                && words.split_whitespace().take(10).all(is_mentioned)
        });
        all.sort_by_cached_key(|it| it.name.to_lowercase());
        let (total, pages) = (all.len(), all.len().div_ceil(PAGE_SIZE).max(1));
        let page = filter.page.unwrap_or(1).max(1);
        let servers = all.into_iter().skip(PAGE_SIZE.saturating_mul(page - 1)).take(PAGE_SIZE);
        let counts = Counts { served, unserved, stale, shadow, unlisted: 0 };
        Self { servers: servers.collect(), total, page, pages, counts }
    }
}

impl Service {
    pub(crate) async fn inventory(&self, filter: &Filter) -> Result<Inventory, Problem> {
        let (shadows, view) = (self.shadows().await?, self.gateway.view());
        let mut all = Vec::from_iter(shadows.rows.into_values());
        let visible = view.rules.catalog.servers.values().filter(|it| self.sees(&view, it));
        all.extend(visible.map(|it| Listed::of(&view, it)));
        let mut inventory = Inventory::of(all, filter);
        inventory.counts.unlisted = shadows.unlisted;
        Ok(inventory)
    }

    pub(super) fn sees(&self, view: &View, server: &Server) -> bool {
        self.sees_all() || view.is_open_to(&self.who, server)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inventory(query: &str) -> Inventory {
        let listed = |number: usize| Listed {
            name: format!("Server-{number:03}"),
            state: ["served", "new", "shadow"][number % 3],
            is_overdue: number == 3,
            ..Listed::default()
        };
        let filter = serde_urlencoded::from_str(query).unwrap();
        Inventory::of((0..755).rev().map(listed).collect(), &filter)
    }

    #[test]
    fn the_pages_hold_each_server_once_and_in_order() {
        let pages = (1..=17).flat_map(|page| inventory(&format!("page={page}")).servers);
        let expected = (0..755).map(|number| format!("Server-{number:03}"));
        assert!(pages.map(|it| it.name).eq(expected));
        assert!(inventory(&format!("page={}", usize::MAX)).servers.is_empty());
    }

    #[test]
    fn filters_narrow_the_list_and_leave_the_counts() {
        let found = inventory("q=server+-00&state=unserved");
        assert_eq!((found.total, found.pages, found.counts.served), (3, 1, 252));
        assert_eq!(inventory("state=stale").servers[0].name, "Server-003");
        assert_eq!(inventory("tier=community").total, 0);
    }
}
