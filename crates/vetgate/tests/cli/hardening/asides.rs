//! What commands write beside their main job, under a kill and under a full disk.

use serde_json::json;
use vetgate_files::MAKE_ROOM;

use super::sweep::Sweep;
use super::writes::{STATUS, sparing_the_store, world};
use crate::harness::{Outcome, PACKAGE, Says, World, finish};

#[test]
fn looking_at_a_server() {
    let world = world();
    world.publish("1.0.0", json!({}));
    world.ok(&format!("add demo -- npx -y {PACKAGE}"));
    Sweep::of("tools demo", &[]).run(&world);
    world.ok("attach demo --yes");
    world.publish("1.1.0", json!({}));
    for line in ["doctor demo", "outdated", "status", "diff demo --update"] {
        Sweep::of(line, &[]).gating("demo").run(&world);
    }
}

#[test]
fn making_a_key_and_the_man_pages() {
    let world = world();
    Sweep::of("attest key", &[]).run(&world);
    Sweep { shown_in: &["pages/vetgate.1"], ..Sweep::of("man pages", &[]) }.run(&world);
}

#[test]
fn importing_from_git_and_from_a_url() {
    let author = World::approved();
    let worlds = [author.teammate(), author.teammate()];
    let export = author.ok("export").stdout;
    author.registry.put("/shared.json", "application/json", export.into());
    for line in ["init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm a"] {
        finish(author.program("git").args(line.split(' '))).exits(0);
    }
    let repository = format!("file://{}", author.project.display());
    let url = format!("{}/shared.json", author.registry.url.trim_end_matches('/'));
    for (world, source) in worlds.into_iter().zip([repository, url]) {
        std::fs::remove_dir_all(world.project.join(".vetgate")).unwrap();
        world.trust(&author);
        Sweep::of(&format!("import {source}"), &["check"]).gating("demo").run(&world);
    }
}

#[test]
fn protecting_with_a_sandbox() {
    let world = world();
    world.publish("1.0.0", json!({}));
    let entry = json!({ "command": "npx", "args": ["-y", PACKAGE] });
    let config = json!({ "mcpServers": { "demo": entry } }).to_string();
    world.write(world.home.join(".cursor/mcp.json"), &config);
    let sweep = sparing_the_store(Sweep::of("protect --sandbox --yes", STATUS));
    // A server that is wrapped and stays unconfined gives status 1.
    let judge = |_: &World, outcome: &Outcome| {
        assert!(matches!(outcome.code, None | Some(0)) || outcome.text().contains(MAKE_ROOM));
    };
    Sweep { has_steps: true, judge: Some(judge), may_leave: &["wrapped.json"], ..sweep }
        .run(&world);
    std::fs::read_to_string(world.state.join("vetgate.toml")).unwrap().says("sandbox = true");
}
