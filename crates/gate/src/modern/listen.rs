//! `subscriptions/listen`.
//!
//! The gate owns the lists, so it always tells of their changes itself. The rest of a filter goes
//! to a modern server as it is, and to a legacy one as `resources/subscribe`.

use std::collections::BTreeSet;

use serde_json::Value;
use vetgate_mcp::protocol::{ACKNOWLEDGED, code};
use vetgate_mcp::{Fields, Id, ListKind, Message, Notification, Request, RpcError};

use super::{Behind, Modern, envelope};

const MOST_LISTENERS: usize = 1000;

pub(super) struct Listener {
    pub id: Id,
    lists: Vec<ListKind>,
    resources: BTreeSet<String>,
    /// The id under which the rest of its filter went to the server.
    relayed: Option<u64>,
    is_acknowledged: bool,
}

impl Listener {
    fn tagged(&self, members: Fields) -> Fields {
        members.for_subscription(&self.id)
    }

    /// `params` hold what else was granted.
    fn acknowledge(&mut self, params: Fields) -> Message {
        self.is_acknowledged = true;
        let mut granted = params.get::<Fields>("notifications").unwrap_or_default();
        self.lists.iter().for_each(|kind| granted.set(&kind.listen_key(), &true));
        Message::notification(ACKNOWLEDGED, self.tagged(params.with("notifications", &granted)))
    }
}

impl Modern {
    pub(super) fn listen(&mut self, request: Request) {
        let Request { id, method, params } = request;
        let Some(mut filter) = params.get::<Fields>("notifications") else {
            return self.refuse(id, code::INVALID_PARAMS, "`notifications` must be an object");
        };
        if self.listeners.len() >= MOST_LISTENERS {
            return self.refuse(id, code::INTERNAL_ERROR, "too many subscriptions are open");
        }
        let capabilities = self.capabilities();
        let mut is_wanted = |kind: &ListKind| {
            filter.remove(&kind.listen_key()).is_some_and(|it| it.get() == "true")
        };
        let lists = ListKind::ALL.into_iter();
        let lists = lists.filter(|it| is_wanted(it) && it.is_offered_in(&capabilities)).collect();
        let resources = BTreeSet::new();
        let mut listener = Listener { id, lists, resources, relayed: None, is_acknowledged: false };
        if self.behind == Behind::ModernServer && !filter.is_empty() {
            self.last_id += 1;
            listener.relayed = Some(self.last_id);
            let mut params = params.with("notifications", &filter);
            envelope::mark(&mut params, self.last_id);
            self.tell_session(Message::request(self.last_id, &method, params));
            return self.listeners.push(listener);
        }
        let can_subscribe =
            capabilities.pointer("/resources/subscribe") == Some(&Value::Bool(true));
        let mut granted = Fields::default();
        if let Some(resources) = filter.get("resourceSubscriptions").filter(|_| can_subscribe) {
            listener.resources = resources;
            granted.set("resourceSubscriptions", &listener.resources);
        }
        self.tell_client(listener.acknowledge(Fields::default().with("notifications", &granted)));
        self.ask_about_own("resources/subscribe", &listener);
        self.listeners.push(listener);
    }

    pub(super) fn stop_listening(&mut self, id: &Id) {
        for listener in self.listeners.extract_if(.., |it| it.id == *id).collect::<Vec<_>>() {
            self.ask_about_own("resources/unsubscribe", &listener);
            listener.relayed.into_iter().for_each(|ours| self.withdraw(ours, Fields::default()));
        }
    }

    /// Sends `method` for each resource that no other listener watches.
    fn ask_about_own(&mut self, method: &str, listener: &Listener) {
        for uri in &listener.resources {
            if !self.listeners.iter().any(|other| other.resources.contains(uri)) {
                self.ask_aside(method, Fields::default().with("uri", uri));
            }
        }
    }

    /// The answer to `ours`, if that was a relayed listen.
    pub(super) fn listen_ended(&mut self, ours: u64, outcome: Result<Fields, RpcError>) {
        let ended = self.listeners.extract_if(.., |it| it.relayed == Some(ours)).next();
        let Some(mut listener) = ended else { return };
        let is_unknown =
            outcome.as_ref().is_err_and(|it| it.code() == Some(code::METHOD_NOT_FOUND));
        if is_unknown && !listener.is_acknowledged {
            listener.relayed = None;
            self.tell_client(listener.acknowledge(Fields::default()));
            return self.listeners.push(listener);
        }
        let outcome = outcome.map(|result| listener.tagged(result));
        self.complete(listener.id, "subscriptions/listen", outcome);
    }

    /// A notification of the relayed listen `ours`.
    pub(super) fn pass_subscribed(&mut self, ours: Option<u64>, notice: Notification) {
        let mut relayed = self.listeners.iter_mut().filter(|it| it.relayed.is_some());
        let Some(listener) = relayed.find(|it| it.relayed == ours) else { return };
        let message = match (notice.method == ACKNOWLEDGED, listener.is_acknowledged) {
            (true, false) => listener.acknowledge(notice.params),
            (false, true) => Message::notification(&notice.method, listener.tagged(notice.params)),
            _ => return,
        };
        self.tell_client(message);
    }

    pub(super) fn broadcast(&mut self, notice: &Notification) {
        let is_update = notice.method == "notifications/resources/updated";
        let uri = notice.params.get::<String>("uri").filter(|_| is_update);
        let wants = |listener: &&Listener| {
            listener.lists.iter().any(|kind| kind.changed() == notice.method)
                || uri
                    .as_ref()
                    .is_some_and(|uri| listener.resources.iter().any(|it| uri.starts_with(it)))
        };
        let copy =
            |it: &Listener| Message::notification(&notice.method, it.tagged(notice.params.clone()));
        let listeners = self.listeners.iter().filter(|it| it.is_acknowledged);
        let copies: Vec<_> = listeners.filter(wants).map(copy).collect();
        copies.into_iter().for_each(|copy| self.tell_client(copy));
    }
}
