//! RFC 8693: trading the secret for a token that can do less.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use vetgate_model::TokenExchange;
use vetgate_model::text::one_line;
use vetgate_net::{
    Address, Client, ClientLogin, Limits, Request, TOKEN_ERRORS, TokenTrade, token_request,
};

use super::kept::Fresh;
use crate::web::PATIENCE;

const MOST_REPLY_BYTES: u64 = 256 * 1024;
const UNSTATED_SECONDS: u64 = 300;
const MOST_SECONDS: u64 = 24 * 60 * 60;
const MARGIN_SECONDS: u64 = 30;

pub(super) fn check(terms: &TokenExchange) -> Result<(), String> {
    let address =
        terms.url.parse::<Address>().map_err(|error| format!("in `exchange`, {error}"))?;
    if !address.is_safe_for_secrets() {
        return Err(format!("the secret would go to {address} unencrypted; use https"));
    }
    if terms.client_secret_variable.is_some() && terms.client_id.is_none() {
        return Err("an exchange with a client secret needs a `client_id` too".to_owned());
    }
    match terms.scopes.iter().find(|(_, scope)| scope.trim().is_empty()) {
        // The issuer would choose, and might choose all.
        Some((tool, _)) => {
            Err(format!("name a scope for `{}`, or leave it out", one_line(tool, 80)))
        }
        None => Ok(()),
    }
}

pub(super) struct Trade {
    pub(super) terms: TokenExchange,
    pub(super) scope: Option<String>,
    pub(super) subject: String,
    pub(super) client_secrets: BTreeMap<String, String>,
}

impl Trade {
    /// Blocks. Calls `on_refusal` if the issuer did not accept what it was shown.
    pub(super) fn make(&self, client: &Client, on_refusal: impl FnOnce()) -> Result<Fresh, String> {
        let reply = client.send(&self.request()?, Limits::new(PATIENCE, MOST_REPLY_BYTES));
        let reply = reply.map_err(|error| error.to_string())?;
        if matches!(reply.status, 400 | 401) {
            on_refusal();
        }
        self.read(reply.status, &serde_json::from_slice(&reply.body).unwrap_or_default())
    }

    fn request(&self) -> Result<Request, String> {
        let TokenExchange { url, client_id, client_secret_variable, audience, resource, .. } =
            &self.terms;
        let endpoint = url.parse::<Address>().map_err(|it| it.to_string())?;
        let login = match (client_id, client_secret_variable) {
            (Some(id), Some(variable)) => {
                let secret =
                    self.client_secrets.get(variable).ok_or(format!("{variable} is not set"))?;
                Some(ClientLogin::Basic { id, secret })
            }
            (Some(id), None) => Some(ClientLogin::InForm { id, secret: None }),
            (None, _) => None,
        };
        let trade = TokenTrade {
            subject: &self.subject,
            scope: self.scope.as_deref(),
            audience: audience.as_deref(),
            resource: resource.as_deref(),
        };
        token_request(endpoint, login, &trade.fields()).map_err(|it| it.to_string())
    }

    fn read(&self, status: u16, reply: &Value) -> Result<Fresh, String> {
        let text = |name| reply.get(name).and_then(Value::as_str);
        if status != 200 {
            let code = text("error").filter(|code| TOKEN_ERRORS.contains(code));
            return Err(format!("the issuer answered {status} {}", code.unwrap_or(""))
                .trim()
                .into());
        }
        let token = text("access_token").ok_or("the issuer's reply holds no token")?;
        if token.trim() == self.subject {
            return Err("the issuer gave the secret itself back".to_owned());
        }
        // A reply without a scope has the one that was asked for.
        if let (Some(asked), Some(given)) =
            (&self.scope, reply.get("scope").filter(|it| !it.is_null()))
        {
            let is_asked = |scope| asked.split_whitespace().any(|own| own == scope);
            if !given.as_str().is_some_and(|given| given.split_whitespace().all(is_asked)) {
                return Err(format!("the issuer gave a wider scope than `{asked}`"));
            }
        }
        let stated = reply
            .get("expires_in")
            .and_then(|it| it.as_u64().or(it.as_str().and_then(|it| it.parse().ok())));
        let seconds = stated.unwrap_or(UNSTATED_SECONDS).min(MOST_SECONDS);
        let lasts = Duration::from_secs(seconds - MARGIN_SECONDS.min(seconds / 2));
        Fresh::new(token, Some(lasts)).map_err(|why| format!("the token cannot be used, as {why}"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_token_is_kept_until_shortly_before_it_ends() {
        let (terms, client_secrets) = Default::default();
        let trade = Trade { terms, scope: None, subject: "s".into(), client_secrets };
        for (stated, kept) in
            [(json!(3600), 3570), (json!("10"), 5), (json!(null), 270), (json!(u64::MAX), 86370)]
        {
            let fresh = trade.read(200, &json!({"access_token": "t", "expires_in": stated}));
            assert_eq!(fresh.unwrap().lasts, Some(Duration::from_secs(kept)));
        }
    }
}
