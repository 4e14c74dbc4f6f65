//! The README and the four guides, each from its first command to its last.

use std::fs;

use serde_json::json;

use super::blocks;
use super::walk::{Walk, new_public_key};
use crate::harness::{Client, Era, Says, World, dangerous_plan, finish, script, tool, tools_with};
use crate::upkeep::stand_in_for_pear_labs;

#[test]
fn the_readme_approves_the_official_time_server() {
    let mut walk = Walk::new("README.md", World::online());
    walk.through("vetgate approve", 0).says("Signed CONNECT");
    walk.finish();
}

#[test]
fn a_developer_protects_answers_upgrades_and_leaves() {
    let mut walk = Walk::new("docs/guides/developer.md", World::new());
    walk.world.publish("1.0.0", dangerous_plan());
    walk.world.configure("[gate]\nnotify = false");
    let entry = json!({ "command": "npx", "args": ["-y", "fixture-server"] });
    let before = json!({ "mcpServers": { "files": entry } }).to_string();
    let config = walk.world.write(walk.world.home.join(".cursor/mcp.json"), &before);

    walk.up_to("vetgate pending");
    let mut client = walk.world.connect("--name files -- npx -y fixture-server", Era::Legacy);
    client.turned_away("delete_note", json!({ "id": "1" }));
    let ticket = walk.world.ticket();
    walk.fill("ID", ticket).through("pending allow", 0);
    client.call_text("delete_note", json!({ "id": "1" }));
    client.leave().exits(0);

    walk.through("vetgate log", 0).says("delete_note");
    walk.world.publish("1.0.1", dangerous_plan());
    walk.through("vetgate upgrade", 0).says("1.0.1");
    walk.through("vetgate unprotect", 0);
    assert_eq!(fs::read_to_string(config).unwrap(), before);
}

#[test]
fn a_platform_engineer_approves_enforces_and_revokes_the_official_filesystem_server() {
    let mut walk = Walk::new("docs/guides/platform-engineer.md", World::online());
    finish(walk.world.program("git").args(["init", "-q"])).exits(0);
    walk.world.set("SIGNERS", walk.world.state.join("allowed_signers"));
    walk.through("vetgate review", 1).says("REMEDIATE");
    walk.through("vetgate remediate", 0).says("CONNECT");
    let key = new_public_key(&walk.world);
    walk.fill("ssh-ed25519 AAAA…", key).up_to("--unattended");
    let mut agent = Client::start(walk.take("--unattended"), Era::Legacy).open();
    agent.call_text("list_allowed_directories", json!({})).says("notes");
    agent.leave().exits(0);
    // Either gives 1 once the registry has a newer version.
    for command in ["vetgate outdated", "vetgate upgrade"] {
        let outcome = walk.next(command);
        assert!(matches!(outcome.code, Some(0 | 1)), "{}", outcome.text());
    }
    walk.through("vetgate revoke", 0);
    walk.world.run("check").exits(1).says("revoked");
}

#[test]
fn a_server_author_rates_declares_and_attests() {
    let mut walk = Walk::new("docs/guides/server-author.md", World::new());
    let purge = tool("purge_trees", "Permanently deletes all trees of the organization.");
    walk.world.write("server.js", &script(json!({ "tools": tools_with(purge) })));
    let manifest = json!({ "name": "orchard", "version": "1.2.0", "bin": "server.js" });
    walk.world.write("package.json", &manifest.to_string());
    walk.through("vetgate classify --explain", 1).says("purge_trees");
    walk.through("attest verify", 0).says("is valid");
    for report in ["risk.sarif", "scan.sarif"] {
        fs::read_to_string(walk.world.project.join(report)).unwrap().says("\"2.1.0\"");
    }
}

#[test]
fn a_security_team_keeps_a_list_sets_policy_and_serves() {
    const PAGE: &str = "docs/guides/security-team.md";
    let mut walk = Walk::new(PAGE, World::new());
    let writer = tool("write_file", "Writes a file.");
    walk.world.add_local("files", "--project", json!({ "tools": tools_with(writer) }));
    let project = walk.world.project.clone();

    walk.enter("acme-trust");
    walk.up_to("upkeep promote");
    stand_in_for_pear_labs(&mut walk.world);
    walk.up_to("trust update");
    let signers = walk.world.state.join("allowed_signers");
    fs::copy(signers, walk.world.system.join("allowed_signers")).unwrap();
    walk.through("trust check", 0).says("verified-publisher");
    walk.up_to("vetgate discover");

    walk.world.project = project;
    let settings = blocks(PAGE, "toml");
    walk.world.write(walk.world.system.join("vetgate.toml"), &settings[0]);
    let gated = json!({ "command": "vetgate", "args": ["run", "files"] });
    let shadow = json!({ "command": "npx", "args": ["-y", "notes-mcp"] });
    let servers = json!({ "mcpServers": { "files": gated, "notes": shadow } });
    walk.world.write(".mcp.json", &servers.to_string());
    walk.through("vetgate discover", 1).says("notes");
    walk.through("vetgate enforce", 0).says("allowedMcpServers");

    let config = fs::read_to_string(walk.world.project.join("vetgate.toml")).unwrap();
    walk.world.write("vetgate.toml", &format!("{config}\n[servers.files.sandbox]\n"));
    walk.world.approve("files");
    walk.world.write("gateway.toml", &settings[1]);
    walk.world.write("policies/files.cedar", &blocks(PAGE, "cedar")[0]);
    walk.through("policy explain", 1).says("files-are-for-engineering");
    walk.fill("vetgate serve", "vetgate serve --listen 127.0.0.1:0");
    walk.keeps_running("vetgate serve", "Serving 1 of 1");
}
