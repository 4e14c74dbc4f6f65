//! Signing in and out, and renewing a token. The issuer remembers what no snapshot can take back.

use serde_json::json;

use super::faulty::{Fault, Typed};
use super::spread::{faults_among, try_each};
use super::sweep::{Sweep, assert_tells_what_to_do};
use super::writes::{calling, kill_at};
use crate::harness::{Era, Says, World, files_under};
use crate::login_setup::{Servers, user};

fn declared() -> (Servers, World) {
    let (servers, world) = (Servers::start(), user());
    servers.control("delay=0");
    servers.declare(&world, "");
    (servers, world)
}

fn count(servers: &Servers, what: &str) -> u64 {
    servers.seen(what).as_u64().unwrap()
}

#[test]
fn signing_in_and_out() {
    let (servers, world) = declared();
    Sweep::of("login orchard", &["login --list"]).run(&world);

    let logout = Typed { line: "logout orchard", ..Typed::default() };
    let points = logout.run(&world).1;
    try_each(logout.line, faults_among(&points, &["remove "], Fault::Full), |(fault, point)| {
        world.ok("login orchard");
        let before = count(&servers, "revoked");
        let outcome = logout.run_with(&world, fault, point.number).0;
        assert!(count(&servers, "revoked") > before, "it wrote before the tokens were revoked");
        if fault == Fault::Full && outcome.code != Some(0) {
            assert_tells_what_to_do(&world, outcome);
        }
        world.ok("logout orchard");
        world.ok("login --list").says("no logins");
        world.ok("log --verify");
    });
}

#[test]
fn forgetting_a_secret_also_takes_what_a_kill_left_of_it() {
    let (servers, world) = declared();
    let synced = |folder: &str| format!("sync {}", world.state.join(folder).display());
    kill_at(&world, "login orchard", &synced("logins"));
    assert_eq!(servers.files_with_a_token(&world).len(), 1);
    world.ok("logout orchard");
    assert!(servers.files_with_a_token(&world).is_empty());

    let keeping = Typed { line: "secret set mail", input: "a dummy value", ..Typed::default() };
    let kept = || files_under(&world.state.join("keyring")).len();
    // The first run makes the folders, which the later ones find.
    keeping.run(&world);
    let points = keeping.run(&world).1;
    let point = points.iter().find(|it| it.call.starts_with(&synced("keyring"))).unwrap();
    for (files, code) in [(2, 0), (1, 2)] {
        keeping.run_with(&world, Fault::Kill, point.number);
        assert_eq!(kept(), files);
        world.run("secret remove mail").exits(code);
        assert_eq!(kept(), 0);
    }
}

#[test]
fn a_renewal_costs_the_login_only_while_its_answer_is_being_stored() {
    let (servers, mut world) = declared();
    world.ok("login orchard");
    world.ok("attach orchard --yes");
    // A gate renews in a process of its own, its bridge to the server, so that is what is struck.
    let plan = json!({
        "url": servers.url, "logins": world.state.join("logins"),
        "headers": {}, "scopes": [], "client": {}, "secrets": [],
    });
    world.set("VETGATE_BRIDGE_PLAN", plan.to_string());
    let input = calling(&[("get_read", json!({}))]);
    let bridge = Typed { line: "remote-bridge", input: &input, ..Typed::default() };
    servers.control("expire");
    let points = bridge.run(&world).1;
    try_each("a renewal", faults_among(&points, &[], Fault::Full), |(fault, point)| {
        servers.control("expire");
        let before = count(&servers, "refreshes");
        let (outcome, calls) = bridge.run_with(&world, fault, point.number);
        assert!(!servers.is_token_in(&outcome.text()));
        let is_spent = count(&servers, "refreshes") > before;
        let is_stored = calls[point.number - 1].call.starts_with("settle ");
        let call = json!({ "name": "get_read", "arguments": {} });
        let next = world.connect("orchard", Era::Legacy).round("tools/call", call);
        if is_spent && !is_stored {
            next.says("vetgate login");
            world.ok("login orchard");
        } else {
            assert_eq!(next["result"]["content"][0]["text"], "get_read", "{next}");
        }
        assert_eq!(servers.files_with_a_token(&world).len(), 1);
    });
}
