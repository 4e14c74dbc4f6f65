//! The official everything server over each of its HTTP transports, and the conformance suite.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{
    Client, ERAS, Era, STATUS, Says, World, conformance_tool, files_under, finish,
};
use crate::login_setup::{python, user};
use crate::remote_site::{listening, program};

const PACKAGE: &str = "@modelcontextprotocol/server-everything";
const SUITE: &str = "conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js";

fn answering(world: &World, era: Era) -> Client {
    let sampled = json!({ "type": "text", "text": "a sampled reply" });
    let sampled = json!({ "role": "assistant", "model": "none", "content": sampled });
    Client::start(world.vetgate("run it"), era).answering("sampling/createMessage", sampled).open()
}

#[test]
fn the_everything_server_works_over_both_transports_and_across_a_restart() {
    let workshop = World::online();
    let mut npm = workshop.program("npm");
    npm.args(["install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"]);
    finish(npm.arg(format!("{PACKAGE}@2026.8.31"))).exits(0);
    let script = workshop.project.join("node_modules").join(PACKAGE).join("dist/index.js");
    for (transport, path) in [("streamableHttp", "mcp"), ("sse", "sse")] {
        let world = World::new();
        let start = |port: u16| {
            let mut node = world.program("node");
            node.arg("--require").arg(program("on_loopback.cjs")).arg(&script).arg(transport);
            listening(node.env("LOOPBACK_PORT", port.to_string()).stderr(Stdio::null()))
        };
        let (server, port) = start(0);
        world.ok(&format!("add it --url http://127.0.0.1:{port}/{path}"));
        world.approve("it");
        for era in ERAS {
            let mut client = answering(&world, era);
            assert!(!client.tools().contains(&STATUS.to_owned()), "{}", client.status());
            client.call_text("get-sum", json!({ "a": 2, "b": 3 })).says("5");
            let sample = json!({ "prompt": "hello" });
            client.call_text("trigger-sampling-request", sample).says("a sampled reply");
            let slow = json!({
                "name": "trigger-long-running-operation",
                "arguments": { "duration": 0.2, "steps": 2 },
                "_meta": { "progressToken": "mine" },
            });
            client.result("tools/call", slow);
            assert_eq!(client.notice("notifications/progress")["progressToken"], "mine");
            client.result("prompts/get", json!({ "name": "simple-prompt" })).says("simple prompt");
            client.leave().exits(0);
        }

        let mut client = answering(&world, Era::Legacy);
        client.call_text("echo", json!({ "message": "before" }));
        client.unread.clear();
        drop(server);
        let _restarted = start(port);
        client.notice("notifications/prompts/list_changed");
        client.call_text("echo", json!({ "message": "after" })).says("after");
        client.leave().exits(0).says("a new one was opened");
    }
}

#[track_caller]
fn assert_conforms(world: &World, revision: &str, scenario: &str) {
    let mut suite = world.program(conformance_tool("node/bin/node"));
    suite.arg(conformance_tool(SUITE)).args(["client", "--command", &python("remote_user.py")]);
    suite.args(["--scenario", scenario, "--spec-version", revision, "--timeout", "200000"]);
    let results = world.project.join(revision).join(scenario);
    let outcome = finish(suite.arg("--output-dir").arg(&results)).exits(0);
    let checks = files_under(&results).into_iter().find(|it| it.ends_with("checks.json")).unwrap();
    let checks: Vec<Value> = serde_json::from_slice(&std::fs::read(checks).unwrap()).unwrap();
    let with = |status| checks.iter().filter(|check| check["status"] == status).count();
    assert!(with("SUCCESS") > 0 && with("FAILURE") + with("WARNING") == 0, "{}", outcome.text());
}

#[test]
fn the_suites_client_scenarios_pass_through_attach_and_the_gate() {
    let world = user();
    for (revision, scenario) in [
        ("2025-06-18", "tools_call"),
        ("2025-11-25", "initialize"),
        ("2025-11-25", "elicitation-sep1034-client-defaults"),
        ("2026-07-28", "tools_call"),
        ("2026-07-28", "sep-2322-client-request-state"),
        ("2026-07-28", "json-schema-2020-12-preservation"),
    ] {
        assert_conforms(&world, revision, scenario);
    }
}

/// These servers expect a client that does not begin with `initialize`, as an attach does.
#[test]
fn the_suites_header_scenarios_pass_on_the_bridge_alone() {
    let mut world = user();
    world.set("BARE", "1");
    for scenario in ["http-standard-headers", "http-custom-headers", "http-invalid-tool-headers"] {
        assert_conforms(&world, "2026-07-28", scenario);
    }
}
