//! The sheets, revocations and locks that sit beside one layer's `vetgate.toml`.

use std::path::{Path, PathBuf};

use serde_json::json;
use vetgate_files::list_folder;
use vetgate_model::{Artifact, Digest, ServerId, Sheet};
use vetgate_sign::Signer;
use vetgate_source::Lock;

use crate::places::short_key;
use crate::signed::{finish_pair, write_signed};
use crate::{Layer, Revocation, StateError};

#[derive(Clone, Debug)]
pub struct Archive {
    pub folder: PathBuf,
    /// The project that it belongs to. `None` for the user's and the system's.
    pub project: Option<PathBuf>,
}

impl Archive {
    pub(crate) fn new(layer: Layer, folder: &Path) -> Self {
        match layer {
            Layer::Project => {
                Self { folder: folder.join(".vetgate"), project: Some(folder.to_owned()) }
            }
            Layer::System | Layer::User => Self { folder: folder.to_owned(), project: None },
        }
    }

    pub fn write_sheet(&self, sheet: &Sheet, signer: &Signer) -> Result<PathBuf, StateError> {
        let subject = &sheet.subject;
        let path = self.path("sheets", &subject.server, &subject.artifact, &subject.launch_digest);
        write_signed(&path, sheet, signer).map(|()| path)
    }

    pub fn write_revocation(
        &self,
        revocation: &Revocation,
        signer: &Signer,
    ) -> Result<PathBuf, StateError> {
        let Revocation { server, artifact, launch_digest, .. } = revocation;
        let path = self.path("revocations", server, artifact, launch_digest);
        write_signed(&path, revocation, signer).map(|()| path)
    }

    /// Gives each revocation whose writer was killed its `.sig`, the only name that an export knows.
    pub fn finish_revocations(&self) -> Result<(), StateError> {
        let paths = list_folder(&self.folder.join("revocations"), ".json")?;
        paths.iter().try_for_each(|path| finish_pair(path))
    }

    pub fn write_lock(&self, server: &ServerId, lock: &Lock) -> Result<PathBuf, StateError> {
        let path = self.lock_path(server, &lock.artifact(&[]), &lock.digest());
        lock.write(&path)?;
        Ok(path)
    }

    /// The lock of `artifact`, if it is here. A lock that is not the artifact's own is an error.
    pub fn lock_of(
        &self,
        server: &ServerId,
        artifact: &Artifact,
    ) -> Result<Option<Lock>, StateError> {
        let Some(digest) = artifact.lock() else { return Ok(None) };
        let path = self.lock_path(server, artifact, digest);
        match Lock::read(&path)? {
            Some(lock) if lock.digest() != *digest => {
                let problem =
                    "it was edited: it is not the lock that was graded; restore it from git";
                Err(vetgate_files::FileError::malformed(&path, problem).into())
            }
            lock => Ok(lock),
        }
    }

    /// The files whose names say that they are sheets about `server`.
    pub fn sheets_about(&self, server: &ServerId) -> Result<Vec<PathBuf>, StateError> {
        self.files_about("sheets", &[server.slug()])
    }

    pub fn locks_about(&self, server: &ServerId) -> Result<Vec<PathBuf>, StateError> {
        self.files_about("locks", &[server.slug()])
    }

    /// Files are found by the start of their names, so that a gate reads only its own server's.
    pub(crate) fn files_about(
        &self,
        kind: &str,
        slugs: &[String],
    ) -> Result<Vec<PathBuf>, StateError> {
        let mut paths = list_folder(&self.folder.join(kind), ".json")?;
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            slugs.iter().any(|slug| name.strip_prefix(slug).is_some_and(|it| it.starts_with('.')))
        });
        Ok(paths)
    }

    pub fn all_sheets(&self) -> Result<Vec<PathBuf>, StateError> {
        Ok(list_folder(&self.folder.join("sheets"), ".json")?)
    }

    fn path(&self, kind: &str, server: &ServerId, artifact: &Artifact, launch: &Digest) -> PathBuf {
        self.named(kind, server, artifact, &json!([server, artifact.digest, launch]))
    }

    fn lock_path(&self, server: &ServerId, artifact: &Artifact, lock: &Digest) -> PathBuf {
        self.named("locks", server, artifact, &json!(lock))
    }

    fn named(
        &self,
        kind: &str,
        server: &ServerId,
        artifact: &Artifact,
        key: &serde_json::Value,
    ) -> PathBuf {
        let tame = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
        let version: String =
            artifact.version().unwrap_or("local").chars().map(tame).take(40).collect();
        self.folder.join(kind).join(format!("{}.{version}.{}.json", server.slug(), short_key(key)))
    }
}
