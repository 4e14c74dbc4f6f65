//! Where the user's files lie.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde_json::json;
use vetgate_files::{Access, FileLock, is_tracked, read_bytes, write_atomic};
use vetgate_model::ServerId;
use vetgate_sign::digest_json;
use vetgate_source::Store;
use vetgate_subject::{Candidate, Host, Vault};

use crate::StateError;

#[derive(Clone, Debug)]
pub struct Places {
    /// The user layer: config, trusted signers, key and sheets.
    pub config: PathBuf,
    /// Pins, decisions, the audit log, the store and servers' data.
    pub state: PathBuf,
}

/// The folder of the system layer. `VETGATE_SYSTEM_DIR` counts only where an administrator made none.
pub(crate) fn system_folder(host: &Host) -> Result<PathBuf, StateError> {
    let usual = Path::new(if cfg!(windows) { r"C:\ProgramData\vetgate" } else { "/etc/vetgate" });
    match folder_in(host, "VETGATE_SYSTEM_DIR") {
        Some(folder) if !usual.exists() && !is_tracked(&folder)? => Ok(folder),
        _ => Ok(usual.to_owned()),
    }
}

fn folder_in(host: &Host, variable: &str) -> Option<PathBuf> {
    host.variable(variable).filter(|value| !value.is_empty()).map(|value| host.cwd.join(value))
}

impl Places {
    /// A gate judges no call on a look at the state that is older than this, and a command that
    /// changes the state waits this long. So the change holds for every call after the command.
    pub const NOTICE: std::time::Duration = std::time::Duration::from_millis(5);

    /// `fixed` is the location that system policy sets, if it sets one.
    pub(crate) fn find(
        host: &Host,
        fixed: Option<PathBuf>,
        warnings: &mut Vec<String>,
    ) -> Result<Self, StateError> {
        let within = |folder: PathBuf| Self { config: folder.clone(), state: folder };
        let ignored = |why| format!("VETGATE_HOME is ignored, because {why}");
        match (fixed, folder_in(host, "VETGATE_HOME")) {
            (Some(fixed), chosen) => {
                let other = chosen.filter(|chosen| *chosen != fixed);
                warnings.extend(other.map(|_| ignored("system policy sets `state_dir`")));
                return Ok(within(fixed));
            }
            (None, Some(chosen)) if is_tracked(&chosen)? => {
                warnings.push(ignored("git tracks files in it"));
            }
            (None, Some(chosen)) => return Ok(within(chosen)),
            (None, None) => {}
        }
        let base = etcetera::choose_base_strategy().map_err(|_| StateError::NoHome)?;
        // Windows copies its usual data folder to each machine that the user signs in to.
        let local = if cfg!(windows) { base.cache_dir() } else { base.data_dir() };
        let places =
            Self { config: base.config_dir().join("vetgate"), state: local.join("vetgate") };
        if is_tracked(&places.state)? {
            Err(StateError::TrackedState(places.state))
        } else {
            Ok(places)
        }
    }

    pub fn allowed_signers(&self) -> PathBuf {
        self.config.join("allowed_signers")
    }

    pub fn signing_key(&self) -> PathBuf {
        self.config.join("signing_key")
    }

    pub fn store(&self) -> Store {
        Store::new(self.state.join("store"))
    }

    /// The secrets that `vetgate secret` keeps by name.
    pub fn keyring(&self) -> Vault {
        Vault::new(&self.state.join("keyring"))
    }

    /// The lasting folder of a server, whatever its version or launch. vetgate never deletes it.
    pub fn data(&self, candidate: &Candidate) -> PathBuf {
        let key = json!([candidate.server, lossy(candidate.home_project())]);
        self.state.join("data").join(file_stem(&candidate.server, &key))
    }

    /// The unsigned result of the last review of this server and launch.
    pub fn draft(&self, candidate: &Candidate) -> PathBuf {
        self.state.join("drafts").join(launch_stem(candidate) + ".json")
    }

    /// Held while a file that several processes edit is read and written again.
    pub(crate) fn lock(&self, name: &str) -> Result<FileLock, StateError> {
        Ok(FileLock::acquire(&self.state.join("guards").join(name))?)
    }

    /// Tells running gates to look at the state again.
    pub fn announce_change(&self) -> Result<(), StateError> {
        let (path, now) = (self.state.join("changed"), jiff::Timestamp::now().to_string());
        let written = write_atomic(&path, now.as_bytes(), Access::Private);
        // The change is made, so a full disk must not hide it. A new date takes no room.
        let touch = || std::fs::File::create(&path)?.set_modified(std::time::SystemTime::now());
        if written.is_err() && touch().is_err() {
            written?;
        }
        std::thread::sleep(Self::NOTICE);
        Ok(())
    }

    /// Differs after each [`Self::announce_change`] that had room on the disk.
    pub fn change_mark(&self) -> Option<Vec<u8>> {
        read_bytes(&self.state.join("changed"), 1024).ok().flatten()
    }
}

fn lossy(path: Option<&Path>) -> Option<String> {
    path.map(|path| path.display().to_string())
}

/// A readable name for a file about `server`, made unique by `key`.
pub(crate) fn file_stem(server: &ServerId, key: &serde_json::Value) -> String {
    format!("{}-{}", server.slug(), short_key(key))
}

pub(crate) fn short_key(key: &serde_json::Value) -> String {
    digest_json("file name", key).hex().chars().take(16).collect()
}

/// One name for each server and launch, so that two projects never disturb each other.
pub(crate) fn launch_stem(candidate: &Candidate) -> String {
    let key = json!([candidate.server, candidate.launch_digest, lossy(candidate.own_project())]);
    file_stem(&candidate.server, &key)
}
