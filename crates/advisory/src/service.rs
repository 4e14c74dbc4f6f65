//! Asking an OSV API. Only ecosystems, names, versions and advisory ids are sent.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use vetgate_net::{Address, Client, Limits, NetError, Request};

use crate::osv::{self, LARGEST_RECORD, Parsed, is_id, normal_name, osv_name};
use crate::{AdvisoryError, Listed};

pub const DEFAULT_SERVICE: &str = "https://api.osv.dev";
/// For all requests of one look-up together.
pub const DEFAULT_TIME: Duration = Duration::from_secs(15);

/// The most that OSV takes at once.
const BATCH: usize = 1000;
const MOST_PAGES: usize = 20;
const MOST_IDS: usize = 10_000;
const THREADS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Service {
    Off,
    Osv { base: Address, time: Duration },
}

impl Service {
    /// `off`, or a URL. Nothing, or an empty text, means [`DEFAULT_SERVICE`].
    pub fn from_setting(setting: Option<&str>) -> Result<Self, AdvisoryError> {
        let setting = setting.map(str::trim).filter(|it| !it.is_empty()).unwrap_or(DEFAULT_SERVICE);
        if setting.eq_ignore_ascii_case("off") {
            return Ok(Self::Off);
        }
        let bad = |error: NetError| AdvisoryError::BadService(error.to_string());
        let base: Address = setting.parse().map_err(bad)?;
        if !base.is_safe_for_secrets() {
            return Err(bad(NetError::BadUrl("must use https, unless it is on this machine")));
        }
        Ok(Self::Osv { base, time: DEFAULT_TIME })
    }

    #[must_use]
    pub fn within(self, time: Duration) -> Self {
        match self {
            Self::Off => Self::Off,
            Self::Osv { base, .. } => Self::Osv { base, time },
        }
    }
}

/// What a service said about one package.
#[derive(Clone, Default)]
pub(crate) struct Hits {
    /// Each advisory's id, and when it was changed.
    pub(crate) ids: BTreeMap<String, Option<Timestamp>>,
    /// Its last page was read.
    pub(crate) is_whole: bool,
}

#[derive(Deserialize)]
struct Page {
    results: Vec<PageResult>,
}

#[derive(Deserialize)]
struct PageResult {
    vulns: Option<Vec<Hit>>,
    #[serde(alias = "nextPageToken")]
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Hit {
    id: String,
    modified: Option<Timestamp>,
}

pub(crate) struct Exchange<'a> {
    base: &'a Address,
    client: Client,
    limits: Limits,
}

impl<'a> Exchange<'a> {
    pub(crate) fn new(base: &'a Address, time: Duration) -> Self {
        Self { base, client: Client::default(), limits: Limits::new(time, LARGEST_RECORD) }
    }

    /// Fills `hits`, which is as long as `packages`, as far as the service answers.
    pub(crate) fn query(&self, packages: &[Listed], hits: &mut [Hits]) -> Result<(), String> {
        let mut ids = 0;
        for (packages, hits) in packages.chunks(BATCH).zip(hits.chunks_mut(BATCH)) {
            let mut open: Vec<_> = packages.iter().map(query_for).zip(hits).collect();
            for _ in 0..MOST_PAGES {
                ids += self.next_page(&mut open, MOST_IDS - ids)?;
                open.retain(|(_, hits)| !hits.is_whole);
                if open.is_empty() {
                    break;
                }
            }
            if !open.is_empty() {
                return Err(self.fault(&format!("has more than {MOST_PAGES} pages of results")));
            }
        }
        Ok(())
    }

    /// Says how many ids the page named, which may be at most `room`.
    fn next_page(&self, open: &mut [(Value, &mut Hits)], room: usize) -> Result<usize, String> {
        let body = json!({"queries": open.iter().map(|it| &it.0).collect::<Vec<_>>()});
        let reply = self.send(&Request::post(self.address("querybatch")?).with_json(&body))?;
        let page = serde_json::from_slice::<Page>(&reply).ok().filter(|page| {
            page.results.len() == open.len() && page.hits().all(|hit| is_id(&hit.id))
        });
        let page = page.ok_or_else(|| self.fault("did not answer as an OSV API does"))?;
        let ids = page.hits().count();
        if ids > room {
            return Err(self.fault(&format!("names more than {MOST_IDS} advisories")));
        }
        for ((query, hits), result) in open.iter_mut().zip(page.results) {
            hits.ids.extend(result.vulns.into_iter().flatten().map(|it| (it.id, it.modified)));
            let token = result.next_page_token.filter(|it| !it.is_empty());
            hits.is_whole = token.is_none();
            if let Some(query) = query.as_object_mut() {
                query.insert("page_token".to_owned(), json!(token));
            }
        }
        Ok(ids)
    }

    /// Each of `ids`, or why it could not be had.
    pub(crate) fn records(&self, ids: &BTreeSet<&str>) -> Vec<Result<Parsed, String>> {
        let ids = Vec::from_iter(ids);
        let fetch = |part: &[&&str]| part.iter().map(|id| self.record(id)).collect::<Vec<_>>();
        std::thread::scope(|scope| {
            let parts = ids.chunks(ids.len().div_ceil(THREADS).max(1));
            let running: Vec<_> = parts.map(|part| scope.spawn(|| fetch(part))).collect();
            let done = running.into_iter().map(|thread| thread.join());
            done.flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    fn record(&self, id: &str) -> Result<Parsed, String> {
        let reply = self.send(&Request::get(self.address(&format!("vulns/{id}"))?))?;
        let parsed = osv::parse(reply).ok().filter(|it| it.id == id);
        parsed.ok_or_else(|| self.fault(&format!("sent no readable record of {id}")))
    }

    fn address(&self, call: &str) -> Result<Address, String> {
        let folder = self.base.path().trim_end_matches('/').trim_end_matches("/v1");
        self.base.with_path(&format!("{folder}/v1/{call}")).map_err(|error| error.to_string())
    }

    fn send(&self, request: &Request) -> Result<Vec<u8>, String> {
        let reply = self.client.send_retrying(request, self.limits).map_err(|it| it.to_string())?;
        match reply.status {
            200 => Ok(reply.body),
            status => Err(self.fault(&format!("answered with status {status}"))),
        }
    }

    fn fault(&self, what: &str) -> String {
        format!("{} {what}", self.base.origin())
    }
}

impl Page {
    fn hits(&self) -> impl Iterator<Item = &Hit> {
        self.results.iter().flat_map(|result| result.vulns.iter().flatten())
    }
}

fn query_for(Listed { ecosystem, name, version, .. }: &Listed) -> Value {
    let name = normal_name(*ecosystem, name);
    json!({"package": {"ecosystem": osv_name(*ecosystem), "name": name}, "version": version})
}
