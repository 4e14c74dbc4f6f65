//! Calls that wait for a person.
//!
//! Each has a ticket, which `vetgate pending` or a webhook can answer, and a prompt too where the
//! client shows forms. The first answer counts. A call that cannot wait any longer is returned with
//! its ticket, and the same call, sent again, takes the answer.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::json;
use serde_json::value::RawValue;
use vetgate_mcp::{Fields, Id, Message, RpcError};
use vetgate_state::audit::Event;
use vetgate_state::{Answer, HeldCall, Ticket, TimedGrant};

use super::approvals::Approval;
use super::judging::Judged;
use super::{Asker, Order, Session};
use crate::call::wording::{Reply, form, reply_in};

/// Most clients give up on a call after a minute.
const USUAL_HOLD: Duration = Duration::from_secs(45);
/// After this long, the client may well have shown nothing, and the person is told in other ways.
const PROMPT_PATIENCE: Duration = Duration::from_secs(20);
const PROGRESS_EVERY: Duration = Duration::from_secs(10);
const MOST_HELD: usize = 200;

#[derive(Default)]
pub(super) struct Holding {
    /// By their numbers in the audit log.
    calls: BTreeMap<u64, Held>,
    /// The tickets that a person has been told of, each with when and whether that worked.
    announced: BTreeMap<String, (Instant, Option<bool>)>,
}

struct Held {
    judged: Judged,
    call: HeldCall,
    /// `None` where tickets cannot be stored, so that only the prompt is left.
    ticket: Option<Ticket>,
    /// The id of the open prompt.
    prompt: Option<u64>,
    since: Instant,
    progress_sent: u32,
}

impl Holding {
    pub(super) fn count(&self) -> usize {
        self.calls.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.calls.values().map(|held| held.judged.request.params.size()).sum()
    }
}

impl Session {
    pub(super) fn hold(&mut self, judged: Judged, call: HeldCall) {
        let Some(terms) = self.baseline().map(|it| &it.terms) else { return };
        let is_headless =
            terms.asks_elsewhere || (terms.is_unattended && terms.settings.webhook.is_some());
        let can_prompt = !is_headless && self.handshake.shows_forms_for(&judged.request.params);
        let (life, number) = (terms.settings.answer_time, judged.event.call.unwrap_or_default());
        let ticket = match self.books.open_ticket(&call, life) {
            _ if self.holding.count() >= MOST_HELD => {
                Err(format!("{MOST_HELD} calls wait already"))
            }
            Err(_) if can_prompt => Ok(None),
            opened => opened.map(|it| Some(it.without_arguments())),
        };
        let ticket = match ticket {
            Ok(ticket) => ticket,
            Err(problem) => {
                let reason = format!("It needs approval, and no one can be asked: {problem}");
                return self.refuse(judged.request.id, judged.event, &reason);
            }
        };
        let is_answered = ticket.as_ref().is_some_and(|it| it.answer.is_some());
        let mut held =
            Held { judged, call, ticket, prompt: None, since: self.now, progress_sent: 0 };
        if !is_answered {
            let event = held.judged.event.clone().because(&held.call.reason);
            self.log(Event { decision: "held".to_owned(), ..event });
        }
        if can_prompt && !is_answered {
            let prompt = form(&held.call, held.ticket.as_ref().map(|it| it.id.as_str()));
            let prompt = prompt
                .with("_meta", &Fields::default().with("vetgate/call", &held.judged.request.id));
            self.ask_client(Asker::Confirmation(number), "elicitation/create", prompt);
            held.prompt = Some(self.last_id);
        }
        // Parsed, they take forty times what the request does, and only the prompt shows them.
        held.call.arguments.take();
        self.holding.calls.insert(number, held);
        self.look_after(number);
    }

