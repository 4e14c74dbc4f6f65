//! The task that drives one link's gate: what it hears, and when its server starts and stops.

mod recording;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::mpsc;
use vetgate_gate::{Cause, Closure, Conversation, Given, Order, Session};
use vetgate_identity::Caller;
use vetgate_mcp::protocol::{MODERN, meta};
use vetgate_mcp::{Fields, Message};
use vetgate_state::audit::Event;

use super::handles::Handles;
use super::ledger::Ledger;
use super::switchboard::{LISTEN, Switchboard};
use super::wire::{Heard, Wire};
use super::{Ask, Input, local, remote};
use crate::{Gateway, Server, View, lock, note};

const BUSY_TICK: Duration = Duration::from_millis(200);
const QUIET_TICK: Duration = Duration::from_secs(1);
/// A server that has failed is not started again sooner.
const BACK_OFF: Duration = Duration::from_secs(2);
const BATCH: usize = 256;
/// No request of a client has it, since those count from 1.
const OWN_ID: u64 = 0;

struct Actor {
    gateway: Arc<Gateway>,
    server: Arc<Server>,
    ledger: Ledger,
    conversation: Conversation,
    board: Switchboard,
    wire: Option<Box<dyn Wire>>,
    given: Option<Given>,
    heard: mpsc::Sender<Heard>,
    last_used: Instant,
    /// When the link ends, once it has no server to come.
    ends: Option<Instant>,
}

pub(super) async fn run(
    gateway: Arc<Gateway>,
    server: Arc<Server>,
    caller: Caller,
    mut inputs: mpsc::UnboundedReceiver<Input>,
) {
    let (user, mut views) = (caller.principal.id.clone(), gateway.view.subscribe());
    let (sender, mut outputs) = mpsc::channel(64);
    let mut actor = Box::new(Actor::new(Arc::clone(&gateway), server, caller, sender));
    views.mark_changed();
    let (mut asked, mut heard, mut next_tick) = (Vec::new(), Vec::new(), Instant::now());
    while actor.ends.is_none_or(|at| Instant::now() < at) {
        tokio::select! {
            biased;
            _ = views.changed() => actor.follow(&gateway.view()),
            () = tokio::time::sleep_until(next_tick.into()) => {
                (asked, heard, next_tick) = (Vec::new(), Vec::new(), Instant::now() + actor.tick());
            }
            _ = outputs.recv_many(&mut heard, BATCH) => {}
            _ = inputs.recv_many(&mut asked, BATCH) => {}
        }
        // Both sides are taken in each round, so that they share a write and neither starves.
        heard.extend(std::iter::from_fn(|| outputs.try_recv().ok()).take(BATCH));
        heard.drain(..).for_each(|it| actor.hear(it));
        let sighted = actor.gather_sightings();
        actor.deliver_early();
        if actor.ends.is_none_or(|at| Instant::now() < at) {
            asked.extend(std::iter::from_fn(|| inputs.try_recv().ok()).take(BATCH));
            asked.drain(..).for_each(|it| actor.take(it));
        }
        Box::pin(actor.settle(sighted)).await;
    }
    inputs.close();
    gateway.links.forget(&user, &actor.server.name);
    let sighted = actor.gather_sightings();
    if sighted > 0 {
        Box::pin(actor.settle(sighted)).await;
    }
    if let Some(loss) = actor.ledger.sightings.last_words() {
        note(&format!("{}: {loss}", actor.server.name));
    }
}

impl Actor {
    fn new(
        gateway: Arc<Gateway>,
        server: Arc<Server>,
        caller: Caller,
        heard: mpsc::Sender<Heard>,
    ) -> Self {
        let board = Switchboard::new(Handles::new(
            Arc::clone(&gateway),
            &caller.principal.id,
            &server.name,
        ));
        let (now, ledger) =
            (Instant::now(), Ledger::new(Arc::clone(&gateway), Arc::clone(&server), caller));
        let timeout = Duration::from_secs(gateway.view().rules.settings.start_seconds);
        let mut session = Session::new(&server.name, timeout, now, Box::new(ledger.clone()));
        server.baseline(Given::default()).into_iter().for_each(|it| session.admitted(it, true));
        let mut conversation = Conversation::new(session, now);
        conversation.hear_client(Ok(introduction()));
        let (wire, given, ends) = Default::default();
        Self {
            gateway,
            server,
            ledger,
            conversation,
            board,
            wire,
            given,
            heard,
            last_used: now,
            ends,
        }
    }

    fn take(&mut self, input: Input) {
        self.last_used = Instant::now();
        self.conversation.set_time(self.last_used);
        let message = match input {
            Input::Ask(id, ask, reply) => {
                let Ask { caller, request, grant, is_resumed, sink } = *ask;
                let Some(message) = self.board.connect(id, (request, is_resumed), sink, reply)
                else {
                    return;
                };
                let mut pages = lock(&self.ledger.pages);
                pages.caller = caller;
                pages.grants.extend(grant.map(|grant| (id, grant)));
                message
            }
            Input::Cancel(id) if self.board.disconnect(id) => {
                lock(&self.ledger.pages).grants.remove(&id);
                Message::notification(
                    "notifications/cancelled",
                    Fields::default().with("requestId", &id),
                )
            }
            Input::Cancel(_) => return,
        };
        self.conversation.hear_client(Ok(message));
        // Now, so that the call is judged as its own caller's.
        self.conversation.settle();
    }

