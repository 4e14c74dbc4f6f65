//! Judging facts. An error is near-certain; what honest publishers also do is a warning at most.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use vetgate_model::text::some_of;
use vetgate_model::{Finding, Level};

use crate::repository::owner_of;
use crate::{Checked, Facts, Previous, Publisher};

const YOUNG: SignedDuration = SignedDuration::from_hours(72);
const SHOWN_NAMES: usize = 5;

struct Seen {
    rule: &'static str,
    level: Level,
    /// What a triage is bound to, beside rule and release: the state now, not what it was.
    about: Value,
    message: String,
}

/// What is wrong or notable about a release of `package`, gravest first.
///
/// `earlier` is from the last signed sheet. A check that did not run gives no finding, so an empty
/// list is no pass: the grade also has to look at [`Facts::attestation`].
pub fn findings(
    package: &str,
    facts: &Facts,
    earlier: Option<&Facts>,
    at: Timestamp,
) -> Vec<Finding> {
    let reviewed = earlier.map(|it| Previous {
        version: it.version.clone(),
        had_provenance: it.attestation.verified().is_some(),
        publisher: it.publisher.clone(),
        maintainers: it.maintainers.clone(),
    });
    let since = |change: fn(&Facts, &Previous) -> Option<Seen>| {
        reviewed.iter().chain(&facts.previous).find_map(|before| change(facts, before))
    };
    let seen = [
        invalid("republished-bytes", "the registry's digest is not the locked one", &facts.bytes),
        invalid("registry-signature-invalid", "the registry's signature fails", &facts.signature),
        invalid("attestation-invalid", "the attestation fails", &facts.attestation),
        false_claim(facts),
        earlier.and_then(|earlier| moved(facts, earlier)),
        since(lost_provenance),
        earlier.and_then(|earlier| unconfirmed(facts, earlier)),
        since(other_publisher),
        since(other_maintainers),
        young(facts, at),
        withdrawn(facts),
    ];
    let finding = |Seen { rule, level, about, message }| {
        let id =
            vetgate_sign::digest_json("finding", &json!([rule, package, facts.version, about]));
        Finding::general(id, rule, level, message)
    };
    let mut findings: Vec<_> = seen.into_iter().flatten().map(finding).collect();
    findings.sort_by_key(|it| std::cmp::Reverse(it.level));
    findings
}

fn invalid<T>(rule: &'static str, what: &str, checked: &Checked<T>) -> Option<Seen> {
    let Checked::Invalid(cause) = checked else { return None };
    let message = format!("{what}: {cause}");
    Some(Seen { rule, level: Level::Error, about: json!(cause), message })
}

/// npm refuses provenance that contradicts the manifest. PyPI does not compare the two, and there
/// a stale link after a transfer is common. So is a release repository beside the main one.
fn false_claim(facts: &Facts) -> Option<Seen> {
    let built = &facts.attestation.verified()?.repository;
    let claimed = facts.claimed_repository.as_ref()?;
    let is_folder_of_it = claimed.strip_prefix(built).is_some_and(|it| it.starts_with('/'));
    let is_certain = facts.ecosystem.is_some_and(|it| it.registry().checks_repository)
        && owner_of(built) != owner_of(claimed);
    (claimed != built && !is_folder_of_it).then(|| Seen {
        rule: "repository-mismatch",
        level: if is_certain { Level::Error } else { Level::Warning },
        about: json!([claimed, built]),
        message: format!("the package claims {claimed}, but was built in {built}"),
    })
}

