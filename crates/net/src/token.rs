//! Requests to an OAuth token endpoint that the user configured.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::{Address, NetError, Request};

const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";

/// What a token endpoint can say is wrong. Any other text in its error could be a secret.
pub const TOKEN_ERRORS: [&str; 8] = [
    "access_denied",
    "invalid_client",
    "invalid_grant",
    "invalid_request",
    "invalid_scope",
    "invalid_target",
    "unauthorized_client",
    "unsupported_grant_type",
];

/// How a client says who it is.
#[derive(Clone, Copy)]
pub enum ClientLogin<'a> {
    Basic { id: &'a str, secret: &'a str },
    InForm { id: &'a str, secret: Option<&'a str> },
}

/// RFC 8693: one access token, offered for another.
#[derive(Clone, Copy)]
pub struct TokenTrade<'a> {
    pub subject: &'a str,
    pub scope: Option<&'a str>,
    pub audience: Option<&'a str>,
    pub resource: Option<&'a str>,
}

impl<'a> TokenTrade<'a> {
    pub fn fields(self) -> Vec<(&'static str, &'a str)> {
        let fields = [
            ("grant_type", Some(TOKEN_EXCHANGE)),
            ("subject_token", Some(self.subject)),
            ("subject_token_type", Some(ACCESS_TOKEN)),
            ("requested_token_type", Some(ACCESS_TOKEN)),
            ("scope", self.scope),
            ("audience", self.audience),
            ("resource", self.resource),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

/// Posts `fields` as a form, and asks for JSON in return.
pub fn token_request(
    endpoint: Address,
    login: Option<ClientLogin<'_>>,
    fields: &[(&str, &str)],
) -> Result<Request, NetError> {
    let mut form = form_urlencoded::Serializer::new(String::new());
    form.extend_pairs(fields);
    let mut request = Request::post(endpoint)
        .with_header("content-type", "application/x-www-form-urlencoded")
        .with_header("accept", "application/json");
    match login {
        Some(ClientLogin::Basic { id, secret }) => {
            let encoded =
                |it: &str| String::from_iter(form_urlencoded::byte_serialize(it.as_bytes()));
            let basic = BASE64_STANDARD.encode([id, secret].map(encoded).join(":"));
            request = request.with_secret_header("authorization", &format!("Basic {basic}"))?;
        }
        Some(ClientLogin::InForm { id, secret }) => {
            form.append_pair("client_id", id);
            form.extend_pairs(secret.map(|secret| ("client_secret", secret)));
        }
        None => {}
    }
    Ok(request.with_body(form.finish()))
}
