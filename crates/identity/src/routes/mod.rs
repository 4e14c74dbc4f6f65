//! The addresses that a browser or an MCP client visits to sign in.

mod connect;
mod departure;
mod page;
mod sign_in;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use serde_json::json;

pub(crate) use departure::Departure;
use page::Page;
pub use page::with_page_headers;

use crate::caller::{METADATA_PATH, resource_path};
use crate::{Identity, Session, Upstream};

const MOST_FORM_BYTES: usize = 16 * 1024;

/// Finds a server that is being served, by its name.
pub type Upstreams = Arc<dyn Fn(&str) -> Option<Upstream> + Send + Sync>;

impl Identity {
    pub fn routes(&self, upstreams: Upstreams) -> Router {
        Router::new()
            .route("/login", get(sign_in::begin))
            .route("/login/callback", get(sign_in::finish))
            .route("/login/link", get(sign_in::by_link).head(async || StatusCode::OK))
            .route("/logout", post(sign_in::end))
            .route("/connect/callback", get(connect::finish))
            .route("/connect/{name}", get(connect::ask).post(connect::begin))
            .route_layer(middleware::map_response(page::guarded))
            .route(METADATA_PATH, get(metadata))
            .route(&format!("{METADATA_PATH}/{{*resource}}"), get(metadata))
            .route_layer(DefaultBodyLimit::max(MOST_FORM_BYTES))
            .route_layer(Extension(upstreams))
            .with_state(self.clone())
    }
}

/// RFC 9728. It answers for any name, so as not to tell which servers there are.
async fn metadata(State(identity): State<Identity>, uri: Uri) -> Response {
    let asked = uri.path().strip_prefix(METADATA_PATH).unwrap_or_default();
    let path = resource_path(asked);
    let provider = identity.0.provider.as_ref().filter(|_| asked.is_empty() || !path.is_empty());
    let Some(provider) = provider else { return StatusCode::NOT_FOUND.into_response() };
    let mut document = json!({
        "resource": format!("{}{path}", identity.0.origin),
        "resource_name": "vetgate",
        "authorization_servers": [provider.settings.issuer],
        "bearer_methods_supported": ["header"],
    });
    if let Some(fields) = document.as_object_mut().filter(|_| !provider.settings.scopes.is_empty())
    {
        fields.insert("scopes_supported".into(), json!(provider.settings.scopes));
    }
    ([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], Json(document)).into_response()
}

/// The session that sent a form from one of the gateway's own pages.
async fn sender(identity: &Identity, headers: &HeaderMap, csrf: &str) -> Result<Session, Page> {
    let is_own = |site: &HeaderValue| site == "same-origin";
    let session = identity.session(headers).await?;
    let session = session.filter(|_| headers.get("sec-fetch-site").is_none_or(is_own));
    session.filter(|session| session.accepts(csrf)).ok_or_else(|| {
        Page::problem(StatusCode::FORBIDDEN, "This form is out of date. Reload it and try again.")
    })
}
