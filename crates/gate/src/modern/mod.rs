//! Playing a legacy client on behalf of a modern one, which has no handshake and takes no requests.
//!
//! A request keeps its modern members inside the session. They are taken out as it leaves, and only
//! for a legacy server.

mod envelope;
mod listen;
mod parking;
mod questions;
mod rounds;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::{Value, json};
use vetgate_mcp::protocol::{HAVE_ROUNDS, MODERN, code, meta, without_tasks};
use vetgate_mcp::{Fields, Id, ListKind, Message, Notification, Request, Response, RpcError};

use envelope::Envelope;
pub(crate) use envelope::unmark;
use listen::Listener;
use questions::Question;
use rounds::{Roots, Round};

/// Methods that the modern era dropped.
const LEGACY_ONLY: [&str; 7] = [
    "initialize",
    "ping",
    "logging/setLevel",
    "resources/subscribe",
    "resources/unsubscribe",
    "tasks/result",
    "tasks/list",
];
const LEGACY_NOTICES: [&str; 4] = [
    "notifications/initialized",
    "notifications/roots/list_changed",
    "notifications/elicitation/complete",
    "notifications/tasks/status",
];
const CACHEABLE: [&str; 6] = [
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
];
/// No legacy client would choose it, should one take over after a probe.
const HANDSHAKE_ID: u64 = 1 << 40;
const MOST_EARLY: usize = 10_000;

pub(crate) enum Step {
    ToClient(Message),
    ToSession(Message),
    /// The next list is fetched for the client that this `initialize` would describe.
    Introduce(Fields),
}

/// What the session has behind it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Behind {
    Nothing,
    LegacyServer,
    ModernServer,
}

pub(crate) struct Modern {
    now: Instant,
    pub behind: Behind,
    /// The session could only greet from what a dual server said in the legacy era.
    pub has_legacy_pin: bool,
    /// The capabilities in the session's `initialize`, until a request shows that the client is
    /// staying in this era.
    probed_with: Option<Value>,
    /// The session's answer to `initialize`.
    greeting: Option<Fields>,
    /// Requests that came before it.
    early: Option<Vec<(Request, Envelope)>>,
    last_id: u64,
    calls: BTreeMap<u64, Call>,
    /// The session's requests that no call has carried to the client yet.
    questions: Vec<Question>,
    /// The start of every `requestState` that is the gate's own. No server learns it.
    seal: Option<String>,
    /// How many calls that can have rounds have reached the server.
    calls_relayed: u64,
    roots: Roots,
    listeners: Vec<Listener>,
    wants_logs: bool,
    steps: Vec<Step>,
}

/// One request to the session, over however many rounds the client takes.
struct Call {
    method: String,
    envelope: Envelope,
    round: Round,
    /// The request's name and arguments, which a retry must repeat.
    substance: [Option<Box<serde_json::value::RawValue>>; 3],
    place: Place,
    /// The capabilities for want of which the server's question was turned away.
    lack: Option<Value>,
}

enum Place {
    /// Held back with its parameters, and when it may go.
    Here(Fields, Option<Instant>),
    /// With a copy of the parameters, while it could be taken back.
    Session(Option<Fields>),
    /// After this many others.
    Server(u64),
    Answered,
}

pub(crate) fn is_modern(request: &Request) -> bool {
    request.method == "server/discover" || request.is_stamped()
}

impl Modern {
    pub(crate) fn new(now: Instant) -> Self {
        Self {
            now,
            behind: Behind::LegacyServer,
            has_legacy_pin: false,
            probed_with: None,
            greeting: None,
            early: None,
            last_id: HANDSHAKE_ID,
            calls: BTreeMap::new(),
            questions: Vec::new(),
            seal: None,
            calls_relayed: 0,
            roots: Roots::Unwanted,
            listeners: Vec::new(),
            wants_logs: false,
            steps: Vec::new(),
        }
    }

    pub(crate) fn take_steps(&mut self) -> Vec<Step> {
        self.place_questions();
        std::mem::take(&mut self.steps)
    }

    /// Readies a request that leaves the session for the server.
    pub(crate) fn relay(&mut self, request: &mut Request, is_server_modern: bool) {
        let named = match is_server_modern {
            // Its mark comes back as the tag of its notifications.
            true if request.method == "subscriptions/listen" => return,
            true => unmark(&mut request.params),
            false => envelope::make_legacy(&mut request.params),
        };
        if let Some(call) = named.and_then(|it| self.calls.get_mut(&it.as_number()?)) {
            call.place = Place::Server(self.calls_relayed);
            self.calls_relayed += u64::from(HAVE_ROUNDS.contains(&request.method.as_str()));
        }
    }

