//! Asking an MCP registry for one listing.

use std::time::Duration;

use vetgate_model::text::percent_encoded;
use vetgate_net::{Address, Client, Limits, Request};

use crate::{Listing, RegistryError, shown};

pub const REGISTRY_VARIABLE: &str = "VETGATE_MCP_REGISTRY";
const OFFICIAL: &str = "https://registry.modelcontextprotocol.io";
const PATIENCE: Duration = Duration::from_secs(10);
pub(crate) const LARGEST_LISTING: u64 = 1 << 20;

/// Making one does no I/O.
pub struct Service {
    setting: String,
    client: Client,
}

impl Service {
    /// `setting` is the value of [`REGISTRY_VARIABLE`]: a URL, or `off`.
    pub fn new(setting: Option<&str>) -> Self {
        let setting = setting.map(str::trim).filter(|it| !it.is_empty()).unwrap_or(OFFICIAL);
        Self { setting: setting.trim_end_matches('/').to_owned(), client: Client::default() }
    }

    /// `None` if the registry does not list that version. `latest` is a version too.
    pub fn listing(&self, name: &str, version: &str) -> Result<Option<Listing>, RegistryError> {
        if self.setting.eq_ignore_ascii_case("off") {
            return Err(RegistryError::Off);
        }
        let url = format!(
            "{}/v0.1/servers/{}/versions/{}",
            self.setting,
            percent_encoded(name, b"-._"),
            percent_encoded(version, b"-._")
        );
        let address = url.parse().ok().filter(Address::is_safe_for_secrets);
        let request = Request::get(address.ok_or(RegistryError::BadService)?);
        let reply = self.client.send_retrying(&request, Limits::new(PATIENCE, LARGEST_LISTING))?;
        let listing = match reply.status {
            200 => Listing::parse(&String::from_utf8_lossy(&reply.body))?,
            404 => return Ok(None),
            status => {
                return Err(RegistryError::BadReply(format!("answered with status {status}")));
            }
        };
        if listing.name != name || (version != "latest" && listing.version != version) {
            let other = shown(&format!("{}@{}", listing.name, listing.version));
            return Err(RegistryError::BadReply(format!("answered with another listing, {other}")));
        }
        Ok(Some(listing))
    }
}
