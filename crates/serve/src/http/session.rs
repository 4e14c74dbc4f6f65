//! Sessions of the legacy era. Each is an adapter that makes its client speak the modern one.
//!
//! The database keeps a session's handshake, so any replica can take it up. Only what is in mid-air
//! stays with one: a question to the client, a cancellation, the log level and subscriptions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_identity::Caller;
use vetgate_mcp::protocol::NEWEST_LEGACY;
use vetgate_mcp::{Fields, Message, Request};

use super::endpoint::{Counted, Front, refused};
use super::legacy::Legacy;
use super::replies::{self, status_of};
use crate::route::Endpoint;
use crate::{lock, random_id};

pub(super) const SESSION_HEADER: &str = "mcp-session-id";
const KIND: &str = "mcp-session";
const VERSION: u32 = 1;
const LIFE: Duration = Duration::from_secs(7 * 24 * 3600);
const LARGEST_HELLO: usize = 16 << 10;
const TEND_EVERY: Duration = Duration::from_secs(1);
const ONLY_WITH_BATCHES: &str = "2025-03-26";

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    endpoint: Endpoint,
    hello: serde_json::Value,
}

/// By user, and then by the digest of the session's id.
#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<String, HashMap<String, Arc<Legacy>>>>);

fn key_of(id: &str) -> String {
    vetgate_sign::digest_json("session", &json!(id)).hex().to_owned()
}

fn unavailable(problem: &dyn std::fmt::Display) -> Response {
    refused(StatusCode::SERVICE_UNAVAILABLE, &format!("the session cannot be kept: {problem}"))
}

impl Sessions {
    pub(super) async fn open(
        front: &Front,
        caller: Caller,
        endpoint: Endpoint,
        hello: Request,
    ) -> Response {
        if hello.params.size() > LARGEST_HELLO {
            return refused(StatusCode::PAYLOAD_TOO_LARGE, "`initialize` can have at most 16 KiB");
        }
        let stored =
            Stored { version: VERSION, endpoint: endpoint.clone(), hello: json!(hello.params) };
        let (session, greeting) = match Self::greet(front, &caller, endpoint, hello).await {
            Ok(greeted) => greeted,
            Err(refusal) => return *refusal,
        };
        let id = match random_id() {
            Ok(id) => id,
            Err(problem) => return unavailable(&problem),
        };
        let (user, expires) = (&caller.principal.id, Timestamp::now().checked_add(LIFE).ok());
        if let Err(error) =
            front.gateway.store.put(KIND, &key_of(&id), user, &stored, expires).await
        {
            return unavailable(&error);
        }
        Self::keep(front, user, key_of(&id), session);
        let mut response = replies::json(StatusCode::OK, &greeting);
        response.headers_mut().extend(
            HeaderValue::from_str(&id)
                .ok()
                .map(|id| (axum::http::HeaderName::from_static(SESSION_HEADER), id)),
        );
        response
    }

    async fn greet(
        front: &Front,
        caller: &Caller,
        endpoint: Endpoint,
        hello: Request,
    ) -> Result<(Arc<Legacy>, Message), Box<Response>> {
        let revision = hello
            .params
            .get::<String>("protocolVersion")
            .filter(|it| vetgate_mcp::protocol::LEGACY.contains(&it.as_str()));
        let revision = revision.unwrap_or_else(|| NEWEST_LEGACY.to_owned());
        let session = Legacy::new(Arc::clone(&front.gateway), caller.clone(), endpoint, revision);
        let mut replies = session.post(caller.clone(), vec![Message::Request(hello)], None);
        while let Some(message) = replies.next().await {
            let Message::Response(response) = &message else { continue };
            return match response.outcome.as_ref().err().map(status_of) {
                Some(status) => Err(replies::json(status, &message).into()),
                None => Ok((session, message)),
            };
        }
        Err(unavailable(&"its handshake broke off").into())
    }

    /// At its limit, a user's longest unused session leaves memory. It can be taken up again.
    fn keep(front: &Front, user: &str, key: String, session: Arc<Legacy>) -> Arc<Legacy> {
        let most = front.gateway.view().rules.settings.limits.sessions_per_user;
        let mut all = lock(&front.sessions.0);
        let own = all.entry(user.to_owned()).or_default();
        // Another request has taken it up meanwhile. The spare's subscription would keep it alive.
        if let Some(first) = own.get(&key) {
            session.end();
            return Arc::clone(first);
        }
        let oldest = (own.len() >= most)
            .then(|| own.iter().min_by_key(|it| it.1.last_used()).map(|it| it.0.clone()));
        oldest.flatten().and_then(|key| own.remove(&key)).iter().for_each(|it| it.end());
        Arc::clone(own.entry(key).or_insert(session))
    }

