//! A server at a URL: its identity, and what the process that connects to it is told.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_model::text::one_line;
use vetgate_model::{Artifact, ArtifactKind, Launch, OauthClient, Remote, ServerId};
use vetgate_net::{Address, is_header_name};
use vetgate_secrets::{Secret, dummy, in_variable};
use vetgate_sign::digest_json;

use crate::slots::{slotted, splice};
use crate::spelled::{in_header, in_url};
use crate::template::{self, Reference};
use crate::{ClientStart, HEADER_VARIABLE, Host, SubjectError, URL_VARIABLE, Vault};

/// The subcommand under which this binary stands in for a remote server's process.
pub const BRIDGE_COMMAND: &str = "remote-bridge";
/// Holds the [`BridgePlan`], which would show its secrets on a command line.
pub const PLAN_VARIABLE: &str = "VETGATE_BRIDGE_PLAN";

/// A variable this long is kept out of messages, whatever its name.
const LIKELY_KEY: usize = 16;

/// Headers that frame the request or mirror its body. `Mcp-*` is reserved too.
const RESERVED_HEADERS: [&str; 7] = [
    "accept",
    "connection",
    "content-length",
    "content-type",
    "host",
    "last-event-id",
    "transfer-encoding",
];

/// A remote entry that has been checked. Its origin is spelled out, and the rest may hold references.
#[derive(Clone)]
pub struct RemoteServer {
    url: String,
    headers: BTreeMap<String, String>,
    /// Sorted.
    pub scopes: Vec<String>,
    pub client: OauthClient,
    started_by: Option<ClientStart>,
}

/// All that the bridge needs, with real values.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct BridgePlan {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub scopes: Vec<String>,
    pub client: OauthClient,
    /// The values that must reach no message.
    pub secrets: Vec<String>,
    /// The folder of stored logins. Without one, no token is sent.
    pub logins: Option<PathBuf>,
    /// What the user types to log in.
    pub login_command: Option<String>,
}

fn bad(problem: impl Into<String>) -> SubjectError {
    SubjectError::Remote(problem.into())
}

impl RemoteServer {
    pub(crate) fn new(
        remote: &Remote,
        is_projects: bool,
        host: &Host,
    ) -> Result<Self, SubjectError> {
        let url = with_origin_filled(&with_parts(remote.url.trim(), host), is_projects, host)?;
        let mut headers = BTreeMap::new();
        for (name, value) in &remote.headers {
            let (name, shown) = (name.to_ascii_lowercase(), one_line(name, 60));
            if !is_header_name(&name) {
                return Err(bad("a header's name may hold only letters, digits and `-`"));
            }
            let is_reserved = RESERVED_HEADERS.contains(&name.as_str()) || name.starts_with("mcp-");
            if is_reserved && clients_variable(value).is_some() {
                continue;
            }
            if is_reserved {
                return Err(bad(format!("vetgate sets the header {shown} itself; remove it")));
            }
            if headers.insert(name, value.trim().to_owned()).is_some() {
                return Err(bad(format!("the header {shown} is set twice; keep one")));
            }
        }
        let scopes = remote.scopes.iter().flat_map(|scopes| scopes.split_whitespace());
        let mut scopes: Vec<_> = scopes.map(str::to_owned).collect();
        scopes.sort();
        scopes.dedup();
        let server = Self { url, headers, scopes, client: remote.client.clone(), started_by: None };
        let Ok(sample) = template::replace::<Infallible>(&server.url, |_| Ok("x".to_owned()));
        let address = parse(&sample)?;
        let slotted = server.slotted_url();
        // The identity comes from this text, in which a slot may have taken the end of the host.
        if slotted
            .split('/')
            .nth(2)
            .and_then(|it| it.split('?').next())
            .is_some_and(|it| it.contains('@'))
        {
            return Err(bad("the URL's host runs into a secret; put a `/` after the host's name"));
        }
        let has_credentials = !server.headers.is_empty() || slotted.contains("${");
        if has_credentials && !address.is_safe_for_secrets() {
            return Err(bad(format!(
                "headers and secrets are not sent to {} unencrypted; use https",
                address.origin()
            )));
        }
        Ok(server)
    }

