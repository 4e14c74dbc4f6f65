//! The HTTP origin: its routes, who may reach them, and how it ends.

mod body;
mod budget;
mod endpoint;
mod legacy;
mod mirror;
mod replies;
mod session;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::json;
use tokio::net::TcpListener;
use vetgate_net::Address;

use crate::Gateway;
use crate::telemetry::{METRICS_PATH, scrape};

/// How long open calls may take once the gateway is told to end. Kubernetes allows 30 s in all.
const LAST_ANSWERS: Duration = Duration::from_secs(20);
const LAST_PROCESSES: Duration = Duration::from_secs(4);

/// Serves `others` beside the gateway's own routes until `stop` returns, and then ends gracefully.
pub async fn listen(
    gateway: Arc<Gateway>,
    listener: TcpListener,
    others: Router,
    stop: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<()> {
    let knowing = Arc::clone(&gateway);
    let upstreams =
        Arc::new(move |name: &str| knowing.upstream_of(knowing.view().serving(name).ok()?.0));
    let health = Router::new().route("/healthz", get(is_alive)).route("/readyz", get(is_ready));
    let app = endpoint::routes(&gateway)
        .merge(gateway.identity.routes(upstreams))
        .merge(others)
        .route(METRICS_PATH, get(scrape).with_state(Arc::clone(&gateway)))
        .layer(middleware::from_fn_with_state(Arc::clone(&gateway), guard))
        .merge(health.with_state(Arc::clone(&gateway)));
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let closing = Arc::clone(&gateway);
    // Given as it is, the router would be copied whole for each connection.
    let serving =
        axum::serve(listener, app.into_make_service()).with_graceful_shutdown(async move {
            stop.await;
            closing.closing.send_replace(true);
        });
    tokio::select! {
        served = serving.into_future() => served?,
        () = async { gateway.closed().await; tokio::time::sleep(LAST_ANSWERS).await } => {}
    }
    let since = Instant::now();
    while gateway.links.count() + gateway.links.processes() > 0 && since.elapsed() < LAST_PROCESSES
    {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    gateway.telemetry.close().await;
    Ok(())
}

async fn is_alive() -> Json<serde_json::Value> {
    Json(json!({ "status": "ok" }))
}

async fn is_ready(State(gateway): State<Arc<Gateway>>) -> impl IntoResponse {
    let (code, status) = match (gateway.is_closing(), gateway.is_fresh()) {
        (true, _) => (StatusCode::SERVICE_UNAVAILABLE, "closing"),
        (false, false) => (StatusCode::SERVICE_UNAVAILABLE, "the database is out of reach"),
        (false, true) => (StatusCode::OK, "ok"),
    };
    (code, Json(json!({ "status": status })))
}

async fn guard(State(gateway): State<Arc<Gateway>>, request: Request, next: Next) -> Response {
    let is_mcp = request.uri().path().starts_with("/mcp");
    let response = match objection(&gateway, request.headers(), is_mcp) {
        Some(problem) => (StatusCode::FORBIDDEN, problem).into_response(),
        None => next.run(request).await,
    };
    if is_mcp {
        gateway.telemetry.metrics.count_response(response.status().as_u16());
    }
    response
}

/// Keeps another site's page from using a browser's place on this machine or network.
fn objection(gateway: &Gateway, headers: &HeaderMap, is_mcp: bool) -> Option<&'static str> {
    let text = |name| headers.get(name).map(|it| it.to_str().unwrap_or_default());
    let is_loopback = |url: &str| url.parse::<Address>().is_ok_and(|it| it.is_loopback());
    let is_open = gateway.identity.is_open();
    if is_open && !text(header::HOST).is_some_and(|host| is_loopback(&format!("http://{host}"))) {
        return Some("Without authentication, this gateway answers only to localhost.");
    }
    // A proxy in front would make all the world this machine's user.
    if is_open
        && ["forwarded", "x-forwarded-for", "x-real-ip"].iter().any(|it| headers.contains_key(*it))
    {
        return Some("Without authentication, this gateway answers through no proxy.");
    }
    let origin = text(header::ORIGIN).filter(|_| is_mcp)?;
    let is_same = |allowed: &String| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin);
    let is_own_host = || {
        is_open
            && text(header::HOST).is_some_and(|host| origin.strip_prefix("http://") == Some(host))
    };
    let is_allowed = is_same(&gateway.public_url)
        || gateway.view().rules.settings.allowed_origins.iter().any(is_same)
        || is_own_host();
    (!is_allowed).then_some("That origin is not among `allowed_origins`.")
}