    /// The client has turned to the legacy era, so whatever is open ends.
    pub(crate) fn retire(&mut self) {
        let mut open = Vec::new();
        if let Some(early) = self.early.take() {
            open.extend(early.into_iter().map(|(request, _)| request.id));
            self.withdraw(HANDSHAKE_ID, Fields::default());
        }
        for ours in self.calls.keys().copied().collect::<Vec<_>>() {
            open.extend(self.calls.get(&ours).and_then(|call| call.round.open_id().cloned()));
            self.abandon(ours, Fields::default());
        }
        for id in self.listeners.iter().map(|it| it.id.clone()).collect::<Vec<_>>() {
            self.stop_listening(&id);
            open.push(id);
        }
        for id in open {
            self.refuse(id, code::INVALID_REQUEST, "`initialize` has ended this request");
        }
    }

    pub(crate) fn hear_client(&mut self, message: Message) {
        match message {
            Message::Request(request) => match Envelope::read(&request.params) {
                Err(error) => self.tell_client(Message::response(request.id, Err(error))),
                Ok(envelope) if self.greeting.is_some() => self.serve(request, envelope),
                Ok(envelope) => self.await_greeting(request, envelope),
            },
            Message::Notification(notice) if notice.method == "notifications/cancelled" => {
                self.cancel(notice.params);
            }
            Message::Notification(notice)
                if self.greeting.is_some() && !LEGACY_NOTICES.contains(&notice.method.as_str()) =>
            {
                self.tell_session(Message::Notification(notice));
            }
            Message::Notification(_) | Message::Response(_) => {}
        }
    }

    pub(crate) fn hear_session(&mut self, message: Message) {
        match message {
            Message::Response(Response { id, outcome }) => match id.as_number() {
                Some(HANDSHAKE_ID) => self.greeted(outcome.unwrap_or_default()),
                Some(ours) => self.call_ended(ours, outcome),
                None => {}
            },
            Message::Request(request) => self.question_arrived(request),
            Message::Notification(notice) => self.pass_notice(notice),
        }
    }

    fn await_greeting(&mut self, request: Request, envelope: Envelope) {
        if self.early.is_none() {
            self.probed_with = Some(envelope.capabilities.clone());
            self.tell_session(Message::request(HANDSHAKE_ID, "initialize", envelope.hello()));
        }
        match self.early.get_or_insert_default() {
            early if early.len() < MOST_EARLY => early.push((request, envelope)),
            _ => self.refuse(request.id, code::INTERNAL_ERROR, "too many requests are open"),
        }
    }

    fn greeted(&mut self, mut greeting: Fields) {
        // Many offer this in the modern era alone, where the acknowledgement has the last word.
        if let Some(mut all) = greeting.get::<Value>("capabilities").filter(|_| self.has_legacy_pin)
            && let Some(resources) = all.get_mut("resources").and_then(Value::as_object_mut)
        {
            resources.insert("subscribe".to_owned(), true.into());
            greeting.set("capabilities", &all);
        }
        self.greeting = Some(greeting);
        for (request, envelope) in self.early.take().into_iter().flatten() {
            self.serve(request, envelope);
        }
    }

    /// A probe need not declare all that its client can do, so the handshake ends only now.
    fn finish_handshake(&mut self, envelope: &Envelope) {
        let Some(probed_with) = self.probed_with.take() else { return };
        if probed_with != envelope.capabilities {
            self.steps.push(Step::Introduce(envelope.hello()));
            self.ask_aside("initialize", envelope.hello());
        }
        self.tell_session(Message::notification("notifications/initialized", Fields::default()));
    }

    fn discovery(&self) -> Fields {
        let mut capabilities = self.capabilities();
        match (self.behind, capabilities.as_object_mut()) {
            (Behind::ModernServer, Some(all)) => drop(all.shift_remove("tasks")),
            _ => without_tasks(&mut capabilities),
        }
        let mut result = self.greeting.clone().unwrap_or_default();
        result.remove("protocolVersion");
        result.remove("serverInfo");
        result.with("supportedVersions", &[MODERN]).with("capabilities", &capabilities)
    }

    fn serve(&mut self, request: Request, envelope: Envelope) {
        let is_direct = self.behind == Behind::ModernServer;
        if request.method == "server/discover" {
            return self.complete(request.id, &request.method, Ok(self.discovery()));
        }
        self.finish_handshake(&envelope);
        match request.method.as_str() {
            "subscriptions/listen" => self.listen(request),
            method if LEGACY_ONLY.contains(&method) => {
                let problem = format!("revision {MODERN} has no such method");
                self.refuse(request.id, code::METHOD_NOT_FOUND, &problem);
            }
            method if method.starts_with("tasks/") && !is_direct => {
                let problem = "tasks do not cross between the protocol's eras";
                self.refuse(request.id, code::METHOD_NOT_FOUND, problem);
            }
            method if is_direct => {
                if ListKind::ALL.iter().any(|kind| kind.method() == method) {
                    self.steps.push(Step::Introduce(envelope.hello()));
                }
                self.start_round(request, envelope);
            }
            _ => {
                // Each request has its own level, so the server sends all and the gate filters.
                let has_logs = || self.capabilities().get("logging").is_some();
                if envelope.log_level.is_some() && !self.wants_logs && has_logs() {
                    self.wants_logs = true;
                    self.ask_aside("logging/setLevel", Fields::default().with("level", "debug"));
                }
                self.start_round(request, envelope);
            }
        }
    }

