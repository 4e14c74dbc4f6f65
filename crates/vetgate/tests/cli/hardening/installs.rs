//! Code from PyPI, git, a bundle and an image on its way into the store. `writes` has npm's.

use super::faulty::Fault;
use super::sweep::{Sweep, assert_tells_what_to_do};
use super::writes::{STATUS, strike_at, world};
use crate::harness::{Release, Says, World, finish};

/// Attaches `demo`, and sweeps an install of it on a machine that has only its lock.
fn sweep_install(world: &World, includes: &[&str]) {
    world.ok("attach demo --yes");
    finish(world.program("chmod").args(["-R", "u+w"]).arg(&world.state)).exits(0);
    for folder in ["store/installed", "store/archives"] {
        std::fs::remove_dir_all(world.state.join(folder)).unwrap();
    }
    Sweep { is_bulky: true, includes, ..Sweep::of("install", STATUS) }.run(world);
}

/// The call that writes a download into the store.
fn archiving(world: &World) -> String {
    format!("write {}", world.state.join("store/archives").display())
}

#[test]
fn from_pypi() {
    let (mut world, module) = (world(), include_str!("../../formats/server.py"));
    world.set("UV_DEFAULT_INDEX", format!("{}/simple", world.registry.url));
    let release = Release { name: "orchard", version: "1.0", module, ..Release::default() };
    world.registry.publish_wheel(&release);
    world.ok("add demo -- uvx orchard");
    sweep_install(&world, &[]);
}

#[test]
fn from_git() {
    let world = world();
    world.add_from_git();
    sweep_install(&world, &[&archiving(&world)]);
}

#[test]
fn from_a_bundle() {
    let mut world = world();
    world.add_from_bundle();
    sweep_install(&world, &[&archiving(&world)]);
}

#[test]
fn from_an_image() {
    let world = world();
    world.add_from_image();
    // Neither is a reason to review the image unread, or as if it could not be pinned.
    for call in ["download", "app/serve"] {
        let outcome = strike_at(&world, "review demo", Fault::Tight, call);
        assert_tells_what_to_do(&world, outcome);
    }
    Sweep { is_bulky: true, ..Sweep::of("review demo", &["sheet show demo"]) }.run(&world);
}

#[test]
fn a_disk_that_git_finds_full_leaves_no_server_attached_unpinned() {
    let mut world = world();
    world.add_from_git();
    world.stand_in("npx", &crate::harness::script(serde_json::json!({})));
    world.stand_in(
        "git",
        "#!/bin/sh\necho 'fatal: write error: No space left on device' >&2\nexit 128",
    );
    world.run("attach demo --yes").exits(2).says("No space left").never_says("not pinned");
}
