//! One modern request, from a known caller to its answer.

mod aggregate;
mod approval;
mod listen;

use std::sync::Arc;

use serde_json::json;
use vetgate_identity::{Caller, UpstreamError};
use vetgate_mcp::protocol::{HAVE_ROUNDS, code, meta};
use vetgate_mcp::{Fields, Message, Request, RpcError};
use vetgate_model::Role;
use vetgate_model::text::one_line;
use vetgate_secrets::Redactor;
use vetgate_state::audit::{About, Event};

use crate::link::{Answered, Ask, LISTEN, Links, Outcome, Sink};
use crate::telemetry::Observation;
use crate::{Gateway, Server, View};
pub(crate) use aggregate::{CALL, SEARCH};

/// Codes of the gateway's own, which are also the HTTP status that goes with them.
pub(crate) const FORBIDDEN: i64 = 403;
pub(crate) const UNKNOWN: i64 = 404;
pub(crate) const UNAVAILABLE: i64 = 503;
const READ: &str = "resources/read";
/// A link can end just as a request reaches it.
const MOST_TRIES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Endpoint {
    /// With `lists_all`, search never stands in for the list.
    Aggregate {
        lists_all: bool,
    },
    Server(String),
}

#[derive(Clone)]
pub(crate) struct Exchange {
    pub gateway: Arc<Gateway>,
    pub caller: Caller,
    pub sink: Sink,
}

pub(crate) fn error(code: i64, text: &str) -> RpcError {
    RpcError::new(code, &format!("vetgate: {text}"))
}

/// A result of the gateway's own.
fn complete(result: Fields) -> Fields {
    let info = json!({ "name": "vetgate", "version": env!("CARGO_PKG_VERSION") });
    result.with("resultType", "complete").with("_meta", &json!({ meta::SERVER_INFO: info }))
}

/// A call gets a result that the model can pass on, and any other request an error.
fn refusal(request: &Request, code: i64, reason: &str) -> Outcome {
    if request.method != "tools/call" {
        return Err(error(code, reason));
    }
    let text = format!("vetgate did not let this call through. {reason}");
    Ok(complete(Fields::tool_result(&text, true)))
}

fn unavailable() -> RpcError {
    let error = error(
        UNAVAILABLE,
        "the gateway's database is out of reach, so nothing is let through; try again shortly",
    );
    error.with_data(&json!({ "vetgate/outcome": "not-run" }))
}

impl Exchange {
    /// Sends the request's notifications and then its one answer to the sink. Dropping it cancels.
    pub(crate) async fn carry(self, endpoint: Endpoint, mut request: Request) {
        let id = request.id.clone();
        let observation = Observation::begin(&self.gateway, &endpoint, &mut request);
        let outcome = match (self.gateway.fresh_view().await, endpoint) {
            (None, _) => Err(unavailable()),
            (Some(view), Endpoint::Aggregate { lists_all }) => {
                self.aggregate(view, request, lists_all).await
            }
            (Some(view), Endpoint::Server(name)) => self.to_server(view, &name, request).await,
        };
        observation.end(&outcome);
        let _ = self.sink.send(Message::response(id, outcome)).await;
    }

    /// Its parts are boxed, so that a subscription does not hold the room of a call for all its life.
    async fn to_server(&self, view: Arc<View>, name: &str, request: Request) -> Outcome {
        let server = match Box::pin(self.admit(&view, name, &request)).await {
            Ok(server) => server,
            Err(outcome) => return outcome,
        };
        drop(view);
        // The gate itself records tools and prompts.
        if request.method == READ {
            Box::pin(self.record(&server, &request, Event::new("read", "allowed"))).await?;
        }
        match request.method.as_str() {
            LISTEN => self.listen(Some(name), request).await,
            "tools/list" => {
                Ok(self.only_shown(&server, Box::pin(self.ask(&server, request)).await?))
            }
            method if HAVE_ROUNDS.contains(&method) => {
                Box::pin(self.ask_with_approval(&server, request)).await
            }
            _ => Box::pin(self.ask(&server, request)).await,
        }
    }

    /// The server, if this request may go to its gate.
    async fn admit(
        &self,
        view: &View,
        name: &str,
        request: &Request,
    ) -> Result<Arc<Server>, Outcome> {
        let who = &self.caller.principal;
        let sees_all = who.role >= Role::Viewer || self.gateway.identity.is_open();
        let known = view.rules.catalog.servers.get(name);
        let (code, reason) = match (known, view.serving(name)) {
            (_, Ok((server, _))) if view.is_open_to(who, server) => {
                match self.obstacle(view, server, request).await {
                    Ok(None) => return Ok(Arc::clone(server)),
                    Ok(Some(reason)) => (FORBIDDEN, reason),
                    Err(error) => return Err(Err(error)),
                }
            }
            (Some(server), Err(why)) if sees_all || view.admits(who, server) => (FORBIDDEN, why),
            _ => (UNKNOWN, format!("No server called {} is open to you.", one_line(name, 80))),
        };
        if let Some(server) = known.filter(|_| HAVE_ROUNDS.contains(&request.method.as_str())) {
            self.record(server, request, Event::new("call", "refused").because(&reason))
                .await
                .map_err(Err)?;
        }
        Err(refusal(request, code, &reason))
    }