    pub(crate) fn started_by(self, started_by: Option<ClientStart>) -> Self {
        Self { started_by, ..self }
    }

    /// The URL with its real secrets.
    pub fn address(&self, host: &Host) -> Result<Address, SubjectError> {
        parse(&fill_url(&self.url, |reference| self.value_of(reference, host))?)
    }

    fn value_of(&self, reference: Reference<'_>, host: &Host) -> Result<String, SubjectError> {
        let Some(client) = &self.started_by else { return value_of(reference, host) };
        client.revealed(reference.name, value_of(reference, &client.host(host))?)
    }

    pub(crate) fn identity(
        &self,
        launch: &mut Launch,
    ) -> Result<(ServerId, Artifact), SubjectError> {
        let url = self.slotted_url();
        let server = vetgate_command::server_at(&url).ok_or_else(|| bad("the URL is malformed"))?;
        launch.query = url.split_once('?').map(|(_, query)| query.to_owned()).unwrap_or_default();
        let slotted_header = |(name, value): (&String, &String)| {
            (name.clone(), slotted(value, &in_header(name, value)))
        };
        launch.headers = self.headers.iter().map(slotted_header).collect();
        launch.oauth_client = OauthClient { callback_port: None, ..self.client.clone() };
        let (url, scopes) = (server.as_str().to_owned(), self.scopes.clone());
        let digest = digest_json("artifact/remote", &json!({ "url": url, "scopes": scopes }));
        Ok((server, Artifact { digest, kind: ArtifactKind::Remote { url, scopes } }))
    }

    /// The server as its user configured it.
    pub(crate) fn plan(&self, host: &Host) -> Result<BridgePlan, SubjectError> {
        // A client sends an empty header without complaint, so that must not stop the server.
        let own = self.started_by.as_ref().map(|it| it.host(host));
        let is_empty = |name| {
            own.as_ref().unwrap_or(host).variable(name).is_some_and(|it| it.trim().is_empty())
        };
        let mut sent = self.clone();
        sent.headers = (self.headers.iter())
            .filter(|(_, value)| !clients_variable(value).is_some_and(is_empty))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        sent.plan_with(|_, value| value.to_owned(), |reference| self.value_of(reference, host))
    }

    /// Whatever is filled in here leaves the machine, so no variable is real unless it is named.
    pub(crate) fn dummy_plan(&self, host: &Host, real: &[String]) -> BridgePlan {
        let is_real = |name: &str| real.iter().any(|kept| kept == name);
        let literal = |name: &str, value: &str| match is_real(name) {
            true => value.to_owned(),
            false => dummy(name, value),
        };
        let Ok(plan) = self.plan_with::<Infallible>(literal, |reference| {
            let Reference { name, default, .. } = reference;
            let value = is_real(name).then(|| self.value_of(reference, host).ok()).flatten();
            let default = default.filter(|default| in_variable(name, default).is_empty());
            Ok(value.or(default.map(str::to_owned)).unwrap_or_else(|| dummy(name, "")))
        });
        plan
    }

