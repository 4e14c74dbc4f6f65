//! Whatever the gate records is durable before it has any effect.

use std::sync::Arc;

use serde_json::json;
use vetgate_gate::Action;
use vetgate_mcp::protocol::{HAVE_ROUNDS, code};
use vetgate_mcp::{Message, Output, RpcError};
use vetgate_store::{Mark, StoreError};

use super::{Actor, OWN_ID};
use crate::gateway::entry;
use crate::{Gateway, lock, note};

const NOT_SENT: &str = "the call was not sent";

impl Actor {
    /// Answers that leave no record need not wait for the write of the requests beside them.
    pub(super) fn deliver_early(&mut self) {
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

    /// `sighted` is the number of sightings among the events that wait.
    pub(super) async fn settle(&mut self, mut sighted: usize) {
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
