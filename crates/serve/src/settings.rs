//! `gateway.toml`. Servers and their rules stay in `vetgate.toml`.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use vetgate_files::{FileError, read_text};
use vetgate_identity::UpstreamAuth;
use vetgate_model::rule::Rate;
use vetgate_model::text::{one_line, slip_in_line};
use vetgate_subject::Host;

pub const SETTINGS_FILE: &str = "gateway.toml";
const VERSION: u32 = 1;
const SIZE_LIMIT: u64 = 4 << 20;
const USUAL_MEGABYTES_IN_FLIGHT: usize = 64;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: u32,
    pub listen: SocketAddr,
    /// Where clients and browsers reach the gateway.
    pub public_url: Option<String>,
    /// Other origins whose pages may call the MCP endpoints.
    pub allowed_origins: Vec<String>,
    /// `sqlite:PATH`, `postgres://…` or `${VARIABLE}`.
    pub database: Option<String>,
    pub identity: vetgate_identity::Settings,
    /// By server.
    pub upstream: BTreeMap<String, UpstreamAuth>,
    pub policy: PolicySettings,
    pub limits: Limits,
    pub approvals: Approvals,
    /// With more tools than this for a user, the aggregate offers search in their place.
    pub most_listed_tools: usize,
    pub idle_seconds: u64,
    pub start_seconds: u64,
    pub audit_days: u32,
    /// The folder that relative paths start in.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySettings {
    /// Cedar files, or folders of them. Without any, the folder `policies`, if there is one.
    pub files: Vec<PathBuf>,
    pub defaults: bool,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(deserialize_with = "rate")]
    pub per_user: Option<Rate>,
    #[serde(deserialize_with = "rate")]
    pub per_server: Option<Rate>,
    #[serde(deserialize_with = "rate")]
    pub per_user_and_server: Option<Rate>,
    pub request_megabytes: usize,
    /// Of all open requests together. On one replica, as are the next three.
    pub in_flight_megabytes: Option<usize>,
    pub processes: usize,
    pub sessions_per_user: usize,
    pub open_requests_per_user: usize,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Approvals {
    /// How long a call stays open for its approval. Without it, that depends on who was told.
    pub hold_seconds: Option<u64>,
    pub expire_minutes: u64,
    /// A URL, or `${VARIABLE}`.
    pub webhook: Option<String>,
    /// `${VARIABLE}`.
    pub webhook_secret: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            listen: SocketAddr::from(([127, 0, 0, 1], 8741)),
            public_url: None,
            allowed_origins: Vec::new(),
            database: None,
            identity: <_>::default(),
            upstream: BTreeMap::new(),
            policy: PolicySettings::default(),
            limits: Limits::default(),
            approvals: Approvals::default(),
            most_listed_tools: 100,
            idle_seconds: 600,
            start_seconds: 30,
            audit_days: 400,
            folder: PathBuf::new(),
        }
    }
}

impl Default for PolicySettings {
    fn default() -> Self {
        Self { files: Vec::new(), defaults: true }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            per_user: None,
            per_server: None,
            per_user_and_server: None,
            request_megabytes: 16,
            in_flight_megabytes: None,
            processes: 200,
            sessions_per_user: 2000,
            open_requests_per_user: 4000,
        }
    }
}

impl Limits {
    /// One user gets half, which has to hold the largest request.
    pub(crate) fn megabytes_in_flight(&self) -> usize {
        let usual = USUAL_MEGABYTES_IN_FLIGHT.max(2 * self.request_megabytes);
        self.in_flight_megabytes.unwrap_or(usual)
    }
}

impl Default for Approvals {
    fn default() -> Self {
        Self { hold_seconds: None, expire_minutes: 60, webhook: None, webhook_secret: None }
    }
}

fn rate<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Rate>, D::Error> {
    String::deserialize(from)?
        .parse()
        .map(Some)
        .map_err(|why| serde::de::Error::custom(format!("a rate {why}")))
}

