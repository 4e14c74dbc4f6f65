//! Into the console, and out of it.
//!
//! A sign-in that is under way lives in a sealed cookie. That binds it to the browser, and lets no
//! stranger write to the store.

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetgate_oauth::published::lists;
use vetgate_oauth::steps::split;
use vetgate_state::audit::Event;

use super::departure::{Departure, arrival, unexpected};
use super::page::Page;
use crate::clock::{from_now, is_running};
use crate::error::Denial;
use crate::records::Kind;
use crate::secret::{hashed, random};
use crate::session::LINK_SECONDS;
use crate::{Identity, IdentityError};

const FLOW_SECONDS: i64 = 10 * 60;
const LONGEST_NEXT: usize = 1500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Parameters {
    next: String,
    token: String,
}

#[derive(Serialize, Deserialize)]
struct Flow {
    verifier: String,
    nonce: String,
    next: String,
    until: Timestamp,
}

pub(super) async fn begin(
    State(identity): State<Identity>,
    Query(parameters): Query<Parameters>,
) -> Result<Response, Page> {
    let Some(provider) = &identity.0.provider else {
        let advice = "Open the sign-in link that vetgate serve printed. Each link works once.";
        return Ok(Page::new("Sign in").say(advice).into_response());
    };
    let published = provider.published().await?;
    let (Some(client), Some(endpoint)) = (&provider.settings.client_id, &published.authorization)
    else {
        let why = "The console needs a client_id in the gateway's oidc settings, at a provider where people can sign in.";
        return Err(Page::problem(StatusCode::NOT_IMPLEMENTED, why));
    };
    let mut scopes = split(&provider.settings.scopes);
    let is_offered = |scope: &&str| lists(&published.metadata.scopes_supported, scope);
    let usual = ["profile", "email"].into_iter().filter(is_offered).chain(["openid"]);
    scopes.extend(usual.map(str::to_owned));
    let (nonce, redirect) = (random(), redirect(&identity));
    let Departure { link, state, verifier } =
        Departure::new(endpoint, client, &redirect, &scopes, &[("nonce", &nonce)])?;
    let next = local_path(&parameters.next).into();
    let flow = Flow { verifier, nonce, next, until: from_now(FLOW_SECONDS) };
    let sealed = identity.0.sealer.pack(&identity.purpose(&["sign-in", &state]), &flow);
    let cookie = identity.set_cookie(&flow_cookie(&state), &sealed, FLOW_SECONDS);
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(&link)).into_response())
}

pub(super) async fn finish(
    State(identity): State<Identity>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Page> {
    let provider = identity.0.provider.as_ref().ok_or_else(unexpected)?;
    let (state, answer) = arrival(&uri)?;
    let sealed = identity.cookie(&headers, &flow_cookie(&state)).ok_or_else(unexpected)?;
    let flow = identity.0.sealer.unpack::<Flow>(&identity.purpose(&["sign-in", &state]), sealed);
    let flow = flow.filter(|flow| is_running(flow.until, FLOW_SECONDS)).ok_or_else(unexpected)?;
    let published = provider.published().await?;
    let promises_iss = published.metadata.authorization_response_iss_parameter_supported;
    let code = answer.code(&provider.settings.issuer, promises_iss == Some(true));
    let (code, redirect) = (code.map_err(IdentityError::from)?, redirect(&identity));
    let fields = [
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("redirect_uri", &redirect),
        ("code_verifier", &flow.verifier),
    ];
    let client = provider.client(&published);
    let reply = provider.poster.post(&published.token, client.as_ref(), &fields).await;
    let reply = reply.map_err(IdentityError::from)?;
    let token = reply.get("id_token").and_then(Value::as_str).unwrap_or_default();
    let person = provider.id_token(token, &flow.nonce).await.map_err(|denial| {
        IdentityError::Provider(match denial {
            Denial::Invalid(why) => why.into(),
            _ => "the provider's keys are out of reach".into(),
        })
    })?;
    let session = identity.begin_session(&headers, person, "oidc").await?;
    let cookies = [session, identity.set_cookie(&flow_cookie(&state), "", 0)];
    let cookies = AppendHeaders(cookies.map(|cookie| (header::SET_COOKIE, cookie)));
    Ok((cookies, Redirect::to(&flow.next)).into_response())
}

pub(super) async fn by_link(
    State(identity): State<Identity>,
    Query(parameters): Query<Parameters>,
    headers: HeaderMap,
) -> Result<Response, Page> {
    let Some(person) = identity.take_out(Kind::Link, &parameters.token, LINK_SECONDS).await? else {
        return Err(Page::problem(StatusCode::FORBIDDEN, "This link is used up, or too old."));
    };
    let cookie = identity.begin_session(&headers, person, "link").await?;
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(local_path(&parameters.next))).into_response())
}

/// Takes the CSRF token from the field `csrf`, or the header `X-CSRF-Token`.
pub(super) async fn end(
    State(identity): State<Identity>,
    headers: HeaderMap,
    form: Bytes,
) -> Result<Response, Page> {
    let field = form_urlencoded::parse(&form).find(|(name, _)| name == "csrf").map(|it| it.1);
    let csrf = field.as_deref().or_else(|| headers.get("x-csrf-token")?.to_str().ok());
    let session = super::sender(&identity, &headers, csrf.unwrap_or_default()).await?;
    let cookie = identity.end_session(&headers).await?;
    identity.0.records.audit(&session.principal, "", Event::new("sign-out", "done")).await?;
    // A redirect would lead to the provider, which would sign the person in again.
    let page = Page::new("You are signed out").link("/login", "Sign in");
    Ok(([(header::SET_COOKIE, cookie)], page).into_response())
}

fn redirect(identity: &Identity) -> String {
    format!("{}/login/callback", identity.0.origin)
}

/// Two tabs can sign in at once, but a browser never piles up more than 16 of these.
fn flow_cookie(state: &str) -> String {
    format!("login-{}", hashed([state]).chars().next().unwrap_or('0'))
}

/// Browsers drop tabs and line breaks, and take a backslash for a slash.
fn local_path(next: &str) -> &str {
    let is_plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let is_local = next.starts_with('/') && !next.starts_with("//");
    if is_plain && is_local && next.len() <= LONGEST_NEXT { next } else { "/" }
}

#[cfg(test)]
mod tests {
    use oauth2::url::Url;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn next_never_leaves_the_gateway(next in r"(/|/|https:|[\\\t\n .@a?#]){0,8}") {
            let own = Url::parse("https://g.example/login").unwrap();
            prop_assert_eq!(own.join(local_path(&next)).unwrap().origin(), own.origin());
        }
    }
}
