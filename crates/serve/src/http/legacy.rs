//! One legacy client: its adapter, and which HTTP stream each of its messages belongs on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use vetgate_identity::Caller;
use vetgate_mcp::adapter::{Adapter, Step};
use vetgate_mcp::protocol::code;
use vetgate_mcp::{Id, Message, Output, Request, downgrade};

use super::budget::Claim;
use super::endpoint::Task;
use super::replies::{self, Replies};
use crate::link::{LISTEN, Sink};
use crate::route::{Endpoint, Exchange, error};
use crate::{Gateway, lock};

/// A client that leaves does not cancel, so its requests are bounded here too.
const MOST_OPEN: usize = 1000;
const CHECK_EVERY: Duration = Duration::from_millis(900);

pub(super) struct Legacy {
    gateway: Arc<Gateway>,
    pub endpoint: Endpoint,
    pub revision: String,
    state: Mutex<State>,
}

/// The id of the client's request that something is part of. `None` for the session as a whole.
type Owner = Option<String>;

/// A request of the client that has no answer yet.
struct Open {
    sink: Sink,
    /// It stays in memory after its client has left, and so do the answers to its questions.
    bytes: Vec<Arc<Claim>>,
}

struct State {
    adapter: Adapter,
    caller: Caller,
    /// By the client's request.
    streams: HashMap<String, Open>,
    /// The stream that the client holds open with GET.
    standing: Option<Sink>,
    /// By the adapter's own requests.
    exchanges: HashMap<u64, Task>,
    /// By the questions that are with the client.
    questions: HashMap<String, Owner>,
    last_used: Instant,
    last_checked: Instant,
}

fn text_of(id: &Id) -> String {
    serde_json::to_string(id).unwrap_or_default()
}

impl Legacy {
    pub(super) fn new(
        gateway: Arc<Gateway>,
        caller: Caller,
        endpoint: Endpoint,
        revision: String,
    ) -> Arc<Self> {
        let (adapter, streams, standing, exchanges, questions) = Default::default();
        let state = State {
            adapter,
            caller,
            streams,
            standing,
            exchanges,
            questions,
            last_used: Instant::now(),
            last_checked: Instant::now(),
        };
        Arc::new(Self { gateway, endpoint, revision, state: Mutex::new(state) })
    }

    /// The replies end once each request among `messages` is answered.
    pub(super) fn post(
        self: &Arc<Self>,
        caller: Caller,
        messages: Vec<Message>,
        bytes: Option<&Arc<Claim>>,
    ) -> Replies {
        let ((sink, replies), state) = (replies::channel(), &mut *lock(&self.state));
        (state.caller, state.last_used) = (caller, Instant::now());
        for message in messages {
            let owner = match &message {
                Message::Request(Request { id, .. })
                    if state.streams.len() >= MOST_OPEN
                        || state.streams.contains_key(&text_of(id)) =>
                {
                    let refusal = error(
                        code::INVALID_REQUEST,
                        "a request with this id is open, or too many are",
                    );
                    let _ = sink.try_send(Message::response(id.clone(), Err(refusal)));
                    continue;
                }
                Message::Request(request) => {
                    let open = Open { sink: sink.clone(), bytes: Vec::new() };
                    state.streams.insert(text_of(&request.id), open);
                    Some(text_of(&request.id))
                }
                Message::Response(response) => {
                    state.questions.remove(&text_of(&response.id)).flatten()
                }
                Message::Notification(notice) => {
                    let cancelled = notice
                        .params
                        .get::<Id>("requestId")
                        .filter(|_| notice.method == "notifications/cancelled");
                    cancelled.map(|id| state.streams.remove(&text_of(&id)));
                    None
                }
            };
            if let Some(open) = owner.as_ref().and_then(|it| state.streams.get_mut(it)) {
                open.bytes.extend(bytes.cloned());
            }
            state.adapter.hear_client(message);
            self.follow(state, &owner);
        }
        replies
    }

    /// It takes the place of an earlier one.
    pub(super) fn standing_stream(&self, caller: Caller) -> Replies {
        let ((sink, replies), state) = (replies::channel(), &mut *lock(&self.state));
        (state.caller, state.standing, state.last_used) = (caller, Some(sink), Instant::now());
        replies
    }

