//! Finding a profile's helpers on this machine.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use vetgate_files::{RealPath, find_program};

use crate::SandboxError;
use crate::helpers::{HELPERS, Helper, expand};

/// Tried before the user's `PATH`, where version managers put shims that cannot work confined.
pub(super) const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

#[derive(Debug, Default)]
pub(super) struct Toolbox {
    /// To be granted where they exist.
    pub(super) files: Vec<PathBuf>,
    /// To be added to `PATH`.
    pub(super) folders: Vec<PathBuf>,
    pub(super) needs_unix_sockets: bool,
}

impl Toolbox {
    pub(super) fn find(
        names: &[String],
        system_folders: &[&str],
        user_path: &OsStr,
    ) -> Result<Self, SandboxError> {
        let mut toolbox = Self::default();
        let mut wanted: Vec<&str> = names.iter().rev().map(String::as_str).collect();
        let mut seen = BTreeSet::new();
        while let Some(name) = wanted.pop() {
            let helper = HELPERS.iter().find(|helper| helper.name.eq_ignore_ascii_case(name));
            let helper = helper.ok_or_else(|| SandboxError::UnknownHelper { name: name.into() })?;
            if seen.insert(helper.name) {
                wanted.extend(helper.includes.split_whitespace());
                toolbox.add(helper, system_folders, user_path)?;
            }
        }
        Ok(toolbox)
    }

    fn add(
        &mut self,
        helper: &Helper,
        system_folders: &[&str],
        user_path: &OsStr,
    ) -> Result<(), SandboxError> {
        let mut programs = Vec::new();
        for program in helper.required.split_whitespace() {
            // Every system copy, since the server's own PATH decides which one it starts.
            let before = programs.len();
            programs
                .extend(system_folders.iter().flat_map(|it| find_program(program, it.as_ref())));
            if programs.len() == before {
                let missing = SandboxError::MissingHelper { name: helper.name, program };
                programs.push(find_program(program, user_path).ok_or(missing)?);
            }
        }
        for folder in programs.iter().filter_map(|program| program.parent()) {
            if !self.folders.iter().any(|known| known == folder) {
                self.folders.push(folder.to_owned());
            }
        }
        let folders: BTreeSet<_> = programs.iter().filter_map(|it| it.parent()).collect();
        let real: Vec<_> = programs.iter().flat_map(|it| it.real_path()).collect();
        let prefixes: BTreeSet<_> = real.iter().filter_map(|it| it.parent()?.parent()).collect();
        self.files.extend(under(&folders, helper.optional).chain(under(&prefixes, helper.files)));
        self.files.extend(programs);
        self.needs_unix_sockets |= helper.needs_unix_sockets;
        Ok(())
    }
}

fn under(folders: &BTreeSet<&Path>, patterns: &str) -> impl Iterator<Item = PathBuf> {
    let joined = patterns.split_whitespace().flat_map(|it| folders.iter().map(move |f| f.join(it)));
    joined.flat_map(|pattern| expand(&pattern))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_helper_is_found_on_the_users_path_with_the_files_of_its_prefix() {
        let folder = tempfile::tempdir().unwrap();
        let prefix = folder.path().real_path().unwrap();
        let bin = prefix.join("bin");
        let find = || Toolbox::find(&["docker".into()], &[], bin.as_os_str());
        let missing = find().unwrap_err().to_string();
        assert_eq!(missing, "the `docker` helper needs `docker`, which is not on PATH; install it");

        fs::create_dir(&bin).unwrap();
        fs::write(bin.join("docker"), "").unwrap();
        fs::set_permissions(bin.join("docker"), fs::Permissions::from_mode(0o755)).unwrap();
        let toolbox = find().unwrap();
        assert!(toolbox.files.contains(&bin.join("docker")));
        assert!(toolbox.files.contains(&prefix.join("libexec/docker/cli-plugins")));
        assert_eq!(toolbox.folders, [bin]);
    }
}
