//! An MCP bundle: a zip archive with a `manifest.json`, pinned by its SHA-256.

mod loaders;
mod manifest;
mod template;
pub(crate) mod zip;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use vetgate_files::{FileError, Scratch};
use vetgate_model::fetch::BundleRequest;
use vetgate_net::Address;

pub(crate) use self::manifest::{Layout, Manifest};
pub use self::template::{Setting, Template};
use crate::error::if_full;
use crate::hash::sha256_hex;
use crate::origin::{Bundle, Origin};
use crate::store::Site;
use crate::{Lock, SourceError, download};

const LARGEST: u64 = 1 << 30;

/// What is needed to write a bundle's entry.
pub struct BundleFacts {
    pub sha256: String,
    /// Its `user_config`.
    pub settings: BTreeMap<String, Setting>,
}

/// Reads a bundle without keeping it. None of its code runs.
pub fn inspect_bundle(request: &BundleRequest) -> Result<BundleFacts, SourceError> {
    let scratch = Scratch::new_in(&std::env::temp_dir())?;
    let (archive, sha256) = fetch(request, request.sha256.as_deref(), scratch.path())?;
    let tree = scratch.path().join("tree");
    let manifest = unpack(&archive, request, &tree)?;
    manifest.layout(&tree)?;
    Ok(BundleFacts { sha256, settings: manifest.user_config })
}

pub(crate) fn resolve(request: &BundleRequest, site: Site<'_>) -> Result<Lock, SourceError> {
    (site.progress)("Reading the bundle");
    let (archive, sha256) = fetch(request, request.sha256.as_deref(), site.archives)?;
    let (name, version) = unpack(&archive, request, site.tree)?.name_and_version();
    Lock::of(Some(Origin::Bundle(Bundle { name, version, sha256 })), Vec::new(), None)
}

pub(crate) fn install(
    origin: &Bundle,
    request: &BundleRequest,
    site: Site<'_>,
) -> Result<Layout, SourceError> {
    (site.progress)("Unpacking the bundle");
    let (archive, _) = fetch(request, Some(&origin.sha256), site.archives)?;
    let manifest = unpack(&archive, request, site.tree)?;
    if manifest.name_and_version() != (origin.name.clone(), origin.version.clone()) {
        return Err(SourceError::WrongLock);
    }
    manifest.layout(site.tree)
}

/// The archive in `folder`, and its SHA-256. One that is there already is not fetched again.
fn fetch(
    request: &BundleRequest,
    expected: Option<&str>,
    folder: &Path,
) -> Result<(PathBuf, String), SourceError> {
    let path_of = |sha256: &str| folder.join(format!("{sha256}.mcpb"));
    if let Some(kept) = expected.filter(|it| sha256_hex(&path_of(it)).is_ok_and(|now| now == *it)) {
        return Ok((path_of(kept), kept.to_owned()));
    }
    let (file, sha256) = if request.is_url() {
        let address: Address = request.location.parse()?;
        match download::get(&address, "*/*", None)?.0 {
            reply if reply.status == 200 => {
                let stated = reply.header("content-length").and_then(|it| it.parse().ok());
                download::check_size(stated.unwrap_or_default(), LARGEST)?;
                download::saved(reply, folder, LARGEST)?
            }
            reply => {
                let problem = format!("{address} answered with status {}", reply.status);
                return Err(SourceError::Unfetchable(problem));
            }
        }
    } else {
        let path = Path::new(&request.location);
        if !path.is_file() {
            return Err(FileError::malformed(path, "there is no such file; name the bundle").into());
        }
        download::check_size(path.metadata().map_or(0, |it| it.len()), LARGEST)?;
        download::saved(
            File::open(path).map_err(FileError::during("read", path))?,
            folder,
            LARGEST,
        )?
    };
    if expected.is_some_and(|expected| expected != sha256) {
        return Err(SourceError::WrongArchive { package: name_of(request) });
    }
    download::keep(file, &path_of(&sha256))?;
    Ok((path_of(&sha256), sha256))
}

fn name_of(request: &BundleRequest) -> String {
    crate::error::shown(&crate::tool::without_keys(&request.location))
}

fn unpack(archive: &Path, request: &BundleRequest, tree: &Path) -> Result<Manifest, SourceError> {
    zip::unpack(archive, tree)
        .map_err(FileError::during("unpack", Path::new(&name_of(request))))
        .map_err(if_full(tree))?;
    Manifest::read(tree)
}
