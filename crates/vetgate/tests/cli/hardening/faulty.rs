//! Running the real binary with a fault at one of its writes. `faulty.c` brings the fault about.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::harness::{Background, Outcome, World, eventually, finish};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Kill,
    Full,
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
    let built = tempfile::NamedTempFile::new_in(folder).unwrap().into_temp_path();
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

/// A command, with what it reads.
#[derive(Clone, Copy, Default)]
pub(super) struct Typed<'a> {
    pub line: &'a str,
    pub input: &'a str,
    /// Writes to paths that hold this are left alone.
    pub spares: Option<&'a str>,
}

impl Typed<'_> {
    /// Runs it without a fault, and lists its writes.
    pub(super) fn run(self, world: &World) -> (Outcome, Vec<Point>) {
        self.run_with(world, Fault::Kill, 0)
    }

    pub(super) fn run_with(self, world: &World, fault: Fault, at: usize) -> (Outcome, Vec<Point>) {
        let (log, mut command) =
            (tempfile::NamedTempFile::new().unwrap(), world.vetgate(self.line));
        command.env("LD_PRELOAD", &*LIBRARY).env("FAULT_LOG", log.path());
        command.env("FAULT_ROOT", root_of(world)).envs(self.spares.map(|it| ("FAULT_SKIP", it)));
        command.env("FAULT_AT", at.to_string());
        command.env("FAULT_KIND", if fault == Fault::Kill { "kill" } else { "full" });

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
        let calls = fs::read_to_string(log).unwrap();
        let point = |(line, number): (&str, usize)| {
            let (need, call) = line.split_once(' ').unwrap();
            Point { number, needs_room: need == "room", call: call.to_owned() }
        };
        let outcome = Outcome { command: self.line.to_owned(), code, stdout, stderr };
        (outcome, calls.lines().zip(1..).map(point).collect())
    }
}

fn text(mut file: File) -> String {
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    text
}
