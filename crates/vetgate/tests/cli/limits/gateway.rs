//! Requests to a running gateway, and what its lists cost.

use serde_json::{Value, json};

use super::queues::costly_arguments;
use super::{MIB, cap_growth};
use crate::gateway::harness::{Caller, Replica};
use crate::harness::{Says, World, dangerous_plan};

/// A gateway that may grow by so many MiB, and a viewer's key for each of its users.
pub(super) fn start_capped<const USERS: usize>(
    world: &World,
    settings: &str,
    megabytes: usize,
) -> (Replica, [Caller; USERS]) {
    world.set_gateway(&format!("identity.api_keys = true\n{settings}"));
    let issue = |it| world.ok(&format!("gateway key issue user-{it} --role viewer")).stdout;
    let keys: [String; USERS] = std::array::from_fn(issue);
    let replica = Replica::start(world, 0);
    cap_growth(replica.process.0.id(), megabytes);
    let callers = keys.map(|key| replica.caller(Some(key.trim().to_owned())));
    (replica, callers)
}

/// A world whose gateway serves the dangerous fixture as `demo`.
pub(super) fn serving() -> World {
    let world = World::new();
    world.serve_local("demo", dangerous_plan());
    world
}

fn report(machine: &str, servers: usize, name: impl Fn(usize) -> String) -> Value {
    let server = |number| json!({ "name": name(number), "client": "cursor" });
    json!({ "machine": machine, "servers": Value::from_iter((0..servers).map(server)) })
}

#[test]
fn a_body_past_its_limit_is_refused_with_that_limit() {
    let world = World::new();
    let (_replica, [caller]) = start_capped(&world, "limits.request_megabytes = 1", 64);
    let post =
        |path, length: usize| caller.send("POST", path, &[], Some(&json!("a".repeat(length - 2))));
    post("/mcp", MIB).is(400);
    post("/mcp", MIB + 1).is(413).text.says("1 MiB");
    post("/api/v1/discoveries", MIB / 2).text.never_says("KiB");
    post("/api/v1/discoveries", MIB / 2 + 1).text.says("512 KiB");
    let send = |body| caller.post("/discoveries", body).text;
    send(report("laptop", 201, |it| it.to_string())).says("at most 200 servers");
    send(report("laptop", 200, |_| "a".repeat(100))).says("24 KiB");
    let hello = |length| {
        let params = json!({ "protocolVersion": "2025-11-25", "more": "a".repeat(length) });
        let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        caller.send("POST", "/mcp", &[], Some(&hello))
    };
    hello(16_000).is(200);
    hello(16 << 10).is(413).text.says("16 KiB");
}

/// Inserts `rows` so many times, each with its `number`. Sending them would take minutes.
fn insert_copies(world: &World, count: usize, rows: &str) {
    let numbers = format!("SELECT 1 UNION ALL SELECT number + 1 FROM copies LIMIT {count}");
    let sql = format!("WITH RECURSIVE copies(number) AS ({numbers}) INSERT INTO {rows}");
    world.run_sql(&world.state.join("gateway.db"), &sql);
}

/// Copies of the one report that is there. `COPY` in it becomes the copy's number.
const FLEET: &str = "documents
    SELECT kind, name || number, owner, revision - number / 7, updated, expires, replace(body, 'COPY', number)
    FROM documents, copies WHERE kind = 'shadow-report'";

#[test]
fn shadow_reports_are_added_up_without_being_held_together() {
    let world = World::new();
    // The reports take 48 MB as text, and their places as much again.
    let (_replica, [caller]) = start_capped(&world, "", 96);
    caller.post("/discoveries", report(&"m".repeat(200), 60, |it| format!("{it:0>200}"))).is(204);
    insert_copies(&world, 2999, FLEET);
    let listed = caller.get("/servers?state=shadow&page=2").is(200).json();
    assert_eq!([&listed["total"], &listed["servers"][0]["seenCount"]], [60, 3000]);
}

#[test]
fn a_key_has_so_many_machines_and_the_list_so_many_reports_and_servers() {
    let world = World::new();
    let (_replica, [caller]) = start_capped(&world, "", 96);
    let names = ["everywhere", "a-COPY", "b-COPY"];
    caller.post("/discoveries", report("laptop", 3, |it| names[it].to_owned())).is(204);
    insert_copies(&world, 20_100, FLEET);
    caller
        .post("/discoveries", report("another", 0, |_| String::new()))
        .is(429)
        .text
        .says("5000 machines");
    let listed = caller.get("/servers?state=shadow&q=everywhere").is(200).json();
    assert_eq!([&listed["servers"][0]["seenCount"], &listed["counts"]["shadow"]], [20_000; 2]);
    assert_eq!(listed["counts"]["unlisted"], 2 * 20_000 + 1 - 20_000);
}

