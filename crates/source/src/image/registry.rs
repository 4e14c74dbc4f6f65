//! The pulling half of the OCI distribution protocol. Whatever has a digest is checked against it.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use vetgate_files::read_text;
use vetgate_model::text::percent_encoded;
use vetgate_net::{Address, Stream};

use super::login::{bearer_parameter, login_in};
use crate::{SourceError, download};

const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";
const LARGEST_DOCUMENT: u64 = 4 << 20;
const HUB: &str = "docker.io";

pub(super) struct Registry<'a> {
    host: &'a str,
    repository: &'a str,
    base: Address,
    authorization: Option<String>,
}

impl<'a> Registry<'a> {
    /// As with Docker, a registry on loopback is spoken to without TLS.
    pub(super) fn of(name: &'a str) -> Result<Self, SourceError> {
        let (host, repository) = name.split_once('/').ok_or(SourceError::WrongLock)?;
        let reached = if host == HUB { "registry-1.docker.io" } else { host };
        let at = |scheme| format!("{scheme}://{reached}/v2/{repository}/").parse::<Address>();
        let base = if at("http")?.is_loopback() { at("http")? } else { at("https")? };
        Ok(Self { host, repository, base, authorization: None })
    }

    /// A manifest or an index, by tag or digest, and the digest of its bytes.
    pub(super) fn manifest(&mut self, reference: &str) -> Result<(Vec<u8>, String), SourceError> {
        self.document("manifests", reference)
    }

    pub(super) fn config(&mut self, digest: &str) -> Result<Value, SourceError> {
        let config = serde_json::from_slice(&self.document("blobs", digest)?.0);
        config.map_err(|_| self.problem("sent a document that is not JSON"))
    }

    pub(super) fn layer(
        &mut self,
        digest: &str,
        size: u64,
        folder: &Path,
    ) -> Result<NamedTempFile, SourceError> {
        // One byte too many is enough for the digest to tell.
        let most = size.saturating_add(1);
        let (file, sha256) = download::saved(self.get("blobs", digest)?.take(most), folder, most)?;
        self.check(digest, &format!("sha256:{sha256}")).map(|()| file)
    }

    fn document(&mut self, kind: &str, reference: &str) -> Result<(Vec<u8>, String), SourceError> {
        let bytes = body_of(self.get(kind, reference)?)?;
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&bytes)));
        if reference.contains(':') {
            self.check(reference, &digest)?;
        }
        Ok((bytes, digest))
    }

    fn check(&self, asked: &str, found: &str) -> Result<(), SourceError> {
        let package = format!("{}/{}@{asked}", self.host, self.repository);
        (asked == found).then_some(()).ok_or(SourceError::WrongArchive { package })
    }

    fn problem(&self, what: &str) -> SourceError {
        SourceError::Unfetchable(format!("{} {what}", self.host))
    }

    fn get(&mut self, kind: &str, reference: &str) -> Result<Stream, SourceError> {
        let address = self.base.join(&format!("{kind}/{reference}"))?;
        let accept = if kind == "manifests" { MANIFEST_TYPES } else { "*/*" };
        let (mut reply, from) = download::get(&address, accept, self.authorization.as_deref())?;
        // Only the registry itself may ask for a login. A token can also run out between layers.
        if reply.status == 401 && from.has_origin_of(&address) {
            self.authorization =
                self.answer(reply.header("www-authenticate").unwrap_or_default())?;
            reply = download::get(&address, accept, self.authorization.as_deref())?.0;
        }
        let name = self.repository;
        match reply.status {
            200 => Ok(reply),
            401 | 403 => Err(self.problem(&format!("has no {name}, or wants `docker login`"))),
            404 => Err(self.problem(&format!("has no {reference} of {name}"))),
            status => Err(self.problem(&format!("answered with status {status}"))),
        }
    }

    /// The `Authorization` that meets a challenge.
    fn answer(&self, challenge: &str) -> Result<Option<String>, SourceError> {
        let login = stored_login(self.host, self.repository).map(|it| format!("Basic {it}"));
        let Some(realm) = bearer_parameter(challenge, "realm") else { return Ok(login) };
        let mark = if realm.contains('?') { '&' } else { '?' };
        let mut url = format!("{realm}{mark}scope=repository:{}:pull", self.repository);
        url.extend(
            bearer_parameter(challenge, "service")
                .map(|it| format!("&service={}", percent_encoded(&it, b"-._:"))),
        );
        let address: Address = url.parse()?;
        if !download::may_lead(&self.base, &address) {
            return Err(self.problem("names a token service that is unsafe to use"));
        }
        let mut reply = download::get(&address, "application/json", login.as_deref())?.0;
        // A login that has lapsed must not bar a public image.
        if reply.status != 200 && login.is_some() {
            reply = download::get(&address, "application/json", None)?.0;
        }
        let granted: Value = serde_json::from_slice(&body_of(reply)?).unwrap_or_default();
        let token = ["token", "access_token"].iter().find_map(|key| granted.get(key)?.as_str());
        Ok(token.map(|token| format!("Bearer {token}")))
    }
}

fn body_of(reply: Stream) -> Result<Vec<u8>, SourceError> {
    download::in_memory(reply, LARGEST_DOCUMENT)
}

/// `user:password` in Base64, where `docker login` or `podman login` wrote it into a file.
fn stored_login(host: &str, repository: &str) -> Option<String> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let docker = variable("DOCKER_CONFIG").or_else(|| Some(std::env::home_dir()?.join(".docker")));
    let files = [
        variable("REGISTRY_AUTH_FILE"),
        docker.map(|folder| folder.join("config.json")),
        variable("XDG_RUNTIME_DIR").map(|folder| folder.join("containers/auth.json")),
    ];
    let read = |path: PathBuf| read_text(&path, 1 << 20).ok()?;
    login_in(&Vec::from_iter(files.into_iter().flatten().filter_map(read)), host, repository)
}
