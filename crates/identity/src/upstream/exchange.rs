//! RFC 8693: trading the caller's token for one that is good only at one server.

use jiff::Timestamp;
use serde_json::{Map, Value};
use vetgate_net::{Address, TokenTrade};
use vetgate_oauth::published::{Scopes, join_scopes};
use vetgate_oauth::steps::{Client, Method, Secret, beyond, split};

use super::{Upstream, failed};
use crate::caller::Proof;
use crate::clock::from_now;
use crate::oidc::{Claims, Provider};
use crate::{Caller, Identity, IdentityError, UpstreamError};

pub(super) const NO_SUBJECT: &str =
    "this server is reached by token exchange, which needs a token from the identity provider";
const UNSTATED_SECONDS: i64 = 300;
const MARGIN_SECONDS: i64 = 30;

impl Identity {
    pub(super) async fn exchange(
        &self,
        caller: &Caller,
        upstream: &Upstream,
    ) -> Result<(String, Timestamp), UpstreamError> {
        let (Some(provider), Proof::Token { text, .. }) = (&self.0.provider, &caller.proof) else {
            return Err(failed(NO_SUBJECT));
        };
        let (endpoint, client) = endpoint(provider, upstream).await?;
        let (auth, asked) = (&upstream.auth, upstream.ceiling());
        let scope = Some(join_scopes(&asked)).filter(|it| !it.is_empty());
        // The query may hold a secret.
        let own_url = upstream.url.split(['?', '#']).next().filter(|_| auth.audience.is_none());
        let trade = TokenTrade {
            subject: text,
            scope: scope.as_deref(),
            audience: auth.audience.as_deref(),
            resource: auth.resource.as_deref().or(own_url),
        };
        let reply = provider.poster.post(&endpoint, client.as_ref(), &trade.fields()).await;
        let is_gateway = |audience: &str| match &provider.settings.audience {
            Some(own) => own == audience,
            None => audience
                .strip_prefix(&self.0.origin)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        };
        let (token, seconds) = read(&reply.map_err(IdentityError::from)?, text, &asked, is_gateway)
            .map_err(|why| failed(&format!("the token exchange {why}")))?;
        Ok((token, from_now(seconds - MARGIN_SECONDS.min(seconds / 2))))
    }
}

/// The gateway's own client secret goes to its provider alone.
async fn endpoint(
    provider: &Provider,
    upstream: &Upstream,
) -> Result<(Address, Option<Client>), IdentityError> {
    let published = provider.published().await?;
    let endpoint = match &upstream.auth.token_url {
        Some(url) => crate::safe_address("`token_url`", url)?,
        None => published.token.clone(),
    };
    let is_provider =
        [&published.token, &provider.address].iter().any(|it| it.has_origin_of(&endpoint));
    if !is_provider && upstream.url.parse().is_ok_and(|server| endpoint.has_origin_of(&server)) {
        let problem = "`token_url` is on the server itself, which must not see the caller's token";
        return Err(IdentityError::Invalid(problem.into()));
    }
    let own = upstream.client.id.clone().filter(|_| upstream.auth.token_url.is_some()).map(|id| {
        let secret = upstream.client.secret_variable.clone().map(Secret::Variable);
        Client { id, method: Method::ClientSecretBasic, secret }
    });
    Ok((endpoint, own.or_else(|| provider.client(&published).filter(|_| is_provider))))
}

/// The token and its life in seconds, or what is wrong with the reply.
fn read(
    reply: &Map<String, Value>,
    subject: &str,
    asked: &Scopes,
    is_gateway: impl Fn(&str) -> bool,
) -> Result<(String, i64), String> {
    let text = |name| reply.get(name).and_then(Value::as_str);
    let token = text("access_token").filter(|token| {
        !token.is_empty()
            && token.bytes().all(|byte| byte.is_ascii_graphic())
            && text("token_type").is_none_or(|kind| kind.eq_ignore_ascii_case("bearer"))
    });
    let token = token.ok_or("gave no bearer token")?;
    if token.contains(subject) {
        return Err("gave the caller's own token back".into());
    }
    // The token is only looked into for reasons to refuse it.
    let inside = jsonwebtoken::dangerous::insecure_decode_claims::<Claims>(token);
    let inside = inside.unwrap_or(Claims(Map::new()));
    if inside.list("aud").iter().any(|audience| is_gateway(audience)) {
        return Err("gave a token that is good at the gateway too".into());
    }
    let stated = Claims(reply.clone()).list("scope");
    let granted = split([stated, inside.list("scope"), inside.list("scp")].concat());
    if let Some(excess) = beyond(asked, &granted) {
        return Err(format!("gave more than was asked for: {excess}"));
    }
    let life =
        reply.get("expires_in").and_then(|it| it.as_i64().or_else(|| it.as_str()?.parse().ok()));
    Ok((token.to_owned(), life.unwrap_or(UNSTATED_SECONDS).max(0)))
}
