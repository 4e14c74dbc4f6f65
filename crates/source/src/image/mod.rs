//! A container image, read from its registry with no engine. It is unpacked only to be inspected.

mod layers;
mod layout;
mod registry;

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use vetgate_files::FileError;
use vetgate_model::fetch::{ImageRequest, is_image_digest};

use self::layers::FileSystem;
pub(crate) use self::layout::Layout;
use self::registry::Registry;
use crate::error::{is_out_of_room, shown};
use crate::origin::{Image, Origin};
use crate::runtime::family_of;
use crate::store::Site;
use crate::unpack::Sink;
use crate::{Lock, SourceError, tool};

const MOST_LAYERS: usize = 256;
const MOST_PACKED: u64 = 4 << 30;

/// An index has `manifests`, and an image's own manifest the rest.
#[derive(Deserialize)]
struct Manifest {
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: String,
    size: u64,
    #[serde(default)]
    platform: Value,
}

pub(crate) fn resolve(request: &ImageRequest, site: Site<'_>) -> Result<Lock, SourceError> {
    let (name, tag) = (request.name.clone(), request.deciding_tag());
    (site.progress)(&format!("Resolving {name}"));
    if tag.is_some_and(|tag| is_built_here(request, tag, site.scratch)) {
        let problem = "the image of that name on this machine came from no registry";
        return Err(SourceError::Unfetchable(problem.to_owned()));
    }
    let reference = request.digest.as_deref().or(tag).unwrap_or_default();
    let (document, digest) = Registry::of(&name)?.manifest(reference)?;
    Manifest::of(document)?;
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
    let mut manifest = Manifest::of(registry.manifest(&origin.digest)?.0)?;
    if let Some(offered) = &manifest.manifests {
        let digest = choose(offered, request.platform.as_deref())?.digest.clone();
        manifest = Manifest::of(registry.manifest(&digest)?.0)?;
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

impl Manifest {
    fn of(document: Value) -> Result<Self, SourceError> {
        let is_sound = |it: &Self| {
            let mut all = it.manifests.iter().chain(&it.layers).flatten().chain(&it.config);
            // A document that is both could mean one image here, and another to the engine.
            it.manifests.is_some() != (it.config.is_some() || it.layers.is_some())
                && all.all(|descriptor| is_image_digest(&descriptor.digest))
        };
        let problem = "its manifest is not an OCI or Docker schema 2 one with SHA-256 digests";
        let manifest = serde_json::from_value(document).ok().filter(is_sound);
        manifest.ok_or_else(|| SourceError::Unfetchable(problem.to_owned()))
    }
}

/// The platform that was asked for, or else Linux on this machine's processor, or else on amd64.
fn choose<'a>(
    offered: &'a [Descriptor],
    asked: Option<&str>,
) -> Result<&'a Descriptor, SourceError> {
    let own = match std::env::consts::ARCH {
        "x86_64" => "linux/amd64".to_owned(),
        "aarch64" => "linux/arm64".to_owned(),
        other => format!("linux/{other}"),
    };
    let find = |wanted: &str| {
        offered.iter().find(|it| {
            let mut parts = wanted.split('/').zip(["os", "architecture", "variant"]);
            parts.all(|(part, key)| it.platform.get(key).is_none_or(|own| own == part))
                && it.platform.is_object()
        })
    };
    let found = asked.map_or_else(|| find(&own).or_else(|| find("linux/amd64")), find);
    let wanted = shown(asked.unwrap_or(&own));
    found.ok_or_else(|| SourceError::Unsupported(format!("it has no image for {wanted}")))
}
