//! The task that drives one link's gate. Whatever the gate records is durable before it has any effect.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::mpsc;
use vetgate_gate::{Action, Cause, Closure, Conversation, Given, Order, Session};
use vetgate_identity::Caller;
use vetgate_mcp::protocol::{HAVE_ROUNDS, MODERN, code, meta};
use vetgate_mcp::{Fields, Message, Output, RpcError};
use vetgate_state::audit::Event;
use vetgate_store::{Mark, StoreError};

use super::handles::Handles;
use super::ledger::Ledger;
use super::switchboard::{LISTEN, Switchboard};
use super::{Ask, Input, local, remote};
use crate::gateway::entry;
use crate::{Gateway, Server, View, lock, note};

const BUSY_TICK: Duration = Duration::from_millis(200);
const QUIET_TICK: Duration = Duration::from_secs(1);
/// A server that has failed is not started again sooner.
const BACK_OFF: Duration = Duration::from_secs(2);
const BATCH: usize = 256;
/// No request of a client has it, since those count from 1.
const OWN_ID: u64 = 0;
const NOT_SENT: &str = "the call was not sent";

/// What the threads around a server tell its link.
pub(super) enum Heard {
    Started(Box<dyn Wire>, Given),
    Output(Output),
    /// The ledger has new sightings.
    Sighted,
    /// It completes "NAME could not be started: …", or "has stopped".
    Ended(String),
}

/// The way to a running server. Dropping it ends the server.
pub(super) trait Wire: Send {
    /// Says whether the server still takes its input.
    fn send(&mut self, message: &Message) -> bool;
    fn hear(&mut self, _output: &Output) {}
}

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

    /// Answers that leave no record need not wait for the write of the requests beside them.
    fn deliver_early(&mut self) {
        self.conversation.settle();
        let pages = lock(&self.ledger.pages);
        let is_clear =
            pages.events.is_empty() && pages.new_marks.is_empty() && pages.wanted.is_empty();
        drop(pages);
        if is_clear {
            let actions = self.conversation.take_actions();
            self.carry_out(actions, None);
        }
    }

    fn gather_sightings(&self) -> usize {
        self.ledger.sightings.move_to(&mut lock(&self.ledger.pages).events)
    }

    /// `sighted` is the number of sightings among the events that wait.
    async fn settle(&mut self, mut sighted: usize) {
        let mut failure = None;
        loop {
            let actions = self.conversation.take_actions();
            let (events, marks, who) = {
                let pages = &mut *lock(&self.ledger.pages);
                (
                    std::mem::take(&mut pages.events),
                    std::mem::take(&mut pages.new_marks),
                    Arc::clone(&pages.caller.principal),
                )
            };
            if actions.is_empty() && events.is_empty() && marks.is_empty() {
                return;
            }
            let about = self.server.served.as_ref().map(|it| &it.about);
            let entries = about
                .into_iter()
                .flat_map(|about| events.iter().map(|it| entry(&who, about, it.clone())));
            // What follows from a failure could only fail in the same way, and goes no further either.
            if failure.is_none() {
                failure = store(&self.gateway, entries.collect(), marks).await.err();
                let sighted = std::mem::take(&mut sighted);
                failure.iter().for_each(|_| self.ledger.sightings.lose(sighted));
            }
            self.carry_out(actions, failure.as_ref());
        }
    }

    /// After a `failure` to record them, no call goes to the server, and no result to a client.
    fn carry_out(&mut self, actions: Vec<Action>, failure: Option<&StoreError>) {
        let mut wanted = lock(&self.ledger.pages).take_wanted();
        let unrecorded = |what| {
            RpcError::new(
                code::INTERNAL_ERROR,
                &format!("vetgate: {what}, since the audit log cannot be written"),
            )
        };
        for action in actions {
            match action {
                Action::ToServer(Message::Request(request))
                    if failure.is_some() && HAVE_ROUNDS.contains(&request.method.as_str()) =>
                {
                    let error =
                        unrecorded(NOT_SENT).with_data(&json!({ "vetgate/outcome": "not-run" }));
                    self.conversation
                        .hear_server(Output::Message(Message::response(request.id, Err(error))));
                }
                Action::ToServer(message) => {
                    if self.wire.as_mut().is_some_and(|wire| !wire.send(&message)) {
                        self.fail("the server stopped reading its input");
                    }
                }
                Action::ToClient(mut message) => {
                    if let Message::Response(response) = &mut message {
                        lock(&self.ledger.pages)
                            .grants
                            .remove(&response.id.as_number().unwrap_or(OWN_ID));
                        let is_unsent =
                            |error: &RpcError| error.message() == unrecorded(NOT_SENT).message();
                        if failure.is_some() && !response.outcome.as_ref().is_err_and(is_unsent) {
                            response.outcome = Err(unrecorded(
                                "the request may have been carried out, and its answer is not passed on",
                            ));
                        }
                    }
                    self.board.deliver(message, &mut wanted);
                }
                Action::Note(text) => note(&format!("{}: {text}", self.server.name)),
                Action::Order(order) => self.obey(order),
                Action::BatchToClient(_) => {}
            }
        }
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

async fn store(
    gateway: &Gateway,
    entries: Vec<vetgate_store::Entry>,
    marks: Vec<Mark>,
) -> Result<(), StoreError> {
    for mark in marks {
        gateway.store.mark(mark.clone()).await?;
        // This replica's other links need not wait for the next look at the database.
        gateway.view.send_if_modified(|view| {
            Arc::make_mut(&mut Arc::make_mut(view).marks)
                .entry(mark.user.clone())
                .or_default()
                .push(mark);
            false
        });
    }
    if entries.is_empty() { Ok(()) } else { gateway.store.append(entries).await }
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
