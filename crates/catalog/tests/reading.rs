use serde_json::{Value, json};
use vetgate_catalog::{Catalog, Place};
use vetgate_model::ItemKind;

const ONE: &str =
    r#"{"name": "pick", "description": "a // b, ]", "inputSchema": {"enum": ["on", 1]}}"#;

#[test]
fn every_usual_shape_gives_the_same_entry() {
    let expected: Value = serde_json::from_str(ONE).unwrap();
    let in_yaml = "name: pick\ndescription: 'a // b, ]'\ninputSchema:\n  enum: [on, 1]";
    let texts = [
        ONE.to_owned(),
        format!("[{ONE}]"),
        format!(r#"{{"server": {{"tools": 1}}, "Tools": [{ONE}], "prompts": null}}"#),
        format!(r#"{{"jsonrpc": "2.0", "id": 1, "result": {{"tools": [{ONE}]}}}}"#),
        format!(
            "{{\"id\": 0, \"result\": {{\"capabilities\": {{\"tools\": {{}}}}}}}}\n{{\"result\": {{\"tools\": [{ONE}]}}}}\n"
        ),
        format!(
            "// saved\n{{ /* é */ \"tools\": [{},], // last\n}}",
            ONE.replace("1]}", "1,/**/],}")
        ),
        in_yaml.to_owned(),
        format!("# saved\n---\ntools:\n  - {}\n", in_yaml.replace('\n', "\n    ")),
    ];
    for text in &texts {
        let entries = Catalog::parse(text).unwrap().entries;
        let values: Vec<Value> =
            entries.iter().map(|it| serde_json::from_str(&it.json).unwrap()).collect();
        assert_eq!(values, std::slice::from_ref(&expected), "{text}");
    }
}

#[test]
fn entries_know_their_kind_and_their_place() {
    let text = "{\"é\": 1, \"tools\": [{\"name\": \"a\"},\n  /* é */ {\"name\": \"b\"}],\n\"prompts\": [{\"name\": \"c\"}], \"nextCursor\": \"2\"}";
    let catalog = Catalog::parse(text).unwrap();
    let found = catalog.entries.iter().map(|it| (it.kind, it.place.line, it.place.column));
    assert_eq!(
        Vec::from_iter(found),
        [(ItemKind::Tool, 1, 20), (ItemKind::Tool, 2, 11), (ItemKind::Prompt, 3, 13)]
    );
    assert!(catalog.is_partial);
    let in_yaml = Catalog::parse("tools:\n  - name: a\n\n  - name: b\n").unwrap();
    assert_eq!(in_yaml.entries[1].place, Place { line: 4, column: 5 });
}

#[test]
fn a_broken_file_gets_its_place_and_cause() {
    let failed = json!({ "error": { "message": "not logged in" } }).to_string();
    let bomb = (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |text, n| {
        format!("{text}a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)
    }) + "tools: [*a29]";
    for (text, message) in [
        (" \n", "1:1: it is empty"),
        ("{\"tools\": [\n {\"name\": \"a\"}\n {\"name\": \"b\"}]}", "3:2: not valid JSON"),
        ("{\"tools\": [\n {\"name\": \"a", "ends in the middle"),
        ("{\"tools\": {\"a\": {}}}", "an array with one object for each tool"),
        ("{\"tools\": [], \"TOOLS\": []}", "appears twice"),
        ("{\"mcpServers\": {}}", "holds no list of tools"),
        (&failed, "not logged in"),
        ("tools:\n  - name: a\n   bad: b\n", "3:"),
        ("<html>hunter2</html>", "plain text"),
        (&bomb, "past a limit for YAML"),
        (&format!("[{}0]", "0,".repeat(200_000)), "past the limit"),
    ] {
        let error = Catalog::parse(text).unwrap_err().to_string();
        assert!(error.contains(message) && !error.contains("hunter2"), "{error}");
    }
}