impl Settings {
    /// A missing file gives the defaults.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = read_text(path, SIZE_LIMIT)?.unwrap_or_default();
        let wrong = |span: Option<std::ops::Range<usize>>, problem: &str| {
            let line =
                text.get(..span.map_or(0, |it| it.start)).unwrap_or_default().matches('\n').count()
                    + 1;
            let fix = slip_in_line(&text, line).unwrap_or("see docs/gateway.md");
            FileError::malformed(path, format!("line {line}: {}; {fix}", one_line(problem, 400)))
        };
        // Neither error's own rendering is used, since it quotes the line, which may hold a secret.
        let document = toml_edit::Document::parse(text.as_str())
            .map_err(|it| wrong(it.span(), it.message()))?;
        let version = document.iter().find(|it| it.0.eq_ignore_ascii_case("version"));
        let version = version
            .and_then(|(_, it)| it.as_integer().or_else(|| it.as_str()?.trim().parse().ok()));
        if version.is_some_and(|it| it > VERSION.into()) {
            return Err(FileError::malformed(
                path,
                "its version is later than this vetgate reads; upgrade vetgate",
            ));
        }
        let settings = Self::unquoting(plain_keys(&text, document.as_table())).map_err(|it| {
            let problem = vetgate_secrets::Redactor::default().redact(it.message()).into_owned();
            wrong(it.span(), &problem)
        })?;
        let is_variable = |it: &String| variable_in(it).is_some();
        let problem = match &settings.approvals {
            _ if settings.version != VERSION => "`version` must be 1",
            Approvals { webhook: Some(_), webhook_secret, .. }
                if !webhook_secret.as_ref().is_some_and(is_variable) =>
            {
                "a `webhook` needs `webhook_secret = \"${VARIABLE}\"`, to sign with"
            }
            Approvals { expire_minutes: 0 | 10_081.., .. } => {
                "`expire_minutes` must be from 1 to 10080"
            }
            Approvals { hold_seconds: Some(3601..), .. } => "`hold_seconds` must be at most 3600",
            _ if !(1..=64).contains(&settings.limits.request_megabytes) => {
                "`request_megabytes` must be from 1 to 64"
            }
            _ if settings.limits.megabytes_in_flight() < 2 * settings.limits.request_megabytes => {
                "`in_flight_megabytes` must be at least twice `request_megabytes`"
            }
            _ if !(1..=86_400).contains(&settings.idle_seconds) => {
                "`idle_seconds` must be from 1 to 86400"
            }
            _ if !(1..=3600).contains(&settings.start_seconds) => {
                "`start_seconds` must be from 1 to 3600"
            }
            _ if settings.audit_days == 0 => "`audit_days` must be at least 1",
            _ => return Ok(Self { folder: path.parent().unwrap_or(path).to_owned(), ..settings }),
        };
        Err(FileError::malformed(path, problem))
    }

    /// Where a number or a switch stands in quotes, it is read again without them.
    fn unquoting(mut text: String) -> Result<Self, toml_edit::de::Error> {
        loop {
            let error = match toml_edit::de::from_str(&text) {
                Err(error) if error.message().starts_with("invalid type: string") => error,
                settled => return settled,
            };
            let span = error.span().unwrap_or_default();
            let typed = text.get(span.clone()).unwrap_or_default();
            let inner = typed.trim_matches(['"', '\'']).trim().to_ascii_lowercase();
            let is_plain = inner.parse::<u64>().is_ok() || inner.parse::<bool>().is_ok();
            if !is_plain || inner.len() == typed.len() {
                return Err(error);
            }
            // Padded, so that later errors keep their places.
            text.replace_range(
                span.clone(),
                &(inner.clone() + &" ".repeat(span.len().saturating_sub(inner.len()))),
            );
        }
    }

    /// The files and folders that are named for policy.
    pub(crate) fn policy_places(&self) -> Vec<PathBuf> {
        match self.policy.files.as_slice() {
            [] => vec![self.folder.join("policies")],
            files => files.iter().map(|it| self.folder.join(it)).collect(),
        }
    }

    /// Every Cedar file, in a fixed order. One that is named and missing stays, to be reported.
    pub fn policy_files(&self) -> Result<Vec<PathBuf>, FileError> {
        let mut files = Vec::new();
        for place in self.policy_places() {
            match place.is_dir() {
                true => files.extend(vetgate_files::list_folder(&place, ".cedar")?),
                false => files.extend((!self.policy.files.is_empty()).then_some(place)),
            }
        }
        Ok(files)
    }

    pub(crate) fn idle(&self) -> Duration {
        Duration::from_secs(self.idle_seconds)
    }
}

