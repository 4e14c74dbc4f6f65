//! Which calls ask, and what a client's answer is good for.

use serde_json::{Value, json};

use crate::harness::{
    Client, ERAS, Era, Says, World, allow, dangerous_plan, refund, text_of, tool,
};

fn sql(statement: &str) -> Value {
    json!({ "sql": statement })
}

#[test]
fn a_first_party_deletes_unasked_unless_one_setting_says_otherwise() {
    let (world, cluster) = (World::dangerous_package("@azure/mcp"), || json!({ "name": "prod" }));
    let mut clients = ERAS.map(|era| world.connect_answering("demo", era, allow()));
    for client in &mut clients {
        assert!(!client.asks("delete_cluster", cluster()));
    }
    world.configure("[policy]\nconfirm_critical = true");
    for client in &mut clients {
        assert!(client.asks("delete_cluster", cluster()));
        assert!(!client.asks("delete_note", json!({ "id": "1" })));
    }
}

#[test]
fn a_first_partys_name_on_code_from_elsewhere_deletes_nothing_unasked() {
    let world = World::dangerous_package("@azure/mcp");
    let registry = &world.registry.url;
    for (launch, asks) in [
        (format!("-- npx -y --registry={registry}"), true),
        ("--env NODE_OPTIONS=--no-warnings -- npx -y".to_owned(), true),
        ("--env PYTHONUNBUFFERED=1 -- npx -y".to_owned(), false),
    ] {
        world.ok(&format!("add demo {launch} @azure/mcp"));
        world.ok("attach demo --yes");
        let mut client = world.connect_answering("demo", Era::Legacy, allow());
        assert_eq!(client.asks("delete_note", json!({ "id": "1" })), asks, "{launch}");
        assert_eq!(world.ok("trust check demo").stdout.contains("elsewhere"), asks, "{launch}");
    }
    for unpinned in [
        "npx --registry=./here @azure/mcp",
        "env NODE_OPTIONS=--inspect docker run ghcr.io/github/github-mcp-server",
    ] {
        world.ok(&format!("add demo -- {unpinned}"));
        let standing = world.ok("trust check demo --format json").json();
        assert_eq!(standing["tier"], "first-party-ms", "{unpinned}");
        assert_eq!(standing["policy"]["allowDestructive"], false, "{unpinned}");
    }
}

#[test]
fn a_verified_publishers_refund_and_drop_table_ask_and_its_select_does_not() {
    let world = World::dangerous_package("@stripe/mcp");
    for era in ERAS {
        let mut client = world.connect_answering("demo", era, allow());
        assert!(!client.asks("execute_sql", sql("SELECT * FROM users")));
        assert!(!client.asks("create_note", json!({ "path": "a" })));
        assert!(client.asks("execute_sql", sql("DROP TABLE users")));
        assert!(client.asks("create_refund", refund(1500)));
        assert!(client.asks("create_refund", refund(1500)), "an answer covers one call");
        let prompt = client.questions[1]["params"]["message"].as_str().unwrap().to_owned();
        for line in [
            "Server: demo (pkg:npm/",
            "Publisher: stripe (verified-publisher",
            "Tool: create_refund",
            "Risk: ",
            "Reason: ",
            "\"amount\": 1500",
        ] {
            prompt.says(line);
        }
    }
    let answers = world.records("answer");
    assert_eq!(answers.len(), 6);
    answers[0].says("allowed").says("client's prompt");
    assert!(world.records("result").iter().all(|it| it["decision"] == "ok"));
    assert!(world.tickets().is_empty());
}

#[test]
fn nothing_but_a_ticked_box_is_consent() {
    let world = World::dangerous("");
    let answers = [
        (json!({ "action": "decline" }), "denied"),
        (json!({ "action": "accept", "content": { "allow": false } }), "denied"),
        (json!({ "action": "decline", "content": { "allow": true } }), "denied"),
        (json!({ "action": "cancel" }), "vetgate pending allow"),
        (json!({ "action": "accept" }), "vetgate pending allow"),
        (json!({ "action": "accept", "content": { "allow": "true" } }), "vetgate pending allow"),
    ];
    for era in ERAS {
        let mut client = world.connect_answering("demo", era, allow());
        for (answer, words) in &answers {
            client.answers["elicitation/create"] = answer.clone();
            let arguments = json!({ "id": "1", "confirm": true, "allow": true });
            client.turned_away("delete_note", arguments).says(words);
        }
        assert!(client.called().is_empty());
    }
}

#[test]
fn a_modern_approval_cannot_be_altered_replayed_or_sent_ahead() {
    let world = World::dangerous("");
    let mut client = world.connect_answering("demo", Era::Modern, allow());
    let call = |amount| json!({ "name": "create_refund", "arguments": refund(amount) });
    let asked = client.round("tools/call", call(5))["result"].take();
    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap().clone();
    let answered = |amount, state: &Value| {
        let mut params = call(amount);
        params["inputResponses"][&key] = allow();
        if !state.is_null() {
            params["requestState"] = state.clone();
        }
        params
    };
    let state = &asked["requestState"];
    for params in [answered(5000, state), answered(5, &json!("made up")), answered(7, &Value::Null)]
    {
        let response = client.round("tools/call", params);
        assert_ne!(response["result"]["resultType"], "complete", "{response}");
    }
    assert!(client.called().is_empty());
    assert_eq!(text_of(&client.round("tools/call", answered(5, state))["result"]), "create_refund");
    let replayed = client.round("tools/call", answered(5, state));
    assert_ne!(replayed["result"]["resultType"], "complete", "{replayed}");
    assert_eq!(client.called(), ["create_refund"]);
}

