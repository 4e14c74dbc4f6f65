//! `/mcp` and `/mcp/NAME`: from an HTTP request to a caller, an era and its messages.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Path, Request as HttpRequest, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use serde_json::Value;
use vetgate_identity::Caller;
use vetgate_mcp::protocol::{LEGACY, code};
use vetgate_mcp::{Batch, Invalid, Message, Request};
use vetgate_model::{ItemKey, ItemKind};

use super::body::Intake;
use super::budget::{Budget, Claim};
use super::mirror::{self, VERSION_HEADER};
use super::replies::{self, failure};
use super::session::{SESSION_HEADER, Sessions};
use crate::route::{Endpoint, Exchange, UNAVAILABLE, error};
use crate::{Gateway, View, lock};

pub(super) struct Front {
    pub gateway: Arc<Gateway>,
    pub sessions: Sessions,
    /// Requests under way, by user.
    open: Arc<Mutex<HashMap<String, usize>>>,
    budget: Arc<Budget>,
}

/// Counts a request, and its bytes, for as long as it is open.
pub(super) struct Counted {
    open: Arc<Mutex<HashMap<String, usize>>>,
    user: String,
    pub bytes: Option<Arc<Claim>>,
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut open = lock(&self.open);
        if open.get_mut(&self.user).is_some_and(|count| std::mem::replace(count, *count - 1) == 1) {
            open.remove(&self.user);
        }
    }
}

/// Ends a task, and so cancels its request.
pub(super) struct Task(pub tokio::task::AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub(super) fn routes(gateway: &Arc<Gateway>) -> Router {
    let front = Arc::new(Front {
        gateway: Arc::clone(gateway),
        sessions: Sessions::default(),
        open: Arc::default(),
        budget: Arc::default(),
    });
    tokio::spawn(Sessions::tend(Arc::clone(&front)));
    let aggregate = async |State(front): State<Arc<Front>>, request: HttpRequest| {
        let lists_all =
            request.uri().query().is_some_and(|it| it.split('&').any(|it| it == "tools=all"));
        front.serve(Endpoint::Aggregate { lists_all }, request).await
    };
    let server =
        async |State(front): State<Arc<Front>>, Path(name): Path<String>, request: HttpRequest| {
            front.serve(Endpoint::Server(name), request).await
        };
    Router::new().route("/mcp", any(aggregate)).route("/mcp/{name}", any(server)).with_state(front)
}

pub(super) fn refused(status: StatusCode, problem: &str) -> Response {
    failure(status, None, error(code::INVALID_REQUEST, problem))
}

impl Front {
    async fn serve(&self, endpoint: Endpoint, request: HttpRequest) -> Response {
        let (gateway, (head, body)) = (&self.gateway, request.into_parts());
        // First, so that a key which was removed a second ago is known to be.
        let Some(view) = gateway.fresh_view().await else {
            let problem = error(
                UNAVAILABLE,
                "the gateway's database is out of reach, so nothing is let through",
            );
            return (
                [(header::RETRY_AFTER, "1")],
                failure(StatusCode::SERVICE_UNAVAILABLE, None, problem),
            )
                .into_response();
        };
        let caller = match gateway.identity.caller(&head.headers, head.uri.path()).await {
            Ok(caller) => caller,
            Err(refusal) => return refusal.into_response(),
        };
        let limits = &view.rules.settings.limits;
        let Some(mut counted) = self.count(&caller, limits.open_requests_per_user) else {
            return refused(
                StatusCode::TOO_MANY_REQUESTS,
                "you have too many requests open; wait for answers",
            );
        };
        let session = head.headers.get(SESSION_HEADER).map(|it| it.to_str().unwrap_or_default());
        let intake = Intake { budget: &self.budget, user: &caller.principal.id, limits };
        let messages = match (&head.method, session) {
            (&Method::POST, _) => match read(&head.headers, body, intake).await {
                Ok((messages, claim)) => {
                    counted.bytes = claim.map(Arc::new);
                    gateway.telemetry.inherit(&head.headers, messages)
                }
                Err(refusal) => return *refusal,
            },
            (&Method::GET | &Method::DELETE, Some(_)) => Vec::new(),
            _ => {
                return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]).into_response();
            }
        };
        let version = head.headers.get(VERSION_HEADER).map(|it| it.to_str().unwrap_or_default());
        let is_legacy = version.is_none_or(|it| LEGACY.contains(&it));
        match (session, <[Message; 1]>::try_from(messages)) {
            (_, Ok([Message::Request(request)]))
                if !is_hello(&request)
                    && (request.is_stamped() || (!is_legacy && session.is_none())) =>
            {
                self.modern(view, (caller, counted), endpoint, &head.headers, request).await
            }
            (None, Ok([Message::Request(hello)])) if is_hello(&hello) => {
                Sessions::open(self, caller, endpoint, hello).await
            }
            (Some(_), _) if !is_legacy => {
                refused(StatusCode::BAD_REQUEST, "a session cannot have that protocol version")
            }
            (Some(id), messages) => {
                let messages = messages.map_or_else(|all| all, Vec::from);
                Sessions::serve(self, (caller, counted), (&endpoint, id), &head.method, messages)
                    .await
            }
            // Closing its stream is how a modern client cancels, and it has nothing else to tell.
            (None, Ok([Message::Notification(_)])) if !is_legacy => {
                StatusCode::ACCEPTED.into_response()
            }
            (None, _) => refused(
                StatusCode::BAD_REQUEST,
                "the header Mcp-Session-Id is missing; start with `initialize`",
            ),
        }
    }

    fn count(&self, caller: &Caller, most: usize) -> Option<Counted> {
        let (mut open, user) = (lock(&self.open), &caller.principal.id);
        let count = open.entry(user.clone()).or_default();
        (*count < most).then(|| {
            *count += 1;
            Counted { open: Arc::clone(&self.open), user: user.clone(), bytes: None }
        })
    }

    async fn modern(
        &self,
        view: Arc<View>,
        (caller, counted): (Caller, Counted),
        endpoint: Endpoint,
        headers: &HeaderMap,
        request: Request,
    ) -> Response {
        if let Err(error) =
            mirror::check(headers, &request, |tool| marked_schema(&view, &endpoint, tool))
        {
            return failure(StatusCode::BAD_REQUEST, Some(request.id), error);
        }
        drop(view);
        let (sink, replies) = replies::channel();
        let task = tokio::spawn(
            Exchange { gateway: Arc::clone(&self.gateway), caller, sink }.carry(endpoint, request),
        );
        replies.keeping((Task(task.abort_handle()), counted)).for_one(true).await
    }
}

