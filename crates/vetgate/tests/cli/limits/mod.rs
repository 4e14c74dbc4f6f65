//! The limits of `docs/limits.md`: just under them and far past them, with little memory.
//!
//! `trials` names the tests of each limit. Those that take long are ignored unless asked for.

mod advisories;
mod archives;
mod budget;
mod calls;
mod code;
mod downloads;
mod files;
mod gate;
mod gateway;
mod page;
mod provenance;
mod queues;
mod shapes;
mod sheets;
mod trials;
mod web;

use std::process::Command;

use crate::harness::{Client, Era, Outcome, VETGATE, World, finish};

const MIB: usize = 1 << 20;
const GIB: u64 = 1 << 30;

/// vetgate, and each program that it starts, with at most so many MiB of heap and stacks.
fn capped_command(world: &World, megabytes: usize, line: &str) -> Command {
    let mut command = world.program("prlimit");
    command.args([&format!("--data={}", megabytes * MIB), "--core=0", VETGATE]);
    command.args(line.split_whitespace());
    command
}

/// Runs it to its end. Past its cap it would abort, with no status.
#[track_caller]
fn capped(world: &World, megabytes: usize, line: &str) -> Outcome {
    let outcome = finish(&mut capped_command(world, megabytes, line));
    assert!(outcome.code.is_some(), "{} was killed:\n{}", outcome.command, outcome.stderr);
    outcome
}

/// Lets a running process grow by so many MiB. The servers that it has started are not affected.
#[track_caller]
pub(crate) fn cap_growth(process: u32, megabytes: usize) {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let used = status.split_once("VmData:").unwrap().1.split_whitespace().next().unwrap();
    let most = (used.parse::<usize>().unwrap() << 10) + megabytes * MIB;
    let limits = [format!("--pid={process}"), format!("--data={most}"), "--core=0".to_owned()];
    finish(Command::new("prlimit").args(limits)).exits(0);
}

fn connect_capped(world: &World, megabytes: usize) -> Client {
    let mut client = world.connect("demo", Era::Legacy);
    client.assert_echoes();
    cap_growth(client.process_id(), megabytes);
    client
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// A JSON or TOML array of so many zeros: the most values that fit its length.
fn zeros(count: usize) -> String {
    format!("[{}0]", "0,".repeat(count - 1))
}
