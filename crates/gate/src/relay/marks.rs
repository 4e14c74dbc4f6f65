//! Noticing, at the cost of a few `stat` calls, that the records are worth reading again.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use vetgate_files::Identity;
use vetgate_state::{CONFIG_FILE, Workspace};

/// Time for a checkout to finish, so that the gate does not judge half of one.
const SETTLE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    modified: SystemTime,
    length: u64,
    /// File times are coarse, and an atomic write within one tick still makes another file.
    identity: Option<Identity>,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let identity = Identity::of(path, &metadata);
        Some(Self { modified: metadata.modified().ok()?, length: metadata.len(), identity })
    }
}

#[derive(Default)]
pub struct Marks {
    /// The configs, and what vetgate's own commands touch.
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// A revocation can also arrive by `git pull`, which announces nothing.
    revocations: Vec<(PathBuf, Option<Stamp>)>,
}

impl Marks {
    pub fn of(workspace: &Workspace) -> Self {
        let stamped = |path: PathBuf| (path.clone(), Stamp::of(&path));
        let project = workspace.project.as_ref().unwrap_or(&workspace.host.cwd);
        let configs = [&workspace.system, &workspace.places.config, project];
        let files = configs
            .map(|it| it.join(CONFIG_FILE))
            .into_iter()
            .chain(workspace.places.signal_files());
        let revocations = workspace.archives().into_iter().map(|it| it.folder.join("revocations"));
        Self {
            files: files.map(stamped).collect(),
            revocations: revocations.map(stamped).collect(),
        }
    }

    /// Also notices these files, and what is added to these folders, once they have settled.
    pub fn and(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.revocations.extend(paths.into_iter().map(|path| (path.clone(), Stamp::of(&path))));
        self
    }

    pub fn are_outdated(&self) -> bool {
        let is_fresh = |it: Stamp| it.modified.elapsed().is_ok_and(|age| age < SETTLE);
        self.files.iter().any(|(path, then)| Stamp::of(path) != *then)
            || self.revocations.iter().any(|(path, then)| {
                let now = Stamp::of(path);
                now != *then && !now.is_some_and(is_fresh)
            })
    }
}
