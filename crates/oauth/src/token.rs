//! The token and revocation endpoints.

use jiff::{SignedDuration, Timestamp};
use oauth2::basic::{BasicClient, BasicErrorResponse, BasicTokenResponse, BasicTokenType};
use oauth2::url::{Url, form_urlencoded};
use oauth2::{
    AccessToken, AuthType, AuthorizationCode, ClientId, ClientSecret, EndpointNotSet, EndpointSet,
    HttpRequest, HttpResponse, PkceCodeVerifier, RefreshToken, RequestTokenError, RevocationUrl,
    Scope, StandardRevocableToken, TokenResponse, TokenUrl,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use vetgate_model::text::one_line;
use vetgate_net::{Address, Request};

use crate::client::{Client, Method, Secret};
use crate::discovery::bad_reply;
use crate::scopes::{self, Scopes};
use crate::web::{REQUEST_TIME, Web};
use crate::{OauthError, assertion};

const LONGEST_MARGIN: SignedDuration = SignedDuration::from_secs(60);
const SECRET_FIELDS: [&str; 6] =
    ["code", "code_verifier", "refresh_token", "token", "client_secret", "client_assertion"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    pub renew_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    /// `None` where the issuer granted just what was asked.
    pub scopes: Option<Scopes>,
}

/// A client at one issuer, for one resource.
#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    pub issuer: String,
    pub resource: String,
    pub token_endpoint: String,
    pub revocation_endpoint: Option<String>,
    pub client: Client,
}

/// An account, ready to make one request.
struct Caller<'a> {
    web: &'a Web,
    endpoint: Address,
    client: BasicClient<EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet, EndpointSet>,
    secret: Option<String>,
    more_fields: Vec<(&'static str, String)>,
}

impl Account {
    pub fn redeem(
        &self,
        web: &Web,
        code: String,
        verifier: PkceCodeVerifier,
        redirect: &str,
    ) -> Result<Tokens, OauthError> {
        let caller = self.caller(web, &self.token_endpoint)?;
        let request = caller.client.exchange_code(AuthorizationCode::new(code));
        let request = request.set_pkce_verifier(verifier).add_extra_param("redirect_uri", redirect);
        let request = request.add_extra_param("resource", &self.resource);
        caller.tokens(request.request(&|request| caller.post(&request)))
    }

    pub fn refresh(&self, web: &Web, refresh: &str) -> Result<Tokens, OauthError> {
        let (caller, token) =
            (self.caller(web, &self.token_endpoint)?, RefreshToken::new(refresh.into()));
        let request = caller.client.exchange_refresh_token(&token);
        let request = request.add_extra_param("resource", &self.resource);
        let mut tokens = caller.tokens(request.request(&|request| caller.post(&request)))?;
        tokens.refresh.get_or_insert_with(|| refresh.into());
        Ok(tokens)
    }

    pub(crate) fn for_client(&self, web: &Web, scopes: &Scopes) -> Result<Tokens, OauthError> {
        let caller = self.caller(web, &self.token_endpoint)?;
        let request = caller.client.exchange_client_credentials();
        let request = request.add_scopes(scopes.iter().cloned().map(Scope::new));
        let request = request.add_extra_param("resource", &self.resource);
        caller.tokens(request.request(&|request| caller.post(&request)))
    }

    /// Says whether the issuer offers revocation.
    pub fn revoke(&self, web: &Web, tokens: &Tokens) -> Result<bool, OauthError> {
        let Some(endpoint) = &self.revocation_endpoint else { return Ok(false) };
        let revoke = |token: StandardRevocableToken| {
            let caller = self.caller(web, endpoint)?;
            let request = caller.client.revoke_token(token).map_err(|_| caller.unreadable())?;
            request.request(&|request| caller.post(&request)).map_err(|error| match error {
                RequestTokenError::Request(error) => error,
                _ => caller.unreadable(),
            })
        };
        let access = || revoke(AccessToken::new(tokens.access.clone()).into());
        match tokens.refresh.clone() {
            // RFC 7009 leaves it to an issuer whether access tokens can be revoked too.
            Some(refresh) => revoke(RefreshToken::new(refresh).into()).map(|()| drop(access()))?,
            None => access()?,
        }
        Ok(true)
    }

