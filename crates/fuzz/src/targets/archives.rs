//! Whatever is unpacked. Each input is a [`Description`].

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use vetgate_advisory::Database;
use vetgate_attest::Packed;
use vetgate_source::parsers;

use crate::check::{inert, or_inert};
use crate::input::{Folder, NOW, json, text};
use crate::packing::Description;

const PRIVATE: &str = "Vt4qLx9-kept-outside";
/// So low that a few copies of a file reach it.
const MOST_BYTES: u64 = 2048;
const DEEPEST: usize = 64;

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A folder to unpack into, so deep that a name which climbs would land in sight.
struct Scene {
    folder: Folder,
    tree: PathBuf,
}

impl Scene {
    fn new() -> Self {
        let folder = Folder::new();
        folder.put("outside/private", PRIVATE);
        Self { tree: folder.path("a/b/c/tree"), folder }
    }

    fn describe(&self, bytes: &[u8]) -> Option<Description> {
        Description::read(bytes, &self.folder.path("outside").to_string_lossy())
    }

    fn archive(&self, name: &str, bytes: Vec<u8>) -> PathBuf {
        self.folder.put(&format!("archives/{name}"), bytes)
    }

    /// What was unpacked. Also after a refusal, nothing else may have been made, changed or copied.
    fn files(&self) -> Files {
        let mut all = files_under(&self.folder.path(""));
        assert_eq!(all.remove(&self.folder.path("outside/private")), Some(PRIVATE.into()));
        all.retain(|path, _| !path.starts_with(self.folder.path("archives")));
        let inside = |(path, content): (PathBuf, Vec<u8>)| {
            assert_ne!(content, PRIVATE.as_bytes());
            (path.strip_prefix(&self.tree).expect("it is inside").to_owned(), content)
        };
        all.into_iter().map(inside).collect()
    }
}

fn files_under(root: &Path) -> Files {
    let (mut files, mut folders) = (Files::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).expect("a folder").flatten() {
            let (path, found) = (entry.path(), entry.metadata().expect("it is there"));
            if found.is_dir() {
                folders.push(path);
                continue;
            }
            assert!(found.is_file(), "{path:?} is no regular file");
            #[cfg(unix)]
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&found) & 0o7000, 0);
            files.insert(path.clone(), fs::read(path).expect("it can be read"));
        }
    }
    files
}

#[track_caller]
fn has_last_file(files: &Files, description: &Description) {
    let Some((name, content)) = description.last_file() else { return };
    assert!(files.iter().any(|it| it.0.ends_with(name) && it.1 == content), "{name} is lost");
}

#[track_caller]
fn within_limits(files: &Files) {
    assert!(files.keys().all(|path| path.iter().count() <= DEEPEST));
    // One byte too many is what shows that the limit is passed.
    assert!(files.values().map(Vec::len).sum::<usize>() as u64 <= MOST_BYTES + 1);
}

pub(super) fn tarball(bytes: &[u8]) -> Option<()> {
    let scene = Scene::new();
    let description = scene.describe(bytes)?;
    let archive = scene.archive("a.tgz", description.gzipped_tar());
    let (outcome, files) = (parsers::unpack_tarball(&archive, &scene.tree), scene.files());
    or_inert(outcome).map(|()| has_last_file(&files, &description))
}

pub(super) fn bundle_zip(bytes: &[u8]) -> Option<()> {
    let scene = Scene::new();
    let description = scene.describe(bytes)?;
    let archive = scene.archive("a.mcpb", description.zip()?);
    let (outcome, files) = (parsers::unpack_bundle(&archive, &scene.tree), scene.files());
    assert!(files.keys().all(|path| path.iter().count() <= DEEPEST));
    assert!(!files.keys().flatten().any(|part| part.eq_ignore_ascii_case("__pycache__")));
    or_inert(outcome).map(|()| has_last_file(&files, &description))
}

