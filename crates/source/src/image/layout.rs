//! What an image's config says of where its server is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetgate_model::fetch::ImageRequest;

use super::layers::FileSystem;
use crate::error::shown;
use crate::runtime::family_of;
use crate::unpack::joined;
use crate::{CodeMap, Place, Start, tool};

const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const MOST_SEARCHED: usize = 64;
/// Programs that only start the code which the next words name.
const STARTERS: &str = "sh bash dash ash busybox env tini dumb-init node nodejs bun deno python uv \
    uvx npm npx java dotnet docker-entrypoint.sh";

/// Paths are relative to the unpacked file system.
#[derive(Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Such as `linux/amd64`.
    platform: String,
    folder: PathBuf,
    entries: Vec<PathBuf>,
    labels: BTreeMap<String, String>,
}

impl Layout {
    pub(crate) fn of(config: &Value, files: &FileSystem) -> Self {
        let text = |at: &str| config.pointer(at).and_then(Value::as_str).unwrap_or_default();
        let list = |at: &str| {
            let values = config.pointer(at).and_then(Value::as_array).into_iter().flatten();
            values.filter_map(Value::as_str)
        };
        let folder = files.followed(Path::new(text("/config/WorkingDir"))).unwrap_or_default();
        let path =
            list("/config/Env").find_map(|it| it.strip_prefix("PATH=")).unwrap_or(USUAL_PATH);
        let path = Vec::from_iter(path.split(':').take(MOST_SEARCHED).map(Path::new));
        let find = |word: &str| {
            let searched = path.iter().copied().filter(|_| !word.contains('/'));
            let folders = [folder.as_path()].into_iter().chain(searched);
            let mut places = folders.filter_map(|it| files.followed(&it.join(word)));
            places.find(|place| files.is_file(place))
        };
        let words = list("/config/Entrypoint").chain(list("/config/Cmd"));
        let is_own = |word: &&str| !STARTERS.split(' ').any(|it| it == family_of(Path::new(word)));
        let words = words.flat_map(str::split_whitespace).filter(is_own).take(64);
        let labels =
            config.pointer("/config/Labels").and_then(Value::as_object).into_iter().flatten();
        let labels = labels.filter_map(|(name, it)| Some((shown(name), shown(it.as_str()?))));
        Self {
            platform: shown(&format!("{}/{}", text("/os"), text("/architecture"))),
            entries: words.filter_map(find).collect(),
            labels: labels.take(256).collect(),
            folder,
        }
    }

    /// Adds to `start` what the unpacked image tells.
    pub(crate) fn describe(self, start: Start, tree: &Path, request: &ImageRequest) -> Start {
        let named = request.entrypoint.iter().map(|it| joined(&self.folder, Path::new(it)));
        let mut entries: Vec<_> = named.chain(self.entries).map(|it| tree.join(it)).collect();
        entries.retain(|path| path.is_file());
        let project_of = |entry: &PathBuf| {
            let mut folders = entry.ancestors().skip(1).take_while(|it| *it != tree);
            let manifests = ["package.json", "pyproject.toml"];
            let found = folders.find(|it| manifests.iter().any(|name| it.join(name).is_file()));
            found.unwrap_or(entry).to_owned()
        };
        let work = Some(tree.join(&self.folder)).filter(|it| it != tree && it.is_dir());
        let mut own: Vec<_> = entries.iter().map(project_of).collect();
        own.retain(|path| !work.as_ref().is_some_and(|work| path.starts_with(work)));
        own.extend(work);
        own.sort();
        own.dedup();
        let label = |name: &str| self.labels.get(&format!("org.opencontainers.image.{name}"));
        Start {
            runtime: Some(format!("a container engine; the image for {} was read", self.platform)),
            repository: label("source").map(|url| tool::without_keys(url)),
            commit: label("revision").cloned(),
            place: Place::Known(Box::new(CodeMap {
                root: tree.to_owned(),
                package: None,
                own,
                entries,
                labels: self.labels,
            })),
            ..start
        }
    }
}