    /// Tokens that grant more than the ceiling are handed back, where the issuer takes them.
    pub fn require_within(
        &self,
        web: &Web,
        tokens: &Tokens,
        ceiling: &Scopes,
    ) -> Result<(), OauthError> {
        let excess = tokens.scopes.as_ref().and_then(|it| scopes::beyond(ceiling, it));
        let Some(scopes) = excess else { return Ok(()) };
        let _ = self.revoke(web, tokens);
        Err(OauthError::GrantedTooMuch { scopes })
    }

    fn caller<'a>(&self, web: &'a Web, endpoint: &str) -> Result<Caller<'a>, OauthError> {
        let endpoint = web.vet(endpoint)?;
        // `post` goes to the vetted endpoint. The library insists on https, even for loopback.
        let url = Url::parse(&format!("https://localhost{}", endpoint.path()));
        let url = url.map_err(|_| bad_reply(&endpoint, "has a malformed endpoint"))?;
        let mut client = BasicClient::new(ClientId::new(self.client.id.clone()))
            .set_token_uri(TokenUrl::from_url(url.clone()))
            .set_revocation_url(RevocationUrl::from_url(url));
        let secret = self.client.secret.as_ref().map(Secret::read).transpose()?;
        let mut more_fields = Vec::new();
        match (self.client.method, secret.clone()) {
            (Method::None, _) | (_, None) => {}
            (Method::PrivateKeyJwt, Some(key)) => {
                let signed = assertion::sign(&key, &self.client.id, &self.issuer)?;
                more_fields.push(("client_assertion_type", assertion::TYPE.into()));
                more_fields.push(("client_assertion", signed));
            }
            (method, Some(secret)) => {
                let is_basic = method == Method::ClientSecretBasic;
                let place = if is_basic { AuthType::BasicAuth } else { AuthType::RequestBody };
                client = client.set_client_secret(ClientSecret::new(secret)).set_auth_type(place);
            }
        }
        Ok(Caller { web, endpoint, client, secret, more_fields })
    }
}

impl Caller<'_> {
    fn post(&self, request: &HttpRequest) -> Result<HttpResponse, OauthError> {
        let form = String::from_utf8_lossy(request.body()).into_owned();
        let form = form_urlencoded::Serializer::for_suffix(form, 0)
            .extend_pairs(&self.more_fields)
            .finish();
        let basic = request.headers().get("authorization").and_then(|it| it.to_str().ok());
        let mut outgoing = Request::post(self.endpoint.clone())
            .with_header("content-type", "application/x-www-form-urlencoded")
            .with_header("accept", "application/json")
            .with_body(form.clone());
        if let Some(basic) = basic {
            outgoing = outgoing.with_secret_header("authorization", basic)?;
        }
        let response = self.web.send(&outgoing, REQUEST_TIME)?;
        let reply: Map<_, _> = serde_json::from_slice(response.body()).unwrap_or_default();
        let is_error = reply.contains_key("error") && !reply.contains_key("access_token");
        if is_error || !response.status().is_success() {
            let fields = form_urlencoded::parse(form.as_bytes());
            let sent = fields.filter(|(name, _)| SECRET_FIELDS.contains(&name.as_ref()));
            let sent = sent.map(|(_, value)| value.into_owned()).chain(self.secret.clone());
            let sent = sent.chain(basic.map(|basic| basic.replace("Basic ", "")));
            return Err(refusal(&self.endpoint, &response, &Vec::from_iter(sent)));
        }
        Ok(HttpResponse::new(Value::from(straightened(reply)).to_string().into_bytes()))
    }

    fn tokens(
        &self,
        outcome: Result<BasicTokenResponse, RequestTokenError<OauthError, BasicErrorResponse>>,
    ) -> Result<Tokens, OauthError> {
        let reply = outcome.map_err(|error| match error {
            RequestTokenError::Request(error) => error,
            // These can quote the reply, and so a token.
            _ => self.unreadable(),
        })?;
        let access = reply.access_token().secret().clone();
        let is_sendable = !access.is_empty() && access.bytes().all(|byte| byte.is_ascii_graphic());
        if *reply.token_type() != BasicTokenType::Bearer || !is_sendable {
            return Err(bad_reply(&self.endpoint, "issued a token that is not a bearer token"));
        }
        let now = Timestamp::now();
        let lifetime = reply.expires_in().and_then(|it| SignedDuration::try_from(it).ok());
        let after = |time| now.checked_add(time).ok();
        let granted = reply.scopes().map(|list| scopes::split(list.iter().map(|it| it.as_str())));
        Ok(Tokens {
            access,
            refresh: reply
                .refresh_token()
                .map(|it| it.secret().clone())
                .filter(|it| !it.is_empty()),
            renew_at: lifetime
                .and_then(|lifetime| after(lifetime - LONGEST_MARGIN.min(lifetime / 4))),
            expires_at: lifetime.and_then(after),
            scopes: granted.filter(|granted| !granted.is_empty()),
        })
    }

    fn unreadable(&self) -> OauthError {
        bad_reply(&self.endpoint, "sent a reply that is not OAuth")
    }
}

