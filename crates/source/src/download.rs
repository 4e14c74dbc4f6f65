//! Downloading what is named by its SHA-256.

use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;
use vetgate_files::{Access, FileError, partial_for};
use vetgate_net::{Address, Lane, Request, Stream};

use crate::error::is_out_of_room;
use crate::hash::sha256_hex;
use crate::{SourceError, tool};

const SILENCE: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 5;

/// Whether a reply from `from` may send us on to `to`: never out of TLS, or onto this machine.
pub(crate) fn may_lead(from: &Address, to: &Address) -> bool {
    match to.is_loopback() {
        true => from.is_loopback(),
        false => to.is_encrypted() || to.has_origin_of(from),
    }
}

/// The reply at the end of any redirects. `authorization` goes to the first origin only.
pub(crate) fn get(
    first: &Address,
    accept: &str,
    authorization: Option<&str>,
) -> Result<(Stream, Address), SourceError> {
    let mut address = first.clone();
    for _ in 0..=MOST_REDIRECTS {
        // Digests are of the bytes as they are stored.
        let mut request = Request::get(address.clone()).with_header("accept-encoding", "identity");
        if let Some(value) = authorization.filter(|_| address.has_origin_of(first)) {
            request = request.with_secret_header("authorization", value)?;
        }
        let request = request.try_header("accept", accept)?;
        let reply = Lane::to(&address)?.open(&request, Some(SILENCE)).map_err(|it| it.error)?;
        let link = reply.header("location").filter(|_| (300..400).contains(&reply.status));
        let Some(next) = link.map(|link| address.join(link)).transpose()? else {
            return Ok((reply, address));
        };
        if !may_lead(&address, &next) {
            let (from, to) = (address.origin(), next.origin());
            return Err(SourceError::Unfetchable(format!(
                "{from} redirects to {to}, which is unsafe"
            )));
        }
        address = next;
    }
    Err(SourceError::Unfetchable(format!("{} redirects too often", first.origin())))
}

fn too_large(most: u64) -> String {
    format!("it is larger than {most} bytes")
}

/// Refuses by the size that is stated, before any of it is copied.
pub(crate) fn check_size(stated: u64, most: u64) -> Result<(), SourceError> {
    if stated > most { Err(SourceError::Unfetchable(too_large(most))) } else { Ok(()) }
}

/// Fails past `most` bytes, or after the time that any one step may take.
fn copy(from: impl Read, to: &mut impl io::Write, most: u64) -> io::Result<()> {
    const PIECE: u64 = 4 << 10;
    let (mut from, deadline) = (from.take(most + 1), Instant::now() + tool::TIME_LIMIT);
    let problem = loop {
        match io::copy(&mut (&mut from).take(PIECE), to) {
            Ok(_) if from.limit() == 0 => break too_large(most),
            Ok(0) => return Ok(()),
            Ok(_) if Instant::now() > deadline => break "it did not arrive in time".to_owned(),
            Ok(_) => {}
            Err(error) if is_out_of_room(&error) => return Err(error),
            Err(error) => break format!("the transfer broke off ({})", error.kind()),
        }
    };
    Err(io::Error::other(problem))
}

pub(crate) fn in_memory(content: impl Read, most: u64) -> Result<Vec<u8>, SourceError> {
    let mut bytes = Vec::new();
    copy(content, &mut bytes, most).map_err(|it| SourceError::Unfetchable(it.to_string()))?;
    Ok(bytes)
}

/// A new file in `folder` with all of `content`, and its SHA-256.
pub(crate) fn saved(
    content: impl Read,
    folder: &Path,
    most: u64,
) -> Result<(NamedTempFile, String), SourceError> {
    let file = partial_for(&folder.join("download"), Access::Private);
    let mut file = file.map_err(FileError::during("write in", folder))?;
    copy(content, &mut file, most).map_err(|error| match is_out_of_room(&error) {
        true => FileError::during("write in", folder)(error).into(),
        false => SourceError::Unfetchable(error.to_string()),
    })?;
    let sha256 = sha256_hex(file.path())?;
    Ok((file, sha256))
}

pub(crate) fn keep(file: NamedTempFile, path: &Path) -> Result<(), FileError> {
    vetgate_files::persist(file, path).map_err(FileError::during("write", path))
}