fn moved(facts: &Facts, earlier: &Facts) -> Option<Seen> {
    let place = |facts: &Facts| match facts.attestation.verified() {
        Some(it) => Some((it.repository.clone(), it.repository_id.clone())),
        None => Some((facts.claimed_repository.clone()?, None)),
    };
    let ((now, id), (then, earlier_id)) = (place(facts)?, place(earlier)?);
    let is_same_one = id.as_ref().zip(earlier_id.as_ref()).map(|(a, b)| a == b);
    let (level, message) = match is_same_one {
        Some(false) if now == then => {
            (Level::Warning, format!("{now} is now another repository under the same name"))
        }
        _ if now == then => return None,
        // A check that starts or stops working is no move.
        None if facts.claimed_repository == earlier.claimed_repository
            && facts.attestation.verified().and(earlier.attestation.verified()).is_none() =>
        {
            return None;
        }
        Some(true) if owner_of(&now) == owner_of(&then) => {
            (Level::Note, format!("the repository {then} was renamed to {now}"))
        }
        _ => (
            Level::Warning,
            format!("the repository is {now}; for {} it was {then}", earlier.version),
        ),
    };
    Some(Seen { rule: "repository-changed", level, about: json!([now, id]), message })
}

fn lost_provenance(facts: &Facts, before: &Previous) -> Option<Seen> {
    (before.had_provenance && facts.attestation == Checked::Absent).then(|| Seen {
        rule: "provenance-lost",
        level: Level::Warning,
        about: Value::Null,
        message: format!(
            "{} had signed provenance, and the registry serves none for this release",
            before.version
        ),
    })
}

/// Otherwise an attestation that cannot be checked would hide the loss of one that could.
fn unconfirmed(facts: &Facts, earlier: &Facts) -> Option<Seen> {
    let Checked::NotChecked(cause) = &facts.attestation else { return None };
    let is_downgrade = earlier.attestation.verified().is_some() && facts.bytes.verified().is_some();
    is_downgrade.then(|| Seen {
        rule: "provenance-unconfirmed",
        level: Level::Warning,
        about: Value::Null,
        message: format!("{} had verified provenance, but now {cause}", earlier.version),
    })
}

fn other_publisher(facts: &Facts, before: &Previous) -> Option<Seen> {
    let (now, then) = (facts.publisher.as_ref()?, before.publisher.as_ref()?);
    let is_gain = matches!((then, now), (Publisher::Account(_), Publisher::Trusted(_)));
    let shown = |publisher: &Publisher| match publisher {
        Publisher::Account(name) => format!("the account {name}"),
        Publisher::Trusted(service) => format!("trusted publishing from {service}"),
    };
    (now != then && !is_gain).then(|| Seen {
        rule: "publisher-changed",
        level: Level::Warning,
        about: json!(now),
        message: format!("published by {}; {} was by {}", shown(now), before.version, shown(then)),
    })
}

fn other_maintainers(facts: &Facts, before: &Previous) -> Option<Seen> {
    let (now, then) = (&facts.maintainers, &before.maintainers);
    let only_in = |verb: &str, these: &[String], those: &[String]| {
        let names: Vec<_> = these.iter().filter(|name| !those.contains(name)).collect();
        (!names.is_empty()).then(|| format!("{verb} {}", some_of(&names, SHOWN_NAMES)))
    };
    let changes = [only_in("added", now, then), only_in("removed", then, now)];
    let changes: Vec<_> = changes.into_iter().flatten().collect();
    (!now.is_empty() && !then.is_empty() && !changes.is_empty()).then(|| Seen {
        rule: "maintainers-changed",
        level: Level::Warning,
        about: json!(now),
        message: format!("maintainers changed since {}: {}", before.version, changes.join("; ")),
    })
}

fn young(facts: &Facts, at: Timestamp) -> Option<Seen> {
    let published = facts.published.filter(|published| at.duration_since(*published) < YOUNG)?;
    Some(Seen {
        rule: "new-release",
        level: Level::Note,
        about: Value::Null,
        message: format!(
            "published at {published:.0}, under 3 days ago; few have looked at it yet"
        ),
    })
}

fn withdrawn(facts: &Facts) -> Option<Seen> {
    let reason = facts.withdrawn.as_deref()?;
    let state = facts.ecosystem.map_or("deprecated", |it| it.registry().withdrawn);
    let colon = if reason.is_empty() { "" } else { ": " };
    Some(Seen {
        rule: "release-withdrawn",
        level: Level::Note,
        about: Value::Null,
        message: format!("the release is {state}{colon}{reason}"),
    })
}
