//! A form, sent to an endpoint that the administrator chose, as an OAuth client.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use vetgate_net::{Address, ClientLogin, Limits, Request, TOKEN_ERRORS, token_request};
use vetgate_oauth::OauthError;
use vetgate_oauth::steps::{Client, Method, Secret};

use crate::IdentityError;

const PATIENCE: Duration = Duration::from_secs(15);
const MOST_REPLY_BYTES: u64 = 256 * 1024;

pub(crate) struct Failure {
    pub status: Option<u16>,
    why: String,
}

impl From<Failure> for IdentityError {
    fn from(failure: Failure) -> Self {
        Self::Provider(failure.why)
    }
}

fn unanswered(error: impl ToString) -> Failure {
    Failure { status: None, why: error.to_string() }
}

/// Keeps connections for reuse.
#[derive(Default)]
pub(crate) struct Poster(Arc<vetgate_net::Client>);

impl Poster {
    pub(crate) async fn post(
        &self,
        endpoint: &Address,
        client: Option<&Client>,
        fields: &[(&str, &str)],
    ) -> Result<Map<String, Value>, Failure> {
        let request = request(endpoint, client, fields).map_err(unanswered)?;
        let http = Arc::clone(&self.0);
        let send = move || http.send(&request, Limits::new(PATIENCE, MOST_REPLY_BYTES));
        let reply = tokio::task::spawn_blocking(send).await.map_err(unanswered)?;
        let reply = reply.map_err(unanswered)?;
        match (reply.status, serde_json::from_slice::<Map<_, _>>(&reply.body).ok()) {
            (200, Some(body)) => Ok(body),
            (status, body) => {
                let code = body.as_ref().and_then(|it| it.get("error")?.as_str());
                let code = code.filter(|it| TOKEN_ERRORS.contains(it)).unwrap_or("no known error");
                let why = format!("{} answered {status}, with {code}", endpoint.origin());
                Err(Failure { status: Some(status), why })
            }
        }
    }
}

fn request(
    endpoint: &Address,
    client: Option<&Client>,
    fields: &[(&str, &str)],
) -> Result<Request, OauthError> {
    let secret = client.and_then(|it| it.secret.as_ref()).map(Secret::read).transpose()?;
    let login = client.map(|Client { id, method, .. }| match secret.as_deref() {
        Some(secret) if *method == Method::ClientSecretBasic => ClientLogin::Basic { id, secret },
        secret => ClientLogin::InForm { id, secret },
    });
    Ok(token_request(endpoint.clone(), login, fields)?)
}

pub(crate) fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
