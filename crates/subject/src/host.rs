//! The surroundings of this process, as a value that a test can make up.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The surroundings of this process.
#[derive(Clone, Default)]
pub struct Host {
    pub home: Option<PathBuf>,
    pub cwd: PathBuf,
    pub variables: BTreeMap<OsString, OsString>,
}

impl Host {
    /// The account that this process runs as, for the audit log.
    pub fn user(&self) -> &str {
        let names = ["USER", "LOGNAME", "USERNAME"].into_iter().filter_map(|it| self.variable(it));
        let home = self.home.as_deref().and_then(Path::file_name).and_then(OsStr::to_str);
        names.chain(home).find(|name| !name.is_empty()).unwrap_or("unknown")
    }

    pub fn current() -> std::io::Result<Self> {
        Ok(Self {
            home: std::env::home_dir().filter(|home| home.is_absolute()),
            cwd: std::env::current_dir()?,
            variables: std::env::vars_os().map(|(name, value)| (key_for(name), value)).collect(),
        })
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(&key_for(name))?.to_str()
    }
}

/// A variable's name as a key. Windows ignores its letter case, and usually spells `PATH` `Path`.
pub fn key_for(name: impl Into<OsString>) -> OsString {
    let mut name = name.into();
    if cfg!(windows) {
        name.make_ascii_uppercase();
    }
    name
}
