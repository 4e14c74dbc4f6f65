//! What commands write beside their main job, under a kill and under a full disk.

use std::fs;
use std::process::Command;

use serde_json::json;
use vetgate_files::MAKE_ROOM;

use super::faulty::{Fault, Typed};
use super::snapshot::Snapshot;
use super::spread::{faults_among, try_each};
use super::sweep::{Sweep, assert_tells_what_to_do};
use super::writes::{STATUS, sparing_the_store, strike_at, world};
use crate::harness::{
    Client, Era, Outcome, PACKAGE, Says, VETGATE, World, files_under, finish,
    lasting_model_endpoint, script, text_of, ticked, tool,
};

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
    fs::read_to_string(world.state.join("vetgate.toml")).unwrap().says("sandbox = true");
}

#[test]
fn keeping_a_models_opinions() {
    let world = world();
    world.write("tools.json", &json!([tool("timber", "")]).to_string());
    let risk = json!({
        "reason": "It fells trees.", "riskLevel": "high", "category": "delete", "blastRadius": "item",
        "reversibility": "none", "sideEffects": [], "destructive": true,
    });
    let suspicion = json!({ "reason": "It fells trees.", "poisoned": true });
    for (command, opinion) in [("classify", risk), ("scan", suspicion)] {
        let line =
            format!("{command} tools.json --format json {}", lasting_model_endpoint(opinion));
        let start = Snapshot::of(&world);
        let unkept = strike_at(&world, &line, Fault::Full, "/opinions/");
        unkept.says("It fells trees.").says("not kept for next time");
        start.restore(&world);
        Sweep::of(&line, &[]).run(&world);
    }
    assert_eq!(files_under(&world.state.join("opinions")).len(), 2);
}

#[test]
fn keeping_a_copy_of_vetgate_for_the_first_time_and_over_an_older_one() {
    let (world, cache) = (world(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let (program, folder) = (cache.path().join("_npx/vetgate"), world.state.join("bin"));
    fs::create_dir(program.parent().unwrap()).unwrap();
    fs::hard_link(VETGATE, &program).unwrap();
    let entry = json!({ "command": "node", "args": [world.write("s.js", &script(json!({})))] });
    let config = json!({ "mcpServers": { "demo": entry } }).to_string();
    let (file, copy) =
        (world.write(world.home.join(".cursor/mcp.json"), &config), folder.join("vetgate"));
    let (line, program, within) = ("protect --yes", Some(&*program), Some(&*folder));
    let protect = Typed { line, program, within, ..Typed::default() };
    let version = || finish(world.program(&copy).arg("--version")).exits(0).stdout;

    for _ in ["the first", "a later one"] {
        let start = Snapshot::of(&world);
        let points = protect.run(&world).1;
        try_each(line, faults_among(&points, &["settle "], Fault::Full), |(fault, point)| {
            start.restore(&world);
            let outcome = protect.run_with(&world, fault, point.number).0;
            match fault {
                Fault::Kill => assert_eq!(outcome.code, None),
                _ => assert_tells_what_to_do(&world, outcome),
            }
            if fs::read_to_string(&file).unwrap() != config {
                version();
            }
            protect.run(&world).0.exits(0);
            version().says("vetgate");
            assert_eq!(files_under(&folder), std::slice::from_ref(&copy));
        });
        fs::read_to_string(&file).unwrap().says(copy.to_str().unwrap());
        fs::write(&copy, "#!/bin/sh\necho an older release").unwrap();
    }
}

/// An agent asks for `demo`, and its user agrees. The answer becomes the outcome's `stdout`.
fn ask_the_desk(mut command: Command) -> Outcome {
    // The desk writes nothing. The gate that it starts does.
    command.env("FAULT_IN", "run");
    let client = Client::start(command, Era::Legacy);
    let mut client = client.answering("elicitation/create", ticked()).open();
    let answer = text_of(&client.call("vetgate_attach", json!({ "name": "demo" })));
    Outcome { stdout: answer, ..client.leave() }
}

#[test]
fn attaching_at_an_agents_request() {
    let world = world();
    world.publish("1.0.0", json!({}));
    world.ok(&format!("add demo -- npx -y {PACKAGE}@1.0.0"));
    let judge = |world: &World, outcome: &Outcome| {
        assert_eq!(outcome.code, Some(0), "the desk outlives its gate: {}", outcome.text());
        let is_pinned = !files_under(&world.state.join("pins")).is_empty();
        assert!(is_pinned || !outcome.stdout.contains("appeared"), "{}", outcome.text());
    };
    let sweep = sparing_the_store(Sweep::of("mcp", STATUS).gating("demo"));
    let typed = Typed { client: Some(ask_the_desk), ..sweep.typed };
    Sweep { typed, judge: Some(judge), includes: &["/pins/"], ..sweep }.run(&world);
}
