//! A subscription. It outlasts the link behind it, and ends with its caller's token.

use std::sync::Arc;
use std::time::Duration;

use vetgate_mcp::protocol::{ACKNOWLEDGED, code};
use vetgate_mcp::{Fields, ListKind, Message, Request};

use super::{Exchange, complete, error};
use crate::link::{Answered, Ask, Links, Outcome};

const TOKEN_CHECK: Duration = Duration::from_secs(1);
/// Between one link's end and the next one's start.
const PAUSE: Duration = Duration::from_millis(50);

impl Exchange {
    /// Without a `server` it is the aggregate's, which has only lists to tell of.
    pub(super) async fn listen(&self, server: Option<&str>, request: Request) -> Outcome {
        let filter = request.params.get::<Fields>("notifications");
        let filter = filter
            .ok_or_else(|| error(code::INVALID_PARAMS, "`notifications` must be an object"))?;
        let own = if server.is_some() {
            &[ListKind::Tools][..]
        } else {
            &[ListKind::Tools, ListKind::Prompts]
        };
        let lists: Vec<_> =
            own.iter().filter(|it| filter.get(&it.listen_key()) == Some(true)).collect();
        let tell = |method: &str, params: Fields| {
            self.sink.try_send(Message::notification(method, params.for_subscription(&request.id)))
        };
        let relayed = async {
            let Some(name) = server else {
                let granted = lists
                    .iter()
                    .fold(Fields::default(), |all, it| all.with(&it.listen_key(), &true));
                let _ = tell(ACKNOWLEDGED, Fields::default().with("notifications", &granted));
                return std::future::pending().await;
            };
            self.relay_subscription(name, &request).await
        };
        let announced = async {
            let mut views = self.gateway.view.subscribe();
            let ground = || {
                let view = self.gateway.view();
                (Arc::downgrade(&view.rules), Arc::clone(&view.revocations))
            };
            let mut known = ground();
            while views.changed().await.is_ok() {
                let (rules, revocations) = std::mem::replace(&mut known, ground());
                if !(rules.ptr_eq(&known.0) && Arc::ptr_eq(&revocations, &known.1)) {
                    lists.iter().for_each(|kind| drop(tell(kind.changed(), Fields::default())));
                }
            }
        };
        let expired = async {
            while self.caller.is_current(&self.gateway.identity) {
                tokio::time::sleep(TOKEN_CHECK).await;
            }
        };
        tokio::select! {
            Some(outcome) = relayed => return outcome,
            () = announced => {}
            () = expired => {}
            () = self.gateway.closed() => {}
        }
        Ok(complete(Fields::default()).for_subscription(&request.id))
    }

    /// `None` once the server is no longer open to the caller.
    async fn relay_subscription(&self, name: &str, request: &Request) -> Option<Outcome> {
        let mut is_resumed = false;
        loop {
            let server = {
                let view = self.gateway.view();
                Arc::clone(
                    view.serving(name)
                        .ok()
                        .filter(|it| view.is_open_to(&self.caller.principal, it.0))?
                        .0,
                )
            };
            let ask = Ask {
                caller: self.caller.clone(),
                request: request.clone(),
                grant: None,
                is_resumed,
                sink: self.sink.clone(),
            };
            match Links::ask(&self.gateway, &server, ask).await {
                Answered::Outcome(outcome) => return Some(outcome),
                Answered::Held(_) | Answered::Gone => tokio::time::sleep(PAUSE).await,
            }
            is_resumed = true;
        }
    }
}
