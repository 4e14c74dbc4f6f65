//! The registry that npm would ask for a package, and the credentials that it would send.
//!
//! npm lists its settings without secrets, so those are read from where npm reads them.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use base64::prelude::*;
use serde_json::Value;
use url::Url;
use vetgate_model::PackageRequest;
use vetgate_source::registry::{NpmSettings, npm_settings};

use crate::site::{Site, basic, no_settings};

const LARGEST_FILE: u64 = 1 << 20;

type Settings = BTreeMap<String, String>;

pub(super) fn site_for(request: &PackageRequest, deadline: Instant) -> Result<Site, String> {
    let told = npm_settings(request, deadline).map_err(|error| no_settings("npm", &error))?;
    let settings = all_settings(&told, &request.indexes)?;
    let scope = request.main.name.split_once('/').map(|(scope, _)| format!("{scope}:registry"));
    let registry = scope.and_then(|key| settings.get(&key)).or_else(|| settings.get("registry"));
    let registry = registry.ok_or("npm names no registry; check its settings")?;
    Site::new(registry, authorization(&settings, registry), deadline)
}

/// Later sources overrule earlier ones.
fn all_settings(told: &NpmSettings, options: &[String]) -> Result<Settings, String> {
    let listed = |key| told.listed.get(key).and_then(Value::as_str);
    let mut settings = Settings::new();
    for file in ["globalconfig", "userconfig"] {
        let unreadable = || format!("npm's {file} file cannot be read; check its settings");
        let path = Path::new(listed(file).ok_or_else(unreadable)?);
        // Naming /dev/null is a common way to have no such file.
        if path.is_file() {
            let text = vetgate_files::read_text(path, LARGEST_FILE).map_err(|_| unreadable())?;
            let text = text.unwrap_or_default();
            settings.extend(text.lines().filter_map(|line| setting_in(line, &told.variables)));
        }
    }
    settings.extend(told.variables.iter().filter_map(setting_from_variable));
    let options = options.iter().filter_map(|it| it.strip_prefix("--")?.split_once('='));
    let listed = told.listed.as_object().into_iter().flatten();
    let listed = listed.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)));
    settings.extend(options.chain(listed).map(|(key, value)| (key.to_owned(), value.to_owned())));
    Ok(settings)
}

pub(crate) fn setting_in(line: &str, variables: &Settings) -> Option<(String, String)> {
    let (key, value) = line.split_once('=').filter(|_| !line.trim().starts_with([';', '#']))?;
    let plain = |text: &str| {
        let text = text.trim();
        let quoted = ['"', '\''].iter().find_map(|it| text.strip_prefix(*it)?.strip_suffix(*it));
        let bare = text.split([';', '#']).next().unwrap_or_default().trim();
        expanded(quoted.unwrap_or(bare), variables)
    };
    Some((plain(key), plain(value)))
}

/// `${NAME}` stays if there is no such variable; `${NAME?}` becomes empty.
fn expanded(text: &str, variables: &Settings) -> String {
    let mut pieces = text.split("${");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let replaced = piece.split_once('}').and_then(|(name, rest)| {
            let value = variables.get(name.trim_end_matches('?')).map(String::as_str);
            Some(format!("{}{rest}", value.or(name.ends_with('?').then_some(""))?))
        });
        done + &replaced.unwrap_or_else(|| format!("${{{piece}"))
    })
}

fn setting_from_variable((name, value): (&String, &String)) -> Option<(String, String)> {
    let (prefix, key) = name.split_at_checked("npm_config_".len())?;
    let key = if key.starts_with("//") { key.to_owned() } else { key.to_ascii_lowercase() };
    (prefix.eq_ignore_ascii_case("npm_config_") && !value.is_empty()).then(|| (key, value.clone()))
}

/// As in npm, credentials are for a host and a path, and the longest path that fits counts.
pub(crate) fn authorization(settings: &Settings, registry: &str) -> Option<String> {
    let url = Url::parse(registry).ok()?;
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    let mut place = format!("{}{port}{}", url.host_str()?, url.path().trim_end_matches('/'));
    loop {
        for ending in ["/", ""] {
            let get = |key| settings.get(&format!("//{place}{ending}:{key}"));
            let login = || {
                let password = BASE64_STANDARD.decode(get("_password")?).ok()?;
                Some(basic(get("username")?.as_bytes(), &password))
            };
            let given =
                |key, kind| get(key).filter(|it| !it.is_empty()).map(|it| format!("{kind} {it}"));
            let found = given("_authToken", "Bearer").or(given("_auth", "Basic")).or_else(login);
            if found.is_some() {
                return found;
            }
        }
        place.truncate(place.rfind('/')?);
    }
}