/// `text` with each bare key in lower case and with `_` for `-`, at the same offsets.
fn plain_keys(text: &str, table: &toml_edit::Table) -> String {
    fn visit(
        table: &dyn toml_edit::TableLike,
        are_names: bool,
        depth: usize,
        spans: &mut Vec<std::ops::Range<usize>>,
    ) {
        for (name, item) in table.iter() {
            spans.extend(table.key(name).and_then(toml_edit::Key::span).filter(|_| !are_names));
            let holds_names = depth == 0 && name.eq_ignore_ascii_case("upstream");
            item.as_table_like()
                .into_iter()
                .for_each(|inner| visit(inner, holds_names, depth + 1, spans));
        }
    }
    let (mut spans, mut plain) = (Vec::new(), text.to_owned());
    visit(table, false, 0, &mut spans);
    for span in spans {
        let key = text.get(span.clone()).unwrap_or_default().to_ascii_lowercase().replace('-', "_");
        plain.replace_range(span, &key);
    }
    plain
}

fn variable_in(text: &str) -> Option<&str> {
    text.trim()
        .strip_prefix("${")?
        .strip_suffix('}')
        .map(|name| name.strip_prefix("env:").unwrap_or(name))
}

/// `text`, or the value of the variable that it names.
pub(crate) fn filled(text: &str, host: &Host) -> Result<String, String> {
    let Some(name) = variable_in(text) else { return Ok(text.to_owned()) };
    let value = host.variable(name).filter(|it| !it.is_empty()).map(str::to_owned);
    value.ok_or_else(|| {
        format!("the variable {} is not set; set it where the gateway starts", one_line(name, 80))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Settings, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(SETTINGS_FILE), text).unwrap();
        Settings::read(&folder.path().join(SETTINGS_FILE)).map_err(|it| it.to_string())
    }

    #[test]
    fn keys_ignore_case_and_dashes_but_server_names_do_not() {
        let settings = read("\u{FEFF}Idle-Seconds = 7\r\n[Limits]\r\nPer-User = '5/min'\r\n[upstream.My-Api]\r\nAuth = 'login'\r\n").unwrap();
        assert_eq!(
            (settings.idle_seconds, settings.limits.per_user.unwrap().to_string()),
            (7, "5/minute".into())
        );
        assert_eq!(Vec::from_iter(settings.upstream.keys()), ["My-Api"]);
    }

    #[test]
    fn each_users_half_of_the_budget_holds_the_largest_request() {
        let budget = |text| read(text).map(|it| it.limits.megabytes_in_flight());
        assert_eq!(budget(""), Ok(64));
        assert_eq!(budget("limits.request_megabytes = 64"), Ok(128));
        assert_eq!(budget("limits.in_flight_megabytes = 32"), Ok(32));
        assert!(budget("limits.in_flight_megabytes = 31").unwrap_err().contains("at least twice"));
    }

    #[test]
    fn each_mistake_is_named_with_its_line_and_no_secret() {
        for (text, message) in [
            ("\nlisen = 'x'", "line 2: unknown field `lisen`"),
            ("[limits]\nper_user = 'fast'", "line 2: a rate must be"),
            ("version = 2\nnew = 1", "upgrade vetgate"),
            (
                "[approvals]\nwebhook = 'https://a.example'\nwebhook_secret = 'hunter2'",
                "needs `webhook_secret",
            ),
            ("database = postgres://u:hunter2@db/x", "line 1"),
        ] {
            let error = read(text).err().unwrap();
            assert!(error.contains(message) && !error.contains("hunter2"), "{error}");
        }
    }
}
