//! What an MCP client adds to a command that it starts through the gate.

use std::collections::BTreeMap;
use std::path::PathBuf;

use vetgate_model::{IndexOption, LocalCommand, PackageRequest};
use vetgate_oauth::Vault;

use crate::{Host, SubjectError, key_for};

/// Starts the name of a variable that holds the value of one of a client's headers.
pub const HEADER_VARIABLE: &str = "VETGATE_HEADER_";
/// Starts the name of a variable that holds a secret part of a URL, where it is written `{NAME}`.
pub const URL_VARIABLE: &str = "VETGATE_URL_";

/// It holds real secrets, so it has no `Debug` and is never stored.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ClientStart {
    pub cwd: PathBuf,
    /// The variables that the client sets, where this process is not the one that it started.
    pub variables: BTreeMap<String, String>,
    /// What the client fills in for each `${NAME}` of the entry. `None` if only it knows. Any
    /// other `${…}` is plain text, which the server may expand itself.
    pub slots: BTreeMap<String, Option<String>>,
    pub vault: Option<Vault>,
}

impl ClientStart {
    /// `host` as the client's own child would find it.
    pub fn host(&self, host: &Host) -> Host {
        let mut host = Host { cwd: self.cwd.clone(), ..host.clone() };
        host.variables.extend(self.variables.iter().map(|(k, v)| (key_for(k), v.into())));
        host
    }

    /// The secret that the `value` of the variable `name` stands for, or else the value.
    pub(crate) fn revealed(&self, name: &str, value: String) -> Result<String, SubjectError> {
        match self.vault.as_ref().filter(|_| Vault::is_reference(&value)) {
            None => Ok(value),
            Some(vault) => vault
                .fetch(&value)
                .map_err(|problem| SubjectError::Kept { name: name.to_owned(), problem }),
        }
    }

    /// `program` where the entry's own `PATH` has it.
    pub(crate) fn find(&self, program: &str) -> Option<String> {
        let (_, path) = self.variables.iter().find(|(name, _)| key_for(name) == "PATH")?;
        let found = vetgate_files::find_program(program, path.as_ref());
        Some(found.filter(|_| !program.contains(std::path::is_separator))?.display().to_string())
    }

    pub(crate) fn with_own_path(&self, mut command: LocalCommand) -> LocalCommand {
        let program = command.interpreter.first_mut().unwrap_or(&mut command.code);
        if let Some(found) = self.find(program) {
            *program = found;
        }
        command
    }
}

/// A private package must not be sought in a public registry, whichever command resolves it.
pub(crate) fn add_indexes(request: &mut PackageRequest, name: &str, value: &str) {
    let is_meant = |it: &&IndexOption| name.eq_ignore_ascii_case(it.variable);
    let meant = request.ecosystem.registry().indexes.iter().find(is_meant);
    let Some(IndexOption { option, repeats, .. }) = meant else { return };
    if *repeats || !request.indexes.iter().any(|it| it.starts_with(&format!("{option}="))) {
        request.indexes.extend(value.split_whitespace().map(|url| format!("{option}={url}")));
    }
}
