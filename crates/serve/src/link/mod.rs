//! One user and one server. All of that user's clients share it, and no one else's ever does.
//!
//! It speaks the modern era alone, in which a request says all that there is to know of its sender.

mod actor;
mod handles;
mod ledger;
mod local;
mod remote;
mod sightings;
mod switchboard;
mod wire;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::{mpsc, oneshot};
use vetgate_identity::Caller;
use vetgate_mcp::{Fields, Message, Request, RpcError};
use vetgate_state::{Answer, DeclaredRule, HeldCall};

use crate::{Gateway, Server, lock};
pub(crate) use switchboard::LISTEN;

pub(crate) type Outcome = Result<Fields, RpcError>;
/// Where a request's notifications go, and then its answer.
pub(crate) type Sink = mpsc::Sender<Message>;

pub(crate) struct Ask {
    pub caller: Caller,
    pub request: Request,
    /// An answer that was given for exactly this call. It is used once, or not at all.
    pub grant: Option<(HeldCall, Answer)>,
    /// For a subscription that the client has seen acknowledged already.
    pub is_resumed: bool,
    pub sink: Sink,
}

pub(crate) enum Answered {
    Outcome(Outcome),
    Held(Box<Wanted>),
    /// The link ended before it took the request up, or while it was a subscription.
    Gone,
}

/// A call that needs a person.
pub(crate) struct Wanted {
    pub call: HeldCall,
    /// Standing grants that cover it, if their rate has room.
    pub standing: Vec<DeclaredRule>,
}

enum Input {
    Ask(u64, Box<Ask>, oneshot::Sender<Answered>),
    Cancel(u64),
}

#[derive(Default)]
pub(crate) struct Links {
    /// By user and server.
    open: Mutex<HashMap<(String, String), mpsc::UnboundedSender<Input>>>,
    last_id: AtomicU64,
    processes: Arc<AtomicUsize>,
}

/// Cancels a request whose client has left.
struct Pending(Option<(u64, mpsc::UnboundedSender<Input>)>);

impl Drop for Pending {
    fn drop(&mut self) {
        if let Some((id, link)) = self.0.take() {
            let _ = link.send(Input::Cancel(id));
        }
    }
}

impl Links {
    pub(crate) async fn ask(gateway: &Arc<Gateway>, server: &Arc<Server>, ask: Ask) -> Answered {
        let (links, key) = (&gateway.links, (ask.caller.principal.id.clone(), server.name.clone()));
        let link = {
            let mut open = lock(&links.open);
            match open.get(&key).filter(|link| !link.is_closed()) {
                Some(link) => link.clone(),
                None => {
                    let (link, inputs) = mpsc::unbounded_channel();
                    tokio::spawn(actor::run(
                        Arc::clone(gateway),
                        Arc::clone(server),
                        ask.caller.clone(),
                        inputs,
                    ));
                    open.insert(key, link.clone());
                    link
                }
            }
        };
        let (id, (reply, answered)) =
            (links.last_id.fetch_add(1, Ordering::Relaxed) + 1, oneshot::channel());
        // If the link has just ended, `reply` goes with the message.
        let _ = link.send(Input::Ask(id, Box::new(ask), reply));
        let mut pending = Pending(Some((id, link)));
        let answered = answered.await.unwrap_or(Answered::Gone);
        pending.0 = None;
        answered
    }

    fn forget(&self, user: &str, server: &str) {
        let (mut open, key) = (lock(&self.open), (user.to_owned(), server.to_owned()));
        if open.get(&key).is_some_and(mpsc::UnboundedSender::is_closed) {
            open.remove(&key);
        }
    }

    pub(crate) fn count(&self) -> usize {
        lock(&self.open).len()
    }

    pub(crate) fn processes(&self) -> usize {
        self.processes.load(Ordering::Relaxed)
    }
}