/// Mends what issuers get wrong: a reply that is thrown away takes a rotated token with it.
fn straightened(mut reply: Map<String, Value>) -> Map<String, Value> {
    reply.retain(|_, value| !value.is_null());
    reply.entry("token_type").or_insert("bearer".into());
    if let Some(lifetime) = reply.get_mut("expires_in") {
        let seconds = lifetime.as_f64().or_else(|| lifetime.as_str()?.parse().ok());
        *lifetime = seconds.filter(|it| *it >= 1.0).map(|it| it as u64).into();
    }
    if let Some(scope) = reply.get_mut("scope")
        && let Some(list) = scope.as_array()
    {
        *scope = Vec::from_iter(list.iter().filter_map(Value::as_str)).join(" ").into();
    }
    reply
}

/// What the endpoint said, less any of the secrets that it was `sent`.
pub(crate) fn refusal(endpoint: &Address, response: &HttpResponse, sent: &[String]) -> OauthError {
    let reply: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    let field = |name, limit| Some(one_line(&without(reply.get(name)?.as_str()?, sent), limit));
    OauthError::Refused {
        origin: endpoint.origin(),
        code: field("error", 60).unwrap_or_else(|| format!("HTTP {}", response.status().as_u16())),
        detail: field("error_description", 200).map(|it| format!(" ({it})")).unwrap_or_default(),
    }
}

fn without(text: &str, secrets: &[String]) -> String {
    let spellings = secrets.iter().filter(|secret| !secret.is_empty()).flat_map(|secret| {
        [secret.clone(), form_urlencoded::byte_serialize(secret.as_bytes()).collect()]
    });
    spellings.fold(text.to_owned(), |text, secret| text.replace(&secret, "[secret]"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sloppy_reply_is_still_read() {
        for (lifetime, seconds) in
            [(json!("60"), Some(60)), (json!(1.5), Some(1)), (json!(0), None), (json!([]), None)]
        {
            let reply = json!({"access_token": "a", "expires_in": lifetime, "scope": ["b", "c"], "token_type": null});
            let reply = straightened(reply.as_object().unwrap().clone());
            let reply: BasicTokenResponse = serde_json::from_value(reply.into()).unwrap();
            assert_eq!(reply.expires_in().map(|it| it.as_secs()), seconds);
            assert_eq!(reply.scopes().unwrap().len(), 2);
        }
    }

    #[test]
    fn a_secret_that_comes_back_in_an_error_is_not_shown() {
        assert_eq!(without("a/b or a%2Fb", &["a/b".into(), String::new()]), "[secret] or [secret]");
    }
}
