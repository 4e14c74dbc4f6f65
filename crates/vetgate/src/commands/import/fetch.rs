//! Reading a source. Nothing in it is believed yet.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use vetgate_net::{Address, Client, Limits, Request};
use vetgate_state::imports::{Bundle, MOST_BYTES, Source, Transport};

use super::git;
use super::source::{is_remote, tidy_subfolder};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(180);
const MOST_REDIRECTS: usize = 5;

/// `source` may come from a cloned project's list, so it is checked here.
pub(super) fn fetch(source: &Source, base: &Path) -> Result<Bundle> {
    let subfolder = source.subfolder.as_deref().map(tidy_subfolder).transpose()?.flatten();
    let (location, path) = (&source.location, base.join(&source.location));
    match source.kind {
        Transport::Git => {
            let repository = if is_remote(location) { location.as_ref() } else { path.as_os_str() };
            git::read(repository, source.git_ref.as_deref(), subfolder.as_deref())
        }
        Transport::Url => {
            let address: Address = location.parse()?;
            let name = address.to_string();
            Ok(Bundle::from_export(Path::new(&name), download(address)?)?)
        }
        Transport::Path => {
            let path = subfolder.map_or(path.clone(), |it| path.join(it));
            if path.is_dir() {
                return Ok(Bundle::from_folder(&path)?);
            }
            let bytes = vetgate_files::read_bytes(&path, MOST_BYTES)?;
            let bytes = bytes.ok_or_else(|| {
                anyhow!("{}: no such file or folder; check the path", path.display())
            })?;
            Ok(Bundle::from_export(&path, bytes)?)
        }
    }
}

fn download(mut address: Address) -> Result<Vec<u8>> {
    let (client, limits) = (Client::default(), Limits::new(TIME_LIMIT, MOST_BYTES));
    for _ in 0..=MOST_REDIRECTS {
        let response = client.send_retrying(&Request::get(address.clone()), limits)?;
        let next = match (response.status, response.header("location")) {
            (200, _) => return Ok(response.body),
            (301..=303 | 307 | 308, Some(location)) => address.join(location)?,
            (status, _) => bail!("{address} answered with status {status}"),
        };
        if (address.is_encrypted() && !next.is_encrypted())
            || (next.is_loopback() && !address.is_loopback())
        {
            bail!("{address} redirects to {next}, which is unencrypted or on this machine");
        }
        address = next;
    }
    bail!("{address} redirects more than {MOST_REDIRECTS} times")
}