    fn plan_with<E>(
        &self,
        literal: impl Fn(&str, &str) -> String,
        variable: impl Fn(Reference<'_>) -> Result<String, E>,
    ) -> Result<BridgePlan, E> {
        let url = fill_url(&splice(&self.url, &in_url(&self.url), &literal), &variable)?;
        let (mut headers, mut secrets) = (BTreeMap::new(), values_at(&url, in_url(&url)));
        for (name, value) in &self.headers {
            let value = splice(value, &in_header(name, value), &literal);
            let value = template::replace(&value, &variable)?;
            secrets.extend(values_at(&value, in_header(name, &value)));
            headers.insert(name.clone(), value);
        }
        for text in self.headers.values().chain([&self.url]) {
            template::replace(text, |reference| {
                let value = variable(reference)?;
                secrets.extend(values_at(&value, in_variable(reference.name, &value)));
                secrets.extend((value.len() >= LIKELY_KEY).then(|| value.clone()));
                Ok(value)
            })?;
        }
        let (scopes, client) = (self.scopes.clone(), self.client.clone());
        Ok(BridgePlan { url, headers, scopes, client, secrets, ..BridgePlan::default() })
    }

    fn slotted_url(&self) -> String {
        slotted(&self.url, &in_url(&self.url))
    }
}

/// The variable that holds a header's value, if the header was moved there from a client's entry.
fn clients_variable(value: &str) -> Option<&str> {
    value.strip_prefix("${")?.strip_suffix('}').filter(|name| name.starts_with(HEADER_VARIABLE))
}

/// `url` with each `{VETGATE_URL_…}` as a slot. A part that a slot would encode once more is
/// written out instead, since it was cut from a finished URL.
fn with_parts(url: &str, host: &Host) -> String {
    let mark = format!("{{{URL_VARIABLE}");
    let (mut done, mut rest) = (String::new(), url);
    while let Some((before, (number, tail))) =
        rest.split_once(&mark).and_then(|(before, after)| Some((before, after.split_once('}')?)))
    {
        let name = format!("{URL_VARIABLE}{number}");
        let is_spelled =
            |it: &&str| !Vault::is_reference(it) && (it.is_empty() || escaped(it) != *it);
        let part = host.variable(&name).filter(is_spelled).map(str::to_owned);
        done.push_str(before.strip_suffix('$').unwrap_or(before));
        done.push_str(&part.unwrap_or_else(|| format!("${{{name}}}")));
        rest = tail;
    }
    done + rest
}

/// A value stays inside its slot: it can add no segment and no parameter.
fn fill_url<E>(
    url: &str,
    variable: impl Fn(Reference<'_>) -> Result<String, E>,
) -> Result<String, E> {
    template::replace(url, |reference| variable(reference).map(|value| escaped(&value)))
}

fn escaped(value: &str) -> String {
    let is_dots = value.bytes().all(|byte| byte == b'.');
    let each = |byte: u8| match byte {
        // Some servers decode a path before they resolve `..` in it.
        b'.' if is_dots => "%252E".to_owned(),
        b'-' | b'.' | b'_' | b'~' | b'=' | b':' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    value.bytes().map(each).collect()
}

fn parse(url: &str) -> Result<Address, SubjectError> {
    url.parse().map_err(|error: vetgate_net::NetError| bad(error.to_string()))
}

/// A slot in the origin would let the pin stand for any server, so its value is what is pinned.
fn with_origin_filled(url: &str, is_projects: bool, host: &Host) -> Result<String, SubjectError> {
    let mut url = url.to_owned();
    let is_past_origin = |start: &str| {
        start.split_once("://").is_some_and(|(_, rest)| rest.contains(['/', '?', '#']))
    };
    let mut from = 0;
    while let Some(at) = url.get(from..).and_then(|rest| rest.find("${")).map(|at| at + from) {
        let (start, rest) = url.split_at(at);
        let Some((inside, tail)) = rest.split_once('}').filter(|_| !is_past_origin(start)) else {
            break;
        };
        if is_projects {
            return Err(bad(
                "a project's URL must spell out its host, since looking up a name would give a variable's value away",
            ));
        }
        let value = template::replace(&format!("{inside}}}"), |it| value_of(it, host))?;
        from = at + value.len();
        url = format!("{start}{value}{tail}");
    }
    Ok(url.split('#').next().unwrap_or_default().to_owned())
}

fn value_of(reference: Reference<'_>, host: &Host) -> Result<String, SubjectError> {
    let value = host.variable(reference.name).map(str::trim).filter(|value| !value.is_empty());
    let value = value.or(reference.default).map(str::to_owned);
    value.ok_or_else(|| SubjectError::Unset(reference.name.to_owned()))
}

fn values_at(text: &str, secrets: Vec<Secret>) -> Vec<String> {
    secrets.into_iter().filter_map(|it| text.get(it.range).map(str::to_owned)).collect()
}

#[cfg(test)]
mod tests;
