//! A modern server, made to look like a legacy one: messages in, steps out.
//!
//! A request that already bears the modern `_meta` is relayed as it is, and so is its answer.

mod handshake;
mod listen;
mod rounds;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::protocol::{LOG_LEVELS, code, meta};
use crate::{Fields, Id, Message, Notification, Output, Request, Response, RpcError};
use handshake::Introduction;
use listen::Listening;
use rounds::Call;

#[derive(Debug)]
pub enum Step {
    ToServer(Message),
    ToClient(Output),
}

#[derive(Default)]
pub struct Adapter {
    client: Introduction,
    /// The server's, once it has been discovered.
    capabilities: Value,
    log_level: Option<String>,
    last_id: u64,
    /// The requests that the server has yet to answer.
    open: BTreeMap<u64, Open>,
    /// The calls that wait for the client's input, by the id of their last round.
    asking: BTreeMap<u64, Call>,
    listening: Listening,
    steps: Vec<Step>,
}

enum Open {
    Discovery(Id),
    Translated(Call),
    Relayed(Id),
    /// A `subscriptions/listen`, and what its notifications are to be tagged with.
    RelayedListen(Id, Id),
}

impl Open {
    fn client_id(&self) -> &Id {
        match self {
            Self::Discovery(id) | Self::Relayed(id) | Self::RelayedListen(id, _) => id,
            Self::Translated(call) => &call.id,
        }
    }
}

impl Adapter {
    pub fn take_steps(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }

    pub fn hear_client(&mut self, message: Message) {
        match message {
            Message::Request(request) => {
                self.listen_again();
                self.serve(request);
            }
            Message::Response(response) => self.question_answered(response),
            Message::Notification(notice) => match notice.method.as_str() {
                "notifications/initialized" => self.listen(),
                "notifications/cancelled" => self.cancel(notice.params),
                "notifications/roots/list_changed"
                | "notifications/progress"
                | "notifications/tasks/status" => {}
                _ => self.tell_server(Message::Notification(notice)),
            },
        }
    }

    pub fn hear_server(&mut self, output: Output) {
        match output {
            Output::Message(Message::Response(Response { id, outcome })) => {
                id.as_number()
                    .into_iter()
                    .zip([outcome])
                    .for_each(|(id, it)| self.answered(id, it));
            }
            Output::Message(Message::Notification(notice)) => self.server_notice(notice),
            Output::Message(Message::Request(request)) => {
                let error = RpcError::new(code::METHOD_NOT_FOUND, "this client takes no requests");
                self.tell_server(Message::response(request.id, Err(error)));
            }
            Output::BadAnswer { id, problem } => {
                let Some(ours) = id.as_number() else { return };
                match self.open.remove(&ours).map(|open| open.client_id().clone()) {
                    Some(id) => self.steps.push(Step::ToClient(Output::BadAnswer { id, problem })),
                    None => self.listen_ended(ours, None),
                }
            }
            other => self.steps.push(Step::ToClient(other)),
        }
    }

    fn serve(&mut self, request: Request) {
        let is_stamped = request.is_stamped();
        match request.method.as_str() {
            "initialize" => self.discover(request),
            "ping" => self.answer(request.id, Ok(Fields::default())),
            "logging/setLevel" => {
                match request.params.get::<String>("level").filter(|it| LOG_LEVELS.contains(&&**it))
                {
                    Some(level) => {
                        self.log_level = Some(level);
                        self.answer(request.id, Ok(Fields::default()));
                    }
                    None => self.fail(request.id, code::INVALID_PARAMS, "`level` is no log level"),
                }
            }
            "resources/subscribe" | "resources/unsubscribe" => self.change_subscription(request),
            "subscriptions/listen" if is_stamped => self.relay_listen(request),
            method if is_stamped => {
                let ours = self.ask_server(method, request.params);
                self.open.insert(ours, Open::Relayed(request.id));
            }
            method if method.starts_with("tasks/") || method == "subscriptions/listen" => {
                let problem = "this method does not cross between the protocol's eras";
                self.fail(request.id, code::METHOD_NOT_FOUND, problem);
            }
            _ => self.start_call(request),
        }
    }

    fn answered(&mut self, ours: u64, outcome: Result<Fields, RpcError>) {
        match self.open.remove(&ours) {
            Some(Open::Discovery(id)) => self.discovered(id, outcome),
            Some(Open::Translated(call)) => self.round_ended(ours, call, outcome),
            Some(Open::Relayed(id) | Open::RelayedListen(id, _)) => self.answer(id, outcome),
            None => self.listen_ended(ours, outcome.err()),
        }
    }

    fn server_notice(&mut self, notice: Notification) {
        // A server cancels only to end a subscription.
        if notice.method == "notifications/cancelled" {
            let Some(ours) = notice.params.get("requestId") else { return };
            if matches!(self.open.get(&ours), None | Some(Open::RelayedListen(..))) {
                self.answered(ours, Ok(Fields::default()));
            }
            return;
        }
        let stamp = notice.params.get::<Fields>("_meta").unwrap_or_default();
        match stamp.get::<Id>(meta::SUBSCRIPTION_ID) {
            Some(subscription) => self.subscribed_notice(&subscription, notice, stamp),
            None => self.tell_client(Message::Notification(notice)),
        }
    }

    fn cancel(&mut self, params: Fields) {
        let Some(id) = params.get::<Id>("requestId") else { return };
        self.stop_asking_for(&id);
        self.listening.forget(&id);
        if let Some((&ours, _)) = self.open.iter().find(|(_, open)| *open.client_id() == id) {
            self.open.remove(&ours);
            self.tell_server(cancellation(ours, params));
        }
    }

    fn ask_server(&mut self, method: &str, params: Fields) -> u64 {
        self.last_id += 1;
        self.tell_server(Message::request(self.last_id, method, params));
        self.last_id
    }

    fn fail(&mut self, id: Id, code: i64, problem: &str) {
        self.answer(id, Err(RpcError::new(code, &format!("vetgate: {problem}"))));
    }

    fn answer(&mut self, id: Id, outcome: Result<Fields, RpcError>) {
        self.tell_client(Message::response(id, outcome));
    }

    fn tell_client(&mut self, message: Message) {
        self.steps.push(Step::ToClient(Output::Message(message)));
    }

    fn tell_server(&mut self, message: Message) {
        self.steps.push(Step::ToServer(message));
    }
}

fn cancellation(id: u64, params: Fields) -> Message {
    Message::notification("notifications/cancelled", params.with("requestId", &id))
}
