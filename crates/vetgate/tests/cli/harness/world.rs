use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use vetgate_files::RealPath;

use super::registry::Registry;
use super::{Outcome, eventually, finish};

pub(crate) const VETGATE: &str = env!("CARGO_BIN_EXE_vetgate");

/// One user's machine: a home, a system layer, a working folder and an npm registry on loopback.
pub(crate) struct World {
    root: TempDir,
    pub home: PathBuf,
    /// `VETGATE_HOME`.
    pub state: PathBuf,
    pub system: PathBuf,
    /// Where commands run. It is a project once it holds a `vetgate.toml`.
    pub project: PathBuf,
    pub registry: Registry,
    pub(super) variables: BTreeMap<OsString, OsString>,
}

impl World {
    pub(crate) fn new() -> Self {
        Self::using(Registry::start())
    }

    fn using(registry: Registry) -> Self {
        let root = tempfile::Builder::new().prefix("vetgate-test-").tempdir().unwrap();
        let [home, system, project] = ["home", "system", "project"].map(|name| {
            fs::create_dir(root.path().join(name)).unwrap();
            root.path().join(name).real_path().unwrap()
        });
        let (state, variables) = (home.join("vetgate"), BTreeMap::new());
        let mut world = Self { root, home, state, system, project, registry, variables };
        world.set("PATH", std::env::var_os("PATH").unwrap());
        world.set("HOME", world.home.clone());
        world.set("VETGATE_HOME", world.state.clone());
        world.set("VETGATE_SYSTEM_DIR", world.system.clone());
        world.set("VETGATE_CLIENTS_ROOT", world.system.clone());
        world.set("VETGATE_AUTHOR", "reviewer@example.com");
        world.set("VETGATE_OSV", "off");
        world.set("VETGATE_MCP_REGISTRY", "off");
        world.set("npm_config_registry", world.registry.url.clone());
        world.set("npm_config_update_notifier", "false");
        world
    }

    /// Another machine with the same registry, and a checkout of the project as it is now.
    pub(crate) fn teammate(&self) -> Self {
        let mut other = Self::using(self.registry.clone());
        other.set("VETGATE_AUTHOR", "teammate@example.com");
        other.pull(self);
        other
    }

    /// Makes the project a copy of that of `other`.
    pub(crate) fn pull(&self, other: &Self) {
        for path in files_under(&self.project) {
            fs::remove_file(path).unwrap();
        }
        for path in files_under(&other.project) {
            let copy = self.project.join(path.strip_prefix(&other.project).unwrap());
            self.write(copy, &fs::read_to_string(path).unwrap());
        }
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    pub(crate) fn unset(&mut self, name: &str) {
        self.variables.remove(OsStr::new(name));
    }

    /// A relative `path` is in the project.
    pub(crate) fn write(&self, path: impl AsRef<Path>, text: &str) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.project);
        command
    }

    /// `line` is split at spaces, and not otherwise read as a shell would.
    pub(crate) fn vetgate(&self, line: &str) -> Command {
        let mut command = self.program(VETGATE);
        command.args(line.split_whitespace());
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Outcome {
        finish(&mut self.vetgate(line))
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Outcome {
        self.run(line).exits(0)
    }

    /// The command lines of live processes that name a file of this world.
    pub(crate) fn processes(&self) -> Vec<String> {
        let mark = self.root.path().file_name().unwrap().to_str().unwrap();
        let all = fs::read_dir("/proc").unwrap().flatten();
        let lines = all.filter_map(|entry| fs::read_to_string(entry.path().join("cmdline")).ok());
        lines.filter(|line| line.contains(mark)).collect()
    }

    #[track_caller]
    pub(crate) fn assert_no_process_stays(&self) {
        eventually("no process of the server is left", || self.processes().is_empty());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // The store is read-only, which would keep the folder from being removed.
        let _ = Command::new("chmod").args(["-R", "u+w"]).arg(self.root.path()).status();
    }
}

/// Every plain file at any depth, in order.
pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files.extend(files_under(&entry.path())),
            kind if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
    files.sort();
    files
}

/// Replaces the first `from` in a file, even one that is read-only.
#[track_caller]
pub(crate) fn edit(path: &Path, from: &str, to: &str) {
    use std::os::unix::fs::PermissionsExt;
    let (text, before) = (fs::read_to_string(path).unwrap(), path.metadata().unwrap());
    assert!(text.contains(from), "no `{from}` in {}", path.display());
    fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
    fs::write(path, text.replacen(from, to, 1)).unwrap();
    fs::set_permissions(path, before.permissions()).unwrap();
}
