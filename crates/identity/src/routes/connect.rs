//! Asking a person whether a client may act for them at a server, and then signing them in there.

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;
use vetgate_model::text::one_line;
use vetgate_net::Address;
use vetgate_state::audit::Event;

use super::Upstreams;
use super::departure::{arrival, unexpected};
use super::page::Page;
use crate::post::encoded;
use crate::records::Kind;
use crate::upstream::{Flow, Invitation};
use crate::{AuthMethod, Identity, Session, Upstream};

const FLOW_SECONDS: i64 = 10 * 60;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    /// Empty for a person who comes from the console, and so gives no client consent.
    ticket: String,
    csrf: String,
}

pub(super) async fn ask(
    State(identity): State<Identity>,
    Extension(upstreams): Extension<Upstreams>,
    Path(name): Path<String>,
    Query(fields): Query<Fields>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Page> {
    let Some(session) = identity.session(&headers).await? else {
        let here = encoded(uri.path_and_query().map_or("/", |it| it.as_str()));
        return Ok(Redirect::to(&format!("/login?next={here}")).into_response());
    };
    let upstream = find(&upstreams, &name)?;
    let client = invited_client(&identity, &session, &upstream, &fields.ticket)?;
    let origin = upstream.url.parse::<Address>().map(|it| it.origin()).unwrap_or_default();
    let scopes = Some(upstream.shown_scopes().join(", ")).filter(|it| !it.is_empty());
    let scopes = scopes.as_deref().unwrap_or("What the server asks for");
    let mut facts = vec![
        ("Signed in as", session.principal.name.as_str()),
        ("Server", &origin),
        ("Access", scopes),
    ];
    facts.extend(client.as_deref().map(|client| ("Client", client)));
    let (question, button) = match client {
        Some(_) => (
            "A client wants to act as you at this server. Allow it only if you have just used that client yourself.",
            "Allow",
        ),
        None => (
            "You will sign in at this server. Each client must still ask before it uses that login.",
            "Continue",
        ),
    };
    let hidden = [("ticket", fields.ticket.as_str()), ("csrf", &session.csrf)];
    let page = Page::new(&format!("Connect {name}")).say(question).facts(&facts);
    Ok(page.form(&upstream.connect_path(), &hidden, button).into_response())
}

pub(super) async fn begin(
    State(identity): State<Identity>,
    Extension(upstreams): Extension<Upstreams>,
    Path(name): Path<String>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Result<Response, Page> {
    let session = super::sender(&identity, &headers, &fields.csrf).await?;
    let (user, upstream) = (&session.principal.id, find(&upstreams, &name)?);
    let client = invited_client(&identity, &session, &upstream, &fields.ticket)?;
    if let Some(client) = &client {
        let event = Event { client: one_line(client, 300), ..Event::new("consent", "given") };
        identity.0.records.audit(&session.principal, &name, event).await?;
        if identity.share_login(user, &upstream, client).await? {
            return Ok(connected(&name));
        }
    }
    let (departure, flow) = identity.begin_login(&upstream, client).await?;
    let secret = flow_secret(&session, &departure.state);
    identity.put_away(Kind::Flow, &secret, &flow, FLOW_SECONDS).await?;
    Ok(Redirect::to(&departure.link).into_response())
}

pub(super) async fn finish(
    State(identity): State<Identity>,
    Extension(upstreams): Extension<Upstreams>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Page> {
    let (state, answer) = arrival(&uri)?;
    let session = identity.session(&headers).await?.ok_or_else(unexpected)?;
    let flow =
        identity.take_out::<Flow>(Kind::Flow, &flow_secret(&session, &state), FLOW_SECONDS).await?;
    let flow = flow.ok_or_else(unexpected)?;
    let upstream = find(&upstreams, &flow.server)?;
    let made = identity.finish_login(&session.principal, &upstream, flow, answer).await?;
    Ok(connected(&made.server))
}

/// Only the session that gave its consent can find the flow again.
fn flow_secret(session: &Session, state: &str) -> String {
    format!("{} {state}", session.csrf)
}

fn find(upstreams: &Upstreams, name: &str) -> Result<Upstream, Page> {
    upstreams(name).filter(|it| it.auth.auth == AuthMethod::Login).ok_or_else(|| {
        Page::problem(StatusCode::NOT_FOUND, "No server of that name takes your own login.")
    })
}

fn invited_client(
    identity: &Identity,
    session: &Session,
    upstream: &Upstream,
    ticket: &str,
) -> Result<Option<String>, Page> {
    let why = match identity.read_invitation(upstream, ticket) {
        _ if ticket.is_empty() => return Ok(None),
        Some(Invitation { user, client, .. }) if user == session.principal.id => {
            return Ok(Some(client));
        }
        Some(_) => "This link was made for someone else. Call the server from your own client.",
        None => "This link is too old. Call the server again to get a new one.",
    };
    Err(Page::problem(StatusCode::FORBIDDEN, why))
}

fn connected(name: &str) -> Response {
    let page =
        Page::new(&format!("{name} is connected")).say("Go back to your client and try again.");
    page.link("/", "Go to the console").into_response()
}