    async fn record(
        &self,
        server: &Server,
        request: &Request,
        event: Event,
    ) -> Result<(), RpcError> {
        let (noun, key) = match request.method.as_str() {
            READ => ("resource", "uri"),
            "prompts/get" => ("prompt", "name"),
            _ => ("tool", "name"),
        };
        let named = request.params.get::<String>(key).unwrap_or_default();
        let item = format!("{noun} {}", one_line(&Redactor::default().redact(&named), 500));
        let about = server.served.as_ref().map(|it| it.about.clone());
        let about =
            about.unwrap_or_else(|| About { name: server.name.clone(), ..About::default() });
        self.gateway
            .audit(&self.caller.principal, &about, event.on(&item))
            .await
            .map_err(|_| unavailable())
    }

    /// A rate limit that is reached, or a login that is lacking.
    async fn obstacle(
        &self,
        view: &View,
        server: &Server,
        request: &Request,
    ) -> Result<Option<String>, RpcError> {
        let (gateway, user, name) = (&self.gateway, &self.caller.principal.id, &server.name);
        let limits = &view.rules.settings.limits;
        let rates = [
            (limits.per_user_and_server, (Some(user), Some(name)), "each user of a server"),
            (limits.per_user, (Some(user), None), "each user"),
            (limits.per_server, (None, Some(name)), "each server"),
        ];
        for (rate, key, whom) in
            rates.into_iter().filter(|_| HAVE_ROUNDS.contains(&request.method.as_str()))
        {
            let Some(rate) = rate else { continue };
            let wait = gateway.quotas.take(&gateway.store, &json!(key).to_string(), rate).await;
            if let Some(wait) = wait.map_err(|_| unavailable())? {
                return Ok(Some(format!(
                    "The gateway limits {whom} to {rate}. Try again in {} s.",
                    wait.as_secs() + 1
                )));
            }
        }
        // Consent is given to one client at a time, so it is asked for although the link is shared.
        let upstream =
            view.rules.settings.upstream.get(name).and_then(|_| gateway.upstream_of(server));
        let Some(upstream) = upstream else { return Ok(None) };
        Ok(match gateway.identity.upstream_token(&self.caller, &upstream, None).await {
            Ok(_) => None,
            Err(UpstreamError::NeedsLogin { url }) => {
                Some(format!("The user has to connect {name} to this client first, at: {url}"))
            }
            Err(other) => Some(format!("No token for {name} could be had: {other}")),
        })
    }

    async fn ask(&self, server: &Arc<Server>, request: Request) -> Outcome {
        match self.ask_link(server, &request, None).await? {
            Ok(result) => Ok(result),
            Err(_) => Err(error(code::INTERNAL_ERROR, "policy holds what the server answered")),
        }
    }

    /// The result, or what a person has to be asked first.
    async fn ask_link(
        &self,
        server: &Arc<Server>,
        request: &Request,
        grant: Option<(vetgate_state::HeldCall, vetgate_state::Answer)>,
    ) -> Result<Result<Fields, Box<crate::link::Wanted>>, RpcError> {
        let mut server = Arc::clone(server);
        for _ in 0..MOST_TRIES {
            let (caller, sink) = (self.caller.clone(), self.sink.clone());
            let ask = Ask {
                caller,
                request: request.clone(),
                grant: grant.clone(),
                is_resumed: false,
                sink,
            };
            match Links::ask(&self.gateway, &server, ask).await {
                Answered::Outcome(outcome) => return outcome.map(Ok),
                Answered::Held(wanted) => return Ok(Err(wanted)),
                // A held result went with the link, and asking again would run its call again.
                Answered::Gone if grant.as_ref().is_some_and(|it| it.0.is_about_a_result()) => {
                    break;
                }
                Answered::Gone => match self.gateway.view().serving(&server.name) {
                    Ok((current, _)) => server = Arc::clone(current),
                    Err(why) => return refusal(request, FORBIDDEN, &why).map(Ok),
                },
            }
        }
        Err(error(UNAVAILABLE, "the server was being stopped; try again"))
    }

    fn only_shown(&self, server: &Server, mut result: Fields) -> Fields {
        let (view, mut tools) =
            (self.gateway.view(), result.get::<Vec<Fields>>("tools").unwrap_or_default());
        let is_shown = |name: String| {
            name == vetgate_gate::STATUS_TOOL
                || view.shows_tool(&self.caller.principal, server, &name)
        };
        tools.retain(|tool| tool.get("name").is_some_and(is_shown));
        result.set("tools", &tools);
        result
    }
}
