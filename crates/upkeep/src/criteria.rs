//! What one publisher must meet for its tier. `lint`, `promote` and `review` all ask here.

use jiff::civil::Date;
use vetgate_model::text::one_line;
use vetgate_model::{Ecosystem, Naming};
use vetgate_net::Address;
use vetgate_trust::{Evidence, Front, Tier, is_publisher_name};

use crate::compose::Slugs;
use crate::facts::{FRESH_DAYS, Owner, Seen};
use crate::refresh::has_registry;
use crate::{Finding, List, Rule, days_after, owner_of};

pub(crate) const DECISION: &str = "## Decision";
const REFRESH: &str = "run `vetgate upkeep refresh`";

/// `owner/repository`, and so safe in a URL's path.
pub(crate) fn is_server_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    text.split_once('/').is_some_and(|(owner, name)| {
        is_publisher_name(owner) && name.chars().all(is_plain) && name.contains(|c| c != '.')
    })
}

/// Whether the gate would name a package exactly so. Any other spelling would be an alias.
pub(crate) fn is_normal_purl(text: &str) -> bool {
    let Some((kind, name)) = text.strip_prefix("pkg:").and_then(|it| it.split_once('/')) else {
        return false;
    };
    let is_part = |part: &str| {
        part.contains(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~:".contains(c))
    };
    let Some((ecosystem, _)) = Ecosystem::of_purl(text) else {
        return kind.chars().all(|c| c.is_ascii_lowercase()) && name.split('/').all(is_part);
    };
    let registry = ecosystem.registry();
    match name.strip_prefix('@').and_then(|it| it.split_once('/')) {
        _ if registry.naming == Naming::Pep503 => name.split('-').all(|word| {
            !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        }),
        Some((scope, name)) => registry.has_scopes && is_part(scope) && is_part(name),
        None => is_part(name) && ecosystem.normal_name(name) == name,
    }
}

fn has_decision(body: &str) -> bool {
    let mut lines = body.lines().skip_while(|line| !line.trim().eq_ignore_ascii_case(DECISION));
    lines.next().is_some()
        && lines.take_while(|line| !line.starts_with("## ")).any(|line| !line.trim().is_empty())
}

impl List {
    pub(crate) fn judge(
        &self,
        name: &str,
        evidence: &Evidence,
        slugs: &Slugs,
        today: Date,
    ) -> Vec<Finding> {
        let front = &evidence.front;
        let mut found = identity(name, front, slugs);
        if front.last_reviewed > days_after(today, 1) {
            found.push(Rule::Evidence.fails(name, "`last_reviewed` is in the future"));
        }
        if front.tier.is_elevated() {
            found.extend(self.documents(name, evidence));
            found.extend(self.standing(name, front, today));
        }
        found.extend(self.freshness(name, front, today));
        found
    }

    /// What the evidence of an elevated tier must say.
    fn documents(&self, name: &str, Evidence { front, body }: &Evidence) -> Vec<Finding> {
        let party = &self.settings.first_party;
        let not_first = format!("it is not one of {}'s owners in list.toml", party.name);
        let checks = [
            (Rule::Evidence, has_decision(body), "its file needs a `## Decision` section"),
            (Rule::Evidence, !front.reviewer.trim().is_empty(), "its file names no reviewer"),
            (
                Rule::Evidence,
                !(front.servers_covered.is_empty() && front.urls.is_empty()),
                "its file covers no server",
            ),
            (
                Rule::FirstParty,
                front.tier != Tier::FirstParty || party.owners.contains(name),
                &not_first,
            ),
            (
                Rule::Organization,
                !front.organization.trim().is_empty(),
                "`organization` must give its real name",
            ),
            (
                Rule::Signal,
                front.tier != Tier::Verified || front.signals.any(),
                "at least one signal must be true, and popularity is not one",
            ),
            (
                Rule::Wrapper,
                !front.third_party_wrapper,
                "it wraps someone else's API, which is that vendor's to publish",
            ),
        ];
        let broken = checks.into_iter().filter(|(_, holds, _)| !holds);
        let outside = front.packages.iter().filter(|it| !party.may_publish(it));
        let outside = outside.filter(|_| front.tier == Tier::FirstParty).map(|package| {
            let message = format!("{package} is in none of the `namespaces` in list.toml");
            Rule::FirstParty.fails(name, one_line(&message, 300))
        });
        broken.map(|(rule, _, message)| rule.fails(name, message)).chain(outside).collect()
    }

    fn freshness(&self, name: &str, front: &Front, today: Date) -> Option<Finding> {
        let Some(seen) = self.facts.publishers.get(name) else {
            return Some(Rule::Facts.unchecked(name, format!("it has no facts; {REFRESH}")));
        };
        if today > days_after(seen.checked, FRESH_DAYS) || seen.checked > days_after(today, 1) {
            let message = format!("its facts are from {}; {REFRESH}", seen.checked);
            return Some(Rule::Facts.fails(name, message));
        }
        let message = format!("its file covers more than was looked up; {REFRESH}");
        (!is_complete(seen, front)).then(|| Rule::Facts.unchecked(name, message))
    }

    /// What GitHub and the registries must say of an elevated tier.
    fn standing(&self, name: &str, front: &Front, today: Date) -> Vec<Finding> {
        let seen = self.facts.publishers.get(name).filter(|it| is_complete(it, front));
        let Some(seen) = seen else {
            let own = if front.tier == Tier::Verified { Rule::Release } else { Rule::FirstParty };
            let rules = [Rule::Identity, Rule::Organization, own, Rule::Flags];
            return rules.map(|it| it.unchecked(name, format!("it needs facts; {REFRESH}"))).into();
        };
        let mut found = Vec::new();
        let mut fail = |rule: Rule, message: &str| found.push(rule.fails(name, message));
        match seen.owner {
            Owner::Missing { .. } => fail(Rule::Identity, "GitHub has no such owner"),
            Owner::Person => fail(Rule::Organization, "on GitHub it is a personal account"),
            Owner::Organization { named: false, .. } => {
                fail(Rule::Organization, "its GitHub profile shows no name");
            }
            Owner::Organization { verified: false, .. } if front.tier == Tier::FirstParty => {
                fail(Rule::FirstParty, "GitHub does not show the organisation as verified");
            }
            Owner::Organization { .. } => {}
        }
        for server in &front.servers_covered {
            match seen.repositories.get(server).and_then(|it| it.name.as_ref()) {
                None => fail(Rule::Identity, &format!("GitHub has no {server}")),
                Some(now) if owner_of(now) == name => {}
                Some(now) => fail(Rule::Identity, &format!("{server} has moved to {now}")),
            }
        }
        for package in front.packages.iter().filter(|it| seen.packages.get(*it) == Some(&None)) {
            fail(Rule::Identity, &format!("its registry has no release of {package}"));
        }
        if let Some(why) = seen.abandonment(front, today).filter(|_| front.tier == Tier::Verified) {
            fail(Rule::Release, &why);
        }
        for (subject, flag) in self.flags_of(front) {
            let why = flag.reason;
            fail(Rule::Flags, &format!("{subject} is flagged: {why}; demote or reclassify it"));
        }
        found
    }
}

fn is_complete(seen: &Seen, front: &Front) -> bool {
    let mut packages = front.packages.iter().filter(|it| has_registry(it));
    front.servers_covered.iter().all(|it| seen.repositories.contains_key(it))
        && packages.all(|it| seen.packages.contains_key(it))
}

fn identity(name: &str, front: &Front, slugs: &Slugs) -> Vec<Finding> {
    let mut problems = Vec::new();
    if front.publisher != name {
        problems.push(format!("its file says `publisher: {}`", front.publisher));
    }
    if ["alias", "aliases"].iter().any(|key| front.other.contains_key(*key)) {
        problems.push("a publisher has no aliases; give each owner its own file".to_owned());
    }
    let foreign =
        front.servers_covered.iter().filter(|it| !is_server_name(it) || owner_of(it) != name);
    problems.extend(foreign.map(|it| format!("{it} is not of the form {name}/REPOSITORY")));
    let odd = front.packages.iter().filter(|it| !is_normal_purl(it));
    problems.extend(odd.map(|it| format!("{it} is not a versionless purl in its normal form")));
    let is_secure = |url: &str| url.parse().is_ok_and(|it: Address| it.is_encrypted());
    let odd = front.urls.iter().filter(|it| !is_secure(it) || it.contains(['?', '#']));
    problems.extend(odd.map(|_| "each of `urls` must be https, without a query".to_owned()));
    let mut found: Vec<_> =
        problems.iter().map(|it| Rule::Identity.fails(name, one_line(it, 300))).collect();
    let forks = front.servers_covered.iter().filter(|it| slugs.is_uncleared_fork(front, it));
    found.extend(forks.filter(|_| front.tier != Tier::Untrusted).map(|server| {
        let message = format!("{server} takes a first party's name; if it is a real hard fork, run `vetgate upkeep reclassify {server}`");
        Rule::Flags.fails(name, message)
    }));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_spelling_of_a_package_is_normal() {
        for purl in ["pkg:npm/@a/b.c", "pkg:npm/a", "pkg:pypi/a-b", "pkg:docker/ghcr.io/a/b"] {
            assert!(is_normal_purl(purl), "{purl}");
        }
        for purl in
            ["a", "pkg:npm/%40a/b", "pkg:npm/a@1", "pkg:npm/../a", "pkg:pypi/A_b", "pkg:npm/"]
        {
            assert!(!is_normal_purl(purl), "{purl}");
        }
    }

    #[test]
    fn a_server_name_stays_inside_its_path() {
        assert!(is_server_name("a/b.js"));
        for name in ["a", "a/", "a/..", "a/b/c", "a/b?c", "/b"] {
            assert!(!is_server_name(name), "{name}");
        }
    }
}
