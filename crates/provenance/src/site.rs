//! Requests to one registry. Nothing that it says leads to another origin.

use std::io::Read;
use std::time::Instant;

use base64::prelude::*;
use flate2::read::GzDecoder;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use url::Url;
use vetgate_model::json::has_more_values;
use vetgate_net::{Address, Client, Limits, NetError, Request, Response};
use vetgate_source::SourceError;

pub(crate) const LARGEST_LISTING: u64 = 128 << 20;
pub(crate) const LARGEST_DOCUMENT: u64 = 8 << 20;
/// Parsed, the smallest value takes forty times its length.
pub(crate) const MOST_LISTED_VALUES: usize = 8_000_000;
const MOST_VALUES: usize = 250_000;
const MOST_REDIRECTS: usize = 3;
const AGAIN: &str = "review again when it answers, or confirm repository and maintainer yourself";

/// Errors are causes fit for a sheet: they name no host.
pub(crate) struct Site {
    /// Ends in a slash.
    base: Url,
    authorization: Option<String>,
    deadline: Instant,
    client: Client,
}

impl Site {
    /// Credentials within `address` count where no `authorization` is given.
    pub(crate) fn new(
        address: &str,
        authorization: Option<String>,
        deadline: Instant,
    ) -> Result<Self, String> {
        let unusable = || "the configured registry is no http(s) URL; correct it".to_owned();
        let mut base = Url::parse(address).map_err(|_| unusable())?;
        let decoded = |text| percent_decode_str(text).collect::<Vec<u8>>();
        let (user, password) = (base.username(), base.password().unwrap_or_default());
        let has_login = !(user.is_empty() && password.is_empty());
        let login = has_login.then(|| basic(&decoded(user), &decoded(password)));
        base.set_username("").and(base.set_password(None)).map_err(|()| unusable())?;
        base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        base.as_str().parse::<Address>().map_err(|_| unusable())?;
        let authorization = authorization.or(login);
        Ok(Self { base, authorization, deadline, client: Client::default() })
    }

    pub(crate) fn base_path(&self) -> &str {
        self.base.path()
    }

    /// The path that `link` has, wherever it points. `page` is the path that it was found at.
    pub(crate) fn path_of(&self, page: &str, link: &str) -> Option<String> {
        Some(self.base.join(page).ok()?.join(link).ok()?.path().to_owned())
    }

    /// `None` if the registry has nothing at the absolute `path`.
    pub(crate) fn get(
        &self,
        path: &str,
        accept: &'static str,
        limit: u64,
    ) -> Result<Option<Vec<u8>>, String> {
        let mut url = self.base.clone();
        url.set_path(path);
        for _ in 0..=MOST_REDIRECTS {
            let response = self.send(&url, accept, limit).map_err(|error| explain(&error))?;
            match response.status {
                200 => return unpacked(response, limit).map(Some),
                404 | 405 | 406 | 410 | 501 => return Ok(None),
                301..=308 => {
                    let next = response.header("location").and_then(|link| url.join(link).ok());
                    let Some(next) = next.filter(|it| it.origin() == url.origin()) else { break };
                    url = next;
                }
                status @ (401 | 403) => {
                    return Err(format!(
                        "the registry refused the request ({status}); check its credentials"
                    ));
                }
                status => return Err(format!("the registry answered {status}; {AGAIN}")),
            }
        }
        Err("the registry redirects elsewhere; configure its final address".to_owned())
    }

    pub(crate) fn document<T: DeserializeOwned>(
        &self,
        path: &str,
        accept: &'static str,
    ) -> Result<Option<T>, String> {
        self.get(path, accept, LARGEST_DOCUMENT)?.map(|body| json(&body, MOST_VALUES)).transpose()
    }

    fn send(&self, url: &Url, accept: &'static str, limit: u64) -> Result<Response, NetError> {
        let request = Request::get(url.as_str().parse()?).with_header("accept", accept);
        let mut request = request.with_header("accept-encoding", "gzip");
        if let Some(authorization) = &self.authorization {
            request = request.with_secret_header("authorization", authorization)?;
        }
        let time = self.deadline.saturating_duration_since(Instant::now());
        self.client.send_retrying(&request, Limits::new(time, limit))
    }
}

pub(crate) fn basic(user: &[u8], password: &[u8]) -> String {
    format!("Basic {}", BASE64_STANDARD.encode([user, b":", password].concat()))
}

pub(crate) fn json<'a, T: serde::Deserialize<'a>>(
    body: &'a [u8],
    most_values: usize,
) -> Result<T, String> {
    if has_more_values(&String::from_utf8_lossy(body), most_values) {
        return Err(too_crowded(most_values));
    }
    serde_json::from_slice(body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(body))
        .map_err(|_| format!("the registry's reply is not in the expected format; {AGAIN}"))
}

pub(crate) fn not_served(what: &str) -> String {
    format!("the registry does not serve {what}; review through one that does")
}

/// What `program` printed can name hosts and folders, so it is left out.
pub(crate) fn no_settings(program: &str, error: &SourceError) -> String {
    match error {
        SourceError::MissingProgram { fix, .. } => format!("{program} is not on PATH; {fix}"),
        _ => format!("{program} did not say which registry it uses; check its settings"),
    }
}

fn unpacked(response: Response, limit: u64) -> Result<Vec<u8>, String> {
    if !response.header("content-encoding").is_some_and(|it| it.eq_ignore_ascii_case("gzip")) {
        return Ok(response.body);
    }
    let mut body = Vec::new();
    match GzDecoder::new(response.body.as_slice()).take(limit + 1).read_to_end(&mut body) {
        Ok(length) if length as u64 > limit => Err(too_large(limit)),
        Ok(_) => Ok(body),
        Err(_) => Err(format!("the registry's reply is damaged; {AGAIN}")),
    }
}

fn too_large(limit: u64) -> String {
    format!("the registry's reply is over {} MiB; confirm the publisher yourself", limit >> 20)
}

pub(crate) fn too_crowded(most: usize) -> String {
    format!("the registry's reply has over {most} values; confirm the publisher yourself")
}

fn explain(error: &NetError) -> String {
    match error {
        NetError::TimedOut { .. } => format!("the registry did not answer in time; {AGAIN}"),
        NetError::TooLarge { limit, .. } => too_large(*limit),
        NetError::Tls { .. } | NetError::NoRoots => {
            "no secure connection to the registry; SSL_CERT_FILE can name a private CA".to_owned()
        }
        NetError::KeyInTheClear { .. } => {
            "credentials are not sent to the registry unencrypted; use https".to_owned()
        }
        NetError::BadProxy { .. } | NetError::BadHeader { .. } => error.to_string(),
        _ => format!("the registry cannot be reached; check HTTPS_PROXY, {AGAIN}"),
    }
}
