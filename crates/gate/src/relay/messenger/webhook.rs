//! Asking a webhook about a held call. Both directions are signed as Standard Webhooks are.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::Sha256;
use vetgate_model::json::parse_unambiguous;
use vetgate_model::text::one_line;
use vetgate_net::{Address, Client, Limits, NetError, Request, Response};
use vetgate_state::{Answer, Ticket, Workspace};

const SHORTEST_KEY: usize = 16;
const REPLY_TIME: Duration = Duration::from_secs(60);
const REPLY_BYTES: u64 = 64 << 10;
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Webhook {
    address: Address,
    key: Hmac<Sha256>,
    client: Client,
}

impl Webhook {
    /// `variable` is where `secret` came from.
    pub fn new(url: &str, secret: &str, variable: &str) -> Result<Self, String> {
        let key = key_in(secret, variable)?;
        let address: Address = url.parse().map_err(|error: NetError| error.to_string())?;
        if !address.is_safe_for_secrets() {
            return Err("its URL must be https, or on this machine".to_owned());
        }
        Ok(Self { address, key, client: Client::default() })
    }

    /// It is sent again while the receiver is busy, under the same `id`.
    pub fn post(&self, id: &str, body: &Value) -> Result<Response, String> {
        self.post_text(id, &body.to_string())
    }

    fn post_text(&self, id: &str, json: &str) -> Result<Response, String> {
        let request = Request::post(self.address.clone()).with_body(json.to_owned());
        let request = request.with_header("content-type", "application/json");
        signed(request.with_header("accept", "application/json"), &self.key, id, json)
            .and_then(|request| {
                self.client.send_retrying(&request, Limits::new(REPLY_TIME, REPLY_BYTES))
            })
            .map_err(|error| error.to_string())
    }
}

/// Asks until the ticket is answered, here or elsewhere, or lapses.
pub(super) fn ask(
    hook: &vetgate_state::Webhook,
    ticket: &Ticket,
    workspace: &Workspace,
) -> Result<(), String> {
    let secret = workspace.host.variable(&hook.secret_variable).unwrap_or_default();
    let hook = Webhook::new(&hook.url, secret, &hook.secret_variable)?;
    // The wait can be long, and as text the arguments take far less memory.
    let (places, user) = (&workspace.places, workspace.host.user());
    let body = |whole: Ticket| {
        json!({ "type": "vetgate.call.held", "user": user, "data": whole }).to_string()
    };
    let Ok(Some(body)) = places.ticket(&ticket.id).map(|it| it.map(body)) else { return Ok(()) };
    let mut pause = LONGEST_PAUSE / 20;
    while matches!(places.ticket(&ticket.id), Ok(Some(Ticket { answer: None, .. }))) {
        let response = hook.post_text(&ticket.id, &body)?;
        match response.status {
            202 => std::thread::sleep(pause),
            200 if response.header("webhook-signature").is_some() => {
                let answer = answer_in(&response, &hook.key, ticket)?;
                return places.answer_ticket(ticket, answer).map(drop).map_err(|it| it.to_string());
            }
            200 if response.body.windows(10).any(|it| it == b"\"decision\"") => {
                return Err("its decision is not signed".to_owned());
            }
            // It passes the news on, and someone will use `vetgate pending`.
            200..300 => return Ok(()),
            status => return Err(format!("it replied with status {status}")),
        }
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    Ok(())
}

fn key_in(value: &str, variable: &str) -> Result<Hmac<Sha256>, String> {
    let value = value.trim();
    let bytes = match value.strip_prefix("whsec_") {
        Some(encoded) => STANDARD.decode(encoded).unwrap_or_default(),
        None => value.into(),
    };
    let key = Hmac::new_from_slice(&bytes).ok().filter(|_| bytes.len() >= SHORTEST_KEY);
    key.ok_or_else(|| {
        format!("the variable {variable} must hold a key of {SHORTEST_KEY} bytes or more")
    })
}

fn mac(key: &Hmac<Sha256>, id: &str, time: &str, body: &[u8]) -> Hmac<Sha256> {
    key.clone().chain_update(format!("{id}.{time}.")).chain_update(body)
}

fn signed(request: Request, key: &Hmac<Sha256>, id: &str, body: &str) -> Result<Request, NetError> {
    let time = Timestamp::now().as_second().to_string();
    let signature = STANDARD.encode(mac(key, id, &time, body.as_bytes()).finalize().into_bytes());
    let request = request.try_header("webhook-id", id)?.try_header("webhook-timestamp", &time)?;
    request.try_header("webhook-signature", &format!("v1,{signature}"))
}

/// The signature covers the ticket's random id, so an answer is good for no other ticket.
fn answer_in(response: &Response, key: &Hmac<Sha256>, ticket: &Ticket) -> Result<Answer, String> {
    let header = |name| response.header(name).unwrap_or_default();
    let expected = mac(key, &ticket.id, header("webhook-timestamp"), &response.body);
    let offered = header("webhook-signature").split(' ').filter_map(|it| it.strip_prefix("v1,"));
    let mut offered = offered.filter_map(|it| STANDARD.decode(it).ok());
    if !offered.any(|signature| expected.clone().verify_slice(&signature).is_ok()) {
        return Err("its signature is wrong, or is for another call".to_owned());
    }
    let body = parse_unambiguous(&String::from_utf8_lossy(&response.body)).unwrap_or_default();
    let text = |key| body.get(key).and_then(|it| it.as_str());
    let allowed = match text("decision") {
        Some("allow") => true,
        Some("deny") => false,
        _ => return Err("its `decision` must be \"allow\" or \"deny\"".to_owned()),
    };
    let by = one_line(text("by").unwrap_or("the webhook"), 120);
    Ok(Answer { allowed, by, how: "answered through the webhook".to_owned() })
}
