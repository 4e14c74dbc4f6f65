//! Reading a server's files: keys, capabilities, manifests and release notes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vetgate_capability::{Code, Declared, Own, Report};
use vetgate_files::RealPath;
use vetgate_model::ArtifactKind;
use vetgate_source::{CodeMap, covered_files};

use super::Matter;
use crate::keys::{KeySearch, files_under};
use crate::{read_code, release_notes};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reading {
    pub keys: KeySearch,
    pub capabilities: Report,
    /// By its manifests.
    pub declared: Declared,
    /// Since the version of the previous sheet.
    pub release_notes: Vec<String>,
}

impl Reading {
    pub(super) fn of(map: &CodeMap, matter: Matter<'_>) -> Self {
        let kind = &matter.code.artifact.kind;
        let own = match (&map.package, kind) {
            (Some((_, name)), _) => Own::Package(name.clone()),
            (None, ArtifactKind::Image { .. }) => Own::AroundEntry,
            (None, _) => Own::Project,
        };
        let code = Code { root: map.root.clone(), own, entries: map.entries.clone() };
        let (capabilities, loaded) = read_code(&code);
        let keys = search(map, kind, &loaded);
        let folder = code.own_folder();
        let since = matter.previous.and_then(|sheet| sheet.subject.artifact.version());
        let versions = since.zip(matter.code.artifact.version());
        let notes = |(folder, (since, now)): (&Path, _)| release_notes::read(folder, since, now);
        Self {
            keys,
            capabilities,
            declared: folder.as_deref().map(Declared::read).unwrap_or_default(),
            release_notes: folder.as_deref().zip(versions).map(notes).unwrap_or_default(),
        }
    }
}

fn search(map: &CodeMap, kind: &ArtifactKind, loaded: &[PathBuf]) -> KeySearch {
    let within = |path: &PathBuf| path.strip_prefix(&map.root).ok().map(Path::to_owned);
    let own: Vec<_> = map.own.iter().filter_map(within).collect();
    let files = match kind {
        // The rest of a project is not pinned, and may be the user's own `.env`.
        ArtifactKind::Local { .. } | ArtifactKind::Unpinned { .. } => match covered_files(map) {
            Ok(files) => files,
            Err(_) => return KeySearch::default(),
        },
        _ => files_under(&map.root),
    };
    let is_nested =
        |rest: &Path| rest.iter().any(|it| it == "node_modules" || it == "site-packages");
    let is_own = |file: &Path| {
        let mut rests = own.iter().filter_map(|own| file.strip_prefix(own).ok());
        rests.any(|rest| !is_nested(rest))
    };
    let real_root = map.root.real_path().unwrap_or_default();
    let relative = |path: &PathBuf| {
        within(path).or_else(|| Some(path.strip_prefix(&real_root).ok()?.to_owned()))
    };
    let loaded = loaded.iter().chain(&map.entries).filter_map(relative).collect();
    KeySearch::of(&map.root, &files, &is_own, &loaded)
}
