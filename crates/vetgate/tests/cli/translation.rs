//! What the conformance suite does not score, between clients and servers of either era.

use serde_json::{Value, json};

use crate::conformance::world_with_fixture;
use crate::harness::{
    Client, ERAS, Era, STATUS, Says, World, client_program, conformance_tool, files_under, text_of,
};

const META: &str = "io.modelcontextprotocol";
const WATCHED: &str = "test://watched-resource";

/// A client that says only what the test has it say.
fn bare_client(world: &World) -> Client {
    Client::start(world.vetgate("run it"), Era::Legacy)
}

pub(crate) fn greet(client: &mut Client, revision: &str, capabilities: Value) -> Value {
    let info = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": revision, "capabilities": capabilities, "clientInfo": info });
    let greeting = client.result("initialize", hello);
    client.notify("notifications/initialized", json!({}));
    greeting
}

pub(crate) fn stamped(mut params: Value, capabilities: &Value) -> Value {
    params["_meta"][format!("{META}/protocolVersion")] = json!("2026-07-28");
    params["_meta"][format!("{META}/clientCapabilities")] = capabilities.clone();
    params
}

fn shown(result: &Value) -> Value {
    serde_json::from_str(&text_of(result)).unwrap()
}

pub(crate) fn pinned_greeting(world: &World) -> Value {
    let texts = files_under(&world.state).into_iter().filter_map(|it| std::fs::read(it).ok());
    let mut records = texts.filter_map(|text| serde_json::from_slice::<Value>(&text).ok());
    records.find_map(|record| record.get("greeting").cloned()).unwrap()
}

#[test]
fn a_modern_client_loses_nothing_of_a_modern_server() {
    for eras in ["modern", "dual"] {
        let world = world_with_fixture(eras);
        let mut client = bare_client(&world);
        let able = json!({ "elicitation": {}, "extensions": { format!("{META}/tasks"): {} } });
        let discovery = client.result("server/discover", stamped(json!({}), &json!({})));
        assert_eq!(discovery["capabilities"]["extensions"], able["extensions"], "{eras}");

        let own = json!({ format!("{META}/logLevel"): "error", "example.com/trace": 7 });
        let call = json!({
            "name": "extra_show_request", "_meta": own,
            "requestState": "opaque", "inputResponses": { "earlier": {} },
        });
        let call = stamped(call, &able);
        assert_eq!(shown(&client.result("tools/call", call.clone()))["params"], call);
        let numbers =
            client.result("tools/call", stamped(json!({ "name": "extra_numbers" }), &able));
        assert_eq!(numbers["structuredContent"], json!([1, 2]));
        let read = client.result("resources/read", stamped(json!({ "uri": WATCHED }), &able));
        assert_eq!(read["ttlMs"], 1000);

        a_task_runs_to_its_end(&mut client, &able);
        client.leave().exits(0);
    }
}

fn a_task_runs_to_its_end(client: &mut Client, able: &Value) {
    let task = client.result("tools/call", stamped(json!({ "name": "extra_task" }), able));
    assert_eq!(task["resultType"], "task");
    let filter = json!({ "toolsListChanged": true, "taskIds": [task["taskId"]] });
    let listen =
        client.send("subscriptions/listen", stamped(json!({ "notifications": filter }), able));
    assert_eq!(client.notice("notifications/subscriptions/acknowledged")["notifications"], filter);
    let mut about = stamped(json!({ "taskId": task["taskId"] }), able);
    client.result("tasks/get", about.clone()).says("What is your name?");
    about["inputResponses"] = json!({ "user_name": { "action": "decline" } });
    client.result("tasks/update", about);
    let news = client.notice("notifications/tasks");
    assert_eq!(news["_meta"][format!("{META}/subscriptionId")], listen);
    text_of(&news["result"]).says("decline");
}

#[test]
fn each_legacy_revision_gets_what_it_can_read_from_a_modern_server() {
    let world = world_with_fixture("modern");
    assert_eq!(pinned_greeting(&world)["protocolVersion"], "2026-07-28");
    for (revision, audio, link) in [
        ("2024-11-05", "text", "text"),
        ("2025-03-26", "audio", "text"),
        ("2025-06-18", "audio", "resource_link"),
        ("2025-11-25", "audio", "resource_link"),
    ] {
        let mut client = bare_client(&world);
        let greeting = greet(&mut client, revision, json!({}));
        assert_eq!(greeting["protocolVersion"], revision);
        greeting.never_says("tasks");
        client.result("tools/list", json!({})).never_says("outputSchema").never_says("ttlMs");
        assert_eq!(client.call("test_audio_content", json!({}))["content"][0]["type"], audio);
        assert_eq!(client.call("extra_link", json!({}))["content"][0]["type"], link);
        let numbers = json!({ "content": [{ "type": "text", "text": "[1,2]" }] });
        assert_eq!(client.call("extra_numbers", json!({})), numbers);
        let missing = client.round("resources/read", json!({ "uri": "test://none" }));
        assert_eq!(missing["error"]["code"], -32002);

        client.result("resources/subscribe", json!({ "uri": WATCHED }));
        client.call("extra_show_update", json!({}));
        assert_eq!(client.notice("notifications/resources/updated"), json!({ "uri": WATCHED }));
        client.leave().exits(0);
    }
}

#[test]
fn a_legacy_server_of_a_later_revision_is_brought_down_to_the_clients() {
    let world = world_with_fixture("legacy");
    // The fixture answers this revision with its newest.
    let mut client = bare_client(&world);
    assert_eq!(greet(&mut client, "2024-11-05", json!({}))["protocolVersion"], "2024-11-05");
    client.call_text("extra_link", json!({})).says("test://static-text");
}

