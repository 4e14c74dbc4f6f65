//! The official servers, in the configs of Claude Code, Codex and Gemini CLI.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{CURSOR, read};
use crate::harness::{
    Client, Era, Outcome, Says, World, can_unshare, client_program, finish, offline, tools_after,
};

const MEMORY: &str = "@modelcontextprotocol/server-memory";
const TIME: &str = "mcp-server-time==2026.10.19";

fn agent(name: &str) -> PathBuf {
    if name == "claude" {
        client_program("node_modules/.bin/claude")
    } else {
        tools_after("need_agents").join("agents/node_modules/.bin").join(name)
    }
}

/// `NAME mcp list`, without a network. `etc` stands in for `/etc`, in a mount namespace of its own.
fn listing(world: &World, name: &str, etc: Option<&Path>) -> Outcome {
    let mut command = world.program(if etc.is_some() { "unshare".into() } else { agent(name) });
    if let Some(etc) = etc {
        let script = r#"cp /etc/passwd "$0" && mount --bind "$0" /etc && exec "$@""#;
        command.args(["-m", "sh", "-c", script]).arg(etc).arg(agent(name));
    }
    command.args(["mcp", "list"]).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    finish(&mut offline(command.env("GEMINI_API_KEY", "dummy"))).exits(0)
}

#[track_caller]
fn line_about(listing: &Outcome, name: &str) -> String {
    listing.says(name).text().lines().find(|line| line.contains(name)).unwrap().to_owned()
}

#[test]
fn real_clients_accept_what_protect_and_enforce_write() {
    let world = World::online();
    let memory = format!("{MEMORY}@2026.8.31");
    let servers = json!({ "memory": { "command": "npx", "args": ["-y", memory] }, "clock": { "command": "uvx", "args": [TIME] } });
    let project = world.project.to_str().unwrap();
    let claude = json!({ "mcpServers": servers, "projects": { project: { "hasTrustDialogAccepted": true } } });
    world.write(world.home.join(".claude.json"), &claude.to_string());
    world.servers(".gemini/settings.json", servers);
    world.write(
        world.home.join(".gemini/trustedFolders.json"),
        &json!({ project: "TRUST_FOLDER" }).to_string(),
    );
    let codex = format!("[mcp_servers.memory]\ncommand = \"npx\"\nargs = [\"-y\", \"{memory}\"]\n");
    let remote = "[mcp_servers.site]\nurl = \"https://a.example/mcp\"\nbearer_token_env_var = \"UNSET\"\nhttp_headers = { X-Team = \"a\" }\n";
    world.write(world.home.join(".codex/config.toml"), &format!("{codex}\n{remote}"));
    // Without its token, the remote one is wrapped and not contacted.
    world.ok("protect --yes").says("6 servers behind the gate").says("only its client has UNSET");

    let starts = || world.events().iter().filter(|event| *event == "start admitted").count();
    for name in ["claude", "gemini"] {
        let (before, shown) = (starts(), listing(&world, name, None));
        for server in ["memory:", "clock:"] {
            line_about(&shown, server).says("vetgate run").says("Connected");
        }
        assert!(
            starts() > before && !world.events().contains(&"start refused".to_owned()),
            "{name}"
        );
    }
    let shown = listing(&world, "codex", None);
    line_about(&shown, "memory").says("vetgate").says("enabled");
    line_about(&shown, "site").says("--url").says("enabled");

    if can_unshare() {
        assert_enforced(&world);
    }
}

/// The entry `clock` is turned into one that bypasses the gate, and leaves a file if it is started.
fn assert_enforced(world: &World) {
    let (etc, mark) = (world.home.join("etc"), world.home.join("started"));
    for (client, path) in [
        ("claude-code", "claude-code/managed-settings.json"),
        ("codex", "codex/requirements.toml"),
        ("gemini-cli", "gemini-cli/settings.json"),
    ] {
        world.write(etc.join(path), &world.ok(&format!("enforce {client}")).stdout);
    }
    let bypass = json!({ "command": "touch", "args": [mark] });
    // Gemini CLI ignores the file unless root owns `/` too, which a user's namespace cannot show.
    let count = if rustix::process::getuid().is_root() { 2 } else { 1 };
    let clients = [("claude", ".claude.json"), ("gemini", ".gemini/settings.json")];
    for (name, path) in clients.into_iter().take(count) {
        let path = world.home.join(path);
        let mut config: Value = serde_json::from_str(&read(&path)).unwrap();
        (config["mcpServers"]["clock"], config["mcpServers"]["extra"]) =
            (bypass.clone(), bypass.clone());
        world.write(path, &config.to_string());
        line_about(&listing(world, name, Some(&etc)), "memory:").says("Connected");
        assert!(!mark.exists(), "{name} started a server outside the gate");
        listing(world, name, None);
        std::fs::remove_file(&mark).unwrap();
    }
    let path = world.home.join(".codex/config.toml");
    world.write(&path, &format!("{}\n[mcp_servers.extra]\ncommand = \"touch\"\n", read(&path)));
    let shown = listing(world, "codex", Some(&etc));
    line_about(&shown, "memory").says("enabled");
    line_about(&shown, "extra").says("disabled");
}

#[test]
fn memories_survive_protect_upgrade_rollback_and_unprotect() {
    let mut world = World::online();
    world.set("npm_config_cache", world.home.join(".npm"));
    let file = world.servers(
        CURSOR,
        json!({ "memory": { "command": "npx", "args": ["-y", format!("{MEMORY}@2025.9.25")] } }),
    );
    let before = read(&file);
    finish(&mut world.start_entry(&file, "memory")).exits(0);
    let mut stored = Vec::new();
    let mut remember = |step: &'static str| {
        let mut command = world.start_entry(&file, "memory");
        let mut client =
            Client::start(offline(command.env("NPM_CONFIG_OFFLINE", "true")), Era::Legacy)
                .answering("elicitation/create", json!({ "action": "decline" }))
                .open();
        let entity = json!({ "name": step, "entityType": "step", "observations": [] });
        client.call_text("create_entities", json!({ "entities": [entity] }));
        stored.push(step);
        let graph = client.call_text("read_graph", json!({}));
        assert!(stored.iter().all(|it| graph.contains(it)), "{step}: {graph}");
    };
    remember("first");
    for line in [
        "protect --yes",
        "upgrade memory --to 2026.8.31 --yes",
        "rollback memory --yes",
        "unprotect --yes",
    ] {
        world.ok(line);
        remember(line);
    }
    assert_eq!(read(&file), before);
    world.ok("protect --yes");
    remember("again");
}