/// With the modern `_meta` in place of a revision, it is a call of an unknown method.
fn is_hello(request: &Request) -> bool {
    request.method == "initialize"
        && (request.params.raw("protocolVersion").is_some() || !request.is_stamped())
}

/// The input schema of a tool that has arguments mirrored in headers.
fn marked_schema(view: &View, endpoint: &Endpoint, tool: &str) -> Option<Value> {
    let catalog = &view.rules.catalog;
    let (server, tool) = match endpoint {
        Endpoint::Server(name) => (catalog.servers.get(name)?, tool),
        Endpoint::Aggregate { .. } => {
            catalog.offer(ItemKind::Tool, tool).map(|it| (&it.server, it.own_name.as_str()))?
        }
    };
    server.served.as_ref().filter(|it| it.mirrors_arguments)?;
    let item = server.sheet()?.content.subject.surface.item(&ItemKey::new(ItemKind::Tool, tool))?;
    item.definition.get("inputSchema").cloned()
}

async fn read(
    headers: &HeaderMap,
    body: axum::body::Body,
    intake: Intake<'_>,
) -> Result<(Vec<Message>, Option<Claim>), Box<Response>> {
    let media_type =
        headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok()?.split(';').next());
    if !media_type.is_some_and(|it| it.trim().eq_ignore_ascii_case("application/json")) {
        return Err(refused(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the body must be application/json",
        )
        .into());
    }
    let (bytes, claim) = intake.read(headers, body).await?;
    let text = std::str::from_utf8(&bytes)
        .map_err(|_| refused(StatusCode::BAD_REQUEST, "the body is not UTF-8"))?;
    let text = text.trim_start_matches('\u{FEFF}').trim();
    let parsed = match Batch::parse(text) {
        Some(batch) => batch.and_then(|Batch(members)| members.into_iter().collect()),
        None => Message::parse(text).map(|message| vec![message]),
    };
    parsed.map(|messages| (messages, claim)).map_err(|Invalid { code, problem, id, .. }| {
        failure(StatusCode::BAD_REQUEST, id, error(code, &problem)).into()
    })
}