    fn hear(&mut self, heard: Heard) {
        self.conversation.set_time(Instant::now());
        match heard {
            Heard::Sighted => {}
            _ if self.ends.is_some() => {}
            Heard::Started(wire, given) => {
                let Some(baseline) = self.server.baseline(given.clone()) else { return };
                (self.wire, self.given) = (Some(wire), Some(given));
                lock(&self.ledger.pages)
                    .events
                    .push(Event::new("start", "admitted").because(&self.server.why));
                self.conversation.server_started(&baseline.greeting);
                self.conversation.session.started(baseline);
            }
            Heard::Output(output) => {
                self.wire.iter_mut().for_each(|wire| wire.hear(&output));
                self.conversation.hear_server(output);
            }
            Heard::Ended(why) => self.fail(&why),
        }
    }

    fn fail(&mut self, why: &str) {
        let verb = if self.conversation.session.has_served() {
            "has stopped"
        } else {
            "could not be started"
        };
        let message = format!("{} {verb}: {why}", self.server.name);
        note(&message);
        // The rest is the server's log, which is for the operator.
        let first = message.lines().next().unwrap_or_default().to_owned();
        lock(&self.ledger.pages).events.push(Event::new("start", "failed").because(&first));
        self.close(Cause::Failed, first, BACK_OFF);
    }

    fn close(&mut self, cause: Cause, message: String, stay: Duration) {
        if stay.is_zero() {
            self.board.drop_subscriptions();
        }
        self.conversation.session.close(Closure { cause, message });
        (self.wire, self.ends) = (None, Some(Instant::now() + stay));
    }

    /// Stops a server that is no longer served as it was started, and takes over new rules.
    fn follow(&mut self, view: &View) {
        let subject = |server: &Server| server.sheet().map(|it| it.content.subject.digest.clone());
        let who = Arc::clone(&lock(&self.ledger.pages).caller.principal);
        let why = match view.serving(&self.server.name) {
            Err(why) => why,
            Ok((server, _)) if !view.is_open_to(&who, server) => {
                "The gateway's policy no longer lets you use it.".to_owned()
            }
            Ok((server, _)) if Arc::ptr_eq(server, &self.server) => return,
            Ok((server, _)) if subject(server) == subject(&self.server) && self.ends.is_none() => {
                self.server = Arc::clone(server);
                lock(&self.ledger.pages).server = Arc::clone(server);
                let session = &mut self.conversation.session;
                return match (server.baseline(self.given.clone().unwrap_or_default()), &self.wire) {
                    (Some(baseline), Some(_)) => session.rebase(baseline),
                    (Some(baseline), None) => session.readmit(baseline),
                    (None, _) => {}
                };
            }
            Ok(_) => format!("Another version of {} is served now.", self.server.name),
        };
        self.close(Cause::Refused, why, Duration::ZERO);
    }

    /// Gives the time until the next.
    fn tick(&mut self) -> Duration {
        let now = Instant::now();
        self.conversation.set_time(now);
        self.conversation.tick();
        if self.board.needs_server() {
            self.last_used = now;
            return BUSY_TICK;
        }
        let is_idle = now - self.last_used > self.gateway.view().rules.settings.idle();
        let has_use = self.wire.is_none() && !self.board.is_empty();
        if self.gateway.is_closing() || (is_idle && !has_use) {
            self.close(Cause::Refused, "It was stopped while idle.".to_owned(), Duration::ZERO);
        }
        QUIET_TICK
    }

    fn gather_sightings(&self) -> usize {
        self.ledger.sightings.move_to(&mut lock(&self.ledger.pages).events)
    }

    fn obey(&mut self, order: Order) {
        match &order {
            Order::Start => {
                let is_remote = self.server.served.as_ref().is_some_and(|it| it.facts.is_remote);
                let start = if is_remote { remote::start } else { local::start };
                let (gateway, ledger, heard) =
                    (Arc::clone(&self.gateway), self.ledger.clone(), self.heard.clone());
                if let Err(why) = start(gateway, ledger, heard) {
                    self.fail(&why);
                }
            }
            Order::Abandon(fault) => self.fail(&format!("the server {fault}")),
            Order::Recheck | Order::Attach(_) => self.conversation.session.settled(&order),
            Order::KeepWithheld(_) | Order::Announce(_) => {}
        }
    }
}

/// A legacy server is told its client's capabilities once, so the link declares what any of the
/// user's clients might answer. Roots are left out: they name folders of another machine.
fn introduction() -> Message {
    let stamp = json!({
        meta::PROTOCOL_VERSION: MODERN,
        meta::CLIENT_CAPABILITIES: { "sampling": {}, "elicitation": { "form": {}, "url": {} } },
    });
    // A subscription to nothing ends the handshake, and starts no server.
    Message::request(OWN_ID, LISTEN, Fields::of(&json!({ "notifications": {}, "_meta": stamp })))
}
