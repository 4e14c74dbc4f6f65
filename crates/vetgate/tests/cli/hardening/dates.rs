//! More of what a wrong clock may have dated: decisions, tokens, and the gateway's short-lived rows.

use serde_json::json;

use super::clock::{AHEAD, BEHIND, under_clock};
use super::decisions::with_a_finding;
use crate::gateway::harness::{Caller, Replica};
use crate::gateway::{IT, NO_WAIT, POLICY, approval_in, held, tags_at};
use crate::harness::{Era, PACKAGE, Says, World, eventually, script};
use crate::login_setup::{Servers, user};
use crate::remote_site::Site;

#[test]
fn a_decision_from_the_future_can_be_taken_back() {
    let (mut world, finding) = with_a_finding();
    let sheet = |world: &World| {
        let sheet = world.ok("sheet show demo --format json").json();
        (sheet["verdict"].clone(), sheet["tools"].clone(), sheet.text().contains("Repeats."))
    };
    let (before, triage) = (sheet(&world), format!("triage demo {finding} --evidence read"));
    let overriding = "override demo echo --reviewed --reason loud --yes";
    let describing = "describe demo echo --evidence read --yes";
    for (command, doing, undoing) in [
        (triage.as_str(), "false-alarm", "withdrawn"),
        (overriding, "--risk-level high", "--withdraw"),
        (describing, "--text Repeats.", "--withdraw"),
    ] {
        under_clock(&mut world, AHEAD, |world| world.ok(&format!("{command} {doing}")));
        assert_ne!(sheet(&world), before, "{command}");
        world.ok(&format!("{command} {undoing}"));
        assert_eq!(sheet(&world), before, "{command}");
    }
}

#[test]
fn a_token_with_a_wrong_end_is_renewed() {
    let (servers, mut world) = (Servers::start(), user());
    servers.declare(&world, "");
    for (seconds, renewals) in [(AHEAD, 1), (BEHIND, 2)] {
        under_clock(&mut world, seconds, |world| world.ok("login orchard"));
        servers.control("expire");
        world.ok("attach orchard --update --yes");
        let mut client = world.connect("orchard", Era::Legacy);
        assert_eq!(client.call_text("get_read", json!({})), "get_read");
        assert_eq!(servers.seen("refreshes"), renewals);
    }
}

#[test]
fn a_misdated_attestation_fails_until_it_is_made_again() {
    let mut world = World::new();
    let manifest = json!({ "name": PACKAGE, "version": "1.0.0" });
    let path = world.registry.publish_npm(manifest, &[("index.js", "")]);
    std::fs::write(world.project.join("a.tgz"), world.registry.get(&path).unwrap()).unwrap();
    let attest = "attest --archive a.tgz --no-install --out out";
    let verify = "attest verify out/fixture-server.json --key out/public_key.pem --format json";
    for (seconds, cause) in [(AHEAD, "future-dated"), (BEHIND, "expired")] {
        under_clock(&mut world, seconds, |world| world.ok(attest));
        world.run(verify).exits(1).says(cause);
        world.ok(attest);
        world.ok(verify);
    }
}

#[test]
fn misdated_upgrades_and_imports_hide_no_release_no_earlier_pin_and_no_advisory() {
    let mut world = World::new();
    let release = |world: &World, version: &str| {
        let manifest = json!({ "name": PACKAGE, "version": version, "bin": "server.js" });
        world.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
    };
    release(&world, "1.0.0");
    world.ok(&format!("add demo -- npx -y {PACKAGE}"));
    world.ok("attach demo --yes");
    release(&world, "2.0.0");
    under_clock(&mut world, AHEAD, |world| world.ok("upgrade demo --yes"));
    release(&world, "3.0.0");
    world.ok("status").says("3.0.0");
    world.ok("upgrade demo --yes");
    world.ok("rollback demo --yes").says(&format!("+ {PACKAGE}@2.0.0"));

    let package = json!({ "ecosystem": "npm", "name": PACKAGE });
    let affected = json!([{ "package": package, "versions": ["2.0.0"] }]);
    for (id, seconds) in [("AHEAD-1", AHEAD), ("BEHIND-1", BEHIND)] {
        let record = json!({ "id": id, "modified": "2026-01-01T00:00:00Z", "affected": affected });
        world.write("record.json", &record.to_string());
        under_clock(&mut world, seconds, |world| world.ok("advisories import record.json"));
    }
    world.run("outdated demo --offline").says("2 known advisories");
}

