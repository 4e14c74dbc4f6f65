//! Each way in which a package goes wrong, published to a real registry.

use serde_json::{Value, json};

use super::verdaccio::Market;
use super::{RANDOM, finding, graded, live_key, step};
use crate::harness::{Era, Says, finish, offline, tool, tools_with};

fn orchard(version: &str) -> Value {
    json!({ "name": "orchard", "version": version })
}

#[test]
fn a_typosquat_is_rejected_and_a_name_that_could_be_honest_waits_for_a_reviewer() {
    let market = Market::open();
    for name in ["@modelcontextprotoco1/server-filesystem", "@someone/server-filesystem"] {
        market.publish_server(json!({ "name": name, "version": "1.0.0" }), json!({}), "", &[]);
    }
    let world = &market.world;
    world.ok("add squat -- npx -y @modelcontextprotoco1/server-filesystem");
    let sheet = world.review("squat");
    assert_eq!(graded(&sheet, 2), ("REJECT", "FAIL"));
    step(&sheet, 2)["failures"]
        .says("looks like the listed `@modelcontextprotocol/server-filesystem`");
    world.run("grade squat 2 pass --evidence fine").exits(1);

    world.ok("add fork -- npx -y @someone/server-filesystem");
    let sheet = world.review("fork");
    assert_eq!(graded(&sheet, 2), ("REMEDIATE", "OPEN"));
    let id = finding(&sheet, 2, "typosquat");
    world.ok(&format!("triage fork {id} confirmed --evidence copied")).says("now REJECT");
}

#[test]
fn a_false_claim_to_a_listed_repository_is_rejected() {
    let (market, mut manifest) = (Market::open(), orchard("1.0.0"));
    manifest["repository"] = json!("git+https://github.com/modelcontextprotocol/servers.git");
    market.publish_server(manifest, json!({}), "", &[]);
    let sheet = market.world.ok("review --format json --fail-on never -- npx -y orchard").json();
    assert_eq!(graded(&sheet, 2), ("REJECT", "FAIL"));
    finding(&sheet, 2, "false-repository-claim");
    assert_eq!(sheet["provenance"]["confirmed"], false);
}

#[test]
fn an_embedded_key_is_rejected_and_never_shown_and_a_test_key_is_not() {
    let market = Market::open();
    let harmless =
        format!("const trial = 'sk_{}_{RANDOM}', sample = 'gh{}_{}';", "test", 'p', "x".repeat(36));
    market.publish_server(orchard("1.0.0"), json!({}), &harmless, &[]);
    market.publish_server(
        orchard("1.0.1"),
        json!({}),
        &format!("const auth = '{}';", live_key()),
        &[],
    );
    let world = &market.world;
    world.ok("add clean -- npx -y orchard@1.0.0");
    let sheet = world.review("clean");
    assert_eq!(graded(&sheet, 3), ("REMEDIATE", "PASS"));
    step(&sheet, 3).says("1 placeholder").says("test-key").never_says(RANDOM);

    world.ok("add leaky -- npx -y orchard@1.0.1");
    world
        .run("review leaky")
        .exits(1)
        .says("VERDICT: REJECT")
        .says("(github-token) in")
        .never_says(RANDOM);
    world.ok("sheet sign leaky --yes");
    world.refusal("leaky").says("rejected");
    let kept = crate::harness::files_under(&world.state).into_iter();
    for path in kept.filter(|it| !it.starts_with(world.state.join("store"))) {
        String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned().never_says(RANDOM);
    }
}

#[test]
fn a_patch_with_a_new_tool_and_a_networked_dependency_runs_only_once_signed_and_rolls_back() {
    let (market, changelog) =
        (Market::open(), "## 1.0.1\n- Tidy up\n\n## 1.0.0\n- The first harvest\n");
    let release = |version: &str, plan: Value, helper: &str| {
        market.publish(&json!({ "name": "ladder", "version": version }), &[("index.js", helper)]);
        let mut manifest = orchard(version);
        manifest["dependencies"] = json!({ "ladder": version });
        market.publish_server(manifest, plan, "require('ladder');", &[("CHANGELOG.md", changelog)]);
    };
    release("1.0.0", json!({}), "exports.climb = (n) => n + 1;");
    let world = &market.world;
    world.ok("add demo --project -- npx -y orchard@1.0.0");
    world.approve("demo");
    world.ok("outdated").says("no other news");

    let plan = json!({ "tools": tools_with(tool("delete_notes", "Deletes every note for good.")) });
    release("1.0.1", plan, "exports.climb = (to) => require('node:https').get(to);");
    world.run("outdated").exits(1).says("New version: 1.0.1").says("vetgate upgrade demo");
    let shown = world.run("upgrade demo").exits(1);
    shown.says("new tool delete_notes").says("ladder can now use the network (index.js:1)");
    shown.says("Tidy up").never_says("first harvest").says("VERDICT: REMEDIATE");
    shown.says("orchard@1.0.0 keeps running").says("vetgate justify demo");
    let tools = || {
        let mut client = world.connect("demo", Era::Legacy);
        client.settled_tools().len()
    };
    assert_eq!(tools(), 3);
    world.ok("check");

    for number in [1, 2, 4, 5, 7] {
        world.ok(&format!("grade demo {number} pass --evidence checked"));
    }
    world.ok("justify demo tool:delete_notes --reason users-asked");
    world.run("approve demo --yes").exits(1).says("step 6 is OPEN");
    world.run("justify demo code:plough --reason why").exits(2).says("code:ladder");
    world.ok("justify demo code:ladder --reason fetches-weather").says("now CONNECT");
    assert_eq!(tools(), 3);
    world.ok("approve demo --yes").says("also changed in");
    assert_eq!(tools(), 4);
    world.ok("check");
    world.ok("sheet show demo").says("users-asked").says("fetches-weather");

    finish(&mut offline(&world.vetgate("rollback demo --yes"))).exits(0).says("orchard@1.0.0");
    assert_eq!(tools(), 3);
    world.ok("check");
    world.run("rollback demo --yes").exits(2).says("no earlier approved version");
}

#[test]
fn republished_bytes_are_never_run_and_fail_the_next_review() {
    let market = Market::open();
    market.publish_server(orchard("1.0.0"), json!({}), "", &[]);
    let world = &market.world;
    world.ok("add demo --project -- npx -y orchard@1.0.0");
    world.approve("demo");
    market.unpublish("orchard@1.0.0");
    market.publish_server(orchard("1.0.0"), json!({}), "// one more line", &[]);

    world.assert_admits("demo");
    let teammate = world.teammate();
    teammate.trust(world);
    let mut install = teammate.vetgate("install");
    let registry = world
        .vetgate("")
        .get_envs()
        .find(|it| it.0 == "npm_config_registry")
        .unwrap()
        .1
        .unwrap()
        .to_owned();
    finish(install.env("npm_config_registry", registry)).exits(2).says("orchard");

    let sheet = world.review("demo");
    assert_eq!(graded(&sheet, 2), ("REMEDIATE", "FAIL"));
    finding(&sheet, 2, "republished-bytes");
    let sheet = world.review("demo --update");
    assert_eq!(graded(&sheet, 2), ("REMEDIATE", "FAIL"));
    finding(&sheet, 2, "republished-since-pin");
    world.run("approve demo --yes").exits(1);
    world.assert_admits("demo");
}