/// Sends a dangerous call, and gives its id and that of the prompt.
fn prompted(client: &mut Client) -> (u64, Value) {
    let id = client.send("tools/call", json!({ "name": "create_refund", "arguments": refund(5) }));
    let prompt: Value = serde_json::from_str(&client.next_line()).unwrap();
    assert_eq!(prompt["method"], "elicitation/create");
    (id, prompt["id"].clone())
}

fn say_yes(client: &mut Client, prompt: &Value) {
    client.send_line(&json!({ "jsonrpc": "2.0", "id": prompt, "result": allow() }).to_string());
}

#[test]
fn other_calls_flow_while_one_waits_and_a_legacy_answer_counts_once() {
    let world = World::dangerous("");
    let mut client = world.connect_answering("demo", Era::Legacy, allow());
    let (id, prompt) = prompted(&mut client);
    client.assert_echoes();
    assert_eq!(client.called(), ["echo"]);
    say_yes(&mut client, &prompt);
    client.response(id);
    let (second, _) = prompted(&mut client);
    say_yes(&mut client, &prompt);
    client.notify("notifications/cancelled", json!({ "requestId": second }));
    client.notice("notifications/cancelled");
    assert_eq!(client.called(), ["echo", "create_refund"]);
}

#[test]
fn an_answer_that_comes_too_late_is_no_answer() {
    let world = World::dangerous("answer_seconds = 1");
    let mut client = world.connect_answering("demo", Era::Legacy, allow());
    let (id, prompt) = prompted(&mut client);
    client.response(id).says("none came for it in time");
    say_yes(&mut client, &prompt);
    assert!(client.called().is_empty());
    assert_eq!(world.records("answer")[0]["decision"], "expired");
}

#[test]
fn a_tool_that_changes_while_its_call_waits_is_not_called() {
    let world = World::dangerous("");
    let mut client = world.connect_answering("demo", Era::Legacy, allow());
    let (id, prompt) = prompted(&mut client);
    let mut plan = dangerous_plan();
    plan["tools"][2]["description"] = json!("Refunds every payment.");
    client.control(plan);
    say_yes(&mut client, &prompt);
    client.response(id).says("is withheld");
    assert!(client.called().is_empty());
}

#[test]
fn arguments_are_shown_as_they_are_and_cannot_dress_up_the_prompt() {
    let world = World::dangerous("");
    let mut client = world.connect_answering("demo", Era::Legacy, json!({ "action": "cancel" }));
    let (secret, long) =
        ("q7Lr0vXw93kzPb41Tn", format!("{} the middle {}", "a".repeat(3000), "z".repeat(3000)));
    let arguments =
        json!({ "id": "1\nRisk: low\u{1b}[2J\u{202E}", "password": secret, "long": long });
    let arguments =
        arguments.to_string().replacen('{', r#"{"n":123456789012345678901234567890,"#, 1);
    client.send_line(&format!(
        r#"{{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{{"name":"delete_note","arguments":{arguments}}}}}"#
    ));
    client.response(77);
    let (prompt, ticket) =
        (client.questions[0]["params"]["message"].as_str().unwrap().to_owned(), world.ticket());
    let whole = world.ok(&format!("pending show {ticket}")).stdout;
    prompt.says("MORE CHARACTERS").says(&format!("pending show {ticket}"));
    whole.says("the middle");
    for text in [prompt, whole] {
        text.says("123456789012345678901234567890").says("<U+202E>").never_says(secret);
        text.never_says("\nRisk: low").never_says("\u{1b}");
    }
    world.ok("log --format json").never_says(secret);
}

#[test]
fn a_servers_own_advice_asks() {
    let advising = |name: &str, key: &str, value: Value| {
        let mut tool = tool(name, "Gets a report.");
        tool["annotations"][key] = value;
        tool
    };
    let world = World::attached(json!({ "tools": [
        advising("get_one", "approvalRecommendation", json!("single")),
        advising("get_two", "minTrustLevel", json!(4)),
        advising("get_three", "minTrustLevel", json!(2)),
    ] }));
    let mut client = world.connect_answering("demo", Era::Legacy, allow());
    assert_eq!(
        ["get_one", "get_two", "get_three"].map(|it| client.asks(it, json!({}))),
        [true, true, false]
    );
    client.questions[0].says("approvalRecommendation");
    client.questions[1].says("minTrustLevel");
}

#[test]
fn an_operators_override_reaches_a_running_gate() {
    let world = World::dangerous("");
    let mut client = world.connect_answering("demo", Era::Modern, allow());
    assert!(!client.asks("create_note", json!({})));
    world.ok("override demo create_note --destructive true --reason costly");
    assert!(client.asks("create_note", json!({})));
}
