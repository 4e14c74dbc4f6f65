//! Running the real binary with a fault at one of its writes. `faulty.c` brings the fault about.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::NamedTempFile;

use crate::harness::{Background, Outcome, VETGATE, World, eventually, finish};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Kill,
    Full,
    /// The disk is full until a file is removed, as when it is the download itself that fills it.
    Tight,
}

/// One call that changes a file.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub number: usize,
    /// Whether a full disk can fail it.
    pub needs_room: bool,
    /// As in `write /path`.
    pub call: String,
}

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/hardening/faulty.c");
    let built = NamedTempFile::new_in(folder).unwrap().into_temp_path();
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-pthread", "-o"]).arg(&built).arg(source).arg("-ldl");
    finish(&mut compile).exits(0);
    // Another run of the suite may be using the last one.
    built.persist(folder.join("faulty.so")).unwrap();
    folder.join("faulty.so")
});

pub(super) fn root_of(world: &World) -> &Path {
    world.home.parent().unwrap()
}

/// A fault that waits for a process. Once this is dropped, its disk has room again.
pub(super) struct Trap(NamedTempFile);

impl Trap {
    /// For write number `at` under `root`. With 0, the writes are only listed.
    pub(super) fn set(command: &mut Command, root: &Path, fault: Fault, at: usize) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.env("LD_PRELOAD", &*LIBRARY).env("FAULT_LOG", log.path()).env("FAULT_ROOT", root);
        command.env("FAULT_AT", at.to_string());
        command.env("FAULT_KIND", format!("{fault:?}").to_lowercase());
        Self(log)
    }

    /// The writes so far.
    pub(super) fn points(&self) -> Vec<Point> {
        let point = |(line, number): (&str, usize)| {
            let (need, call) = line.split_once(' ').unwrap();
            Point { number, needs_room: need == "room", call: call.to_owned() }
        };
        let log = fs::read_to_string(&self.0).unwrap();
        // A process that is still running may be writing the last line.
        log.rsplit_once('\n').unwrap_or_default().0.lines().zip(1..).map(point).collect()
    }
}

/// A command, with what it reads.
#[derive(Clone, Copy, Default)]
pub(super) struct Typed<'a> {
    pub line: &'a str,
    pub input: &'a str,
    /// Writes to paths that hold this are left alone.
    pub spares: Option<&'a str>,
    /// So are all writes outside this folder.
    pub within: Option<&'a Path>,
    /// A link to the binary, by which it is started.
    pub program: Option<&'a Path>,
    /// Starts it and talks to it, in place of `input`.
    pub client: Option<fn(Command) -> Outcome>,
}

impl Typed<'_> {
    /// Runs it without a fault, and lists its writes.
    pub(super) fn run(self, world: &World) -> (Outcome, Vec<Point>) {
        self.run_with(world, Fault::Kill, 0)
    }

    pub(super) fn run_with(self, world: &World, fault: Fault, at: usize) -> (Outcome, Vec<Point>) {
        let mut command = world.program(self.program.unwrap_or(Path::new(VETGATE)));
        command.args(self.line.split_whitespace());
        let trap = Trap::set(&mut command, self.within.unwrap_or(root_of(world)), fault, at);
        command.envs(self.spares.map(|it| ("FAULT_SKIP", it)));
        if let Some(client) = self.client {
            return (client(command), trap.points());
        }

        let [mut input, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        input.write_all(self.input.as_bytes()).and_then(|()| input.rewind()).unwrap();
        command
            .stdin(input)
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap());
        let mut process = Background(command.spawn().unwrap());
        eventually(&format!("{} ends", self.line), || process.0.try_wait().unwrap().is_some());

        let (code, [stdout, stderr]) =
            (process.0.wait().unwrap().code(), [stdout, stderr].map(text));
        (Outcome { command: self.line.to_owned(), code, stdout, stderr }, trap.points())
    }
}

fn text(mut file: File) -> String {
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    text
}
