//! Signals, exit statuses, and messages that are too long or come too fast.

use serde_json::json;

use crate::harness::{Client, ERAS, Era, Says, World, eventually, finish};
use crate::limits::cap_growth;

const OVER_THE_LIMIT: usize = 65 << 20;

fn signal(world: &World, client: &Client, name: &str) {
    finish(world.program("sh").arg("-c").arg(format!("kill -{name} {}", client.process_id())))
        .exits(0);
}

#[test]
fn a_signal_reaches_the_server_and_its_exit_status_comes_back() {
    let world =
        World::attached(json!({ "traps": { "SIGTERM": 41, "SIGINT": 42, "SIGUSR2": null } }));
    for (name, status) in [("TERM", Some(41)), ("INT", Some(42)), ("HUP", None)] {
        let mut client = world.connect("demo", Era::Legacy);
        client.assert_echoes();
        signal(&world, &client, "USR2");
        eventually("the server has the signal", || client.log().contains("got SIGUSR2"));
        let open = json!({ "name": "echo", "arguments": { "neverAnswer": true } });
        client.send("tools/call", open);
        client.assert_echoes();
        signal(&world, &client, name);
        let ending = client.ending();
        assert_eq!(ending.code, status, "{name}");
        ending.stdout.says("outcome of this request is unknown");
        world.assert_no_process_stays();
    }
}

#[test]
fn the_status_of_a_server_that_ends_with_its_input_comes_back() {
    let world = World::attached(json!({ "exitCode": 5 }));
    let mut client = world.connect("demo", Era::Modern);
    client.assert_echoes();
    client.leave().exits(5);
}

#[test]
fn a_message_over_the_limit_is_refused_in_either_direction_and_the_session_goes_on() {
    let world = World::attached(json!({}));
    for era in ERAS {
        let mut client = world.connect("demo", era);
        client.assert_echoes();
        cap_growth(client.process_id(), 256);
        let (head, bulk) = (
            r#"{"jsonrpc":"2.0","method":"tools/call","params":{"x":""#,
            "x".repeat(OVER_THE_LIMIT),
        );
        client.send_line(&format!(r#"{head}{bulk}"}},"id":70}}"#));
        client.response(70)["error"].says("64 MiB");
        let long = json!({ "name": "echo", "arguments": { "size": OVER_THE_LIMIT } });
        client.round("tools/call", long)["error"].says("64 MiB");
        client.assert_echoes();
        client.leave().exits(0);
    }
}
