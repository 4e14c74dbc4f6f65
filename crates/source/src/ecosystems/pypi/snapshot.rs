//! uv keeps no wheels, so the files that it unpacked from them are kept instead, with a digest.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use vetgate_files::{FileError, list_folder};
use vetgate_sign::digest_json;

use crate::archive;
use crate::hash::sha256_hex;
use crate::runtime::Python;
use crate::store::Job;

/// The snapshots of one artifact for one kind of Python. Each is named by its own SHA-256.
fn folder(python: &Python, job: &Job<'_>) -> PathBuf {
    let key = digest_json("archive/pypi", &json!([job.lock.digest(), job.builds, python.abi]));
    job.archives.join(key.hex())
}

pub(super) fn find(python: &Python, job: &Job<'_>) -> Result<Option<PathBuf>, FileError> {
    let is_sound = |path: &PathBuf| sha256_hex(path).is_ok_and(|sum| path.ends_with(sum + ".tgz"));
    Ok(list_folder(&folder(python, job), ".tgz")?.into_iter().find(is_sound))
}

pub(super) fn keep(
    python: &Python,
    is_wanted: impl Fn(&str) -> bool,
    job: &Job<'_>,
) -> Result<(), FileError> {
    let (folder, arriving) = (folder(python, job), job.scratch.join("snapshot"));
    let file = fs::File::create(&arriving).map_err(FileError::during("write", &arriving))?;
    archive::pack(job.tree, is_wanted, &file)?;
    let kept = folder.join(Path::new(&sha256_hex(&arriving)?).with_extension("tgz"));
    let moved = fs::create_dir_all(&folder).and_then(|()| vetgate_files::rename(&arriving, &kept));
    moved.map_err(FileError::during("write", &kept))
}
