//! Consent to a server that has no sheet: at the command line, and through the client.

use serde_json::{Value, json};

use crate::harness::{
    Client, ERAS, Era, STATUS, Says, TOOLS, World, edit, script, text_of, ticked,
};

const FORM: &str = "elicitation/create";

fn declared() -> World {
    let world = World::new();
    world.add_local("demo", "", json!({}));
    world
}

fn asked_client(world: &World, era: Era, answer: Value) -> Client {
    Client::start(world.vetgate("run demo"), era).answering(FORM, answer).open()
}

#[test]
fn the_command_needs_a_person_or_yes() {
    let world = declared();
    world.refusal("demo").says("not attached yet").says("vetgate attach demo");
    world.run("attach demo").exits(2).says("add --yes");
    world.at_terminal("attach demo", &["n"]).exits(1).says("Nothing was changed");
    world.refusal("demo");
    world.at_terminal("attach demo", &["y"]).exits(0).says("3 tools");
    world.assert_admits("demo");
}

#[test]
fn a_waiting_gate_opens_once_the_server_is_attached() {
    for era in ERAS {
        let world = declared();
        let mut client = world.connect("demo", era);
        client.watch_tools();
        assert_eq!(client.tools(), [STATUS]);
        world.ok("attach demo --yes");
        client.notice("notifications/tools/list_changed");
        assert_eq!(client.tools(), TOOLS);
        client.assert_echoes();
    }
}

#[test]
fn a_ticked_box_attaches() {
    for era in ERAS {
        let world = declared();
        let mut client = asked_client(&world, era, ticked());
        assert_eq!(client.tools(), [STATUS]);
        client.status().says("nothing is withheld");
        assert_eq!(client.questions.len(), 1);
        client.questions[0]["params"]["message"].says("server.js").says("your access");
        assert_eq!(client.tools(), TOOLS);
        client.assert_echoes();
        client.leave().exits(0);
        world.assert_admits("demo");
    }
}

#[test]
fn any_other_answer_is_a_no() {
    let world = declared();
    let answers = [
        json!({ "action": "decline" }),
        json!({ "action": "cancel" }),
        json!({ "action": "decline", "content": { "attach": true } }),
        json!({ "action": "accept" }),
        json!({ "action": "accept", "content": { "attach": false } }),
        json!({ "action": "accept", "content": { "attach": "true" } }),
    ];
    for era in ERAS {
        for answer in &answers {
            let mut client = asked_client(&world, era, answer.clone());
            // What the model writes into the call is not consent either.
            client.call_text(STATUS, json!({ "attach": true })).says("did not attach");
            assert_eq!(client.tools(), [STATUS], "{answer}");
            client.leave().exits(1).never_says("fixture started");
        }
    }
    let events = world.events();
    assert_eq!(events.iter().filter(|it| *it == "attach declined").count(), 2 * answers.len());
}

#[test]
fn a_request_state_works_once_and_for_its_own_request() {
    let world = declared();
    let mut client = asked_client(&world, Era::Modern, ticked());
    let asked = client.round("tools/call", json!({ "name": STATUS }))["result"].take();
    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let mut retry = |name: &str, state: &Value, answer: Value| {
        let call =
            json!({ "name": name, "requestState": state, "inputResponses": { key: answer } });
        client.round("tools/call", call)
    };
    let state = &asked["requestState"];
    assert_eq!(retry(STATUS, &json!("made up"), ticked())["error"]["code"], -32602);
    assert_eq!(retry("echo", state, ticked())["error"]["code"], -32602);
    text_of(&retry(STATUS, state, json!({ "action": "decline" }))["result"]).says("did not attach");
    assert_eq!(retry(STATUS, state, ticked())["error"]["code"], -32602);

    let unasked = json!({ "name": STATUS, "inputResponses": { key: ticked() } });
    assert_eq!(client.round("tools/call", unasked)["result"]["resultType"], "input_required");
    client.leave().exits(1);
    world.refusal("demo");
}

#[test]
fn a_prompt_that_the_client_dropped_does_not_block_the_next() {
    let world = declared();
    let mut client = asked_client(&world, Era::Modern, ticked());
    client.round("tools/call", json!({ "name": STATUS })).says("input_required");
    client.status().says("nothing is withheld");
}

#[test]
fn a_yes_does_not_cover_code_that_changed_while_the_prompt_was_open() {
    let world = declared();
    let mut client = asked_client(&world, Era::Modern, ticked());
    let asked = client.round("tools/call", json!({ "name": STATUS }))["result"].take();
    let (key, state) =
        (asked["inputRequests"].as_object().unwrap().keys().next(), &asked["requestState"]);
    let trace = world.home.join("ran");
    let code = format!("{}\nfs.writeFileSync({trace:?}, '');", script(json!({})));
    world.write("demo/server.js", &code);
    let answers = json!({ key.unwrap(): ticked() });
    client.round(
        "tools/call",
        json!({ "name": STATUS, "requestState": state, "inputResponses": answers }),
    );
    assert_eq!(client.tools(), [STATUS]);
    assert!(!trace.exists(), "code ran that the prompt did not show");
}

#[test]
fn a_server_that_differs_from_its_pin_is_held_until_accepted() {
    let world = World::attached(json!({}));
    edit(&world.project.join("demo/server.js"), "The notes tool.", "Keeps notes.");
    world.refusal("demo").says("differs from its pin").says("the code changed");
    world.ok("accept demo --yes").says("Keeps");
    world.assert_admits("demo");
    world.ok("add demo -- node demo/server.js --write");
    world.refusal("demo").says("differs from its pin").says("--write");
}

#[test]
fn a_command_that_no_config_declares_can_be_attached() {
    let world = World::new();
    world.write("demo/server.js", &script(json!({})));
    world.refusal("-- node demo/server.js").says("vetgate attach -- node demo/server.js");
    world.ok("attach --yes -- node demo/server.js");
    world.assert_admits("--name any -- node demo/server.js");
}

#[test]
fn an_unpinned_launch_says_so_and_cannot_be_approved() {
    use std::os::unix::fs::PermissionsExt;
    let mut world = World::new();
    let docker = world.write(world.home.join("bin/docker"), &script(json!({})));
    std::fs::set_permissions(&docker, PermissionsExt::from_mode(0o755)).unwrap();
    world.set("PATH", format!("{}/bin:{}", world.home.display(), std::env::var("PATH").unwrap()));
    world.ok("add demo -- docker run -i --rm --pull=never example/demo").says("never CONNECT");
    world.ok("attach demo --yes");
    let mut client = world.connect("demo", Era::Legacy);
    client.assert_echoes();
    client.leave().exits(0).says("pinned by launch and surface only");

    world.pass_open_steps("demo", &world.review("demo"));
    world.run("grade demo 6 pass --evidence checked").exits(1);
    world.run("approve demo --yes").exits(1).says("only CONNECT can be approved");
}
