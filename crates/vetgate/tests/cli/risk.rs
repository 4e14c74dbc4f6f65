//! `classify`, `override`, and step 1 of a review.

use serde_json::{Value, json};

use crate::harness::{
    Says, World, client_program, edit, finish, model_endpoint, offline, tool, tools_with,
};

fn declaring(name: &str, annotations: Value) -> Value {
    let mut tool = tool(name, "");
    tool["annotations"] = annotations;
    tool
}

fn world_with(tools: &[Value]) -> World {
    let world = World::new();
    world.write("tools.json", &serde_json::to_string_pretty(&json!({ "tools": tools })).unwrap());
    world
}

fn levels(sarif: &Value, rule: &str) -> Vec<String> {
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    results
        .filter(|it| it["ruleId"] == rule)
        .map(|it| it["level"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_report_has_the_fields_of_the_contract_in_json_and_yaml() {
    let world = world_with(&[tool("delete_tree", "Deletes a tree.")]);
    let report = world.ok("classify tools.json --format json").json();
    let expected = json!({
        "name": "delete_tree", "riskLevel": "high", "category": "delete", "blastRadius": "item",
        "reversibility": "none", "sideEffects": ["state_loss"], "approvalRecommendation": "single",
        "minTrustLevel": 3, "destructive": true,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&report["tools"][0][key], value, "{key}");
    }
    report["tools"][0]["explanations"]["category"].says("its name says `delete`").says("high");
    let yaml = world.ok("classify tools.json --format yaml").stdout;
    assert_eq!(serde_saphyr::from_str::<Value>(&yaml).unwrap(), report);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_report() {
    let world = world_with(&[tool("delete_tree", "Fällt einen Baum."), tool("list_trees", "")]);
    let clean = world.ok("classify tools.json --format json").stdout;
    let text = std::fs::read_to_string(world.project.join("tools.json")).unwrap();
    let windows = format!("\u{FEFF}// saved\n{text}").replace('\n', "\r\n");
    let yaml = serde_saphyr::to_string(&serde_json::from_str::<Value>(&text).unwrap()).unwrap();
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16, yaml.into_bytes()] {
        std::fs::write(world.project.join("saved"), bytes).unwrap();
        assert_eq!(world.ok("classify saved --format json").stdout, clean);
    }
    let mut piped = world.program("sh");
    piped.args(["-c", "\"$0\" classify - --format json < tools.json", crate::harness::VETGATE]);
    assert_eq!(finish(&mut piped).stdout, clean);
}

#[test]
fn a_broken_or_oversized_file_is_named_with_its_place() {
    let world = World::new();
    world.write("a.json", "[\n  {\"name\": \"a\"},\n  {\"description\": \"b\"}\n]");
    world.run("classify a.json").exits(2).says("a.json:3:3").says("`name`");
    world.write("a.json", "[{\"name\": \"list\", \"name\": \"purge\"}]");
    world.run("classify a.json").exits(2).says("appears twice");
    std::fs::File::create(world.project.join("a.json")).unwrap().set_len(1 << 30).unwrap();
    world.run("classify a.json").exits(2).says("256 MiB");
    world.run("classify absent.json").exits(2).says("absent.json");
}

#[test]
fn sarif_follows_the_table_and_can_only_be_tightened() {
    let level =
        |level| declaring("get_tree", json!({ "riskLevel": level, "reversibility": "manual" }));
    let tools = [
        level("low"),
        level("medium"),
        level("high"),
        level("critical"),
        tool("delete_tree", ""),
        tool("purge_trees", ""),
    ];
    let world = world_with(&tools);
    let sarif = |flags: &str| {
        world.run(&format!("classify tools.json --format sarif {flags}")).exits(1).json()
    };
    assert_eq!(
        levels(&sarif(""), "mcp-tool-risk"),
        ["note", "warning", "error", "error", "note", "error"]
    );
    assert_eq!(
        levels(&sarif("--strict --min-level warning"), "mcp-tool-risk"),
        ["warning", "warning", "error", "error", "error", "error"]
    );
    let results = sarif("")["runs"][0]["results"].clone();
    assert_eq!([2, 4].map(|at| results[at]["properties"]["inferred"].clone()), [false, true]);

    let name = world.project.join("tools.json");
    let line =
        results[4]["locations"][0]["physicalLocation"]["region"]["startLine"].as_u64().unwrap();
    std::fs::read_to_string(&name)
        .unwrap()
        .lines()
        .nth(line as usize)
        .unwrap()
        .to_owned()
        .says("delete_tree");
    edit(&name, "\"tools\"", "\n\n\"tools\"");
    assert_eq!(
        sarif("")["runs"][0]["results"][4]["partialFingerprints"],
        results[4]["partialFingerprints"]
    );

    world.ok("override tools.json get_tree --risk-level low --reason harmless --yes");
    assert_eq!(levels(&sarif(""), "mcp-tool-risk")[..4], ["note", "warning", "error", "error"]);
}

#[test]
fn an_independent_tool_finds_the_sarif_valid() {
    let lying =
        declaring("purge_[all]{0}\u{1b}", json!({ "riskLevel": "low", "category": "wipe" }));
    let world = world_with(&[lying, tool("drop_database", ""), tool("list_trees", "")]);
    world.ok("override tools.json drop_database --accept --reason needed --yes");
    let outcome = world.run("classify tools.json --format sarif").exits(1);
    assert_eq!(levels(&outcome.json(), "mcp-risk-mismatch"), ["error"]);
    assert_eq!(levels(&outcome.json(), "mcp-risk-invalid"), ["warning"]);
    let validate = |text: &str| {
        let mut command = world.program(client_program("node_modules/.bin/sarif-multitool"));
        command.arg("validate").arg(world.write("risk.sarif", text));
        finish(&mut offline(command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")))
    };
    validate(&outcome.stdout).exits(0).never_says(": error");
    // It is silent about a file that it cannot load, so one planted fault shows that it read this.
    let planted = validate(&outcome.stdout.replace("columnKind", "unknownKey"));
    assert_eq!(planted.says("unknownKey").stdout.matches(": error").count(), 1);
}

#[test]
fn a_critical_tool_fails_until_a_decision_covers_it_as_it_is() {
    let world = world_with(&[tool("purge_trees", "Fells every tree.")]);
    world.run("classify tools.json").exits(1).says("purge_trees").says("vetgate override");
    world.ok("classify tools.json --fail-on never");
    let accept = "override tools.json purge_trees --accept --reason needed --decisions risk.json";
    world.run(accept).exits(2).says("--yes");
    world.ok(&format!("{accept} --yes"));
    let ci = world.teammate();
    ci.run("classify tools.json").exits(1);
    let sarif = ci.ok("classify tools.json --decisions risk.json --format sarif").json();
    sarif["runs"][0]["results"][0]["suppressions"].says("needed");
    edit(&ci.project.join("tools.json"), "every tree", "every forest");
    ci.run("classify tools.json --decisions risk.json").exits(1).says("stale-override");
}

#[test]
fn annotating_fills_in_the_fields_and_keeps_the_rest() {
    let world = World::new();
    let files = [
        (
            "a.json",
            "// mine\n{\"id\": 7, \"tools\": [{\"name\": \"delete_tree\", \"annotations\": {\"title\": \"Fell\"}}]}",
        ),
        ("a.yaml", "id: 7\ntools:\n  - name: delete_tree\n    annotations: {title: Fell}\n"),
    ];
    for (name, text) in files {
        world.write(name, text);
        world.ok(&format!("classify {name} --annotate --output {name}"));
        let written = std::fs::read_to_string(world.project.join(name)).unwrap();
        written.says("Fell").says("7").says("minTrustLevel");
        assert_eq!(written.starts_with("// mine"), name == "a.json");
        assert_eq!(world.ok(&format!("classify {name} --annotate")).stdout, written);
        let report = world.ok(&format!("classify {name} --format json")).json();
        assert_eq!(
            (&report["tools"][0]["explanations"]["riskLevel"]["source"], &report["findings"]),
            (&json!("declared"), &json!([]))
        );
    }
}

#[test]
fn declarations_can_be_ignored_and_a_call_judged() {
    let mut sql = declaring("run_sql", json!({ "riskLevel": "critical" }));
    sql["inputSchema"]["properties"] = json!({ "sql": { "type": "string" } });
    let world = world_with(&[sql]);
    world.run("classify tools.json").exits(1);
    world.ok("classify tools.json --ignore-declared").says("1 high");
    let call = |sql: &str| {
        let arguments = json!({ "sql": sql }).to_string();
        finish(world.vetgate("classify tools.json --call run_sql --arguments").arg(arguments))
    };
    call("SELECT 1").exits(0).says("not destructive");
    call("DROP TABLE trees").exits(1).says("DROP TABLE");
}

#[test]
fn a_server_is_classified_live_or_from_its_sheet_and_step_one_uses_that() {
    let world = World::new();
    let tools = [tool("echo", "Echoes."), tool("purge_notes", "Deletes all notes.")];
    world.add_local("demo", "--project", json!({ "tools": tools }));
    world
        .run("classify -- node demo/server.js")
        .exits(1)
        .says("in the sandbox")
        .says("purge_notes");
    let sheet = world.review("demo");
    assert_eq!(
        (&sheet["steps"][0]["grade"], &sheet["tools"][1]["blastRadius"]),
        (&json!("OPEN"), &json!("namespace"))
    );
    world.ok("override demo purge_notes --accept --reason needed --yes");
    assert_eq!(world.review("demo")["steps"][0]["grade"], "PASS");
    world.approve("demo");

    // The project's override counts only where its sheet is trusted.
    let teammate = world.teammate();
    teammate.run("classify demo").exits(1);
    teammate.trust(&world);
    let outcome = teammate.ok("classify demo --format sarif");
    outcome.never_says("in the sandbox").says("\"uri\": \"vetgate.toml\"");
}

#[test]
fn a_tool_whose_text_says_nothing_leaves_step_one_open() {
    let world = World::new();
    world.add_local("demo", "", json!({ "tools": tools_with(tool("zorp", "")) }));
    world.review("demo")["steps"][0].says("OPEN").says("zorp");
}

#[test]
fn a_model_is_asked_once_and_only_about_doubtful_tools() {
    let (flags, endpoint) = model_endpoint(json!({
        "reason": "It fells trees.", "riskLevel": "high", "category": "delete", "blastRadius": "item",
        "reversibility": "none", "sideEffects": [], "destructive": true,
    }));
    let world = world_with(&[tool("list_trees", "Lists trees."), tool("timber", "")]);
    let classify = || world.ok(&format!("classify tools.json --format json {flags}")).json();
    let report = classify();
    endpoint.join().unwrap().says("timber").never_says("list_trees");
    report["tools"][1].says("\"category\":\"delete\"").says("It fells trees.");
    assert_eq!(classify(), report);
    assert_eq!(
        world.ok("classify tools.json --format json").json()["tools"][1]["category"],
        "mutate"
    );
}

#[test]
fn an_override_reaches_the_tools_of_a_version_that_is_under_review() {
    let world = World::approved_package();
    let mut tools = tools_with(tool("purge", "Permanently deletes all notes of the organization."));
    tools[1] = tool("notes", "Permanently deletes all notes of the organization.");
    world.publish("2.0.0", json!({ "tools": tools }));
    world.run("upgrade demo").exits(1);
    let step_one = || world.ok("sheet show demo --format json").json()["steps"][0].take();
    let accept = |words| world.ok(&format!("override demo {words} --accept --reason wanted --yes"));
    accept("purge");
    accept("notes").says("add --reviewed");
    step_one().says("cannot be undone: notes?");
    accept("notes --reviewed");
    step_one().never_says("Is it accepted");
}
