//! A package from a git repository: one commit's files, and a lock of what they depend on.

pub(crate) mod export;
pub(crate) mod remote;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_files::{Access, FileError, partial_for};
use vetgate_model::fetch::{GitRequest, is_git_reference};
use vetgate_sign::digest_json;

use self::remote::Remote;
use crate::ecosystems::source_of;
use crate::error::if_full;
use crate::hash::{in_parallel, sha256_hex};
use crate::origin::Git;
use crate::store::Site;
use crate::store::walk::walk;
use crate::{BuildNeed, Lock, SourceError, archive, download, tool};

/// An annotated tag, exactly as git stores it. A signed one ends with its signature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GitTag {
    /// The name under which the repository lists it. The object names itself too.
    pub name: String,
    pub object: String,
}

impl GitTag {
    const LARGEST: usize = 64 << 10;

    pub(crate) fn is_of(&self, commit: &str) -> bool {
        is_git_reference(&self.name)
            && self.object.len() <= Self::LARGEST
            && self.object.starts_with(&format!("object {commit}\ntype commit\n"))
    }
}

/// A commit's files in the store, seen to be the ones that `origin` names.
pub(crate) struct Checkout {
    pub(crate) origin: Git,
    archive: PathBuf,
}

pub(crate) fn resolve(
    request: &GitRequest,
    may_build: &dyn Fn(&BuildNeed) -> bool,
    site: Site<'_>,
) -> Result<Lock, SourceError> {
    (site.progress)(&format!("Fetching {}", request.repository));
    let remote = Remote::new(&request.url, site.scratch)?;
    let (commit, tags) = remote.resolve(request.reference.as_deref())?;
    let folder = site.scratch.join("exported");
    export::write(&remote, &commit, request.subdirectory.as_deref(), &folder)?;
    let origin = Git {
        repository: request.repository.as_str().to_owned(),
        reference: request.reference.clone(),
        commit,
        subdirectory: request.subdirectory.clone(),
        files: digest_of(&folder)?,
        must_prepare: false,
        tags,
    };
    let checkout = Checkout::new(origin, site);
    checkout.keep(&folder, site)?;
    let (own, work) = (checkout.own_folder(&folder), tool::scratch_in(site.scratch)?);
    let source = source_of(request.packages.ecosystem);
    source.resolve_checkout(request, checkout, &own, work.path(), may_build, site.progress)
}

impl Checkout {
    /// Named by all three, so that a lock cannot pass one repository's files off as another's.
    fn new(origin: Git, site: Site<'_>) -> Self {
        let Git { repository, commit, files, .. } = &origin;
        let key = digest_json("archive/git", &json!([repository, commit, files]));
        Self { archive: site.archives.join(format!("{}.tgz", key.hex())), origin }
    }

    /// From the store, or else from the repository.
    pub(crate) fn of(
        origin: &Git,
        request: &GitRequest,
        site: Site<'_>,
    ) -> Result<Self, SourceError> {
        let checkout = Self::new(origin.clone(), site);
        let is_whole = |folder: &Path| digest_of(folder).is_ok_and(|it| it == origin.files);
        let (kept, fresh) = (site.scratch.join("kept"), site.scratch.join("exported"));
        if checkout.unpack(&kept).is_ok() && is_whole(&kept) {
            return Ok(checkout);
        }
        (site.progress)(&format!("Fetching {}", request.repository));
        let remote = Remote::new(&request.url, site.scratch)?;
        remote.fetch_commit(&origin.commit)?;
        export::write(&remote, &origin.commit, origin.subdirectory.as_deref(), &fresh)?;
        if !is_whole(&fresh) {
            return Err(SourceError::WrongArchive { package: format!("commit {}", origin.commit) });
        }
        checkout.keep(&fresh, site)?;
        Ok(checkout)
    }

    fn keep(&self, folder: &Path, site: Site<'_>) -> Result<(), FileError> {
        let file = partial_for(&site.archives.join("download"), Access::Private);
        let file = file.map_err(FileError::during("write in", site.archives))?;
        archive::pack(folder, |_| true, file.as_file()).map_err(if_full(site.archives))?;
        download::keep(file, &self.archive)
    }

    /// Writes the whole repository, since a build may read above its own folder.
    pub(crate) fn unpack(&self, folder: &Path) -> Result<(), FileError> {
        archive::unpack(&self.archive, folder)
    }

    fn own_folder(&self, whole: &Path) -> PathBuf {
        whole.join(self.origin.subdirectory.as_deref().unwrap_or_default())
    }
}

fn digest_of(folder: &Path) -> Result<String, FileError> {
    let files = in_parallel(&walk(folder)?, |file| {
        sha256_hex(&folder.join(&file.name)).map(|content| (file.name.clone(), content))
    })?;
    Ok(digest_json("checkout", &json!(files)).hex().to_owned())
}