    fn forget(front: &Front, user: &str, key: &str) {
        let session = lock(&front.sessions.0).get_mut(user).and_then(|own| own.remove(key));
        session.iter().for_each(|it| it.end());
    }

    /// Someone else's session is as unknown as one that never was.
    async fn find(
        front: &Front,
        caller: &Caller,
        (endpoint, id): (&Endpoint, &str),
    ) -> Result<Arc<Legacy>, Box<Response>> {
        let (user, key) = (&caller.principal.id, key_of(id));
        let unknown = || {
            refused(StatusCode::NOT_FOUND, "no such session; start again with `initialize`").into()
        };
        let kept = lock(&front.sessions.0).get(user).and_then(|own| own.get(&key)).cloned();
        let read = || async {
            front.gateway.store.get::<Stored>(KIND, &key).await.map_err(|error| unavailable(&error))
        };
        if let Some(session) = kept {
            if session.take_check() && read().await?.is_none() {
                Self::forget(front, user, &key);
                return Err(unknown());
            }
            return (session.endpoint == *endpoint).then_some(session).ok_or_else(unknown);
        }
        let stored = read().await?;
        let stored = stored.filter(|it| {
            it.owner == *user && it.value.version == VERSION && it.value.endpoint == *endpoint
        });
        let Stored { endpoint, hello, .. } = stored.ok_or_else(unknown)?.value;
        let hello =
            Request { id: 0.into(), method: "initialize".to_owned(), params: Fields::of(&hello) };
        let (session, _) = Self::greet(front, caller, endpoint, hello).await?;
        session.post(
            caller.clone(),
            vec![Message::notification("notifications/initialized", Fields::default())],
            None,
        );
        Ok(Self::keep(front, user, key, session))
    }

    pub(super) async fn serve(
        front: &Front,
        (caller, counted): (Caller, Counted),
        place: (&Endpoint, &str),
        method: &Method,
        messages: Vec<Message>,
    ) -> Response {
        let session = match Self::find(front, &caller, place).await {
            Ok(session) => session,
            Err(refusal) => return *refusal,
        };
        let requests = messages
            .iter()
            .filter_map(|it| if let Message::Request(it) = it { Some(it) } else { None });
        let (count, greets_again) =
            (requests.clone().count(), requests.clone().any(|it| it.method == "initialize"));
        match (method, count, messages.len()) {
            (&Method::GET, ..) => session.standing_stream(caller).keeping(counted).streamed(),
            (&Method::DELETE, ..) => {
                let key = key_of(place.1);
                Self::forget(front, &caller.principal.id, &key);
                front
                    .gateway
                    .store
                    .delete(KIND, &key)
                    .await
                    .map_or_else(|error| unavailable(&error), |_| StatusCode::OK.into_response())
            }
            _ if greets_again => {
                refused(StatusCode::BAD_REQUEST, "this session has had its `initialize`")
            }
            (_, _, 2..) if session.revision != ONLY_WITH_BATCHES => refused(
                StatusCode::BAD_REQUEST,
                &format!("only revision {ONLY_WITH_BATCHES} has batches"),
            ),
            (_, _, length) => {
                let replies =
                    session.post(caller, messages, counted.bytes.as_ref()).keeping(counted);
                match (count, length) {
                    (0, _) => StatusCode::ACCEPTED.into_response(),
                    (_, 1) => replies.for_one(false).await,
                    _ => replies.streamed(),
                }
            }
        }
    }

    /// Ends the streams of lapsed tokens, and takes idle sessions out of memory.
    pub(super) async fn tend(front: Arc<Front>) {
        loop {
            tokio::select! {
                () = tokio::time::sleep(TEND_EVERY) => {}
                () = front.gateway.closed(), if !front.gateway.is_closing() => {}
            }
            let since = Instant::now().checked_sub(front.gateway.view().rules.settings.idle());
            lock(&front.sessions.0).retain(|_, own| {
                own.retain(|_, session| session.tend(since));
                !own.is_empty()
            });
        }
    }
}
