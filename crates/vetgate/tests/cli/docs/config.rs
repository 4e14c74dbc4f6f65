//! The JSON Schema of `vetgate.toml`, its parser and its docs agree.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{all_pages, blocks, read};
use crate::harness::{Outcome, World, finish};

const SERVER: &str = "[servers.a]\ncommand = 'x'\n";
/// Each table of the schema, and the text that opens one.
const TABLES: [(&str, &str); 10] = [
    ("", ""),
    ("policy", "[policy]\n"),
    ("gate", "[gate]\n"),
    ("rule", "[[rules]]\n"),
    ("bound", "[[rules]]\n[rules.arguments.n]\n"),
    ("server", "[servers.a]\nurl = 'https://a.example'\n"),
    ("wrapped", "[wrapped.a]\n"),
    ("sandbox", "[servers.a]\ncommand = 'x'\n[servers.a.sandbox]\n"),
    ("credential", "[[servers.a.credentials]]\n"),
    ("exchange", "[[servers.a.credentials]]\n[servers.a.credentials.exchange]\n"),
];

fn settings<'a>(schema: &'a Value, table: &str) -> &'a serde_json::Map<String, Value> {
    let table = if table.is_empty() { schema } else { &schema["definitions"][table] };
    table["properties"].as_object().unwrap()
}

/// Has vetgate read `text` as the user's config.
fn load(world: &World, text: &str) -> Outcome {
    world.write(world.state.join("vetgate.toml"), text);
    world.run("pending")
}

fn fits(world: &World, schema: &jsonschema::Validator, text: &str) -> bool {
    let as_json =
        "import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.argv[1]), default=str))";
    schema.is_valid(&finish(world.program("python3").args(["-c", as_json, text])).exits(0).json())
}

#[test]
fn the_schema_has_the_settings_and_ranges_of_the_parser() {
    let world = World::new();
    let schema = world.ok("schema").json();
    let tables = schema["definitions"].as_object().unwrap().values();
    assert_eq!(tables.filter(|it| it["type"] == "object").count() + 1, TABLES.len());
    for (table, opening) in TABLES {
        let said = load(&world, &format!("{opening}unheard_of = 1")).exits(2).stderr;
        let known = said.split_once("use one of ").unwrap().1.lines().next().unwrap().split(", ");
        let settings = settings(&schema, table);
        assert_eq!(BTreeSet::from_iter(known), settings.keys().map(String::as_str).collect());

        for (name, setting) in settings.iter().filter(|(_, it)| it["type"] == "integer") {
            let [least, most] = ["minimum", "maximum"].map(|it| setting[it].as_i64().unwrap());
            for (number, code) in [(least - 1, 2), (least, 0), (most, 0), (most + 1, 2)] {
                load(&world, &format!("{opening}{name} = {number}")).exits(code);
            }
        }
    }
}

#[test]
fn the_docs_name_every_setting() {
    let schema = World::new().ok("schema").json();
    let pages = ["config", "confirmation", "guards", "remote", "sandbox"];
    let docs: String = pages.map(|page| read(&format!("docs/{page}.md"))).concat();
    let is_named = |name: &str| {
        let forms =
            [format!("`{name}`"), format!("{name} = "), format!("[{name}"), format!(".{name}]")];
        forms.iter().any(|it| docs.contains(it))
    };
    let names = TABLES.iter().flat_map(|(table, _)| settings(&schema, table).keys());
    assert_eq!(Vec::from_iter(names.filter(|it| !is_named(it))), [""; 0]);
}

#[test]
fn the_examples_in_the_docs_fit_the_schema_and_are_read() {
    let world = World::new();
    let schema = jsonschema::validator_for(&world.ok("schema").json()).unwrap();
    let mut examples = Vec::from_iter(all_pages().iter().flat_map(|page| blocks(page, "toml")));
    examples.retain(|text| !text.contains("[identity"));
    assert!(examples.len() > 5);
    for text in examples {
        assert!(fits(&world, &schema, &text), "{text}");
        world.write(world.system.join("vetgate.toml"), &text);
        world.ok("pending");
    }
}

#[test]
fn the_schema_refuses_what_the_parser_refuses() {
    let world = World::new();
    let schema = jsonschema::validator_for(&world.ok("schema").json()).unwrap();
    for text in [
        "[policy]\nrequire_aproval = true".to_owned(),
        "[policy]\non_secret = 'shout'".to_owned(),
        "[gate]\nwebhook = 'https://a.example'".to_owned(),
        "[[rules]]\ntool = 't'".to_owned(),
        "[servers.a]\nargs = []".to_owned(),
        format!("{SERVER}url = 'https://a.example'"),
        format!("{SERVER}sandbox = 3"),
        "[servers.a]\nurl = 'https://a.example'\noauth_client_secret = 'plain'".to_owned(),
    ] {
        assert!(!fits(&world, &schema, &text), "{text}");
        load(&world, &text).exits(2);
    }
}
