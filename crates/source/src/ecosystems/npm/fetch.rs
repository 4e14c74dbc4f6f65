//! Getting archives through npm, and keeping them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::Sha512;
use vetgate_files::{FileError, list_folder};
use vetgate_model::PackageRequest;
use vetgate_sign::digest_json;

use super::tree::Package;
use super::{cache_in, is_name, is_version, npm};
use crate::error::shown;
use crate::hash::{in_parallel, of_file};
use crate::store::Job;
use crate::store::walk::{Kind, walk};
use crate::{SourceError, tool};

/// Windows allows a command line 8,191 characters.
const AT_ONCE: usize = if cfg!(windows) { 80 } else { 1000 };

/// Named by package as well as content, so that a lock cannot pass one kept archive off as another.
pub(super) fn kept_path(package: &Package, job: &Job<'_>) -> PathBuf {
    let key = digest_json("archive/npm", &json!([package.label(), package.integrity]));
    job.archives.join(format!("{}.tgz", key.hex()))
}

/// Sees to it that each package's archive is kept, and has the locked digest.
pub(super) fn keep(packages: &[(&str, &Package)], job: &Job<'_>) -> Result<(), SourceError> {
    let mut absent: BTreeMap<_, _> =
        packages.iter().map(|it| (kept_path(it.1, job), it.1)).collect();
    absent.retain(|path, it| !of_file::<Sha512>(path).is_ok_and(|sum| Some(sum) == it.sha512()));
    if absent.is_empty() {
        return Ok(());
    }
    (job.progress)(&format!("Downloading {} of {} packages", absent.len(), packages.len()));
    let folder = tool::scratch_in(job.scratch)?;
    let labels: Vec<_> = absent.values().map(|package| package.label()).collect();
    for labels in labels.chunks(AT_ONCE) {
        let mut command = npm(job.request, folder.path())?;
        tool::run(command.args(["cache", "add"]).args(labels))?.or_fail("download with npm")?;
    }
    // Finding archives by their content assumes nothing about how npm arranges its cache.
    let cache = cache_in(folder.path());
    let mut files = walk(&cache)?;
    files.retain(|file| file.kind == Kind::File);
    let by_digest = in_parallel(&files, |file| {
        let path = cache.join(&file.name);
        of_file::<Sha512>(&path).map(|digest| (Some(digest), path))
    })?;
    let by_digest: BTreeMap<_, _> = by_digest.into_iter().collect();
    let arriving = folder.path().join("arriving");
    for (kept, package) in absent {
        let wrong = || SourceError::WrongArchive { package: package.label() };
        let found = by_digest.get(&package.sha512()).ok_or_else(wrong)?;
        let moved =
            fs::copy(found, &arriving).and_then(|_| vetgate_files::rename(&arriving, &kept));
        moved.map_err(FileError::during("write", &kept))?;
    }
    Ok(())
}

/// The SHA-512 of a package for which the registry lists only SHA-1, or nothing.
pub(super) fn integrity_of(
    package: &Package,
    request: &PackageRequest,
    folder: &Path,
) -> Result<String, SourceError> {
    let label = shown(&package.label());
    let unlockable =
        || SourceError::Unlockable(format!("`{label}` has no archive in the registry"));
    if !is_name(&package.name) || !is_version(&package.version) {
        return Err(unlockable());
    }
    let into = tool::scratch_in(folder)?;
    let mut command = npm(request, folder)?;
    command.arg("pack").arg(package.label()).current_dir(into.path());
    command.arg("--pack-destination").arg(into.path());
    tool::run(&mut command)?.or_fail(&format!("download {label} with npm"))?;
    let archive = list_folder(into.path(), ".tgz")?.pop().ok_or_else(unlockable)?;
    Ok(format!("sha512-{}", BASE64_STANDARD.encode(of_file::<Sha512>(&archive)?)))
}
