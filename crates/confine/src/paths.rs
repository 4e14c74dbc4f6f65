//! The paths that a launch grants, and what stays closed or read-only inside them.

use std::path::{Path, PathBuf};

use vetgate_files::{Access, FileError, RealPath, create_folder, read_text};
use vetgate_source::Start;
use vetgate_state::Workspace;
use vetgate_subject::{Candidate, Host, SubjectError};

use crate::{ConfineError, obeyed};

const LARGEST_CONFIG: u64 = 16 << 20;
/// Where a home folder keeps keys. A grant of a folder around one leaves it hidden.
const SECRET_STORES: [&str; 20] = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".vault-token",
    ".password-store",
    ".mcp-auth",
    ".docker/config.json",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".config/gh",
    ".config/gcloud",
    ".local/share/keyrings",
    "Library/Keychains",
];

/// The store that `path`, given from a home folder, lies in.
pub fn secret_store_of(path: &Path) -> Option<&'static str> {
    SECRET_STORES.into_iter().find(|store| path.starts_with(store))
}

/// Whether a server could have a hidden folder of this name to itself, whatever it calls itself.
pub fn is_free_to_own(name: &str) -> bool {
    let others = [&SECRET_STORES[..], &obeyed::IN_ANY_FOLDER, &obeyed::AT_HOME, &[".git"]].concat();
    let is_client = |client: &vetgate_clients::Client| {
        client.id.split('-').next().is_some_and(|it| name.to_lowercase().contains(it))
    };
    !others.into_iter().any(|it| it.split('/').any(|part| part == name))
        && !vetgate_clients::CLIENTS.iter().any(is_client)
        && !name.contains("vetgate")
}

/// Absolute paths, which need not exist.
#[derive(Default)]
pub struct Granted {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

impl Granted {
    pub fn of(candidate: &Candidate, host: &Host, data: &Path) -> Result<Self, SubjectError> {
        let Some(sandbox) = &candidate.launch.guards.sandbox else { return Ok(Self::default()) };
        let filled = |typed: &[String]| -> Result<_, SubjectError> {
            typed.iter().map(|text| candidate.path_of(text, host, data)).collect()
        };
        Ok(Self { read: filled(&sandbox.read)?, write: filled(&sandbox.write)? })
    }

    pub fn allows(&self, path: &Path, writes: bool) -> bool {
        let read = self.read.iter().filter(|_| !writes);
        read.chain(&self.write).any(|granted| path.starts_with(granted))
    }

    fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.read.iter().chain(&self.write)
    }

    pub(crate) fn missing(&self) -> impl Iterator<Item = &PathBuf> {
        self.all().filter(|path| !path.exists())
    }

    /// The server could not make them itself. A name with an extension is taken for a file.
    pub(crate) fn make_folders(&self) -> Result<(), FileError> {
        let mut due = self.write.iter().filter(|it| !it.exists() && it.extension().is_none());
        due.try_for_each(|folder| create_folder(folder, Access::Private))?;
        // A repository's hooks can be frozen only if their folder is there.
        let gits = self.write.iter().map(|it| obeyed::git_folder_of(it));
        for git in gits.filter(|it| obeyed::is_repository(it)) {
            // If the user cannot make it, neither can the server.
            let _ = std::fs::create_dir(git.join("hooks"));
        }
        Ok(())
    }

    /// A grant inside a hidden folder would count, so none may lead into vetgate's own.
    ///
    /// Nor may one lead into a store of keys by a link, which a server could have left there.
    pub(crate) fn refuse_own(
        &self,
        workspace: &Workspace,
        data: &Path,
    ) -> Result<(), ConfineError> {
        let own: Vec<_> = own_folders(workspace).map(|it| real(it)).collect();
        let stores: Vec<_> = stores(workspace).collect();
        for path in self.all() {
            let (target, shown) = (real(path), path.display());
            let problem = if own.iter().any(|it| target.starts_with(it))
                && !target.starts_with(real(data))
            {
                "lies in vetgate's own state"
            } else if stores.iter().any(|it| target.starts_with(real(it)) && !path.starts_with(it))
            {
                "leads into a store of keys by a link"
            } else if self
                .write
                .iter()
                .any(|it| path != it && path.starts_with(it) && !target.starts_with(real(it)))
            {
                "leads out of a folder that the server can write, by a link"
            } else {
                continue;
            };
            return Err(ConfineError::Grant(format!(
                "{shown} is granted, and {problem}; remove that grant"
            )));
        }
        Ok(())
    }

    /// All of them, since the folders of a local server's code may lie around one too.
    pub(crate) fn to_hide(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let stores = stores(workspace).filter(|store| self.all().all(|it| it != store));
        let runtime = workspace.host.variable("XDG_RUNTIME_DIR").map(PathBuf::from);
        let all = own_folders(workspace).cloned().chain(stores).chain(runtime);
        all.filter_map(|it| std::path::absolute(it).ok()).collect()
    }

    pub(crate) fn to_freeze(&self, workspace: &Workspace) -> Vec<PathBuf> {
        let project = workspace.project.iter().filter(|_| !self.write.is_empty());
        let folders: Vec<_> = self.write.iter().chain(project).cloned().collect();
        let mut paths = obeyed::paths(&folders, workspace.host.home.as_deref());
        paths.extend(std::env::current_exe());
        paths.retain(|path| path.is_absolute() && !self.write.contains(path));
        paths
    }

    /// The configs within reach that spell out one of `secrets`.
    pub(crate) fn holders_of(&self, secrets: &[String], workspace: &Workspace) -> Vec<PathBuf> {
        if secrets.is_empty() {
            return Vec::new();
        }
        let folders: Vec<_> = self.all().chain(&workspace.project).cloned().collect();
        let mut paths = obeyed::paths(&folders, workspace.host.home.as_deref());
        paths.extend(folders.iter().map(|it| it.join(".env")));
        paths.retain(|path| {
            let text = || read_text(path, LARGEST_CONFIG).ok().flatten().unwrap_or_default();
            path.is_file() && self.reaches(path) && secrets.iter().any(|it| text().contains(it))
        });
        paths.sort();
        paths.dedup();
        paths
    }

    pub(crate) fn reaches(&self, path: &Path) -> bool {
        let target = real(path);
        self.all().any(|it| target.starts_with(real(it)))
    }

    /// Those of the paths that the code needs which would not take back a writable grant.
    pub(crate) fn code_to_grant(&self, start: &Start, workspace: &Workspace) -> Vec<PathBuf> {
        let is_kept = |path: &&PathBuf| {
            !self.allows(path, true)
                || own_folders(workspace).any(|own| path.starts_with(own))
                || start.args.iter().any(|word| Path::new(word) == *path)
                || start.program == **path
        };
        start.reads.iter().filter(is_kept).cloned().collect()
    }
}

fn own_folders(workspace: &Workspace) -> impl Iterator<Item = &PathBuf> {
    [&workspace.places.config, &workspace.places.state, &workspace.system].into_iter()
}

fn stores(workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
    workspace.host.home.iter().flat_map(|home| SECRET_STORES.map(|store| home.join(store)))
}

/// Where `path` leads, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved =
        |outer: &Path| Some(outer.real_path().ok()?.join(path.strip_prefix(outer).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}
