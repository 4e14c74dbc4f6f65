//! The gateway's web console and its JSON API.
//!
//! ```text
//! pages, api   find out who is asking, and parse and print
//! service      each operation with its role check; all that the two above can reach
//! submission   a request for a server: what may be asked for, its review, and its decisions
//! ```

mod api;
mod html;
mod pages;
mod problem;
mod service;
mod submission;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::response::Response;
use axum::{Router, middleware};
use vetgate_serve::Gateway;

const BODY_LIMIT: usize = 512 << 10;
/// No page has a script, so none is allowed.
const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

pub fn routes(gateway: Arc<Gateway>) -> Router {
    pages::routes()
        .merge(api::routes())
        .route_layer(DefaultBodyLimit::max(BODY_LIMIT))
        .route_layer(middleware::map_response(guarded))
        .with_state(gateway)
}

async fn guarded(response: Response) -> Response {
    vetgate_identity::with_page_headers(response, POLICY)
}
