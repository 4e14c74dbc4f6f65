//! The gate's books at the gateway. Nothing here waits: the link stores what is noted before it
//! acts on it, and whoever asked puts a held call to its approvers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use vetgate_gate::{Books, Objection};
use vetgate_identity::Caller;
use vetgate_model::risk::Risk;
use vetgate_policy::{CallFacts, Decision};
use vetgate_state::audit::Event;
use vetgate_state::{Answer, DeclaredRule, HeldCall, Taint, TaintKind, Ticket, TimedGrant};
use vetgate_store::Mark;

use super::Wanted;
use super::sightings::Sightings;
use crate::{Gateway, Server, lock, random_id};

/// A mark this young is not stored again.
const FRESH: SignedDuration = SignedDuration::from_secs(30);

pub(super) struct Pages {
    /// Of the request that came last.
    pub caller: Caller,
    pub server: Arc<Server>,
    pub events: Vec<Event>,
    /// Those that are yet to be stored.
    pub new_marks: Vec<Mark>,
    /// By the request that brought each.
    pub grants: HashMap<u64, (HeldCall, Answer)>,
    /// By their tickets, which the gate's answer names.
    pub wanted: HashMap<String, Wanted>,
    tickets: HashMap<String, Ticket>,
    rated_grants: Vec<DeclaredRule>,
}

#[derive(Clone)]
pub(super) struct Ledger {
    gateway: Arc<Gateway>,
    pub pages: Arc<Mutex<Pages>>,
    pub sightings: Arc<Sightings>,
}

impl Ledger {
    pub(super) fn new(gateway: Arc<Gateway>, server: Arc<Server>, caller: Caller) -> Self {
        let (events, new_marks, grants, wanted, tickets, rated_grants) = Default::default();
        let pages =
            Pages { caller, server, events, new_marks, grants, wanted, tickets, rated_grants };
        Self { gateway, pages: Arc::new(Mutex::new(pages)), sightings: Arc::default() }
    }

    /// The user's marks from every link and replica.
    fn marks(&self) -> Vec<Mark> {
        let pages = lock(&self.pages);
        let stored = self.gateway.view().marks.get(&pages.caller.principal.id).cloned();
        [stored.unwrap_or_default(), pages.new_marks.clone()].concat()
    }
}

impl Pages {
    /// What the gate asked a person for in this step. Its tickets last no longer than that.
    pub(super) fn take_wanted(&mut self) -> HashMap<String, Wanted> {
        self.tickets.clear();
        std::mem::take(&mut self.wanted)
    }
}

impl Books for Ledger {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn note(&mut self, event: Event) {
        lock(&self.pages).events.push(event);
    }

    fn record(&mut self, event: Event) -> Result<(), String> {
        self.note(event);
        Ok(())
    }

    fn use_grant(&mut self, _: &HeldCall, standing: &[&DeclaredRule]) -> Option<Answer> {
        lock(&self.pages).rated_grants = standing.iter().copied().cloned().collect();
        standing.iter().find(|it| it.rule.rate.is_none()).map(|it| it.answer())
    }

    fn add_grant(&mut self, _: TimedGrant) -> Result<(), String> {
        Err("the gateway keeps no timed grants".to_owned())
    }

    fn open_ticket(&mut self, call: &HeldCall, _: Duration) -> Result<Ticket, String> {
        let (pages, id) = (&mut *lock(&self.pages), random_id()?);
        let covers = |it: &HeldCall| it.digest == call.digest && it.approvers >= call.approvers;
        let answer = pages.grants.extract_if(|_, (it, _)| covers(it)).next().map(|(_, it)| it.1);
        let standing = std::mem::take(&mut pages.rated_grants);
        // Those who answer see the arguments in the approval.
        let ticket =
            Ticket::new(id.clone(), call.clone(), Duration::MAX, answer).without_arguments();
        if ticket.answer.is_none() {
            pages.wanted.insert(
                id.clone(),
                Wanted { call: HeldCall { may_last: false, ..call.clone() }, standing },
            );
        }
        pages.tickets.insert(id, ticket.clone());
        Ok(ticket)
    }

    fn ticket(&mut self, id: &str) -> Option<Ticket> {
        lock(&self.pages).tickets.get(id).cloned()
    }

    fn close_ticket(&mut self, id: &str) -> Option<Answer> {
        lock(&self.pages).tickets.remove(id)?.answer
    }

    fn taint(&mut self, kind: TaintKind, source: &dyn Fn() -> String) -> Result<(), String> {
        let at = Timestamp::now();
        if !self.marks().iter().any(|it| it.kind == kind.word() && at.duration_since(it.at) < FRESH)
        {
            let pages = &mut *lock(&self.pages);
            let user = pages.caller.principal.id.clone();
            pages.new_marks.push(Mark { user, kind: kind.word().to_owned(), source: source(), at });
        }
        Ok(())
    }

    fn taints(&mut self, life: Duration) -> Result<Vec<Taint>, String> {
        let is_live =
            |it: &Mark| Timestamp::now().duration_since(it.at).as_secs_f64() < life.as_secs_f64();
        let taint = |Mark { kind, source, at, .. }| {
            Some(Taint {
                kind: TaintKind::ALL.into_iter().find(|it| it.word() == kind)?,
                at,
                source,
            })
        };
        Ok(self.marks().into_iter().filter(is_live).filter_map(taint).collect())
    }

    fn objection_to(&mut self, tool: &str, risk: &Risk, arguments: &Value) -> Option<Objection> {
        let (pages, view) = (&mut *lock(&self.pages), self.gateway.view());
        pages.rated_grants.clear();
        let server = match view.serving(&pages.server.name) {
            Ok((_, served)) => &served.facts,
            Err(why) => return Some(Objection::Deny(why)),
        };
        match view
            .rules
            .policy
            .on_call(&pages.caller.principal, &CallFacts { server, tool, risk, arguments })
        {
            Decision::Allow => None,
            Decision::Approvers { count, reason } => Some(Objection::Approvers(count, reason)),
            Decision::Deny { reason } => {
                Some(Objection::Deny(format!("The gateway's policy denies it: {reason}")))
            }
        }
    }

    fn user(&self) -> String {
        lock(&self.pages).caller.principal.name.clone()
    }
}
