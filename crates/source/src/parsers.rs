//! This crate's parsers without the programs and hosts that feed them, for `crates/fuzz`.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use vetgate_files::FileError;

use crate::ecosystems::{npm, pypi};
use crate::unpack::Sink;
use crate::{CodeMap, Newest, SourceError, archive, bundle, git, image};

pub fn unpack_tarball(archive: &Path, folder: &Path) -> Result<(), FileError> {
    archive::unpack(archive, folder)
}

pub fn unpack_bundle(archive: &Path, folder: &Path) -> io::Result<()> {
    bundle::zip::unpack(archive, folder)
}

/// The layout, as the store would keep it.
pub fn bundle_layout(tree: &Path) -> Result<Value, SourceError> {
    Ok(json!(bundle::Manifest::read(tree)?.layout(tree)?))
}

/// The layout, as the store would keep it.
pub fn unpack_image(
    layers: &[PathBuf],
    config: &Value,
    folder: &Path,
    most_bytes: u64,
) -> io::Result<Value> {
    let mut files = image::FileSystem::new(Sink::holding(folder, most_bytes)?);
    layers.iter().try_for_each(|layer| files.apply(layer))?;
    Ok(json!(image::Layout::of(config, &files)))
}

/// The digests that are fetched next: one manifest of an index, or an image's config and layers.
pub fn image_parts(document: &[u8], platform: &str) -> Result<Vec<String>, SourceError> {
    let manifest = image::Manifest::read(document)?;
    let all = manifest.chosen(Some(platform))?.into_iter().chain(&manifest.config);
    Ok(all.chain(manifest.layers.iter().flatten()).map(|it| it.digest.clone()).collect())
}

/// From what `git ls-tree -r -z` and `git cat-file --batch` print.
pub fn export_commit(
    listing: &str,
    objects: &[u8],
    folder: &Path,
    most_bytes: u64,
) -> io::Result<()> {
    let entries = git::export::entries_in(listing).ok_or(io::ErrorKind::InvalidData)?;
    git::export::write_objects(&entries, objects, &mut Sink::holding(folder, most_bytes)?)
}

/// From what `git ls-remote` prints.
pub fn listed_commit<'a>(listing: &'a str, reference: &'a str) -> Result<Option<&'a str>, String> {
    git::remote::named(&git::remote::references_in(listing), reference)
}

/// The tree of a `package-lock.json`, as a lock holds it.
pub fn npm_tree(text: &str) -> Result<Value, SourceError> {
    Ok(json!({ "npm": npm::tree_in(Path::new("package-lock.json"), text, None)? }))
}

/// From what `npm view` prints.
pub fn npm_newest(listed: &Value, spec: &str) -> Option<Newest> {
    npm::newest_in(listed, Some(spec))
}

/// Each package of a `pylock.toml`, as a lock holds it and as a line of requirements.
pub fn pypi_packages(pylock: &str) -> Result<Vec<(Value, String)>, String> {
    let packages = pypi::packages_in(pylock)?;
    Ok(packages.iter().map(|it| (json!(it), it.requirement(&[].into()))).collect())
}

/// From the `.dist-info` of `name`, in the environment `folder`.
pub fn pypi_code(folder: &Path, name: &str, command: &Path) -> Result<CodeMap, FileError> {
    pypi::code_map(folder, name, command)
}
