//! The trials that a release makes on every system, with a sandbox and, as on Windows, without.

use crate::harness::{Says, VETGATE, World, finish};

const TRIALS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../packaging/portable/main.py");

fn assert_trials_pass(world: &World) {
    let mut command = world.program("python3");
    finish(command.args(["-B", TRIALS, VETGATE, "--offline"])).exits(0).says("5 of 5 passed");
}

#[test]
fn the_trials_pass_with_a_sandbox() {
    assert_trials_pass(&World::new());
}

#[test]
fn the_trials_pass_without_a_sandbox() {
    let mut world = World::new();
    world.set("VETGATE_SANDBOX", "none");
    assert_trials_pass(&world);
}