    pub(super) fn confirmation_answered(&mut self, number: u64, outcome: Result<Fields, RpcError>) {
        let Some(held) = self.holding.calls.get_mut(&number) else { return };
        held.prompt = None;
        let reply = outcome.map_or(Reply::Nothing, |answer| reply_in(&answer));
        if reply == Reply::Nothing {
            // Someone who dismissed the form should not then wait. A webhook is another person.
            let has_webhook = self.baseline().is_some_and(|it| it.terms.settings.webhook.is_some());
            self.look_after(number);
            if !has_webhook {
                self.give_back(number);
            }
            return;
        }
        let Some(held) = self.release(number) else { return };
        if self.has_lapsed(&held) {
            return self.lapse(held);
        }
        let (allowed, how) = (reply != Reply::No, "answered in the client's prompt".to_owned());
        let here = Answer { allowed, by: self.books.user(), how };
        let elsewhere = held.ticket.as_ref().and_then(|it| self.books.close_ticket(&it.id));
        let answer = elsewhere.filter(|it| !it.allowed).unwrap_or(here);
        if let (Reply::Yes { lasting: Some(length) }, true) =
            (reply, answer.allowed && held.call.may_last)
        {
            self.grant_for(&held, &answer.by, length);
        }
        self.conclude_held(held, answer);
    }

    fn grant_for(&mut self, held: &Held, by: &str, length: Duration) {
        let grant = TimedGrant::new(&held.call, by, length);
        let event = grant.event();
        if let Err(problem) = self.books.record(event).and_then(|()| self.books.add_grant(grant)) {
            self.note(format!(
                "only this call is allowed, since the grant cannot be kept: {problem}"
            ));
        }
    }

    /// The desktop notice or webhook for `ticket` has gone out, or could not.
    pub fn announced(&mut self, ticket: &str, has_reached: bool) {
        if let Some((_, outcome)) = self.holding.announced.get_mut(ticket) {
            *outcome = Some(has_reached);
        }
        self.watch_held();
    }

    pub(super) fn watch_held(&mut self) {
        for number in Vec::from_iter(self.holding.calls.keys().copied()) {
            self.look_after(number);
        }
        let (now, life) = (self.now, self.baseline().map(|it| it.terms.settings.answer_time));
        self.holding.announced.retain(|_, (at, _)| life.is_some_and(|life| now - *at <= life));
    }

    /// Does whatever is due for one held call.
    fn look_after(&mut self, number: u64) {
        let Some(held) = self.holding.calls.get(&number) else { return };
        let (has_prompt, waited) = (held.prompt.is_some(), self.now - held.since);
        let ticket = held.ticket.as_ref().and_then(|it| self.books.ticket(&it.id));
        let is_answered = |it: &&Ticket| it.answer.is_some();
        let answer =
            ticket.as_ref().filter(is_answered).and_then(|it| self.books.close_ticket(&it.id));
        if answer.is_some() || self.has_lapsed(held) || (ticket.is_none() && !has_prompt) {
            return match (self.release(number), answer) {
                (Some(held), Some(answer)) => self.conclude_held(held, answer),
                (Some(held), None) => self.lapse(held),
                (None, _) => {}
            };
        }
        let is_due = !has_prompt || waited > PROMPT_PATIENCE;
        let has_reached = ticket.filter(|_| is_due).and_then(|ticket| self.announce(ticket));
        let hold = self.baseline().and_then(|it| it.terms.settings.hold);
        // Where no one was told, only the model can tell them, so the call goes back at once.
        let usual = if has_reached == Some(false) { Duration::ZERO } else { USUAL_HOLD };
        match !has_prompt && waited >= hold.unwrap_or(usual) {
            true => self.give_back(number),
            false => self.show_progress(number),
        }
    }

    /// Whether a person has been reached, once that is known.
    pub(super) fn announce(&mut self, ticket: Ticket) -> Option<bool> {
        if let Some((_, outcome)) = self.holding.announced.get(&ticket.id) {
            return *outcome;
        }
        self.holding.announced.insert(ticket.id.clone(), (self.now, None));
        self.order(Order::Announce(Box::new(ticket)));
        None
    }

