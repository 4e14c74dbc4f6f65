//! Keeping apart the requests of one user's clients, whose ids and progress tokens may be the same.

use std::collections::{BTreeMap, HashMap};

use serde_json::value::RawValue;
use tokio::sync::oneshot;
use vetgate_mcp::protocol::{ACKNOWLEDGED, meta};
use vetgate_mcp::{Fields, Id, Message, Notification, Request, Response};

use super::handles::{Handles, Named};
use super::{Answered, Sink, Wanted};

pub(crate) const LISTEN: &str = "subscriptions/listen";
const PROGRESS: &str = "progressToken";

struct Line {
    id: Id,
    progress: Option<Box<RawValue>>,
    kind: Kind,
    tasks: Named,
    sink: Sink,
    reply: oneshot::Sender<Answered>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Request {
        wants_logs: bool,
    },
    /// One that watches only lists does not need the server to run.
    Subscription {
        needs_server: bool,
        is_resumed: bool,
    },
}

pub(super) struct Switchboard(BTreeMap<u64, Line>, Handles);

impl Switchboard {
    pub(super) fn new(handles: Handles) -> Self {
        Self(BTreeMap::new(), handles)
    }

    /// The request as the gate is to hear it, unless it has been refused.
    pub(super) fn connect(
        &mut self,
        ours: u64,
        (request, is_resumed): (Request, bool),
        sink: Sink,
        reply: oneshot::Sender<Answered>,
    ) -> Option<Message> {
        let Request { id, method, mut params } = request;
        let tasks = match self.1.open(&mut params) {
            Ok(tasks) => tasks,
            Err(refusal) => {
                let _ = reply.send(Answered::Outcome(Err(refusal)));
                return None;
            }
        };
        let mut stamp = params.get::<Fields>("_meta").unwrap_or_default();
        let progress = stamp.remove(PROGRESS);
        let kind = match params.get::<Fields>("notifications").filter(|_| method == LISTEN) {
            Some(filter) => Kind::Subscription {
                needs_server: filter.keys().any(|it| !it.ends_with("ListChanged")),
                is_resumed,
            },
            None => Kind::Request { wants_logs: stamp.raw(meta::LOG_LEVEL).is_some() },
        };
        if progress.is_some() {
            params.set("_meta", &stamp.with(PROGRESS, &ours));
        }
        self.0.insert(ours, Line { id, progress, kind, tasks, sink, reply });
        Some(Message::request(ours, &method, params))
    }

    /// Says whether it was open.
    pub(super) fn disconnect(&mut self, ours: u64) -> bool {
        self.0.remove(&ours).is_some()
    }

    pub(super) fn drop_subscriptions(&mut self) {
        self.0.retain(|_, line| matches!(line.kind, Kind::Request { .. }));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn needs_server(&self) -> bool {
        self.0
            .values()
            .any(|line| !matches!(line.kind, Kind::Subscription { needs_server: false, .. }))
    }

    /// An answer that names the ticket of one of `wanted` stands for that. No server knows a ticket.
    pub(super) fn deliver(&mut self, message: Message, wanted: &mut HashMap<String, Wanted>) {
        match message {
            Message::Response(response) => self.answer(response, wanted),
            Message::Notification(notice) => self.notify(notice),
            Message::Request(_) => {}
        }
    }

    fn answer(&mut self, Response { id, outcome }: Response, wanted: &mut HashMap<String, Wanted>) {
        let Some(line) = id.as_number().and_then(|ours| self.0.remove(&ours)) else { return };
        let text = (!wanted.is_empty()).then(|| match &outcome {
            Ok(result) => result.raw("content").map(|it| it.get().to_owned()).unwrap_or_default(),
            Err(error) => error.message(),
        });
        let held =
            text.and_then(|text| wanted.extract_if(|ticket, _| text.contains(ticket)).next());
        let _ = line.reply.send(match (held, line.kind) {
            (Some((_, wanted)), _) => Answered::Held(Box::new(wanted)),
            (None, Kind::Subscription { .. }) => {
                Answered::Outcome(outcome.map(|it| it.for_subscription(&line.id)))
            }
            (None, Kind::Request { .. }) => {
                Answered::Outcome(outcome.map(|it| self.1.seal(it, &line.tasks)))
            }
        });
    }

    fn notify(&mut self, mut notice: Notification) {
        let stamp = notice.params.get::<Fields>("_meta").unwrap_or_default();
        let line = if let Some(ours) = stamp.get::<u64>(meta::SUBSCRIPTION_ID) {
            let is_repeat = |it: &Line| {
                notice.method == ACKNOWLEDGED
                    && matches!(it.kind, Kind::Subscription { is_resumed: true, .. })
            };
            let line = self.0.get(&ours).filter(|it| !is_repeat(it));
            line.inspect(|line| {
                notice.params = std::mem::take(&mut notice.params).for_subscription(&line.id)
            })
        } else if notice.method == "notifications/progress" {
            let line = notice.params.get::<u64>(PROGRESS).and_then(|ours| self.0.get(&ours));
            line.filter(|line| {
                line.progress.as_ref().inspect(|token| notice.params.set(PROGRESS, token)).is_some()
            })
        } else {
            // Nothing says which request it is about, so it goes with the newest that could want it.
            let is_log = notice.method == "notifications/message";
            self.0.values().rfind(
                |it| matches!(it.kind, Kind::Request { wants_logs } if wants_logs || !is_log),
            )
        };
        let line = line.filter(|line| line.tasks.claim(&mut notice.params));
        // A client that does not read loses notifications, and holds up no one else.
        let _ = line.map(|line| line.sink.try_send(Message::Notification(notice)));
    }
}
