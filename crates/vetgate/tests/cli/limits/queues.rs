//! What waits in a gate or comes too fast, and what a gate keeps on disk.

use std::fs::{self, File};

use serde_json::{Value, json};

use super::{MIB, cap_growth, capped, capped_command, connect_capped};
use crate::harness::{Client, Era, Says, World, edit, eventually};
use crate::remote_site::Site;

#[test]
fn requests_that_wait_for_a_server_are_bounded_in_number_and_in_length() {
    let mut world = World::new();
    world.add_local("demo", "--env FIXTURE_FAULT=${FAULT:-none}", json!({}));
    world.ok("attach demo --yes");
    world.set("FAULT", "late");
    for (count, length, megabytes, words) in
        [(10_001, 1, 96, "10000 requests"), (4, 48 * MIB, 448, "128 MiB of requests wait")]
    {
        let mut client = world.connect("demo --timeout 200", Era::Legacy);
        cap_growth(client.process_id(), megabytes);
        let head = r#"{"jsonrpc":"2.0","method":"resources/read","params":{"x":""#;
        let bulk = "x".repeat(length);
        for id in 11..=10 + count {
            client.send_line(&format!(r#"{head}{bulk}"}},"id":{id}}}"#));
        }
        client.response(10 + count)["error"].says(words);
        // The gate's own handshake with the server takes one place.
        assert!(client.unread.iter().filter(|it| it["error"].is_object()).count() <= 1);
    }
}

#[test]
fn requests_to_a_remote_server_are_bounded_under_way_and_waiting() {
    let (site, world) = (Site::start(json!({})), World::new());
    let plan = vetgate_subject::BridgePlan { url: site.url(), ..Default::default() };
    // Each request under way has a thread, whose stack counts in full.
    let mut bridge = capped_command(&world, 2 * 128 + 160, vetgate_subject::BRIDGE_COMMAND);
    bridge.env(vetgate_subject::PLAN_VARIABLE, json!(plan).to_string());
    let mut client = Client::start(bridge, Era::Legacy).open();
    let mut stall = || client.send("tools/call", json!({ "name": "stall" }));
    let last = (0..=128 + 1024).map(|_| stall()).last().unwrap();
    client.response(last)["error"].says("too many requests");
    eventually("all that may be under way are", || site.arrivals("stall").len() >= 128);
    assert_eq!((site.arrivals("stall").len(), client.unread.len()), (128, 0));
}

/// Attaches the fixture, with `code` run once it has its functions.
#[track_caller]
fn attach_with(code: &str, megabytes: usize) -> String {
    let world = World::new();
    let script = world.add_local("demo", "", json!({}));
    edit(&script, "(fault ?? serve)();", code);
    capped(&world, megabytes, "attach demo --yes --timeout 200").exits(2).text()
}

#[test]
fn a_server_that_floods_with_lines_is_stopped() {
    attach_with(r"flood('noise, and more\n');", 192).says("50000 lines");
}

#[test]
#[ignore = "costly"]
fn a_server_that_floods_with_bytes_is_stopped() {
    attach_with(r"flood('x'.repeat(65535) + '\n');", 192).says("256 MiB");
    attach_with("process.stdout.write('{'); flood(' ');", 256).says("flooded").says("64 MiB");
}

/// A list that never ends, with so many copies of `tool` on a page.
fn endless_list(copies: usize, tool: &str) -> String {
    format!(
        "let at = 0; results['tools/list'] = () => ({{ nextCursor: `${{at++}}`,
        tools: Array.from({{ length: {copies} }}, () => ({{ name: `t${{at++}}`, ...{tool} }})) }}); serve();"
    )
}

#[test]
fn a_list_is_bounded_in_its_items() {
    attach_with(&endless_list(5000, "{}"), 192).says("50000 entries");
}

#[test]
#[ignore = "costly"]
fn a_list_is_bounded_in_pages_values_and_length() {
    attach_with(&endless_list(0, "{}"), 192).says("10000 pages");
    attach_with(&endless_list(1, "{ a: Array(500000).fill(0) }"), 512).says("4000000 values");
    attach_with(&endless_list(1, "{ a: 'x'.repeat(1 << 20) }"), 256).says("64 MiB");
}

/// Arguments of 16 KB that take about a MiB once they are parsed.
pub(super) fn costly_arguments(id: usize) -> Value {
    json!({ "id": id.to_string(), "more": vec![json!({ "a": 0 }); 2000] })
}

#[test]
fn held_calls_are_bounded_in_number_and_never_read_together() {
    let world = World::dangerous("");
    let mut client = connect_capped(&world, 64);
    client.turned_away("delete_note", costly_arguments(0)).says("vetgate pending allow");
    let (id, folder) = (world.ticket(), world.state.join("pending"));
    let ticket = fs::read_to_string(folder.join(format!("{id}.json"))).unwrap();
    for copy in (1..199).map(|it| format!("{it:010}")) {
        fs::write(folder.join(format!("{copy}.json")), ticket.replace(&id, &copy)).unwrap();
    }
    client.turned_away("delete_note", costly_arguments(1)).says("vetgate pending allow");
    client.turned_away("delete_note", costly_arguments(2)).says("200 calls wait");
    assert_eq!(capped(&world, 96, "pending").exits(0).stdout.matches("delete_note").count(), 200);
}

#[test]
#[ignore = "costly"]
fn calls_that_stay_open_for_a_person_keep_only_their_text() {
    let world = World::dangerous("hold_seconds = 600");
    let mut client = connect_capped(&world, 96);
    // They are one call to the tickets, and each its own to the gate.
    let call = json!({ "name": "delete_note", "arguments": costly_arguments(0) });
    let last = (0..=200).map(|_| client.send("tools/call", call.clone())).last().unwrap();
    client.response(last).says("200 calls wait");
}

#[test]
fn a_tools_rate_holds_against_a_flood_of_calls() {
    let world = World::dangerous("[[rules]]\ntool = 'read_file'\nrate = '100/day'");
    let mut client = connect_capped(&world, 64);
    let ids = Vec::from_iter(
        (0..1000).map(|_| client.send("tools/call", json!({ "name": "read_file" }))),
    );
    let refused = ids.into_iter().filter(|id| client.response(*id).text().contains("100/day"));
    assert_eq!(refused.count(), 900);
}

#[test]
fn an_audit_log_past_its_size_loses_its_oldest_routine_calls_unread() {
    let world = World::dangerous("audit_megabytes = 1");
    let [calls, others] = ["calls.jsonl", "jsonl"].map(|ending| {
        let name = format!("audit/20260101T000000Z-1-0123456789abcdef.{ending}");
        let path = world.write(world.state.join(name), "");
        File::create(&path).unwrap().set_len(1 << 40).unwrap();
        path
    });
    let mut client = Client::start(capped_command(&world, 192, "run demo"), Era::Legacy).open();
    client.assert_echoes();
    eventually("the calls are removed", || !calls.exists());
    assert!(others.exists());
}
