//! Servers that `vetgate discover --report` found outside the gate.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_model::PrincipalKind;
use vetgate_model::text::{count, one_line};
use vetgate_secrets::Redactor;
use vetgate_state::audit::{About, Event};

use super::Service;
use super::inventory::Listed;
use crate::problem::Problem;

const KIND: &str = "shadow-report";
const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);
const MOST_SERVERS: usize = 200;
const LONGEST_REPORT: usize = 24 << 10;
const MOST_REPORTS: u32 = 20_000;
const REPORTS_AT_ONCE: u32 = 200;
const MOST_ROWS: usize = 20_000;
/// Once the places have taken this much, a row gets only those that the console shows.
const MOST_PLACE_BYTES: usize = 16 << 20;
const PLACES_SHOWN: usize = 3;
const MOST_MACHINES_OF_A_PERSON: u32 = 20;
/// One key may serve a whole fleet.
const MOST_MACHINES_OF_A_KEY: u32 = 5000;

/// It replaces the last one from the same sender and machine.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Report {
    machine: String,
    servers: Vec<Shadow>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Shadow {
    name: String,
    client: String,
    id: Option<String>,
    version: Option<String>,
    tier: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    sender: String,
    report: Report,
}

impl Report {
    fn tidy(&mut self) {
        let redactor = Redactor::default();
        let fields =
            self.servers.iter_mut().flat_map(|Shadow { name, client, id, version, tier }| {
                [name, client].into_iter().chain(id).chain(version).chain(tier)
            });
        fields.chain([&mut self.machine]).for_each(|it| *it = one_line(&redactor.redact(it), 200));
    }
}

impl Service {
    pub(crate) async fn report_shadows(&self, mut report: Report) -> Result<(), Problem> {
        if report.servers.len() > MOST_SERVERS {
            return Err(Problem::invalid(format!("a report has at most {MOST_SERVERS} servers")));
        }
        report.tidy();
        if json!(report).to_string().len() > LONGEST_REPORT {
            return Err(Problem::invalid("a report has at most 24 KiB"));
        }
        let (store, owner) = (&self.gateway.store, &self.who.id);
        let key = vetgate_sign::digest_json(KIND, &json!([owner, report.machine]));
        let most = match self.who.kind {
            PrincipalKind::Person => MOST_MACHINES_OF_A_PERSON,
            PrincipalKind::Machine => MOST_MACHINES_OF_A_KEY,
        };
        if store.get::<IgnoredAny>(KIND, key.hex()).await?.is_none()
            && store.count(KIND, owner).await? >= most.into()
        {
            return Err(Problem::TooMuch(format!("you have reported {most} machines already")));
        }
        let found = count(report.servers.len(), "shadow server");
        let event = Event::new("discover", "reported").on(&report.machine).because(&found);
        self.record(&About::default(), event).await?;
        let stored = Stored { sender: self.who.name.clone(), report };
        Ok(store
            .put(KIND, key.hex(), owner, &stored, Timestamp::now().checked_add(KEPT).ok())
            .await?)
    }

    /// All of it is its senders' word.
    pub(super) async fn shadows(&self) -> Result<Shadows, Problem> {
        let (mut shadows, mut last) = (Shadows::default(), None::<(i64, String)>);
        if !self.sees_all() {
            return Ok(shadows);
        }
        for _ in 0..MOST_REPORTS / REPORTS_AT_ONCE {
            let after = last.as_ref().map(|(revision, key)| (*revision, key.as_str()));
            let page = self.gateway.store.page::<Stored>(KIND, after, REPORTS_AT_ONCE).await?;
            let Some(end) = page.last() else { break };
            last = Some((end.revision, end.key.clone()));
            page.into_iter().for_each(|document| shadows.add(document.value));
        }
        Ok(shadows)
    }
}

/// One row for each server, wherever it was seen. It is bounded, however many reports are added.
#[derive(Default)]
pub(super) struct Shadows {
    /// By id, or else by name.
    pub rows: BTreeMap<Result<String, String>, Listed>,
    /// Sightings of servers for which there was no row left.
    pub unlisted: usize,
    place_bytes: usize,
}

impl Shadows {
    fn add(&mut self, Stored { sender, report: Report { machine, servers } }: Stored) {
        for Shadow { name, client, id, version, tier } in servers {
            let key = id.clone().ok_or_else(|| name.clone());
            if self.rows.len() >= MOST_ROWS && !self.rows.contains_key(&key) {
                self.unlisted += 1;
                continue;
            }
            let first = Listed { name, id, version, tier, state: "shadow", ..Listed::default() };
            let row = self.rows.entry(key).or_insert(first);
            row.seen_count += 1;
            if self.place_bytes < MOST_PLACE_BYTES || row.seen_on.len() < PLACES_SHOWN {
                let place = format!("{client} on {machine}, reported by {sender}");
                self.place_bytes += place.len();
                row.seen_on.push(place);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(machine: String, names: std::ops::Range<usize>) -> Stored {
        let shadow = |name: usize| json!({ "name": name.to_string(), "client": "cursor" });
        let report = json!({ "machine": machine, "servers": Vec::from_iter(names.map(shadow)) });
        Stored { sender: "fleet".into(), report: Report::deserialize(report).unwrap() }
    }

    #[test]
    fn what_is_left_out_is_still_counted() {
        let mut shadows = Shadows::default();
        (0..20).for_each(|_| shadows.add(report("m".repeat(1 << 20), 0..1)));
        shadows.add(report("laptop".into(), 0..MOST_ROWS + 5));
        let seen = |name: &str| {
            let row = &shadows.rows[&Err(name.to_owned())];
            (row.seen_on.len(), row.seen_count)
        };
        assert_eq!((seen("0"), seen("1")), ((16, 21), (1, 1)));
        assert_eq!((shadows.rows.len(), shadows.unlisted), (MOST_ROWS, 5));
    }
}