    fn follow(self: &Arc<Self>, state: &mut State, owner: &Owner) {
        for step in state.adapter.take_steps() {
            match step {
                Step::ToServer(Message::Request(request)) => {
                    let (ours, owner) = (
                        request.id.as_number(),
                        owner.clone().filter(|_| request.method != LISTEN),
                    );
                    let task = tokio::spawn(Arc::clone(self).exchange(
                        state.caller.clone(),
                        request,
                        owner,
                    ));
                    state.exchanges.extend(ours.map(|ours| (ours, Task(task.abort_handle()))));
                }
                Step::ToServer(Message::Notification(notice))
                    if notice.method == "notifications/cancelled" =>
                {
                    notice.params.get("requestId").map(|ours| state.exchanges.remove(&ours));
                }
                Step::ToClient(Output::Message(mut message)) => {
                    downgrade(&mut message, &self.revision);
                    state.deliver(message, owner);
                }
                Step::ToServer(_) | Step::ToClient(_) => {}
            }
        }
    }

    /// Boxed, since what it hears can start another.
    fn exchange(
        self: Arc<Self>,
        caller: Caller,
        request: Request,
        owner: Owner,
    ) -> std::pin::Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            let (ours, (sink, mut replies)) =
                (request.id.as_number().unwrap_or_default(), replies::channel());
            let carried = Exchange { gateway: Arc::clone(&self.gateway), caller, sink }
                .carry(self.endpoint.clone(), request);
            let heard = async {
                while let Some(message) = replies.next().await {
                    let (state, is_last) =
                        (&mut *lock(&self.state), matches!(message, Message::Response(_)));
                    state.adapter.hear_server(Output::Message(message));
                    self.follow(state, &owner);
                    if is_last {
                        state.exchanges.remove(&ours);
                        return;
                    }
                }
            };
            tokio::join!(carried, heard);
        })
    }

    /// Whether it is this request's turn to ask the database if the session has ended elsewhere.
    pub(super) fn take_check(&self) -> bool {
        let mut state = lock(&self.state);
        let is_due = state.last_checked.elapsed() > CHECK_EVERY;
        if is_due {
            state.last_checked = Instant::now();
        }
        is_due
    }

    pub(super) fn last_used(&self) -> Instant {
        lock(&self.state).last_used
    }

    /// Says whether it stays in memory. It does not if nothing is open, and it is unused `since`.
    pub(super) fn tend(&self, since: Option<Instant>) -> bool {
        let mut state = lock(&self.state);
        let is_over = self.gateway.is_closing() || !state.caller.is_current(&self.gateway.identity);
        state.standing.take_if(|it| is_over || it.is_closed());
        let is_heard =
            state.standing.is_some() || state.streams.values().any(|it| !it.sink.is_closed());
        let stays = is_heard || since.is_none_or(|since| state.last_used > since);
        drop(state);
        if !stays {
            self.end();
        }
        stays
    }

    /// Cancels all that is open.
    pub(super) fn end(&self) {
        let state = &mut *lock(&self.state);
        (state.streams, state.standing, state.exchanges) = Default::default();
    }
}

impl State {
    fn deliver(&mut self, message: Message, owner: &Owner) {
        if let Message::Response(response) = &message {
            let key = text_of(&response.id);
            self.questions.retain(|_, owner| owner.as_ref() != Some(&key));
            // An answer waits for room, where a notification would be dropped.
            if let Some(Open { sink, .. }) = self.streams.remove(&key)
                && let Err(full) = sink.try_send(message)
            {
                tokio::spawn(async move { sink.send(full.into_inner()).await });
            }
            return;
        }
        if let Message::Request(question) = &message {
            self.questions.insert(text_of(&question.id), owner.clone());
        }
        let own = owner.as_ref().and_then(|it| self.streams.get(it));
        let own = own.map(|it| &it.sink).filter(|it| !it.is_closed());
        let _ = own.or(self.standing.as_ref()).map(|sink| sink.try_send(message));
    }
}
