//! Answers that cover more than one call: timed grants, and the standing of grants in configs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_files::{Access, read_versioned, to_pretty_json, write_atomic};
use vetgate_model::rule::{Rate, fits_loosely};
use vetgate_model::{Decision, Digest, ServerId};
use vetgate_sign::digest_json;

use crate::audit::Event;
use crate::clock::is_ahead;
use crate::{Answer, DeclaredRule, HeldCall, Layer, Located, Places, StateError};

const GRANTS_VERSION: u32 = 1;

/// A person has allowed one tool of one subject for a while.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimedGrant {
    pub id: String,
    pub name: String,
    pub server: ServerId,
    pub subject: Digest,
    pub tool: String,
    pub tool_digest: Digest,
    pub by: String,
    pub at: Timestamp,
    pub until: Timestamp,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    version: u32,
    pub timed: Vec<TimedGrant>,
    /// The ids of standing grants that this user has revoked, and when.
    pub revoked: BTreeMap<String, Timestamp>,
    /// For each standing grant with a rate, when its recent uses stop counting.
    uses: BTreeMap<String, Vec<Timestamp>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleStanding {
    InForce,
    /// A project wrote it, and neither this user nor a trusted sheet has accepted it.
    Inert,
    Revoked,
    Lapsed,
}

impl TimedGrant {
    pub const LONGEST: Duration = Duration::from_secs(24 * 3600);

    pub fn new(call: &HeldCall, by: &str, length: Duration) -> Self {
        let (at, by) = (Timestamp::now(), by.to_owned());
        let HeldCall { name, server, subject, tool, tool_digest, .. } = call.clone();
        let id = short(&digest_json("timed grant", &json!([subject, tool_digest, at])));
        let until = at.checked_add(length.min(Self::LONGEST)).unwrap_or(at);
        Self { id, name, server, subject, tool, tool_digest, by, at, until }
    }

    pub fn event(&self) -> Event {
        let reason = format!("timed grant {}, until {}", self.id, self.until.strftime("%F %T UTC"));
        let event =
            Event::new("grant", "given").on(&format!("tool {}", self.tool)).because(&reason);
        Event { by: self.by.clone(), ..event }
    }

    fn covers(&self, call: &HeldCall, now: Timestamp) -> bool {
        call.may_last
            && (self.at..self.until).contains(&now)
            && (&self.subject, &self.tool_digest) == (&call.subject, &call.tool_digest)
    }
}

impl Grants {
    /// Counts one use of a standing grant, unless that would pass its rate.
    fn spend(&mut self, id: &str, rate: Rate, now: Timestamp) -> bool {
        let uses = self.uses.entry(id.to_owned()).or_default();
        let latest = now.checked_add(rate.window()).unwrap_or(Timestamp::MAX);
        uses.retain(|end| *end > now);
        // A use that a wrong clock dated counts for one window, not until its date.
        uses.iter_mut().for_each(|end| *end = latest.min(*end));
        let has_room = uses.len() < rate.calls as usize;
        uses.extend(has_room.then_some(latest));
        has_room
    }
}

fn short(digest: &Digest) -> String {
    digest.hex().chars().take(10).collect()
}

impl DeclaredRule {
    /// It changes with every word of the rule.
    pub fn id(&self) -> String {
        short(&digest_json("rule", &json!(self.rule)))
    }

    /// What the acceptance of a project's grant is bound to.
    pub fn acceptance(&self, located: &Located) -> Digest {
        let candidate = &located.candidate;
        digest_json("grant", &json!([self.rule, candidate.server, candidate.launch_digest]))
    }

    /// Anyone can give a server any name, so a grant goes by name only to an entry in its own file
    /// or the system's.
    pub fn is_about(&self, located: &Located) -> bool {
        let (pattern, candidate) = (self.rule.server.as_str(), &located.candidate);
        if !self.rule.is_grant() {
            let mut names = candidate.identities().map(ServerId::as_str).chain([&*located.name]);
            return names.any(|name| fits_loosely(pattern, name));
        }
        let is_own_entry = located.layer.is_some_and(|it| it == self.layer || it == Layer::System);
        pattern == candidate.server.as_str() || (pattern == located.name && is_own_entry)
    }

    /// The answer that this standing grant gives to a call that it covers.
    pub fn answer(&self) -> Answer {
        let how = format!("standing grant {}: {}", self.id(), self.rule.reason);
        Answer { allowed: true, by: self.place(), how }
    }

    pub fn standing(
        &self,
        located: Option<&Located>,
        decisions: &[Decision],
        grants: &Grants,
        now: Timestamp,
    ) -> RuleStanding {
        let is_accepted = |it| Decision::standing(decisions, &self.acceptance(it)).is_some();
        if self.rule.has_lapsed(now) {
            RuleStanding::Lapsed
        } else if !self.rule.is_grant() {
            RuleStanding::InForce
        } else if grants.revoked.contains_key(&self.id()) {
            RuleStanding::Revoked
        } else if self.layer == Layer::Project && !located.is_some_and(is_accepted) {
            RuleStanding::Inert
        } else {
            RuleStanding::InForce
        }
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.file.display(), self.line)
    }
}

impl Places {
    fn grants_path(&self) -> PathBuf {
        self.state.join("grants.json")
    }

    /// Without those that have run out, or that would come to life at a date in the future.
    pub fn grants(&self) -> Result<Grants, StateError> {
        let stored = read_versioned::<Grants>(&self.grants_path(), GRANTS_VERSION)?;
        let (mut grants, now) = (stored.unwrap_or_default(), Timestamp::now());
        grants.timed.retain(|grant| grant.until > now && !is_ahead(grant.at, now));
        grants.uses.retain(|_, ends| ends.iter().any(|end| *end > now));
        Ok(Grants { version: GRANTS_VERSION, ..grants })
    }

    /// Uses the first of `standing` that has room in its rate, or else a timed grant.
    pub fn use_grant(
        &self,
        call: &HeldCall,
        standing: &[&DeclaredRule],
    ) -> Result<Option<Answer>, StateError> {
        let now = Timestamp::now();
        for grant in standing {
            let spend = |rate| self.update_grants(|grants| grants.spend(&grant.id(), rate, now));
            if grant.rule.rate.map_or(Ok(true), spend)? {
                return Ok(Some(grant.answer()));
            }
        }
        let timed = self.grants()?.timed.into_iter().find(|grant| grant.covers(call, now));
        let Some(grant) = timed else { return Ok(None) };
        // The answer that made the grant would otherwise admit this call once more after its end.
        for ticket in self.ticket_stubs()?.iter().filter(|it| it.digest == call.digest) {
            if ticket.answer.as_ref().is_some_and(|it| it.allowed) {
                self.close_ticket(&ticket.id)?;
            }
        }
        Ok(Some(Answer { allowed: true, how: format!("timed grant {}", grant.id), by: grant.by }))
    }

    pub fn update_grants<T>(&self, change: impl FnOnce(&mut Grants) -> T) -> Result<T, StateError> {
        let _lock = self.lock("grants")?;
        let (mut grants, path) = (self.grants()?, self.grants_path());
        let outcome = change(&mut grants);
        write_atomic(&path, to_pretty_json(&path, &grants)?.as_bytes(), Access::Private)?;
        Ok(outcome)
    }
}
