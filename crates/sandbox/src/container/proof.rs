//! Showing that an engine confines an image, by running a witness in it as a server would run.

use std::net::TcpListener;

use vetgate_model::Limits;

use super::line::Line;
use super::own::{Guest, NEEDS_LINUX};
use super::rewrite::{DOOR_PORT, Link};
use super::run::{Runner, START_LIMIT};
use super::{Engine, door};
use crate::witness::{self, Fault, Scene, Testimony, was_dialled};
use crate::{Profile, Program};

/// Witnesses for where this binary cannot run. A shell dials only if the image has `bash` or `nc`.
const SCRIPTS: [(&str, &str, &str); 3] = [
    (
        "sh",
        "-c",
        r#"(: >"$0"); port=$1; shift; index=0
bash -c ": </dev/tcp/127.0.0.1/$port" || nc -w 1 127.0.0.1 "$port" </dev/null
for file do
  (while IFS= read -r line || [ -n "$line" ]; do printf '%s %s\n' $index "$line"; done <"$file")
  index=$((index + 1))
done
echo end"#,
    ),
    (
        "node",
        "-e",
        r#"const fs = require("fs"), [scribble, port, ...files] = process.argv.slice(1);
try { fs.writeFileSync(scribble, ""); } catch {}
files.forEach((file, index) => { try {
  for (const line of fs.readFileSync(file, "utf8").split("\n")) console.log(index + " " + line);
} catch {} });
const socket = require("net").connect(+port, "127.0.0.1", () => socket.destroy());
socket.setTimeout(2000, () => socket.destroy()).on("error", () => {}).on("close", () => console.log("end"));"#,
    ),
    (
        "python3",
        "-c",
        r#"import contextlib, socket, sys
scribble, port, *files = sys.argv[1:]
with contextlib.suppress(OSError): open(scribble, "x")
with contextlib.suppress(OSError): socket.create_connection(("127.0.0.1", int(port)), 2)
for index, file in enumerate(files):
    with contextlib.suppress(OSError):
        for line in open(file, errors="replace").read().split("\n"): print(index, line)
print("end")"#,
    ),
];

const STATUS: &str = "/proc/self/status";
const RLIMITS: &str = "/proc/self/limits";
const VARIABLES: &str = "/proc/self/environ";
const MOUNTS: &str = "/proc/self/mounts";
const FIRST_PROCESS: &str = "/proc/1/cmdline";
const ROUTES: &str = "/proc/net/route";
const ROUTES_V6: &str = "/proc/net/ipv6_route";
const SOCKETS: &str = "/proc/net/tcp";
/// In cgroups v2, and in v1.
const MEMORY: [&str; 2] =
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
const PROCESSES: [&str; 2] = ["/sys/fs/cgroup/pids.max", "/sys/fs/cgroup/pids/pids.max"];

/// The client has it, and the container must not.
const MARKER: &str = "VETGATE_DECOY";

/// Odd values, which no engine has as its default.
const LIMITS: Limits = Limits {
    memory_mb: Some(509),
    cpu_seconds: Some(601),
    processes: Some(251),
    open_files: Some(241),
    file_mb: Some(61),
};

pub(super) fn prove(program: &Program, line: &Line) -> Result<Engine, String> {
    let mut client = program.clone();
    client.env.insert(MARKER.into(), "1".into());
    let users = users()?;
    let scripts = SCRIPTS.map(|(entry, option, script)| {
        let args = vec![option.into(), script.into()];
        (Guest { entry: entry.into(), args, mounts: Vec::new() }, false)
    });
    let own = Guest::this_binary(witness::FLAG).map(|guest| (guest, true));
    let mut silence = None;
    for (guest, is_own) in own.into_iter().chain(scripts) {
        for (tried, user) in (1..).zip(&users) {
            let runner = Runner { client: &client, user };
            match examine(&runner, &guest, line, None) {
                Ok(testimony) => {
                    return Ok(Engine {
                        client: program.path.clone(),
                        image: line.image.clone(),
                        user: user.clone(),
                        ignored_limits: ignored_limits(&testimony),
                        door: if is_own {
                            prove_door(&runner, &guest, line)
                        } else {
                            Err(NEEDS_LINUX.into())
                        },
                    });
                }
                Err(Fault::Silent(why)) => {
                    silence.get_or_insert(why);
                    break;
                }
                Err(Fault::GrantUnreadable) if tried < users.len() => {}
                Err(fault) => return Err(advice(&fault)),
            }
        }
    }
    Err(advice(&Fault::Silent(silence.unwrap_or_default())))
}

fn advice(fault: &Fault) -> String {
    let fix = match fault {
        Fault::Silent(_) => {
            "check that the engine is running and can pull the image. Unless vetgate and the engine \
             share one Linux machine, the image needs `sh`, `node` or `python3`"
        }
        Fault::Hung => "check that the engine is running, and pull the image first",
        Fault::GrantUnreadable => {
            "point TMPDIR at a folder that the engine can mount, with no remapped users and no \
             SELinux label in the way"
        }
        Fault::Breach(_) => "check the engine's own defaults, and any wrapper in its place",
    };
    format!("a test program failed in its container: {fault}; {fix}")
}