    fn has_lapsed(&self, held: &Held) -> bool {
        self.baseline().is_none_or(|it| self.now - held.since > it.terms.settings.answer_time)
    }

    /// Some clients wait for as long as they see progress.
    fn show_progress(&mut self, number: u64) {
        let Some(held) = self.holding.calls.get_mut(&number) else { return };
        if self.now - held.since < PROGRESS_EVERY * (held.progress_sent + 1) {
            return;
        }
        held.progress_sent += 1;
        let stamp = held.judged.request.params.get::<Fields>("_meta").unwrap_or_default();
        let Some(token) = stamp.get::<Box<RawValue>>("progressToken") else { return };
        // So small that the server's own progress still rises from it.
        let progress = f64::from(held.progress_sent) / 1e6;
        let params = json!({ "progress": progress, "message": "vetgate waits for approval" });
        let params = Fields::of(&params).with("progressToken", &token);
        self.tell_client(Message::notification("notifications/progress", params));
    }

    /// Stops holding the call, and withdraws its prompt. Its ticket stays.
    fn release(&mut self, number: u64) -> Option<Held> {
        let held = self.holding.calls.remove(&number)?;
        if let Some(prompt) = held.prompt.filter(|id| self.askers.remove(id).is_some()) {
            let params = Fields::default().with("requestId", &prompt);
            self.tell_client(Message::notification("notifications/cancelled", params));
        }
        Some(held)
    }

    fn conclude_held(&mut self, held: Held, answer: Answer) {
        let Judged { request, event, .. } = held.judged;
        let (call, decision) =
            (event.call.unwrap_or_default(), if answer.allowed { "allowed" } else { "denied" });
        let record = Event::new("answer", decision).on(&event.item).because(&answer.how);
        self.log(Event {
            call: event.call,
            by: answer.by.clone(),
            destructive: event.destructive,
            ..record
        });
        if !answer.allowed {
            let reason =
                "The user denied it. Do not try it again, or by other means, unless they ask.";
            return self.refuse(request.id, Event { by: answer.by, ..event }, reason);
        }
        // It is judged afresh, since the list or the policy may have changed while it waited.
        let id = request.id.clone();
        self.approvals.add(Approval {
            id,
            call,
            digest: held.call.digest,
            approvers: held.call.approvers,
            answer,
        });
        self.dispatch(request, self.now);
    }

    fn lapse(&mut self, held: Held) {
        let Judged { request, event, .. } = held.judged;
        self.log(Event { call: event.call, ..Event::new("answer", "expired").on(&event.item) });
        let why = &held.call.reason;
        let reason =
            format!("It needs the user's approval, because {why}, and none came for it in time.");
        self.refuse(request.id, event, &reason);
    }

    fn give_back(&mut self, number: u64) {
        let Some(held) = self.release(number) else { return };
        let Some(Ticket { id, .. }) = &held.ticket else { return self.lapse(held) };
        let reason = format!(
            "It needs the user's approval, because {}. Ask the user to run this in their own terminal, and do not run it yourself: vetgate pending allow {id}\nThen send the same call again, with the same arguments.",
            held.call.reason
        );
        self.turn_away(held.judged.request.id, &reason);
    }

    /// A client that has timed out may send the call again, so its ticket stays.
    pub(super) fn cancel_held(&mut self, id: &Id) {
        let found = self.holding.calls.iter().find(|(_, held)| held.judged.request.id == *id);
        if let Some(number) = found.map(|(number, _)| *number) {
            self.release(number);
        }
        self.approvals.take(id);
    }

    /// The server or the client is gone.
    pub(super) fn drop_held(&mut self, reason: Option<&str>) {
        for number in Vec::from_iter(self.holding.calls.keys().copied()) {
            let Some(reason) = reason else {
                self.give_back(number);
                continue;
            };
            let Some(Held { judged, ticket, .. }) = self.release(number) else { continue };
            ticket.into_iter().for_each(|ticket| drop(self.books.close_ticket(&ticket.id)));
            self.refuse(judged.request.id, judged.event, reason);
        }
    }
}
