//! What reviewers, authors and a list's keepers write, under a kill and under a full disk.

use serde_json::json;

use super::sweep::Sweep;
use super::writes::world;
use crate::harness::{Era, PACKAGE, Says, World, script, tool, tools_with};
use crate::poisoning::poisoned;
use crate::remote_site::Site;
use crate::upkeep::{DAY, Keeper};

const SHEET: &[&str] = &["sheet show demo"];

/// `demo` is reviewed, and has the finding with the id that is given.
pub(super) fn with_a_finding() -> (World, String) {
    let world = world();
    world.add_local("demo", "", json!({ "tools": tools_with(poisoned("notes")) }));
    let id = world.review("demo")["steps"][3]["findings"][0]["id"].as_str().unwrap().to_owned();
    (world, id)
}

#[test]
fn triaging_describing_and_overriding() {
    let (world, finding) = with_a_finding();
    Sweep::of(&format!("triage demo {finding} false-alarm --evidence read"), SHEET).run(&world);
    Sweep::of("describe demo echo --text Repeats. --evidence read --yes", SHEET).run(&world);
    let raising = "echo --risk-level high --reason loud";
    Sweep::of(&format!("override demo {raising} --reviewed"), SHEET).run(&world);

    world.write("tools.json", &json!([tool("echo", "Returns its text.")]).to_string());
    let shared = &["classify tools.json --decisions shared.json"];
    Sweep::of(&format!("override tools.json {raising} --decisions shared.json"), shared)
        .run(&world);
    let annotating = Sweep::of("classify tools.json --annotate --output tools.json", &[]);
    Sweep { shown_in: &["tools.json"], ..annotating }.run(&world);
}

#[test]
fn accepting_a_change() {
    let world = World::attached(json!({}));
    let mut client = world.connect("demo", Era::Legacy);
    client.control(json!({ "tools": tools_with(tool("extra", "A newcomer.")) }));
    client.refused_call("extra");
    client.leave().exits(0);
    let accepting = Sweep::of("accept demo --yes", &["classify demo"]);
    // What waited for the earlier pin is not shown for the new one.
    Sweep { may_leave: &["/withheld/"], ..accepting }.run(&world);
}

#[test]
fn justifying_a_permission_and_allowing_a_build() {
    let (world, site) = (world(), Site::start(json!({ "era": "modern" })));
    let declare = |scope| world.ok(&format!("add demo --url {} --scope {scope}", site.url()));
    declare("read");
    world.approve("demo");
    declare("write");
    world.run("upgrade demo").exits(1);
    Sweep::of("justify demo scope:write --reason drafts", SHEET).run(&world);

    let scripts = json!({ "postinstall": "true" });
    let manifest = json!({
        "name": PACKAGE, "version": "1.0.0", "bin": "server.js",
        "hasInstallScript": true, "scripts": scripts,
    });
    world.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
    world.ok(&format!("add built -- npx -y {PACKAGE}@1.0.0"));
    world.review("built");
    Sweep::of(&format!("allow-build built {PACKAGE} --evidence read --yes"), &[]).run(&world);
}

#[test]
fn remediating() {
    let (world, key) = (world(), "q7Lr0vXw93kzPb41TnYc8eHs25Jd");
    world.write("demo/server.js", &(script(json!({})) + "write('Listening');"));
    world.configure(&format!(
        "[servers.demo]\ncommand = ['node', 'demo/server.js']\nsandbox = true\nenv.DEMO_TOKEN = '{key}'\n\
         [[servers.demo.credentials]]\nname = 'DEMO_TOKEN'\nhosts = ['notes.example']\ntools = ['notes']"
    ));
    let remedy = Sweep::of("remediate demo --yes", SHEET);
    Sweep { has_steps: true, ..remedy }.run(&world);
    let config = std::fs::read_to_string(world.state.join("vetgate.toml")).unwrap();
    config.says("from_keyring").never_says(key);
    assert_eq!(world.records("triage").len(), 1, "the noise is recorded as mitigated");
}

#[test]
fn attesting_with_a_new_key() {
    let world = world();
    let manifest = json!({ "name": PACKAGE, "version": "1.0.0", "bin": "server.js" });
    let path = world.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
    std::fs::write(world.project.join("a.tgz"), world.registry.get(&path).unwrap()).unwrap();
    let shown_by = &["attest verify out/fixture-server.json --key out/public_key.pem", "signers"];
    let attesting = Sweep::of("attest --archive a.tgz --no-install --out out", shown_by);
    Sweep { has_steps: true, includes: &[".allowed_signers"], ..attesting }.run(&world);
}

#[test]
fn changing_a_trust_list() {
    let keeper = Keeper::new();
    let upkeep = |words: &str| format!("upkeep --today {DAY} {words}");
    let [due, lint, compose] = ["due", "lint", "compose"].map(upkeep);
    let shown_in = &["trust.json", "requests.json", "facts.json", "evidence/pear-labs.md"];
    let request = "request pear-labs --server pear-labs/pear-mcp";
    for (change, includes) in [
        (request, &[][..]),
        ("reject pear-labs --remedy wait", &[]),
        (request, &[]),
        (
            "promote pear-labs --organization Pear --signal code-review",
            &[".facts.json", ".requests.json"],
        ),
        ("review pear-labs", &[]),
        ("demote pear-labs", &[]),
        ("revoke pear-labs", &[]),
        ("reclassify pear-labs --evidence checked", &[]),
    ] {
        let line = upkeep(&format!("{change} --reason because"));
        let shown_by = &[due.as_str(), &lint];
        let sweep = Sweep { shown_in, ..Sweep::of(&line, shown_by) };
        Sweep { has_steps: true, then: Some(&compose), includes, ..sweep }.run(&keeper.world);
    }
    let refresh = "upkeep --today 2030-01-08 refresh";
    let sweep = Sweep { shown_in, ..Sweep::of(refresh, &[]) };
    Sweep { has_steps: true, then: Some(&compose), ..sweep }.run(&keeper.world);
}
