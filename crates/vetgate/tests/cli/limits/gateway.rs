//! Requests to a running gateway, and what its lists cost.

use serde_json::{Value, json};

use super::{MIB, cap_growth};
use crate::gateway::harness::{Caller, Replica};
use crate::harness::{Says, World};

fn start(world: &World, settings: &str) -> (Replica, Caller) {
    world.set_gateway(&format!("identity.api_keys = true\n{settings}"));
    let key = world.ok("gateway key issue fleet --role viewer").stdout.trim().to_owned();
    let replica = Replica::start(world, 0);
    let caller = replica.caller(Some(key));
    (replica, caller)
}

fn report(machine: &str, servers: usize, name: impl Fn(usize) -> String) -> Value {
    let server = |number| json!({ "name": name(number), "client": "cursor" });
    json!({ "machine": machine, "servers": Value::from_iter((0..servers).map(server)) })
}

#[test]
fn a_body_past_its_limit_is_refused_with_that_limit() {
    let world = World::new();
    let (_replica, caller) = start(&world, "limits.request_megabytes = 1");
    let post =
        |path, length: usize| caller.send("POST", path, &[], Some(&json!("a".repeat(length - 2))));
    post("/mcp", MIB).is(400);
    post("/mcp", MIB + 1).is(413).text.says("1 MiB");
    post("/api/v1/discoveries", MIB / 2).text.never_says("KiB");
    post("/api/v1/discoveries", MIB / 2 + 1).text.says("512 KiB");
    let send = |body| caller.post("/discoveries", body).text;
    send(report("laptop", 201, |it| it.to_string())).says("at most 200 servers");
    send(report("laptop", 200, |_| "a".repeat(100))).says("24 KiB");
}

/// A fleet's reports, as copies of the one that is there. Sending them would take a minute.
const FLEET: &str = "
    WITH RECURSIVE copies(number) AS (SELECT 1 UNION ALL SELECT number + 1 FROM copies LIMIT 2999)
    INSERT INTO documents SELECT kind, name || number, owner, revision - number / 7, updated, expires, body
    FROM documents, copies WHERE kind = 'shadow-report'";

#[test]
fn shadow_reports_are_added_up_without_being_held_together() {
    let world = World::new();
    let (replica, caller) = start(&world, "");
    caller.post("/discoveries", report(&"m".repeat(200), 60, |it| format!("{it:0>200}"))).is(204);
    world.run_sql(&world.state.join("gateway.db"), FLEET);
    caller.get("/me").is(200);
    // The reports take 48 MB as text, and their places as much again.
    cap_growth(replica.process.0.id(), 96);
    let listed = caller.get("/servers?state=shadow&page=2").is(200).json();
    assert_eq!([&listed["total"], &listed["servers"][0]["seenCount"]], [60, 3000]);
}