#[test]
fn a_page_to_visit_crosses_the_eras_both_ways() {
    let (able, yes) = (json!({ "elicitation": { "url": {} } }), json!({ "action": "accept" }));
    let world = world_with_fixture("modern");
    let mut client = bare_client(&world).answering("elicitation/create", yes.clone());
    greet(&mut client, "2025-11-25", able.clone());
    client.call_text("extra_page", json!({})).says("state-ok");
    assert!(client.questions[0]["params"]["elicitationId"].is_string());

    let world = world_with_fixture("legacy");
    let mut call = stamped(json!({ "name": "extra_page" }), &json!({}));
    let refusal = bare_client(&world).round("tools/call", call.clone())["error"].take();
    assert_eq!(
        (&refusal["code"], &refusal["data"]["requiredCapabilities"]),
        (&json!(-32021), &able)
    );

    let mut client = bare_client(&world);
    call = stamped(call, &able);
    let round = client.result("tools/call", call.clone());
    round.says("https://example.com/page").never_says("elicitationId");
    let keys = round["inputRequests"].as_object().unwrap().keys();
    call["inputResponses"] = keys.map(|key| (key.clone(), yes.clone())).collect();
    call["requestState"] = round["requestState"].clone();
    client.result("tools/call", call).says("state-ok");
}

#[test]
fn the_server_hears_the_capabilities_that_follow_a_probe() {
    let able = json!({ "sampling": {} });
    let call = json!({ "name": "extra_show_request" });
    for eras in ["legacy", "modern", "dual"] {
        let world = world_with_fixture(eras);
        for era in ERAS {
            let mut client = bare_client(&world);
            client.result("server/discover", stamped(json!({}), &json!({})));
            let call = match era {
                Era::Modern => stamped(call.clone(), &able),
                Era::Legacy => {
                    greet(&mut client, "2025-11-25", able.clone());
                    call.clone()
                }
            };
            let seen = shown(&client.result("tools/call", call));
            assert_eq!(seen["capabilities"], able, "{eras}, {era:?}");
        }
    }
}

#[test]
fn a_call_with_rounds_is_confirmed_once_and_the_server_never_sees_that() {
    for eras in ["legacy", "modern", "dual"] {
        let world = world_with_fixture(eras);
        for era in ERAS {
            let yes = json!({ "action": "accept", "content": { "allow": true } });
            let client = Client::start(world.vetgate("run it"), era);
            let mut client = client.answering("elicitation/create", yes.clone()).open();
            let answers = json!({ "user_name": yes });
            let text = client.call_text("extra_delete_name", json!({}));
            assert_eq!(text, format!("state-ok: {answers}"), "{eras}, {era:?}");
            let [first, second] = &client.questions[..] else { panic!("{:?}", client.questions) };
            first.says("extra_delete_name").never_says("vetgate/call");
            second.says("What is your name?");
        }
    }
}

#[test]
fn the_pin_speaks_for_a_server_only_where_a_bare_client_is_given_part_of_it() {
    let second = json!([{ "kind": "tool", "name": "second" }]);
    for (habit, conditional) in [
        ("gives-less", &second),
        ("dies-of-a-probe", &second),
        ("ignores-a-probe", &second),
        ("gives-other-text", &Value::Null),
        ("refuses", &Value::Null),
        ("says-more", &Value::Null),
    ] {
        let world = World::new();
        world.write("it/server.js", include_str!("programs/choosy_server.js"));
        world.ok(&format!("add it -- node it/server.js {habit}"));
        world.ok("attach it --yes");
        let greeting = pinned_greeting(&world);
        assert_eq!(
            (&greeting["conditional"], &greeting["isDual"]),
            (conditional, &Value::Null),
            "{habit}"
        );
    }
}

#[test]
fn servers_on_the_typescript_sdk_serve_both_eras() {
    let modules = conformance_tool("conformance/node_modules");
    for (legacy, is_dual) in [("serve", true), ("reject", false)] {
        let world = World::new();
        world.write("it/server.cjs", include_str!("programs/sdk_server.cjs"));
        world.ok(&format!("add it -- node it/server.cjs {} {legacy}", modules.display()));
        world.ok("attach it --yes");
        let greeting = pinned_greeting(&world);
        assert_eq!(greeting["isDual"] == true, is_dual, "{greeting}");
        assert_eq!(greeting["conditional"], json!([]), "{greeting}");
        for era in ERAS {
            let answer = json!({ "action": "accept", "content": { "name": "reader" } });
            let client = Client::start(world.vetgate("run it"), era);
            let mut client = client.answering("elicitation/create", answer).open();
            assert_eq!(client.greeting["instructions"], "Says hello.");
            assert_eq!(client.tools(), ["get_greeting"]);
            let spoken = if is_dual && era == Era::Legacy { "legacy" } else { "modern" };
            client.call_text("get_greeting", json!({})).says(&format!("reader, in the {spoken}"));
            client.leave().exits(0);
        }
    }
}

#[test]
fn a_server_on_the_python_sdk_is_spoken_to_in_the_clients_era() {
    let world = World::new();
    world.write("it/server.py", include_str!("programs/sdk_server.py"));
    world.ok(&format!("add it -- {} it/server.py", client_program("python/bin/python").display()));
    world.ok("attach it --yes");
    assert_eq!(pinned_greeting(&world)["conditional"], json!([]));
    for (era, revision) in ERAS.into_iter().zip(["2025-11-25", "2026-07-28"]) {
        let mut client = world.connect("it", era);
        assert!(!client.tools().contains(&STATUS.to_owned()), "{}", client.status());
        assert_eq!(client.call_text("get_revision", json!({})), revision);
        client.leave().exits(0);
    }
}
