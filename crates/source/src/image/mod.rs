//! A container image, read from its registry with no engine. It is unpacked only to be inspected.

mod layers;
mod layout;
mod login;
mod manifest;
mod registry;

use std::path::Path;
use std::time::{Duration, Instant};

use vetgate_files::FileError;
use vetgate_model::fetch::ImageRequest;

pub(crate) use self::layers::FileSystem;
pub(crate) use self::layout::Layout;
pub(crate) use self::manifest::Manifest;
use self::registry::Registry;
use crate::error::{is_out_of_room, shown};
use crate::origin::{Image, Origin};
use crate::runtime::family_of;
use crate::store::Site;
use crate::unpack::Sink;
use crate::{Lock, SourceError, tool};

const MOST_LAYERS: usize = 256;
const MOST_PACKED: u64 = 4 << 30;

pub(crate) fn resolve(request: &ImageRequest, site: Site<'_>) -> Result<Lock, SourceError> {
    let (name, tag) = (request.name.clone(), request.deciding_tag());
    (site.progress)(&format!("Resolving {name}"));
    if tag.is_some_and(|tag| is_built_here(request, tag, site.scratch)) {
        let problem = "the image of that name on this machine came from no registry";
        return Err(SourceError::Unfetchable(problem.to_owned()));
    }
    let reference = request.digest.as_deref().or(tag).unwrap_or_default();
    let (document, digest) = Registry::of(&name)?.manifest(reference)?;
    Manifest::read(&document)?;
    let origin = Image { name, tag: tag.map(str::to_owned), digest };
    Lock::of(Some(Origin::Image(origin)), Vec::new(), None)
}

/// A registry's namesake must not take the place of an image that the user built.
fn is_built_here(request: &ImageRequest, tag: &str, folder: &Path) -> bool {
    // The line is not consented to yet, so its own path to the engine is not run.
    let Ok(engine) = tool::find(&family_of(Path::new(&request.engine)), "") else { return false };
    let mut command = tool::command(&engine, folder);
    command.args(["image", "inspect", "--format={{len .RepoDigests}}"]);
    command.arg(format!("{}:{tag}", request.name));
    let output = tool::run_until(&mut command, Instant::now() + Duration::from_secs(10));
    output.is_ok_and(|it| it.succeeded && it.stdout.trim() == "0")
}

/// Fails with [`SourceError::Unsupported`] where the image is sound and cannot be unpacked.
pub(crate) fn install(
    origin: &Image,
    request: &ImageRequest,
    site: Site<'_>,
) -> Result<Layout, SourceError> {
    let mut registry = Registry::of(&origin.name)?;
    let mut manifest = Manifest::read(&registry.manifest(&origin.digest)?.0)?;
    if let Some(chosen) = manifest.chosen(request.platform.as_deref())? {
        manifest = Manifest::read(&registry.manifest(&chosen.digest)?.0)?;
    }
    let unsupported = |problem: &str| SourceError::Unsupported(problem.to_owned());
    let both = manifest.config.zip(manifest.layers);
    let (config, layers) = both.ok_or_else(|| unsupported("its index holds another index"))?;
    let packed = layers.iter().fold(0, |sum: u64, layer| sum.saturating_add(layer.size));
    if layers.len() > MOST_LAYERS || packed > MOST_PACKED {
        return Err(unsupported("it has more than 256 layers, or more than 4 GiB of them"));
    }
    let config = registry.config(&config.digest)?;
    let sink = Sink::new(site.tree, packed).map_err(FileError::during("create", site.tree))?;
    let mut files = FileSystem::new(sink);
    for (number, layer) in (1..).zip(&layers) {
        (site.progress)(&format!("Downloading layer {number} of {}", layers.len()));
        let blob = registry.layer(&layer.digest, layer.size, site.scratch)?;
        files.apply(blob.path()).map_err(|error| match is_out_of_room(&error) {
            true => FileError::during("write in", site.tree)(error).into(),
            false => unsupported(&format!(
                "layer {number} cannot be unpacked: {}",
                shown(&error.to_string())
            )),
        })?;
    }
    Ok(Layout::of(&config, &files))
}
