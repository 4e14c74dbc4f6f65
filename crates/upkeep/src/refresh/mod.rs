//! Looking up the facts. Only a clear answer changes them; a failure leaves the old ones.

mod github;
mod pulls;
mod registry;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;
use vetgate_net::Client;
use vetgate_trust::Front;

pub use github::GitHub;
pub(crate) use registry::has_registry;

use crate::criteria::{is_normal_purl, is_server_name};
use crate::facts::{Owner, RELEASE_DAYS, Repository, Seen};
use crate::{List, day_of, days_after};

/// So far back a release is looked for.
const RELEASE_PAGES: usize = 10;

#[derive(Deserialize)]
struct Account {
    id: Option<u64>,
    #[serde(rename = "type")]
    kind: String,
    /// GitHub's schema does not promise it. Without it, a suspended account is one not found.
    suspended_at: Option<String>,
}

#[derive(Deserialize)]
struct Organization {
    name: Option<String>,
    #[serde(default)]
    is_verified: bool,
}

#[derive(Deserialize)]
struct Named {
    full_name: String,
    has_pull_requests: Option<bool>,
}

#[derive(Deserialize)]
struct Release {
    draft: bool,
    published_at: Option<Timestamp>,
}

/// Looks up `only` these publishers, or all. Returns those that keep their old facts, with why.
///
/// The oldest facts go first, so that runs which a rate limit cuts short still get round.
pub fn refresh(
    list: &mut List,
    github: &GitHub,
    only: &[&str],
    today: Date,
) -> BTreeMap<String, String> {
    list.facts.publishers.retain(|name, _| list.entries.contains_key(name));
    let mut names: Vec<_> = list.entries.keys().cloned().collect();
    names.retain(|name| only.is_empty() || only.contains(&name.as_str()));
    names.sort_by_key(|name| list.facts.publishers.get(name).map(|it| it.checked));
    let (client, mut failed) = (Client::default(), BTreeMap::new());
    for name in names {
        let Some(entry) = list.entries.get(&name) else { continue };
        let front = entry.evidence.front.clone();
        match look_up(list, github, &client, (&name, &front), today) {
            Ok(seen) => keep(list, (&name, &front), seen),
            Err(why) => drop(failed.insert(name, why)),
        }
    }
    failed
}

/// A flag changes who is untrusted, so each that comes or goes gets a changelog row.
fn keep(list: &mut List, (name, front): (&str, &Front), seen: Seen) {
    let (before, today) = (list.flags_of(front), seen.checked);
    list.facts.publishers.insert(name.to_owned(), seen);
    let after = list.flags_of(front);
    for (subject, flag) in after.iter().filter(|it| !before.contains_key(it.0)) {
        list.changelog.note(
            today,
            name,
            format!("Flagged {subject} as untrusted: {}.", flag.reason),
        );
    }
    for subject in before.keys().filter(|it| !after.contains_key(*it)) {
        list.changelog.note(today, name, format!("Unflagged {subject}: the cause is gone."));
    }
}

fn look_up(
    list: &List,
    github: &GitHub,
    client: &Client,
    (name, front): (&str, &Front),
    today: Date,
) -> Result<Seen, String> {
    let (found, old) = (owner(github, name)?, list.facts.publishers.get(name));
    let (id, old_id) = (found.as_ref().and_then(|it| it.1), old.and_then(|it| it.account));
    let is_other = id.zip(old_id).is_some_and(|(new, old)| new != old);
    let changed_hands = is_other.then_some(today).or(old.and_then(|it| it.changed_hands));
    let owner = match (found, old.map(|it| &it.owner)) {
        (Some((owner, _)), _) => owner,
        (None, Some(before @ Owner::Missing { .. })) => before.clone(),
        (None, _) => Owner::Missing { since: today },
    };
    let (mut repositories, mut packages) = (BTreeMap::new(), BTreeMap::new());
    for server in front.servers_covered.iter().filter(|it| is_server_name(it)) {
        repositories.insert(server.clone(), repository(github, server, today)?);
    }
    for purl in front.packages.iter().filter(|it| has_registry(it) && is_normal_purl(it)) {
        let released = registry::newest_release(client, &list.settings.sources, purl)?;
        packages.insert(purl.clone(), released);
    }
    Ok(Seen {
        checked: today,
        owner,
        account: id.or(old_id),
        changed_hands,
        repositories,
        packages,
    })
}

/// With the account's number.
fn owner(github: &GitHub, name: &str) -> Result<Option<(Owner, Option<u64>)>, String> {
    let account = github.one::<Account>(&format!("/users/{name}"))?;
    let Some(account) = account.filter(|it| it.suspended_at.is_none()) else { return Ok(None) };
    if account.kind != "Organization" {
        return Ok(Some((Owner::Person, account.id)));
    }
    let profile = github.one::<Organization>(&format!("/orgs/{name}"))?;
    let profile = profile.ok_or_else(|| format!("GitHub does not show the organisation {name}"))?;
    let named = profile.name.is_some_and(|it| !it.trim().is_empty());
    Ok(Some((Owner::Organization { named, verified: profile.is_verified }, account.id)))
}

fn repository(github: &GitHub, server: &str, today: Date) -> Result<Repository, String> {
    let Some(Named { full_name, has_pull_requests }) = github.one(&format!("/repos/{server}"))?
    else {
        return Ok(Repository::default());
    };
    let name = Some(full_name.to_lowercase()).filter(|it| is_server_name(it));
    let name = name.ok_or_else(|| format!("GitHub gives {server} a name that is not valid"))?;
    let unanswered = match has_pull_requests {
        Some(false) => BTreeMap::new(),
        _ => pulls::unanswered(github, &name, today)?,
    };
    Ok(Repository { released: released(github, &name, today)?, unanswered, name: Some(name) })
}

/// GitHub promises no order, and drafts can fill a page, so pages are read until one is recent.
fn released(github: &GitHub, repository: &str, today: Date) -> Result<Option<Date>, String> {
    let mut newest = None;
    for page in
        github.pages::<Release>(&format!("/repos/{repository}/releases?")).take(RELEASE_PAGES)
    {
        let published = page?.into_iter().filter(|it| !it.draft).filter_map(|it| it.published_at);
        newest = newest.max(published.max().map(day_of));
        if newest.is_some_and(|day| today <= days_after(day, RELEASE_DAYS)) {
            break;
        }
    }
    Ok(newest)
}