#[test]
fn a_person_has_so_many_machines_and_submissions() {
    let world = World::new();
    let replica = Replica::start(&world, 0);
    cap_growth(replica.process.0.id(), 64);
    let person = replica.caller(None);
    for number in 1..=40 {
        let reported = person.post("/discoveries", report(&number.to_string(), 1, |_| "a".into()));
        let submission = json!({ "name": "a", "server": "npx a", "reason": "for notes" });
        let statuses = [reported.status, person.post("/submissions", submission).status];
        assert_eq!(statuses, if number <= 20 { [204, 201] } else { [429; 2] }, "{number}");
    }
}

const MORE_APPROVALS: &str = "approvals
    (requester_id, digest, approvers, id, created, expires, requester, held_call, votes, state, used)
    SELECT requester_id, digest || number, approvers, id || number, created, expires, requester,
        held_call, votes, state, used FROM approvals, copies";

#[test]
fn calls_that_wait_are_bounded_in_length_and_number_and_never_parsed_together() {
    let world = serving();
    let (_replica, [ann, bo]) = start_capped(&world, "", 160);
    let held = |user: &Caller, arguments| user.call("/mcp/demo", "delete_note", arguments).text;
    held(&ann, costly_arguments(0)).says("it waits at");
    insert_copies(&world, 198, MORE_APPROVALS);
    held(&ann, costly_arguments(1)).says("it waits at");
    held(&ann, costly_arguments(2)).says("200 calls");
    let long =
        |length: usize| json!({ "id": "a ".repeat((length - r#"{"id":"a"}"#.len()) / 2) + "a" });
    held(&bo, long(256 << 10)).says("it waits at");
    held(&bo, long((256 << 10) + 2)).says("256 KiB");
    assert_eq!(ann.get("/approvals").is(200).json()["approvals"].as_array().unwrap().len(), 201);
}

#[test]
fn rates_and_processes_hold_against_more_calls_than_they_allow() {
    let (world, path) = (serving(), "/mcp/demo");
    // How many of each user's calls pass.
    for (limit, passing, words) in [
        ("per_user = '5/day'", [5, 5], "each user to 5/day"),
        ("per_server = '5/day'", [5, 0], "each server to 5/day"),
        ("per_user_and_server = '4/day'", [4, 4], "each user of a server to 4/day"),
        ("processes = 1", [20, 0], "runs 1 servers already"),
    ] {
        let (_replica, users) = start_capped::<2>(&world, &format!("limits.{limit}"), 192);
        let passed = users.map(|user| {
            let replies = (0..20).map(|_| user.call(path, "echo", json!({})));
            let (passed, refused): (Vec<_>, Vec<_>) = replies.partition(|it| it.is_success());
            refused.iter().for_each(|it| _ = it.text.says(words));
            passed.len()
        });
        assert_eq!(passed, passing, "{limit}");
    }
}

#[test]
fn a_users_sessions_and_open_requests_are_bounded() {
    let world = World::new();
    let settings = "limits = { sessions_per_user = 3, open_requests_per_user = 2 }";
    let (replica, [ann, bo]) = start_capped(&world, settings, 64);
    let listen = |session: &str| {
        let request = ureq::get(format!("{}/mcp", replica.url)).header("mcp-session-id", session);
        let request =
            request.header("authorization", format!("Bearer {}", ann.token.as_ref().unwrap()));
        request.config().proxy(None).http_status_as_error(false).build().call().unwrap()
    };
    // The stream of the oldest session ends as that leaves memory.
    let (oldest, ping) = (ann.greet("/mcp"), json!({ "id": 1, "method": "ping" }));
    let mut stream = listen(&oldest);
    let sessions = Vec::from_iter((0..20).map(|_| ann.greet("/mcp")));
    stream.body_mut().read_to_string().unwrap();
    ann.in_session("/mcp", &oldest, ping).is(200);

    let streams = [19, 18, 17].map(|at| listen(&sessions[at]));
    assert_eq!(streams.each_ref().map(|it| it.status().as_u16()), [200, 200, 429]);
    bo.greet("/mcp");
}
