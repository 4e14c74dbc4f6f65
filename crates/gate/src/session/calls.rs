//! Deciding on each request from the client.

use std::time::Instant;

use serde_json::json;
use vetgate_mcp::protocol::code;
use vetgate_mcp::{Fields, Id, ListKind, Request};
use vetgate_model::ItemKey;
use vetgate_model::text::one_line;
use vetgate_state::TaintKind;
use vetgate_state::audit::Event;

use super::{Caller, STATUS_TOOL, Session};

/// Requests that name nothing that is pinned.
const RELAYED: [&str; 13] = [
    "ping",
    "resources/list",
    "resources/read",
    "resources/subscribe",
    "resources/unsubscribe",
    "completion/complete",
    "logging/setLevel",
    LISTEN,
    "tasks/get",
    "tasks/result",
    "tasks/list",
    "tasks/cancel",
    "tasks/update",
];
/// It never ends by itself.
pub(super) const LISTEN: &str = "subscriptions/listen";

enum Pinned {
    Yes,
    No(String),
    NotKnownYet,
}

impl Session {
    /// Settles `request`, or puts it among those that wait.
    pub(super) fn dispatch(&mut self, request: Request, since: Instant) {
        let method = request.method.as_str();
        let unsettled = if method == "tools/call" {
            self.call(ListKind::Tools, request)
        } else if method == "initialize" {
            match self.greeting(&request.params, since) {
                Some(result) => return self.answer(request.id, result),
                None => Some(request),
            }
        } else if let Some(kind) = ListKind::ALL.into_iter().find(|it| it.method() == method) {
            (!self.serve_list(kind, &request.id, since)).then_some(request)
        } else if method == "prompts/get" {
            self.call(ListKind::Prompts, request)
        } else if let Some(method) = RELAYED.into_iter().find(|it| *it == method) {
            self.relay(method, request)
        } else {
            let problem = format!("the method `{}` is not relayed", one_line(method, 80));
            return self.fail(request.id, code::METHOD_NOT_FOUND, &problem);
        };
        if let Some(request) = unsettled {
            self.wake();
            self.waiting.push(request, since);
        }
    }

    fn relay(&mut self, method: &'static str, request: Request) -> Option<Request> {
        let closed = self.closure().map(|closure| closure.message.clone());
        match (method, closed) {
            (method, _) if self.is_open() => {
                if method == "resources/read"
                    && let Err(reason) = self.taint(TaintKind::Private, method)
                {
                    self.fail(request.id, code::INTERNAL_ERROR, &reason);
                    return None;
                }
                let caller = Caller::Client { id: request.id, sent: None, method };
                self.ask_server(caller, method, request.params);
            }
            ("ping", _) | ("logging/setLevel", Some(_)) => {
                self.answer(request.id, Fields::default())
            }
            ("resources/list", Some(_)) => {
                self.answer(request.id, Fields::of(&json!({ "resources": [] })))
            }
            (_, Some(message)) => self.fail(request.id, code::INTERNAL_ERROR, &message),
            (_, None) => return self.answer_for_dormant(request),
        }
        None
    }

    fn call(&mut self, kind: ListKind, request: Request) -> Option<Request> {
        let Some(name) = request.params.get::<String>("name") else {
            self.fail(request.id, code::INVALID_PARAMS, "`params.name` must be a string");
            return None;
        };
        if kind == ListKind::Tools && name == STATUS_TOOL {
            return self.inquire(request);
        }
        let key = ItemKey::new(kind.item_kind(), name);
        match (self.is_pinned(kind, &key), kind) {
            (Pinned::NotKnownYet, _) => return Some(request),
            (Pinned::Yes, ListKind::Tools) => self.judge(request, &key),
            (Pinned::Yes, _) => {
                self.log(self.call_event("allowed", &key));
                let caller = Caller::Client { id: request.id, sent: None, method: "prompts/get" };
                self.ask_server(caller, &request.method, request.params);
            }
            (Pinned::No(reason), ListKind::Tools) => {
                self.approvals.take(&request.id);
                self.refuse(request.id, self.call_event("refused", &key), &reason);
            }
            (Pinned::No(reason), _) => {
                self.log(self.call_event("refused", &key).because(&reason));
                self.fail(request.id, code::INVALID_PARAMS, &reason);
            }
        }
        None
    }

    fn call_event(&self, decision: &str, key: &ItemKey) -> Event {
        let client = self.handshake.client_name.clone();
        Event { client, ..Event::new("call", decision).on(&self.shown(key)) }
    }

    pub(super) fn refuse(&mut self, id: Id, event: Event, reason: &str) {
        self.log(Event { decision: "refused".to_owned(), ..event.because(reason) });
        self.turn_away(id, reason);
    }

    pub(super) fn turn_away(&mut self, id: Id, reason: &str) {
        let text = format!("vetgate did not let this call through. {reason}");
        self.answer(id, Fields::tool_result(&text, true));
    }

    fn is_pinned(&mut self, kind: ListKind, key: &ItemKey) -> Pinned {
        if let Some(closure) = self.closure() {
            return Pinned::No(closure.message.clone());
        }
        if !self.is_open() {
            return Pinned::NotKnownYet;
        }
        if let Some(failure) = self.list(kind).failure.clone() {
            let failure = self.baseline().map(|it| it.redact(&failure)).unwrap_or_default();
            let problem = one_line(&failure, 400);
            return Pinned::No(format!("It cannot be checked against its pin: {problem}"));
        }
        if !self.list(kind).is_current {
            self.fetch(kind);
        }
        let (true, Some(baseline)) = (self.list(kind).is_current, self.baseline()) else {
            return Pinned::NotKnownYet;
        };
        if self.withholding.served.contains(key) {
            return Pinned::Yes;
        }
        Pinned::No(match self.withholding.withheld.get(key) {
            Some((why, _)) => format!(
                "The {} is withheld, because {}. The user can see why with: {}",
                self.shown(key),
                why.reason(baseline.authority),
                baseline.remedy
            ),
            None => format!("{} lists no {}.", self.name, self.shown(key)),
        })
    }
}
