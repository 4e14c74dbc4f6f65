//! Turning a profile into a plan.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use vetgate_files::{RealPath, find_program};

use super::layout::{Access, Layout};
use super::plan::{Confinement, Network, Plan, Walls};
use super::toolbox::{SYSTEM_FOLDERS, Toolbox};
use super::{shield, system};
use crate::error::During;
use crate::helpers::extend_path;
use crate::{Profile, Program, SandboxError};

pub(super) fn plan_for(
    walls: Walls,
    network: Network,
    mut program: Program,
    profile: &Profile,
) -> Result<Plan, SandboxError> {
    let user_path = std::env::var_os("PATH").unwrap_or_default();
    let toolbox = Toolbox::find(&profile.helpers, &SYSTEM_FOLDERS, &user_path)?;
    extend_path(&mut program, &toolbox.folders)?;

    let mut layout = Layout::default();
    let helper_files = toolbox.files.into_iter().map(|path| (path, Access::Read));
    for (path, access) in system::base(walls, &network).into_iter().chain(helper_files) {
        // The tables cover several distributions, so most machines lack some of their entries.
        let _ = layout.grant(&path, access);
    }
    for (paths, access) in [(&profile.read, Access::Read), (&profile.write, Access::Write)] {
        for path in paths {
            let refuse = |cause| SandboxError::Grant { path: path.clone(), cause };
            layout.grant(path, access).map_err(|cause| refuse(cause.to_string()))?;
            if path.real_path().is_ok_and(|real| exposes_processes(&real)) {
                return Err(refuse("that would expose every other process".into()));
            }
        }
    }
    shield::apply(&mut layout, walls, profile)?;

    let enter = format!("enter {}", program.cwd.display());
    program.cwd = std::path::absolute(&program.cwd).during(&enter)?;
    layout.add_folder(&program.cwd).during(&enter)?;
    let start = format!("start {}", program.path.display());
    program.path = locate(&program).during(&start)?;
    // A grant of its own would freeze a program that lies in a writable folder.
    let real = program.path.real_path().during(&start)?;
    let around = layout.access_at(&real).filter(|access| *access != Access::Hidden);
    layout.grant(&program.path, around.unwrap_or(Access::Read)).during(&start)?;
    layout.simplify();
    shield::pin(&mut layout);

    let hostname = hostname(&profile.hostname).during("set the host name")?;
    // Abstract sockets belong to a network, so it must not be the host's.
    let unix_sockets =
        toolbox.needs_unix_sockets && walls == Walls::Namespaces && network != Network::Host;
    let Profile { limits, watch, .. } = *profile;
    let confinement = Confinement { walls, network, hostname, layout, limits, watch, unix_sockets };
    Ok(Plan { program, confinement: Some(confinement) })
}

fn exposes_processes(path: &Path) -> bool {
    path.parent().is_none() || path.starts_with("/proc")
}

fn locate(program: &Program) -> Result<PathBuf, &'static str> {
    if let Some(name) = program.path.to_str().filter(|name| !name.contains('/')) {
        let path = program.env.get(OsStr::new("PATH"));
        let found = path.and_then(|path| find_program(name, path));
        return found.ok_or("it is not on its PATH; install it or give its full path");
    }
    let path = program.cwd.join(&program.path);
    if path.is_dir() { Err("it is a folder; name the program in it") } else { Ok(path) }
}

fn hostname(wanted: &str) -> Result<String, &'static str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    match wanted.len() {
        0 => Ok("sandbox".into()),
        1..=64 if wanted.chars().all(plain) => Ok(wanted.into()),
        _ => Err("use at most 64 letters, digits, dots, hyphens and underscores"),
    }
}
