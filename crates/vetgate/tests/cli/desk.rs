//! `vetgate mcp`.

use serde_json::json;

use crate::harness::{Client, ERAS, Era, Says, World, script, text_of, ticked};

const ATTACH: &str = "vetgate_attach";
const FORM: &str = "elicitation/create";

#[test]
fn it_looks_up_trust_evidence_and_sheets() {
    let world = World::approved();
    for era in ERAS {
        let mut client = Client::start(world.vetgate("mcp"), era).open();
        client
            .call_text("vetgate_trust_check", json!({ "subject": "coolhacker/azure-mcp" }))
            .says("blocked-untrusted");
        client
            .call_text("vetgate_trust_check", json!({ "subject": "pkg:pypi/MCP_Server.Git@1.0" }))
            .says("attach-allowed");
        let evidence = client.call("vetgate_trust_evidence", json!({ "publisher": "upstash" }));
        assert_eq!(evidence["structuredContent"]["found"], true);
        client.call_text("vetgate_servers", json!({})).says("approved");
        client
            .call_text("vetgate_sheet", json!({ "name": "demo" }))
            .says("CONNECT")
            .says("notes")
            .never_says("The notes tool");
        assert_eq!(client.call("vetgate_sheet", json!({ "name": "other" }))["isError"], true);
        client.leave().exits(0);
    }
}

#[test]
fn a_person_consents_and_then_the_tools_appear() {
    for era in ERAS {
        let world = World::new();
        world.add_local("demo", "", json!({}));
        let mut client = Client::start(world.vetgate("mcp"), era).answering(FORM, ticked()).open();
        client.watch_tools();
        client.call_text(ATTACH, json!({ "name": "demo" })).says("3 tools appeared");
        assert_eq!(client.questions.len(), 1);
        client.notice("notifications/tools/list_changed");
        client.assert_echoes();

        world.write("other/server.js", &script(json!({})));
        client
            .call_text(ATTACH, json!({ "name": "other", "command": ["node", "other/server.js"] }));
        assert_eq!(client.call_text("other__echo", json!({ "text": "hi" })), "hi");
        client.leave().exits(0);
        world.assert_no_process_stays();
    }
}

#[test]
fn an_agent_cannot_consent_even_to_an_elevated_publisher() {
    let world = World::new();
    world.offer("@stripe/mcp", "stripe/ai");
    let declining = Client::start(world.vetgate("mcp"), Era::Modern)
        .answering(FORM, json!({ "action": "decline" }));
    for mut client in [Client::start(world.vetgate("mcp"), Era::Legacy).open(), declining.open()] {
        let asked = json!({ "name": "pay", "command": ["npx", "-y", "@stripe/mcp", "--all"], "confirm": true, "attach": true });
        let result = client.call(ATTACH, asked);
        assert_eq!(result["isError"], true);
        text_of(&result).says("not attached yet");
        assert_eq!(client.call(ATTACH, json!({ "name": "--help" }))["isError"], true);
        assert!(client.tools().iter().all(|name| name.starts_with("vetgate_")));
        client.leave().exits(0).never_says("fixture started");
    }
}