    fn capabilities(&self) -> Value {
        self.greeting.as_ref().and_then(|it| it.get("capabilities")).unwrap_or_else(|| json!({}))
    }

    fn complete(&mut self, id: Id, method: &str, outcome: Result<Fields, RpcError>) {
        let own_type = |result: &Fields| result.get::<String>("resultType");
        let is_direct = self.behind == Behind::ModernServer;
        let outcome = match outcome.map(|it| (own_type(&it).filter(|_| is_direct), it)) {
            Ok((Some(own_type), result)) => Ok(self.stamped(result, &own_type)),
            Ok((None, result)) if CACHEABLE.contains(&method) => {
                Ok(self.stamped(result, "complete").with("ttlMs", &0).with("cacheScope", "private"))
            }
            Ok((None, result)) => Ok(self.stamped(result, "complete")),
            Err(error) if error.code() == Some(code::RESOURCE_NOT_FOUND) => {
                Err(RpcError(error.0.with("code", &code::INVALID_PARAMS)))
            }
            Err(error) => Err(error),
        };
        self.tell_client(Message::response(id, outcome));
    }

    fn stamped(&self, result: Fields, result_type: &str) -> Fields {
        let mut stamp = result.get::<Fields>("_meta").unwrap_or_default();
        stamp.remove(meta::SERVER_INFO);
        if let Some(info) = self.greeting.as_ref().and_then(|it| it.raw("serverInfo")) {
            stamp.set(meta::SERVER_INFO, info);
        }
        result.with("resultType", result_type).with("_meta", &stamp)
    }

    fn cancel(&mut self, params: Fields) {
        let Some(id) = params.get::<Id>("requestId") else { return };
        self.stop_listening(&id);
        if let Some(early) = &mut self.early {
            early.retain(|(request, _)| request.id != id);
        }
        let open = self.calls.iter().find(|(_, call)| call.round.open_id() == Some(&id));
        if let Some((&ours, _)) = open {
            self.abandon(ours, params);
        }
    }

    fn pass_notice(&mut self, mut notice: Notification) {
        let stamp = notice.params.get::<Fields>("_meta");
        if let Some(tag) = stamp.and_then(|it| it.get::<Id>(meta::SUBSCRIPTION_ID)) {
            return self.pass_subscribed(tag.as_number(), notice);
        }
        let mut open = self.calls.values().filter(|call| call.round.open_id().is_some());
        let is_wanted = match notice.method.as_str() {
            "notifications/progress" => {
                let call = notice.params.get("progressToken").and_then(|it| self.calls.get(&it));
                let call = call.filter(|call| call.round.open_id().is_some());
                let token = call.and_then(|call| call.envelope.progress_token.as_ref());
                token.map(|token| notice.params.set("progressToken", token)).is_some()
            }
            "notifications/message" => {
                let level = notice.params.get::<String>("level").unwrap_or_default();
                open.any(|call| call.envelope.wants_log(&level))
            }
            "notifications/cancelled" => {
                let id = notice.params.get::<Id>("requestId");
                return self.questions.retain(|question| Some(&question.request.id) != id.as_ref());
            }
            method
                if method == "notifications/resources/updated"
                    || ListKind::ALL.iter().any(|kind| kind.changed() == method) =>
            {
                return self.broadcast(&notice);
            }
            method => !LEGACY_NOTICES.contains(&method),
        };
        if is_wanted {
            self.tell_client(Message::Notification(notice));
        }
    }

    fn withdraw(&mut self, ours: u64, params: Fields) {
        let params = params.with("requestId", &ours);
        self.tell_session(Message::notification("notifications/cancelled", params));
    }

    /// Asks the session something whose answer no one needs.
    fn ask_aside(&mut self, method: &str, params: Fields) {
        self.last_id += 1;
        self.tell_session(Message::request(self.last_id, method, params));
    }

    fn refuse(&mut self, id: Id, code: i64, problem: &str) {
        let error = RpcError::new(code, &format!("vetgate: {problem}"));
        self.tell_client(Message::response(id, Err(error)));
    }

    fn tell_client(&mut self, message: Message) {
        self.steps.push(Step::ToClient(message));
    }

    fn tell_session(&mut self, message: Message) {
        self.steps.push(Step::ToSession(message));
    }
}
