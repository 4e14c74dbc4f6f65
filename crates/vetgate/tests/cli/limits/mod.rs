//! The limits of `docs/limits.md`: just under them and far past them, with little memory.

mod archives;
mod files;
mod gate;
mod gateway;
mod page;
mod shapes;

use std::process::Command;

use crate::harness::{Outcome, VETGATE, World, finish};

const MIB: usize = 1 << 20;

/// Runs vetgate with at most so many MiB of heap and stacks. Past them it aborts, with no status.
#[track_caller]
fn capped(world: &World, megabytes: usize, line: &str) -> Outcome {
    let mut command = world.program("prlimit");
    command.args([&format!("--data={}", megabytes * MIB), "--core=0", VETGATE]);
    let outcome = finish(command.args(line.split_whitespace()));
    assert!(outcome.code.is_some(), "{} was killed:\n{}", outcome.command, outcome.stderr);
    outcome
}

/// Lets a running process grow by so many MiB. The servers that it has started are not affected.
#[track_caller]
fn cap_growth(process: u32, megabytes: usize) {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let used = status.split_once("VmData:").unwrap().1.split_whitespace().next().unwrap();
    let most = (used.parse::<usize>().unwrap() << 10) + megabytes * MIB;
    let limits = [format!("--pid={process}"), format!("--data={most}"), "--core=0".to_owned()];
    finish(Command::new("prlimit").args(limits)).exits(0);
}

/// A JSON or TOML array of so many zeros: the most values that fit its length.
fn zeros(count: usize) -> String {
    format!("[{}0]", "0,".repeat(count - 1))
}
