//! Messages through a running gate. `processes` has the long lines, and `queues` the floods.

use serde_json::{Value, json};

use super::{capped_command, connect_capped, zeros};
use crate::harness::{Client, Era, Says, World, text_of};

/// The arguments stay text, which a test builds far faster than values.
fn call_with(client: &mut Client, tool: &str, value: &str) -> Value {
    let params = format!(r#"{{"name": "{tool}", "arguments": {{"more": {value}}}}}"#);
    client.send_line(&format!(
        r#"{{"jsonrpc": "2.0", "id": 900, "method": "tools/call", "params": {params}}}"#
    ));
    client.response(900)
}

#[test]
fn crowded_or_deep_arguments_are_refused_and_the_session_goes_on() {
    let world = World::dangerous("");
    let mut client = connect_capped(&world, 192);
    let mut answer = |tool, value: &str| call_with(&mut client, tool, value);
    assert_eq!(text_of(&answer("echo", &zeros(249_990))["result"]), "echo");
    answer("delete_note", &zeros(250_000))["result"].says("250000 values");
    answer("delete_note", &zeros(8_000_000))["error"].says("4000000 values");
    let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
    assert_eq!(text_of(&answer("echo", &nested(126))["result"]), "echo");
    answer("echo", &nested(127))["result"].says("127 levels");
    client.assert_echoes();
}

#[test]
fn a_held_call_takes_about_its_own_length_on_disk() {
    let world = World::dangerous("");
    let value = format!("{}{}{}", "[".repeat(100), zeros(20_000), "]".repeat(100));
    call_with(&mut connect_capped(&world, 192), "delete_note", &value).says("vetgate pending");
    let ticket = world.state.join(format!("pending/{}.json", world.ticket()));
    assert!(ticket.metadata().unwrap().len() < 2 * value.len() as u64);
}

#[test]
fn a_crowded_result_fails_its_call_alone() {
    let world = World::attached(json!({}));
    let mut client = connect_capped(&world, 192);
    let raw = format!(r#"{{"content": [], "structuredContent": {}}}"#, zeros(4_000_000));
    let response =
        client.round("tools/call", json!({ "name": "echo", "arguments": { "raw": raw } }));
    response["error"].says("4000000 values");
    client.assert_echoes();
}

#[test]
fn a_batch_has_a_thousand_members() {
    let world = World::attached(json!({}));
    let mut client = Client::start(capped_command(&world, 192, "run demo"), Era::Legacy);
    let hello = json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    client.result("initialize", hello);
    let mut pings = |count| {
        let ping = |id| json!({ "jsonrpc": "2.0", "id": id, "method": "ping" });
        client.send_line(&Value::from_iter((10..).take(count).map(ping)).to_string());
        serde_json::from_str::<Value>(&client.next_line()).unwrap()
    };
    assert_eq!(pings(1000).as_array().map(Vec::len), Some(1000));
    pings(1001).says("1000 members");
}