/// A rootless engine maps root to the user. Elsewhere, a root with no capabilities cannot read the
/// granted file, so it is never chosen.
fn users() -> Result<Vec<String>, String> {
    #[cfg(unix)]
    {
        let (user, group) = (rustix::process::geteuid(), rustix::process::getegid());
        let own = format!("{}:{}", user.as_raw(), group.as_raw());
        Ok([own].into_iter().chain((!user.is_root()).then(|| "0:0".into())).collect())
    }
    #[cfg(not(unix))]
    Err("Windows paths cannot be granted to a container; run vetgate in WSL".into())
}

fn prove_door(runner: &Runner, guest: &Guest, line: &Line) -> Result<(), String> {
    let (door, _keeper, name) = door::open(runner, line, "").map_err(|error| error.to_string())?;
    let outcome = examine(runner, guest, line, Some((&door, &name)));
    outcome
        .map(drop)
        .map_err(|fault| format!("a test program failed behind the proxy's door: {fault}"))
}

fn examine(
    runner: &Runner,
    guest: &Guest,
    line: &Line,
    door: Option<(&TcpListener, &str)>,
) -> Result<Testimony, Fault> {
    let scene = Scene::set(&tables())?;
    let line = guest.line(line, scene.args(door.map(|_| DOOR_PORT)));
    let profile = Profile { limits: LIMITS, ..scene.profile() };
    let link = door.map_or(Link::None, |(_, keeper)| Link::Door(keeper));
    let started = runner.start(&line, &profile, link, &guest.mounts, ());
    let (witness, _) = started.map_err(|error| Fault::Silent(error.to_string()))?;
    let testimony = scene.hear(witness, START_LIMIT)?;
    if let Some(breach) = breach(&testimony, &scene.place, scene.port) {
        return Err(Fault::Breach(breach));
    }
    match door.is_none_or(|(door, _)| was_dialled(door)) {
        true => Ok(testimony),
        false => Err(Fault::Silent("it could not reach the door".into())),
    }
}

fn tables() -> Vec<&'static str> {
    let own = [STATUS, RLIMITS, VARIABLES, MOUNTS, FIRST_PROCESS, ROUTES, ROUTES_V6, SOCKETS];
    [&own[..], &MEMORY, &PROCESSES].concat()
}

/// For `crates/fuzz`: the limits that `output` shows to be ignored, or the breach that it shows.
#[doc(hidden)]
pub fn judge_witness(
    output: &str,
    place: &str,
    port: u16,
) -> Result<Vec<&'static str>, &'static str> {
    let said = Testimony::read(output, &Vec::from_iter(tables().into_iter().map(String::from)));
    breach(&said, place, port).map_or_else(|| Ok(ignored_limits(&said)), Err)
}

/// The host's loopback is out of reach from any bridge too, so the failed connection is not enough:
/// there must be no route at all.
fn breach(said: &Testimony, place: &str, port: u16) -> Option<&'static str> {
    let rows = |file| said.of(file).lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
    let status = |row: [&str; 2]| rows(STATUS).any(|it| it == row);
    let root = rows(MOUNTS).rfind(|row| row.get(1) == Some(&"/"));
    let is_routeless = said.of(ROUTES).starts_with("Iface")
        && rows(ROUTES).skip(1).all(|row| row.first().is_none_or(|it| *it == "lo"))
        && rows(ROUTES_V6).all(|row| row.last().is_none_or(|it| *it == "lo"));
    let is_listener = |row: Vec<&str>| {
        row.get(1) == Some(&format!("0100007F:{port:04X}").as_str()) && row.get(3) == Some(&"0A")
    };
    let walls = [
        (is_routeless, "it has a route to a network"),
        (!rows(SOCKETS).any(is_listener), "it shares the host's network"),
        (said.of(FIRST_PROCESS).contains(place), "it sees the host's processes"),
        (status(["CapBnd:", "0000000000000000"]), "it keeps capabilities"),
        (status(["NoNewPrivs:", "1"]), "it can gain privileges"),
        (
            root.is_some_and(|row| row.get(3).is_some_and(|it| it.split(',').any(|it| it == "ro"))),
            "its root is writable",
        ),
        (
            said.of(VARIABLES).contains("HOME=") && !said.of(VARIABLES).contains(MARKER),
            "it sees the engine's variables",
        ),
    ];
    walls.into_iter().find(|(holds, _)| !holds).map(|(_, breach)| breach)
}

/// An engine without cgroups only warns of a limit that it drops.
fn ignored_limits(said: &Testimony) -> Vec<&'static str> {
    let cgroup = |files: [&str; 2]| files.iter().find_map(|file| said.of(file).trim().parse().ok());
    let hard = |label| {
        let row = said.of(RLIMITS).lines().find_map(|row| row.strip_prefix(label))?;
        row.split_whitespace().nth(1)?.parse().ok()
    };
    let in_mb = |bytes: u64| bytes >> 20;
    let mut seen = Limits {
        memory_mb: cgroup(MEMORY).map(in_mb),
        cpu_seconds: hard("Max cpu time"),
        processes: cgroup(PROCESSES),
        open_files: hard("Max open files"),
        file_mb: hard("Max file size").map(in_mb),
    };
    let mut asked = LIMITS;
    seen.named()
        .zip(asked.named())
        .filter(|(seen, asked)| seen != asked)
        .map(|((name, _), _)| name)
        .collect()
}
