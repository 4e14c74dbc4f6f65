//! Each command that writes, under a kill and under a full disk.

use serde_json::{Value, json};

use super::faulty::{Fault, Typed};
use super::snapshot::Snapshot;
use super::sweep::Sweep;
use crate::harness::{
    Era, Outcome, PACKAGE, Says, World, eventually, finish, refund, tool, tools_with,
};

pub(super) const STATUS: &[&str] = &["status --offline --format json"];
const MEMORY: &str = "@modelcontextprotocol/server-memory";

pub(super) fn world() -> World {
    let mut world = World::new();
    world.set("VETGATE_KEYRING", "off");
    world
}

/// The store has a sweep of its own.
pub(super) fn sparing_the_store(sweep: Sweep<'_>) -> Sweep<'_> {
    Sweep { typed: Typed { spares: Some("/store"), ..sweep.typed }, ..sweep }
}

#[test]
fn declaring_attaching_and_removing() {
    let world = world();
    world.add_local("other", "", json!({}));
    Sweep::of("add demo -- node other/server.js second", STATUS).run(&world);
    Sweep::of("attach demo --yes", STATUS).gating("demo").run(&world);
    let removal = Sweep::of("remove demo", STATUS).gating("demo");
    Sweep { has_steps: true, includes: &["/pins/"], ..removal }.run(&world);
}

#[test]
fn reviewing_signing_and_revoking() {
    let world = world();
    world.add_local("demo", "--project", json!({}));
    Sweep::of("review demo", &["sheet show demo --format json"]).run(&world);
    world.pass_open_steps("demo", &world.review("demo"));
    let shown_by = &["check", "signers --format json"];
    let approval = Sweep::of("approve demo --yes", shown_by).gating("demo");
    Sweep { includes: &[".allowed_signers", "rename "], ..approval }.run(&world);
    Sweep::of("export shared.json", &[]).run(&world);
    for line in ["revoke demo", "revoke demo --lift --yes"] {
        Sweep { includes: &["rename "], ..Sweep::of(line, &["check"]).gating("demo") }.run(&world);
    }
    Sweep::of("grade demo 3 fail --fix later --evidence wrong", &["sheet show demo"]).run(&world);
    Sweep::of("sheet sign demo --yes", &["check"]).gating("demo").run(&world);
}

#[test]
fn trusting_and_importing() {
    let (author, world) = (World::approved(), world());
    author.ok("export shared.json");
    world.pull(&author);
    std::fs::remove_dir_all(world.project.join(".vetgate")).unwrap();
    world.write("key.pub", &std::fs::read_to_string(author.state.join("signing_key.pub")).unwrap());
    Sweep::of("signers add colleague key.pub --yes", &["signers"]).run(&world);
    let import = Sweep::of("import shared.json", &["check"]).gating("demo");
    Sweep { includes: &["rename "], ..import }.run(&world);
    let removal = Sweep::of("import remove shared.json", &["check"]).gating("demo");
    Sweep { has_steps: true, ..removal }.run(&world);
    Sweep::of("signers remove colleague", &["signers"]).run(&world);
}

#[test]
fn the_small_stores() {
    let world = world();
    Sweep::of("trust set acme untrusted", &["trust check acme/tool"]).run(&world);
    world.write("theirs.json", &world.ok("trust export").stdout);
    Sweep::of("trust unset acme --yes", &["trust check acme/tool"]).run(&world);
    Sweep::of("trust import theirs.json", &["trust check acme/tool"]).run(&world);
    Sweep::of("stop", STATUS).run(&world);
    Sweep::of("resume --yes", STATUS).run(&world);
    let secret = Sweep::of("secret set mail", &[]);
    Sweep { typed: Typed { input: "a dummy value", ..secret.typed }, ..secret }.run(&world);
    Sweep::of("secret remove mail", &[]).run(&world);
    let package = json!({ "ecosystem": "npm", "name": "some-package" });
    let affected = json!([{ "package": package, "versions": ["1.0.0"] }]);
    let record =
        json!({ "id": "MAL-2030-1", "modified": "2026-01-01T00:00:00Z", "affected": affected });
    world.write("MAL-2030-1.json", &record.to_string());
    Sweep::of("advisories import MAL-2030-1.json", &["advisories status"]).run(&world);
}

#[test]
fn keeping_and_installing_a_trust_list() {
    let world = world();
    let composed = |sweep| Sweep { has_steps: true, then: Some("upkeep compose"), ..sweep };
    composed(Sweep::of("upkeep init acme --first-party Acme --owner acme", &["upkeep lint"]))
        .run(&world);
    composed(Sweep::of("upkeep revoke pear-labs --reason malware", &[])).run(&world);
    let (today, owner) =
        (jiff::Timestamp::now().strftime("%F").to_string(), json!({ "kind": "person" }));
    let seen = json!({ "checked": today, "owner": owner, "repositories": {}, "packages": {} });
    world.write(
        "facts.json",
        &json!({ "version": 1, "publishers": { "pear-labs": seen } }).to_string(),
    );
    world.ok("upkeep compose");
    Sweep::of("upkeep publish --yes", &[]).run(&world);
    Sweep::of("trust update dist/acme.json --yes", &["trust check pear-labs/tool"]).run(&world);
}

#[test]
fn installing_upgrading_and_rolling_back() {
    let world = world();
    world.publish("1.0.0", json!({}));
    world.ok(&format!("add demo -- npx -y {PACKAGE}@1.0.0"));
    world.ok("attach demo --yes");
    finish(world.program("chmod").args(["-R", "u+w"]).arg(&world.state)).exits(0);
    std::fs::remove_dir_all(world.state.join("store/installed")).unwrap();
    Sweep::of("install", STATUS).gating("demo").run(&world);
    let repair = Sweep::of("install --repair", &[]).gating("demo");
    Sweep { may_leave: &["/rescued-"], ..repair }.run(&world);

    world.publish("2.0.0", json!({ "tools": tools_with(tool("news", "Gives the news.")) }));
    // Its registry's answer is a cache, which is replaced only when it is due.
    let may_leave = &["/updates/", "/earlier/"];
    for line in ["upgrade demo --yes", "rollback demo --yes"] {
        let sweep = sparing_the_store(Sweep::of(line, &["sbom demo"]).gating("demo"));
        Sweep { may_leave, includes: &[".vetgate.toml"], ..sweep }.run(&world);
    }
}

#[test]
fn protecting_and_unprotecting() {
    let world = world();
    let manifest = json!({ "name": MEMORY, "version": "1.0.0", "bin": { "server": "server.js" } });
    let script = crate::harness::script(json!({}));
    world.registry.publish_npm(manifest, &[("server.js", &script)]);
    finish(world.program("npx").args(["-y", MEMORY])).exits(0);
    let folder = std::fs::read_dir(world.home.join(".npm/_npx")).unwrap().next().unwrap().unwrap();
    let data = folder.path().join(format!("node_modules/{MEMORY}/dist/memory.jsonl"));
    let remembered = r#"{"name": "a note"}"#;
    world.write(&data, remembered);
    let env = json!({ "API_KEY": "q7Lr0vXw93kzPb41Tn" });
    let entry = json!({ "command": "npx", "args": ["-y", MEMORY], "env": env });
    let config = json!({ "mcpServers": { "demo": entry } }).to_string();
    let path = world.write(world.home.join(".cursor/mcp.json"), &config);

    let (shown_by, may_leave) = (STATUS, &["/secrets/", "wrapped.json"]);
    let sweep = |line| Sweep { may_leave, ..sparing_the_store(Sweep::of(line, shown_by)) };
    let settled = format!("settle {}", path.parent().unwrap().display());
    let includes = &[settled.as_str()];
    Sweep { includes, ..sweep("protect --move-secrets --yes") }.run(&world);
    std::fs::remove_file(&data).unwrap();
    Sweep { includes, ..sweep("unprotect --yes") }.run(&world);
    assert_eq!([path, data].map(|it| std::fs::read_to_string(it).unwrap()), [&config, remembered]);
}

#[test]
fn the_gateways_database() {
    let mut world = world();
    world.write(world.state.join("gateway.toml"), "[identity]\napi_keys = true");
    let keys = &["gateway key list --format json"];
    // A new database begins as an empty file under a random name.
    let may_leave = &["/.tmp"];
    Sweep { is_once: true, may_leave, ..Sweep::of("gateway key issue nightly", keys) }.run(&world);
    Sweep::of("gateway backup saved.jsonl", &[]).run(&world);
    world.set("VETGATE_DATABASE", "sqlite:restored.db");
    Sweep { may_leave, ..Sweep::of("gateway migrate", &[]) }.run(&world);
    Sweep::of("gateway restore saved.jsonl", keys).run(&world);
    let id = world.ok(keys[0]).json()["keys"][0]["id"].take();
    Sweep::of(&format!("gateway key remove {}", id.as_str().unwrap()), keys).run(&world);
}

const REFUNDS: &str = "[[rules]]\nserver = 'demo'\ntool = 'create_refund'\naction = 'allow'\n\
                       reason = 'small sums'\nrate = '9/hour'";

/// A refund that was made has its record, and has used up some of its grant.
fn assert_no_call_is_unrecorded(world: &World, outcome: &Outcome) {
    let answers = outcome.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let ran =
        answers.filter(|it| it["result"]["content"].is_array() && it["result"]["isError"] != true);
    let ran = Vec::from_iter(ran.map(|it| it["id"].clone()));
    assert!(!ran.contains(&json!("delete_note")), "a held call ran");
    if ran.contains(&json!("create_refund")) {
        world.ok("log --tool create_refund --decision allowed").says("create_refund");
        std::fs::read_to_string(world.state.join("grants.json")).unwrap().says("uses");
    }
}

/// What a client sends to make these calls. Each has its tool's name as its id.
pub(super) fn calling(calls: &[(&str, Value)]) -> String {
    let request = |id: &str, method: &str, params: Value| json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
    let client = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let greeting = [
        request("hello", "initialize", hello),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
    ];
    let calls = calls.iter().map(|(name, given)| {
        request(name, "tools/call", json!({ "name": name, "arguments": given }))
    });
    greeting.into_iter().chain(calls).map(|it| it.to_string() + "\n").collect()
}

#[test]
fn a_gate_and_the_answers_to_it() {
    let world = World::dangerous(REFUNDS);
    let input = calling(&[
        ("create_refund", refund(1)),
        ("read_file", json!({ "path": "notes.txt" })),
        ("delete_note", json!({ "id": "1" })),
    ]);
    let typed = Typed { line: "run demo", input: &input, ..Typed::default() };
    let judge = Some(assert_no_call_is_unrecorded as fn(&World, &Outcome));
    Sweep { typed, judge, may_leave: &["/pending/.", "/taint/"], ..Sweep::default() }.run(&world);
    assert_eq!(world.records("result").len(), 1, "without a fault, the refund is made");

    let allowing = format!("pending allow {} --for 1h --yes", world.ticket());
    Sweep { includes: &[".grants.json"], ..Sweep::of(&allowing, &["grants --format json"]) }
        .run(&world);
    let grants = &["grants --format json"];
    Sweep::of("grants revoke --all", grants).run(&world);
    Sweep::of("pending deny --all", &["pending"]).run(&world);
    Sweep::of("grants accept demo --yes", grants).run(&world);
    Sweep { has_steps: true, ..Sweep::of("taint clear --yes", &["taint"]) }.run(&world);
}

/// Runs `line` with `fault` at the first call that holds `words`.
pub(super) fn strike_at(world: &World, line: &str, fault: Fault, words: &str) -> Outcome {
    let (typed, start) = (Typed { line, ..Typed::default() }, Snapshot::of(world));
    let point = typed.run(world).1.into_iter().find(|it| it.call.contains(words)).unwrap();
    start.restore(world);
    typed.run_with(world, fault, point.number).0
}

pub(super) fn kill_at(world: &World, line: &str, words: &str) {
    assert_eq!(strike_at(world, line, Fault::Kill, words).code, None);
}

#[test]
fn a_second_kill_does_not_cost_a_sheet_its_signature() {
    let world = World::approved();
    kill_at(&world, "approve demo --yes", "rename ");
    world.ok("check");
    kill_at(
        &world,
        "approve demo --yes",
        &format!("settle {}", world.project.join(".vetgate").display()),
    );
    world.ok("check");
}

#[test]
fn a_removal_that_was_cut_short_reaches_a_running_gate_when_it_is_run_again() {
    let world = World::approved();
    let mut client = world.connect("demo", Era::Legacy);
    client.assert_echoes();
    // As a kill leaves it: the key is gone, and no gate has been told.
    world.write(world.state.join("allowed_signers"), "");
    world.run("signers remove reviewer@example.com").exits(2);
    eventually("the gate refuses", || client.call("echo", json!({}))["isError"] == true);
}
