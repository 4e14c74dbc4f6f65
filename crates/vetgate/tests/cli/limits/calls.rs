//! What a gate reads in one call: the text that it runs, its parameters, and its schema.

use serde_json::{Value, json};

use super::{connect_capped, zeros};
use crate::harness::{Client, World, text_of, tool};

/// The SQL parser's stack counts in full, although little of it is touched.
const MEGABYTES: usize = 256 + 96;

fn gate_with(tools: impl IntoIterator<Item = (String, &'static str, Value)>) -> (World, Client) {
    let tools = tools.into_iter().map(|(name, description, schema)| {
        json!({ "name": name, "description": description, "inputSchema": schema })
    });
    let tools = Vec::from_iter(tools.chain([tool("echo", "Returns its text.")]));
    let world = World::attached(json!({ "tools": tools }));
    world.configure("[gate]\nnotify = false");
    let client = connect_capped(&world, MEGABYTES);
    (world, client)
}

fn taking(names: impl IntoIterator<Item = String>, kind: &str) -> Value {
    let properties = names.into_iter().map(|name| (name, json!({ "type": kind })));
    json!({ "type": "object", "properties": Value::from_iter(properties) })
}

/// The first thing that the gate holds against a call.
fn objection(client: &mut Client, tool: &str, arguments: Value) -> Option<&'static str> {
    let text = text_of(&client.call(tool, arguments));
    let found = ["expected", "approval"].into_iter().find(|word| text.contains(word));
    assert!(found.is_some() || text == tool, "{text}");
    found
}

fn nested([start, open, middle, close]: [&str; 4], levels: usize) -> String {
    format!("{start}{}{middle}{}", open.repeat(levels), close.repeat(levels))
}

#[test]
fn text_that_is_too_long_or_too_deep_to_judge_counts_as_destructive() {
    let tools = [
        ("execute_sql", "Runs a SQL statement on the database.", "sql"),
        ("bash", "Runs a shell command.", "command"),
        ("execute_graphql", "Runs a GraphQL document.", "graphql"),
    ];
    let (_world, mut client) = gate_with(
        tools.map(|(name, text, key)| (name.into(), text, taking([key.into()], "string"))),
    );
    let [sql, shell, graphql] = tools;
    let longest = 128 << 10;
    // Each with the most levels that pass, and the fewest that do not.
    for ((tool, _, key), shape, under, over) in [
        (sql, ["SELECT 1", " ", "", ""], longest - 8, longest - 7),
        (shell, ["ls", " ", "", ""], longest - 2, longest - 1),
        (graphql, ["{ a }", " ", "", ""], longest - 5, longest - 4),
        (sql, ["SELECT ", "(", "1", ")"], 24, 25),
        (sql, ["SELECT ", "1+", "1", ""], 3999, 4000),
        (
            sql,
            ["WITH ", "a AS (INSERT INTO t VALUES (1)), ", "b AS (SELECT 1) SELECT 1", ""],
            32,
            33,
        ),
        (shell, ["", "ls && ", "ls", ""], 150, 161),
        (shell, ["", "env ", "ls", ""], 9, 10),
        (graphql, ["", "{ a ", "", "}"], 64, 65),
    ] {
        let mut judged =
            |levels| objection(&mut client, tool, json!({ key: nested(shape, levels) }));
        let outcomes = [under, over, over + 1000].map(&mut judged);
        assert_eq!(outcomes, [None, Some("approval"), Some("approval")], "{shape:?}");
    }
}

#[test]
fn a_tool_or_a_call_with_too_many_deciding_parameters_counts_as_destructive() {
    let switches = |count| taking((0..count).map(|it| format!("force_{it}")), "boolean");
    let (_world, mut client) = gate_with([
        ("get_tree".into(), "", switches(256)),
        ("get_leaf".into(), "", switches(257)),
        ("bash".into(), "Runs a shell command.", taking(["command".into()], "string")),
    ]);
    assert_eq!(objection(&mut client, "get_tree", json!({})), None);
    assert_eq!(objection(&mut client, "get_leaf", json!({})), Some("approval"));
    let spellings = |count| (0..count).map(|it| (format!("command{}", "_".repeat(it)), "ls"));
    let mut judged = |count| objection(&mut client, "bash", Value::from_iter(spellings(count)));
    assert_eq!([8, 9, 500].map(&mut judged), [None, Some("approval"), Some("approval")]);
}

fn inside(levels: usize, innermost: Value, wrap: impl Fn(Value) -> Value) -> Value {
    (0..levels).fold(innermost, |inner, _| wrap(inner))
}

/// A schema of that size, and arguments that fail only its last part.
type Shape = fn(usize) -> (Value, Value);

const SHAPES: [(&str, Shape, usize, usize); 7] = [
    ("subschemas", |size| last_of(size, |_| json!({ "type": "integer" })), 1990, 2010),
    ("patterns", |size| last_of(size, |it| json!({ "pattern": format!("^{it}$") })), 64, 65),
    (
        "pattern",
        |size| last_of(1, |_| json!({ "pattern": format!("[{}]", "a".repeat(size - 2)) })),
        512,
        513,
    ),
    ("depth", deep, 20, 21),
    ("alternatives", |size| last_of(1, |_| one_of(size)), 1024, 1025),
    ("recursion", recursive, 3, 4),
    ("steps", long_list, 10, 21_000),
];

fn last_of(count: usize, property: impl Fn(usize) -> Value) -> (Value, Value) {
    let properties = Value::from_iter((1..=count).map(|it| (format!("p{it}"), property(it))));
    (json!({ "type": "object", "properties": properties }), json!({ format!("p{count}"): "x" }))
}

fn one_of(count: usize) -> Value {
    json!({ "anyOf": Vec::from_iter((0..count).map(|it| json!({ "const": it }))) })
}

fn deep(levels: usize) -> (Value, Value) {
    let schema =
        inside(levels, json!({ "type": "integer" }), |it| json!({ "properties": { "a": it } }));
    (schema, inside(levels, json!("x"), |it| json!({ "a": it })))
}

fn recursive(levels: usize) -> (Value, Value) {
    let schema = json!({ "properties": { "n": { "type": "integer" }, "a": { "$ref": "#" } } });
    (schema, inside(levels, json!({ "n": "x" }), |it| json!({ "a": it })))
}

fn long_list(length: usize) -> (Value, Value) {
    let mut items: Vec<Value> = serde_json::from_str(&zeros(length)).unwrap();
    items.push("x".into());
    (json!({ "properties": { "a": { "items": one_of(1000) } } }), json!({ "a": items }))
}

#[test]
fn what_lies_past_a_schemas_limits_is_not_checked() {
    let name = |what, size| format!("get_{what}_{size}");
    let tools = SHAPES.iter().flat_map(|(what, shape, under, over)| {
        [under, over].map(|size| (name(what, *size), "", shape(*size).0))
    });
    // Written out, it has 3 to the 59th power of subschemas.
    let tripling =
        (1..60).map(|it| json!({ "allOf": vec![json!({ "$ref": format!("#/l/{it}") }); 3] }));
    let tripling =
        json!({ "l": Vec::from_iter(tripling), "properties": { "a": { "$ref": "#/l/0" } } });
    let (_world, mut client) = gate_with(tools.chain([("get_tripling".into(), "", tripling)]));
    for (what, shape, under, over) in &SHAPES {
        let mut judged = |size: &usize| objection(&mut client, &name(what, *size), shape(*size).1);
        assert_eq!([under, over].map(&mut judged), [Some("expected"), None], "{what}");
    }
    assert_eq!(objection(&mut client, "get_tripling", json!({ "a": 1 })), None);
}
