//! The macOS sandbox, through `sandbox-exec`. It is compiled everywhere, and starts only on macOS.

mod limits;
mod policy;
mod system;

use std::ffi::OsStr;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;

use vetgate_files::RealPath;

use crate::error::During;
use crate::reach::{Access, Lists, Reach, real};
use crate::witness::{self, Scene};
use crate::{Child, Doors, Network, Profile, Program, SandboxError, portable};
pub(crate) use limits::REFUSED_LIMITS;
use policy::Outlet;
pub use system::is_framework;
use vetgate_model::text::percent_encoded;

/// Never sought on `PATH`: the system's own cannot be replaced.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(crate) fn spawn(program: &Program, profile: &Profile) -> Result<Child, SandboxError> {
    if !cfg!(target_os = "macos") {
        return Err(SandboxError::Unavailable { why: "Seatbelt needs macOS".into() });
    }
    spawn_through(SANDBOX_EXEC.as_ref(), program, profile)
}

pub(crate) fn prove() -> Result<(), String> {
    let attempt = || {
        let scene = Scene::set(&[]).map_err(|fault| fault.to_string())?;
        let args = [vec![witness::FLAG.to_owned()], scene.args(None)].concat();
        let program =
            Program { path: witness::own_binary()?, args, env: [].into(), cwd: "/".into() };
        let child = spawn(&program, &scene.profile()).map_err(|error| error.to_string())?;
        scene.hear(child, Duration::from_secs(30)).map_err(|fault| fault.to_string())
    };
    attempt().map(drop).map_err(|problem| {
        format!(
            "cannot confine a test program with Seatbelt: {problem}; start vetgate outside any \
             other sandbox, or in a Linux virtual machine"
        )
    })
}

fn spawn_through(tool: &Path, program: &Program, profile: &Profile) -> Result<Child, SandboxError> {
    let limits = limits::enforceable(&profile.limits)?;
    let mut lists = Lists::resolve(profile)?;
    let mut program = program.clone();
    program.cwd =
        program.cwd.real_path().during(format_args!("enter {}", program.cwd.display()))?;
    lists.read.extend(system::files_for(&profile.helpers, &mut program)?.iter().map(|it| real(it)));
    let path = locate(&program).during(format_args!("start {}", program.path.display()))?;
    // A grant of its own would freeze a program that lies in a writable folder.
    if Reach::of(&lists).at(&real(&path)) == Access::Hidden {
        lists.read.push(real(&path));
    }

    let scratch = tempfile::tempdir().during("make a temporary folder for the server")?;
    let named = program.env.get(OsStr::new("TMPDIR")).map(|it| real(it.as_ref()));
    if named.is_none_or(|folder| Reach::of(&lists).at(&folder) != Access::Write) {
        lists.write.push(real(scratch.path()));
        program.env.insert("TMPDIR".into(), real(scratch.path()).into());
    }

    let (outlet, doors) = match &profile.network {
        Network::None => (Outlet::None, None),
        Network::Host => (Outlet::Host, None),
        Network::Proxied { password, .. } => {
            let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).during("bind the proxy")?;
            let port = proxy.local_addr().during("bind the proxy")?.port();
            name_proxy(&mut program, password, port)?;
            (Outlet::Port(port), Some(Doors { proxy, is_shared: true, ports: vec![], names: None }))
        }
    };

    let mut args = policy::arguments(&lists, &program.cwd, outlet)?;
    args.push(path.to_str().ok_or("its path is not UTF-8").during("start the server")?.into());
    args.append(&mut program.args);
    let mut command = Program { path: tool.into(), args, ..program.clone() }.command();
    limits::impose(limits, &mut command);
    let mut child = portable::spawn_holding(command.current_dir(&program.cwd), scratch)?;
    // The proxy's connections alone would pass macOS's usual limit.
    if doors.is_some() {
        crate::allow_many_open_files();
    }
    child.doors = doors;
    Ok(child)
}

fn name_proxy(program: &mut Program, password: &str, port: u16) -> Result<(), SandboxError> {
    if password.is_empty() {
        return Err("other programs can reach it, so it needs a password").during("bind the proxy");
    }
    let password = percent_encoded(password, b"-._~");
    let url = format!("http://vetgate:{password}@127.0.0.1:{port}");
    // Any other route that these name is closed.
    let is_route =
        |name: &OsStr| ["no_proxy", "all_proxy"].iter().any(|it| name.eq_ignore_ascii_case(it));
    program.env.retain(|name, _| !is_route(name));
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        program.env.insert(name.into(), url.clone().into());
    }
    program.env.insert("NODE_USE_ENV_PROXY".into(), "1".into());
    Ok(())
}

/// An absolute path, which `sandbox-exec` cannot take for an option.
fn locate(program: &Program) -> Result<PathBuf, &'static str> {
    let found = match program.path.to_str().filter(|name| !name.contains('/')) {
        Some(name) => (program.env.get(OsStr::new("PATH")))
            .and_then(|folders| vetgate_files::find_program(name, folders)),
        None => Some(program.cwd.join(&program.path)).filter(|path| path.is_file()),
    };
    found.ok_or("there is no such program; install it or give its full path")
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::read_to_string;

    use vetgate_model::Limits;

    use super::*;

    /// Takes the options that `sandbox-exec` takes, prints its parameters, and confines nothing.
    const STAND_IN: &str = r#"#!/bin/sh
while getopts p:D: option; do [ "$option" = p ] || echo "$OPTARG" >&2; done
shift $((OPTIND - 1))
exec "$@"
"#;

    #[test]
    fn the_server_gets_its_door_limits_and_temporary_folder() {
        let folder = tempfile::tempdir().unwrap();
        let tool = folder.path().join("tool");
        // Written by another process, since a fork here would hold the file open and make it busy.
        let write =
            ["-c", r#"printf %s "$1" >"$0"; chmod +x "$0""#, tool.to_str().unwrap(), STAND_IN];
        assert!(std::process::Command::new("/bin/sh").args(write).status().unwrap().success());
        let script =
            "echo $https_proxy $NODE_USE_ENV_PROXY/$NO_PROXY $(ulimit -Hn) $(ulimit -t) $TMPDIR";
        let program = Program {
            path: "sh".into(),
            args: vec!["-c".into(), script.into()],
            env: [("PATH", "/bin"), ("NO_PROXY", "*")].map(|(a, b)| (a.into(), b.into())).into(),
            cwd: "/".into(),
        };
        let profile = Profile {
            network: Network::Proxied { ports: vec![], password: "a@b".into() },
            limits: Limits { open_files: Some(77), cpu_seconds: Some(9), ..Limits::default() },
            ..Profile::default()
        };
        let mut child = spawn_through(&tool, &program, &profile).unwrap();
        assert!(child.stop(Duration::from_secs(60)).unwrap().success());
        let said = read_to_string(child.stdout.take().unwrap()).unwrap();
        let (said, scratch) = said.trim().rsplit_once(' ').unwrap();
        let doors = child.doors.take().unwrap();
        let door = doors.proxy.local_addr().unwrap();
        assert_eq!(said, format!("http://vetgate:a%40b@{door} 1/ 77 9"));
        assert!(doors.is_shared && !Path::new(scratch).exists());
        assert!(read_to_string(child.stderr.take().unwrap()).unwrap().contains(scratch));
    }

    #[test]
    #[cfg(not(target_os = "macos"))]
    fn it_is_never_claimed_elsewhere() {
        witness::run_if_asked();
        assert!(prove().unwrap_err().contains("Seatbelt needs macOS"));
    }
}
