//! The newest release of a package on npm or PyPI.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use vetgate_model::Ecosystem;
use vetgate_net::{Client, Limits, NetError, Request};

use crate::day_of;
use crate::settings::Sources;

const TIME: Duration = Duration::from_secs(120);
const LARGEST_REPLY: u64 = 128 << 20;

type Released = Result<Option<Timestamp>, String>;
type LookUp = fn(&Client, &Sources, &str) -> Released;

/// A package in any other registry is not looked up, and so shows no publisher to be active.
const LOOK_UPS: &[(Ecosystem, LookUp)] = &[(Ecosystem::Npm, on_npm), (Ecosystem::Pypi, on_pypi)];

#[derive(Deserialize)]
struct Packument {
    #[serde(default)]
    versions: BTreeMap<String, IgnoredAny>,
    /// Beside versions it has `created` and `modified`, which are no releases.
    time: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Project {
    /// The files of the latest version.
    urls: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    upload_time_iso_8601: Timestamp,
    #[serde(default)]
    yanked: bool,
}

fn look_up_for(purl: &str) -> Option<(LookUp, &str)> {
    let (ecosystem, name) = Ecosystem::of_purl(purl)?;
    Some((ecosystem.ability(LOOK_UPS)?, name))
}

/// Whether a refresh looks this package up.
pub(crate) fn has_registry(purl: &str) -> bool {
    look_up_for(purl).is_some()
}

/// `purl` is in its normal form.
pub(super) fn newest_release(
    client: &Client,
    sources: &Sources,
    purl: &str,
) -> Result<Option<Date>, String> {
    let Some((look_up, name)) = look_up_for(purl) else { return Ok(None) };
    Ok(look_up(client, sources, name)?.map(day_of))
}

fn on_npm(client: &Client, sources: &Sources, name: &str) -> Released {
    let found: Option<Packument> = get(client, &sources.npm, &name.replace('/', "%2f"))?;
    Ok(found.and_then(|Packument { versions, time }| {
        versions.keys().filter_map(|it| time.get(it)?.as_str()?.parse().ok()).max()
    }))
}

fn on_pypi(client: &Client, sources: &Sources, name: &str) -> Released {
    let found: Option<Project> = get(client, &sources.pypi, &format!("pypi/{name}/json"))?;
    let files = found.into_iter().flat_map(|it| it.urls).filter(|file| !file.yanked);
    Ok(files.map(|file| file.upload_time_iso_8601).max())
}

fn get<T: DeserializeOwned>(client: &Client, base: &str, path: &str) -> Result<Option<T>, String> {
    let url = format!("{}/{path}", base.trim().trim_end_matches('/'));
    let request = Request::get(url.parse().map_err(|it: NetError| it.to_string())?);
    let request = request.with_header("accept", "application/json");
    let response = client.send_retrying(&request, Limits::new(TIME, LARGEST_REPLY));
    let (response, address) = (response.map_err(|it| it.to_string())?, request.address());
    match response.status {
        404 => Ok(None),
        200 => serde_json::from_slice(&response.body)
            .map_err(|_| format!("{address} gives no release dates")),
        status => Err(format!("{address} answered with status {status}")),
    }
}
