//! Which vetgate an entry names. `uvx` and `npx` keep theirs in a cache, which no entry may name.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use vetgate_clients::{Entry, Launch};
use vetgate_files::{Access, FileError, find_program, rename, search_path, write_atomic};
use vetgate_state::Workspace;

use crate::client_files::real;

pub(super) const PROGRAM: &str = "vetgate";

/// What is wrong with the vetgate that an entry names by its full path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::commands) enum Lapse {
    Gone,
    InCache,
}

impl Lapse {
    pub(in crate::commands) fn of(entry: &Entry) -> Option<Self> {
        match full_path_in(entry)? {
            path if !path.exists() => Some(Self::Gone),
            path => is_in_cache(&real(path)).then_some(Self::InCache),
        }
    }
}

/// The entry's command, if that is vetgate by a path that its client takes as it stands.
pub(super) fn full_path_in(entry: &Entry) -> Option<&Path> {
    let Launch::Stdio(stdio) = &entry.launch else { return None };
    let path = Path::new(&stdio.command);
    let is_plain = path.is_absolute() && entry.client.variables_in(&stdio.command).is_empty();
    (is_plain && entry.gated()?.program == stdio.command).then_some(path)
}

/// Whether `path` leads through a folder in which npm or uv keeps what it ran once.
pub(super) fn is_in_cache(path: &Path) -> bool {
    let is_bucket = |name: &str| {
        name.rsplit_once("-v").is_some_and(|(kind, version)| {
            matches!(kind, "archive" | "builds" | "environments") && version.parse::<u32>().is_ok()
        })
    };
    path.iter().filter_map(|it| it.to_str()).any(|name| name == "_npx" || is_bucket(name))
}

pub(super) fn runs_from_cache() -> bool {
    std::env::current_exe().is_ok_and(|own| is_in_cache(&real(&own)))
}

pub(super) fn lasting_copy(workspace: &Workspace) -> PathBuf {
    let name = format!("{PROGRAM}{}", std::env::consts::EXE_SUFFIX);
    workspace.places.state.join("bin").join(name)
}

/// The path for a user's entries.
pub(super) fn own_path(workspace: &Workspace) -> Result<PathBuf> {
    if runs_from_cache() {
        return Ok(lasting_copy(workspace));
    }
    let own = std::env::current_exe()?;
    // A link on `PATH` outlasts the versioned folder that a package manager puts behind it.
    let link = find_program(PROGRAM, &search_path()).filter(|found| real(found) == real(&own));
    let path = link.unwrap_or(own);
    anyhow::ensure!(
        path.file_stem().is_some_and(|name| name.eq_ignore_ascii_case(PROGRAM)),
        "a protected entry is known by the name {PROGRAM}; give {} that name, or link to it under that name on PATH",
        path.display()
    );
    Ok(path)
}

fn own_bytes() -> Result<Vec<u8>> {
    let own = std::env::current_exe()?;
    Ok(std::fs::read(&own).map_err(FileError::during("read", &own))?)
}

/// Whether `copy` is this very program, and can be started.
pub(super) fn is_copied_to(copy: &Path) -> Result<bool> {
    let (own, folder) = (own_bytes()?, copy.parent().context("the copy has no folder")?);
    let can_start =
        std::env::join_paths([folder]).is_ok_and(|it| find_program(PROGRAM, &it).is_some());
    Ok(can_start && std::fs::read(copy).is_ok_and(|it| it == own))
}

pub(super) fn copy_to(copy: &Path) -> Result<()> {
    let own = own_bytes()?;
    // Windows replaces no program that runs, but moves it.
    if cfg!(windows) && copy.exists() {
        let mut places = (0..100).map(|count| copy.with_added_extension(format!("old{count}")));
        let aside = places.find(|it| vetgate_files::remove_file(it).is_ok());
        let new = copy.with_added_extension("new");
        write_atomic(&new, &own, Access::Private)?;
        let replace = || {
            let Some(aside) = &aside else { return rename(&new, copy) };
            rename(copy, aside)?;
            rename(&new, copy).inspect_err(|_| drop(rename(aside, copy)))
        };
        return Ok(replace().map_err(FileError::during("replace", copy))?);
    }
    write_atomic(copy, &own, Access::Private)?;
    #[cfg(unix)]
    std::fs::set_permissions(copy, std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .map_err(FileError::during("write", copy))?;
    Ok(())
}

/// Starts this process again without the folders that `uvx` or `npx` put first on `PATH`, so that
/// each server is tried with the programs that its client will find. Returns if there are none.
#[cfg(unix)]
pub(super) fn leave_runner() -> Result<()> {
    let path = search_path();
    let is_added = |folder: &PathBuf| {
        is_in_cache(folder)
            || ["node_modules/.bin", "node-gyp-bin"].iter().any(|it| folder.ends_with(it))
    };
    if !runs_from_cache() || !std::env::split_paths(&path).next().is_some_and(|it| is_added(&it)) {
        return Ok(());
    }
    let path = std::env::join_paths(std::env::split_paths(&path).skip_while(is_added))?;
    let mut again = std::process::Command::new(std::env::current_exe()?);
    again.args(std::env::args_os().skip(1)).env("PATH", path);
    Err(std::os::unix::process::CommandExt::exec(&mut again).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runners_cache_is_told_from_an_installation() {
        let cached = [
            "/home/a/.cache/uv/archive-v0/Zk1/bin/vetgate",
            "/tmp/.tmp4/builds-v0/.tmp5/bin/vetgate",
            "/var/uv/environments-v2/1f/bin/vetgate",
            "/home/a/.npm/_npx/9c/node_modules/vetgate-linux-x64/bin/vetgate",
        ];
        let installed = [
            "/home/a/.local/share/uv/tools/vetgate/bin/vetgate",
            "/usr/lib/node_modules/vetgate/node_modules/vetgate-linux-x64/bin/vetgate",
            "/home/a/archive-vetgate/target/release/vetgate",
        ];
        assert_eq!(cached.map(|it| is_in_cache(Path::new(it))), [true; 4]);
        assert_eq!(installed.map(|it| is_in_cache(Path::new(it))), [false; 3]);
    }
}