/// An image's config and then each layer, with a line `==` between them.
pub(super) fn image_layers(bytes: &[u8]) -> Option<()> {
    let scene = Scene::new();
    let mut parts = text(bytes)
        .map_or(vec![b"{}", bytes], |it| it.split("\n==\n").map(str::as_bytes).collect());
    let config = json(text(parts.remove(0))?)?;
    let described =
        parts.iter().take(16).map(|it| scene.describe(it)).collect::<Option<Vec<_>>>()?;
    let pack = |(at, it): (usize, &Description)| {
        scene.archive(&at.to_string(), if at % 2 == 0 { it.gzipped_tar() } else { it.tar() })
    };
    let mut layers = Vec::from_iter(described.iter().enumerate().map(pack));
    let unpack = |layers: &[PathBuf]| {
        (parsers::unpack_image(layers, &config, &scene.tree, MOST_BYTES), scene.files())
    };
    let (layout, files) = unpack(&layers);
    within_limits(&files);
    let layout = layout.ok()?;
    has_last_file(&files, described.last()?);
    let entries = layout.get("entries").and_then(Value::as_array).expect("a list");
    assert!(
        entries.iter().all(|it| it.as_str().is_some_and(|it| files.contains_key(Path::new(it))))
    );

    // What is remembered is what is on disk, so a layer that hides everything leaves nothing.
    fs::remove_dir_all(&scene.tree).expect("it can be removed");
    layers.push(scene.archive("last", scene.describe(b"file .wh..wh..opq")?.tar()));
    let (outcome, left) = unpack(&layers);
    assert!(outcome.is_ok() && left.is_empty(), "{outcome:?} {left:?}");
    Some(())
}

pub(super) fn git_export(bytes: &[u8]) -> Option<()> {
    let scene = Scene::new();
    let description = scene.describe(bytes)?;
    let (listing, objects) = description.commit();
    let outcome = parsers::export_commit(&listing, &objects, &scene.tree, MOST_BYTES);
    let files = scene.files();
    within_limits(&files);
    assert!(!files.keys().flatten().any(|part| part.eq_ignore_ascii_case(".git")));
    // No name of git's holds the byte that ends one.
    let is_listed_whole = description.entries.iter().all(|it| !it.name.contains(&0));
    or_inert(outcome).filter(|()| is_listed_whole).map(|()| has_last_file(&files, &description))
}

/// It is tried as an npm tarball and as a wheel.
pub(super) fn attested_archive(bytes: &[u8]) -> Option<()> {
    let open = |pack: fn(&Description) -> Option<Vec<u8>>| {
        let scene = Scene::new();
        let description = scene.describe(bytes)?;
        let archive = scene.archive("a-1-py3-none-any.whl", pack(&description)?);
        fs::create_dir_all(&scene.tree).expect("room for a folder");
        let (outcome, files) = (Packed::open(&archive, &scene.tree), scene.files());
        let packed = or_inert(outcome)?;
        has_last_file(&files, &description);
        assert_eq!(files_under(&packed.folder).len(), packed.file_count);
        let name =
            packed.name.strip_prefix('@').map_or(packed.name.clone(), |it| it.replacen('/', "", 1));
        for word in packed.commands.iter().chain([&name, &packed.version]) {
            assert!(!word.starts_with(['.', '-']) && !word.contains(['/', '\\', ' ']), "{word}");
            inert(word);
        }
        assert!(
            packed.python.is_none_or(|it| !it.contains(|c: char| c == '/' || c.is_alphabetic()))
        );
        Some(())
    };
    open(|it| Some(it.gzipped_tar())).or(open(Description::zip))
}

pub(super) fn osv_export(bytes: &[u8]) -> Option<()> {
    let scene = Scene::new();
    let description = scene.describe(bytes)?;
    let archive = scene.archive("all.zip", description.zip()?);
    let outcome = Database::new(scene.tree.clone()).import(&archive, NOW);
    assert!(!scene.files().keys().any(|path| path.extension().is_some_and(|it| it == "json")));
    let tally = or_inert(outcome)?;
    tally.problems.iter().for_each(inert);
    // A record that cannot be read is counted, never dropped.
    let is_record = |name: &[u8]| {
        let own = name.rsplit(|it| *it == b'/').next().unwrap_or_default().to_ascii_lowercase();
        own.ends_with(b".json") && !own.starts_with(b".")
    };
    let records = description.entries.iter().filter(|it| !it.is_folder() && is_record(&it.name));
    let counted = tally.records + tally.withdrawn + tally.foreign + tally.unreadable;
    assert!(!description.is_undamaged() || counted == records.count());
    Some(())
}