#[test]
fn a_stop_and_a_flow_mark_hold_whatever_their_dates() {
    let mut world = World::dangerous("");
    let note = || json!({ "path": "notes.txt" });
    world.connect("demo", Era::Legacy).call_text("read_file", note());
    under_clock(&mut world, BEHIND, |world| {
        world.ok("taint").says("read_file");
        world.ok("taint clear --yes");
        world.ok("taint").never_says("read_file");
    });
    under_clock(&mut world, AHEAD, |world| world.ok("stop"));
    world.connect("demo", Era::Legacy).turned_away("read_file", note()).says("stopped");
}

/// The cookie that a sign-in link gives, if it gives one.
fn sign_in(replica: &Replica, link: &str) -> Option<String> {
    let query = link.split_once('?').unwrap().1;
    let reply = replica.caller(None).send("GET", &format!("/login/link?{query}"), &[], None);
    Some(reply.headers.get("set-cookie")?.to_str().unwrap().split(';').next()?.to_owned())
}

/// The status of a request by whoever has `cookie`.
fn post(replica: &Replica, cookie: &str, path: &str, body: serde_json::Value) -> u16 {
    let (person, path) = (replica.caller(None), format!("/api/v1{path}"));
    let me = person.send("GET", "/api/v1/me", &[("cookie", cookie)], None).is(200).json();
    let headers = [("cookie", cookie), ("x-csrf-token", me["csrf"].as_str().unwrap())];
    person.send("POST", &path, &headers, Some(&body)).status
}

/// The approval that the held call waits for, once the rate has room for it.
fn ask(robot: &Caller) -> String {
    let mut id = None;
    eventually("the call is held", || {
        id = approval_in(&robot.call(IT, "echo", held("later")));
        id.is_some()
    });
    id.unwrap()
}

#[test]
fn nothing_short_lived_that_a_gateway_dated_ahead_lasts_until_then() {
    const WEEK: i64 = 7 * 24 * 3600;
    let (mut world, site) = (World::new(), Site::start(json!({ "era": "modern" })));
    world.ok(&format!("add it --url {}", site.url()));
    world.approve("it");
    world.write(world.state.join("policies/team.cedar"), POLICY);
    world.set_gateway(&format!(
        "{NO_WAIT}\n[limits]\nper_user = '1/second'\n[identity]\napi_keys = true"
    ));
    let key = Some(world.ok("gateway key issue robot").stdout.trim().to_owned());
    let (link, cookie, approval) = under_clock(&mut world, WEEK, |world| {
        let (link, replica) = (Replica::start(world, 0).console.clone(), Replica::start(world, 0));
        let cookie = sign_in(&replica, &replica.console).unwrap();
        let id = ask(&replica.caller(key.clone()));
        let vote = json!({ "allow": true });
        assert_eq!(post(&replica, &cookie, &format!("/approvals/{id}/votes"), vote), 200);
        (link, cookie, id)
    });
    // As a gateway leaves it that is killed during a review.
    let then = (jiff::Timestamp::now().as_second() + WEEK) * 1_000_000;
    let turn =
        format!("'review-turn', 'review-turn', 'gone', {then}, {then}, {then} + 60000000, 'null'");
    let database = world.state.join("gateway.db");
    world.run_sql(&database, &format!("INSERT INTO documents VALUES ({turn})"));

    let replica = Replica::start(&world, 0);
    let robot = replica.caller(key);
    assert_eq!(sign_in(&replica, &link), None);
    replica.caller(None).send("GET", "/api/v1/me", &[("cookie", &cookie)], None).is(401);
    assert_ne!(ask(&robot), approval);
    assert!(tags_at(&site).is_empty());

    let wish = json!({ "name": "atlas", "server": "npx -y atlas-notes", "reason": "For maps." });
    let id = robot.post("/submissions", wish).json()["id"].take();
    let review = format!("/submissions/{}/review", id.as_str().unwrap());
    let cookie = sign_in(&replica, &replica.console).unwrap();
    assert_eq!(post(&replica, &cookie, &review, json!({})), 202);
}
