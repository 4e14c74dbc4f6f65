//! Where a server's code lies, for checks that read it without starting it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use vetgate_model::Ecosystem;

use crate::Start;
use crate::ecosystems::pypi;

/// All paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CodeMap {
    /// The folder that holds all of the code: the one above `node_modules`, `site-packages`, a
    /// local project, an unpacked bundle or an image's file system.
    pub root: PathBuf,
    /// The server's own package among those installed under `root`, if it is one.
    pub package: Option<(Ecosystem, String)>,
    /// The server's own folders and files. Whatever lies in a `node_modules` or `site-packages`
    /// below one of them is a dependency. Empty if nothing in an image tells.
    pub own: Vec<PathBuf>,
    /// The scripts or programs at which it starts.
    pub entries: Vec<PathBuf>,
    /// An image's labels. They are claims.
    pub labels: BTreeMap<String, String>,
}

/// What is known of the code's place without reading a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// It is remote, or a launcher fetches it.
    #[default]
    Elsewhere,
    Known(Box<CodeMap>),
    /// A package in a virtual environment, and the command that starts it.
    Environment {
        folder: PathBuf,
        package: String,
        command: PathBuf,
    },
    /// It is pinned, and its files are not here. Completes "its code was not read, because …".
    Unread(String),
}

impl Start {
    /// The error completes "its code was not read, because …".
    pub fn code_map(&self) -> Result<CodeMap, String> {
        match &self.place {
            Place::Elsewhere => Err("it is not on this machine".to_owned()),
            Place::Known(map) => Ok((**map).clone()),
            Place::Environment { folder, package, command } => {
                pypi::code_map(folder, package, command).map_err(|error| error.to_string())
            }
            Place::Unread(reason) => Err(reason.clone()),
        }
    }
}
