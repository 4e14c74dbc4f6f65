//! The gateway's budget for the bytes of all open requests.

use std::io::{BufReader, Write};
use std::net::TcpStream;

use serde_json::json;

use super::MIB;
use super::gateway::{serving, start_capped};
use super::web::head_of;
use crate::gateway::harness::Caller;
use crate::harness::{Says, World, eventually};

/// Sends the head of a POST, which ends with `headers`.
fn begin(caller: &Caller, path: &str, headers: &str) -> TcpStream {
    let (host, key) = (caller.url.replace("http://", ""), caller.token.as_ref().unwrap());
    let mut stream = TcpStream::connect(&host).unwrap();
    let usual =
        format!("host: {host}\r\nauthorization: Bearer {key}\r\ncontent-type: application/json");
    stream
        .write_all(format!("POST {path} HTTP/1.1\r\n{usual}\r\n{headers}\r\n\r\n").as_bytes())
        .unwrap();
    stream
}

/// The gateway asks for the body once there is room for it, and until it comes that room is taken.
fn announce(caller: &Caller, length: usize) -> TcpStream {
    begin(caller, "/mcp", &format!("content-length: {length}\r\nexpect: 100-continue"))
}

fn status(stream: &TcpStream) -> u16 {
    head_of(BufReader::new(stream))[0].split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
fn one_user_gets_half_of_the_budget_and_small_calls_pass_when_it_is_used_up() {
    let world = World::new();
    let (_replica, [ann, bo, cy]) = start_capped(&world, "", 96);
    let held = [&ann, &bo].map(|user| {
        let streams = Vec::from_iter((0..20).map(|_| announce(user, 16 * MIB)));
        let mut statuses = Vec::from_iter(streams.iter().map(status));
        statuses.sort();
        assert_eq!(statuses, [[100; 2].as_slice(), &[429; 18]].concat());
        streams
    });
    let post = |length: usize| cy.send("POST", "/mcp", &[], Some(&json!("a".repeat(length - 2))));
    let refused = post(16 * MIB).is(503);
    refused.text.says("in_flight_megabytes");
    assert_eq!(refused.headers["retry-after"], "1");
    ann.ask("/mcp", "tools/list", json!({})).is(200);
    assert_eq!(status(&announce(&cy, 1 << 40)), 413);

    drop(held);
    post(MIB).is(400);
    assert_eq!(status(&announce(&ann, 16 * MIB)), 100);
}

#[test]
fn a_body_of_unknown_length_is_counted_too() {
    let world = World::new();
    let settings = "limits = { request_megabytes = 1, in_flight_megabytes = 2 }";
    let (_replica, [ann]) = start_capped(&world, settings, 64);
    let chunked = |length: usize| {
        let mut stream = begin(&ann, "/mcp", "transfer-encoding: chunked");
        stream
            .write_all(format!("{length:x}\r\n{}\r\n0\r\n\r\n", " ".repeat(length)).as_bytes())
            .unwrap();
        status(&stream)
    };
    assert_eq!([chunked(MIB), chunked(MIB), chunked(MIB + 1)], [400, 400, 413]);
    let held = announce(&ann, MIB);
    assert_eq!([status(&held), chunked(MIB / 2), chunked(100)], [100, 429, 400]);
}

#[test]
fn a_call_whose_client_has_left_counts_until_it_is_cancelled() {
    let (world, path) = (serving(), "/mcp/demo");
    let settings = "limits = { request_megabytes = 1, in_flight_megabytes = 2 }";
    let (_replica, [ann]) = start_capped(&world, settings, 256);
    let (session, bulk) = (ann.greet(path), "a ".repeat(MIB / 3));
    let arguments = json!({ "neverAnswer": true, "more": bulk });
    let params = json!({ "name": "echo", "arguments": arguments });
    let call =
        json!({ "jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params }).to_string();
    let headers = format!("mcp-session-id: {session}\r\ncontent-length: {}", call.len());
    let mut stream = begin(&ann, path, &headers);
    stream.write_all(call.as_bytes()).unwrap();
    eventually("it arrives", || ann.call(path, "control", json!({})).text.contains("neverAnswer"));
    drop(stream);
    ann.call(path, "echo", json!({ "more": bulk })).is(429);

    let cancel = json!({ "method": "notifications/cancelled", "params": { "requestId": 7 } });
    ann.in_session(path, &session, cancel).is(202);
    for _ in 0..3 {
        assert!(ann.call(path, "echo", json!({ "more": bulk })).is_success());
    }
}

#[test]
fn calls_whose_client_has_left_do_not_keep_it_from_cancelling_them() {
    let (world, path) = (serving(), "/mcp/demo");
    let (_replica, [ann]) = start_capped(&world, "limits.open_requests_per_user = 5", 256);
    let session = ann.greet(path);
    for id in 3..8 {
        let params = json!({ "name": "echo", "arguments": { "neverAnswer": format!("mark{id}") } });
        let call = json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params });
        let call = call.to_string();
        let headers = format!("mcp-session-id: {session}\r\ncontent-length: {}", call.len());
        let mut stream = begin(&ann, path, &headers);
        stream.write_all(call.as_bytes()).unwrap();
        let received = || ann.call(path, "control", json!({})).text;
        eventually("it arrives", || received().contains(&format!("mark{id}")));
    }
    let cancel = json!({ "method": "notifications/cancelled", "params": { "requestId": 7 } });
    ann.in_session(path, &session, cancel).is(202);
}

#[test]
#[ignore = "costly"]
fn a_body_that_never_comes_gives_its_room_back() {
    let world = World::new();
    let settings = "limits = { request_megabytes = 1, in_flight_megabytes = 2 }";
    let (_replica, [ann]) = start_capped(&world, settings, 64);
    let stalled = announce(&ann, MIB);
    assert_eq!([status(&stalled), status(&stalled), status(&announce(&ann, MIB))], [100, 408, 100]);
}
