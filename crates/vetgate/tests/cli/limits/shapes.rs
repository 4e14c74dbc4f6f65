//! Small files that cost much: many values, deep nesting, aliases, patterns and entries.

use super::{capped, lines, zeros};
use crate::harness::{Says, World};

const CLIENT_YAML: &str = ".continue/mcpServers/a.yaml";
const RULES: &str = "../home/vetgate/scan-rules/a.yaml";
const POLICY: &str = "../home/vetgate/policies/a.cedar";
const SCENARIO: &str = "review --scenario scenario -- node list.json";

/// Runs `command` beside a file, and gives all that it says.
#[track_caller]
fn with_file(path: &str, text: &str, megabytes: usize, command: &str) -> String {
    let world = World::new();
    world.write("list.json", r#"[{"name": "echo"}]"#);
    world.write(path, text);
    capped(&world, megabytes, command).text()
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

#[test]
fn values_are_counted_before_they_are_held() {
    let list =
        |values| format!(r#"[{{"name": "a", "inputSchema": {{"enum": {}}}}}]"#, zeros(values));
    with_file("list.json", &list(20_000_000), 192, "scan list.json").says("20000000 values");
    with_file("list.json", &zeros(200_001), 96, "classify list.json").says("200000 entries");
    let config = |values| {
        format!(r#"{{"mcpServers": {{"near": {{"command": "a"}}}}, "history": {}}}"#, zeros(values))
    };
    with_file(".mcp.json", &config(1_999_990), 512, "discover .").says("near");
    with_file(".mcp.json", &config(2_000_000), 96, "discover .").says("2000000 values");
    let toml = format!("history = {}", zeros(8_000_000));
    with_file(".codex/config.toml", &toml, 96, "discover .").says("4 MiB");
    let scenario = format!(r#"{{"calls": {}}}"#, zeros(1_000_000));
    with_file("scenario", &scenario, 96, SCENARIO).says("1000000 values");
}

#[test]
fn nesting_has_its_limit_in_each_syntax() {
    let list = |levels| format!(r#"[{{"name": "a", "inputSchema": {}}}]"#, nested(levels));
    with_file("list.json", &list(126), 96, "scan list.json").says("nothing found");
    for levels in [127, 100_000] {
        with_file("list.json", &list(levels), 96, "scan list.json").says("127 levels");
    }
    let deep = nested(100_000);
    with_file("list.json", &format!("tools: {deep}"), 96, "classify list.json").says("128 levels");
    with_file(".mcp.json", &deep, 96, "discover .").says("512 levels");
    with_file(CLIENT_YAML, &format!("a: {deep}"), 96, "discover .").says("64 levels");
    let config = |levels| format!("rules = {}", nested(levels));
    with_file("vetgate.toml", &config(80), 96, "status").says("must be a list of tables");
    with_file("vetgate.toml", &config(100_000), 96, "status").says("80 levels");
    let rule = |terms| {
        format!("forbid (principal, action, resource) when {{ {}true }};", "true && ".repeat(terms))
    };
    with_file(POLICY, &rule(20), 128, "policy check").says("Valid");
    with_file(POLICY, &rule(20_000), 192, "policy check").says("limit of 32").says("use a set");
}

#[test]
fn yaml_aliases_cannot_multiply_a_file() {
    // Ten gigabytes, written out.
    let (text, aliases) = ("x".repeat(500_000), "*a,".repeat(20_000));
    let rules =
        format!("version: 1\nrules:\n- id: a\n  summary: &a {text}\n  phrases: [{aliases}]");
    with_file(RULES, &rules, 192, "scan list.json").says("64 MiB");
    with_file(CLIENT_YAML, &rules, 192, "discover .").says("64 MiB");
    with_file("scenario", &rules, 512, SCENARIO).says("256 MiB");
    let doubling = lines(40, |it| format!("a{}: &a{0} [*a{it}, *a{it}]", it + 1));
    let doubling = format!("a0: &a0 x\n{doubling}");
    with_file(CLIENT_YAML, &doubling, 192, "discover .").says("250000 values");
}

#[test]
fn scan_rules_are_bounded_in_number_and_once_compiled() {
    let rules = |count, pattern: &str| {
        let rule = |it| format!("- {{id: r{it}, summary: s, pattern: '{pattern}{it}'}}");
        format!("version: 1\nrules:\n{}", lines(count, rule))
    };
    with_file(RULES, &rules(1000, "word"), 192, "scan list.json").says("nothing found");
    with_file(RULES, &rules(1001, "word"), 96, "scan list.json").says("more than 1000 rules");
    with_file(RULES, &rules(1, r"\w{900}"), 96, "scan list.json").says("4 MiB");
    with_file(RULES, &rules(1000, "(?-i)a{45000}"), 384, "scan list.json").says("128 MiB");
}

#[test]
fn a_policy_is_bounded_in_rules_and_files() {
    let rules = lines(2001, |_| "forbid (principal, action, resource);".to_owned());
    with_file(POLICY, &rules, 192, "policy check").says("more than 2000 rules");
    let world = World::new();
    for number in 0..65 {
        world.write(world.state.join(format!("policies/{number}.cedar")), "");
    }
    capped(&world, 128, "policy check").says("64");
}

#[test]
fn many_servers_cost_memory_by_their_number_and_not_its_square() {
    let config = lines(1500, |it| format!("servers.s{it}.url = 'https://s{it}.example/mcp'"));
    for command in ["install", "check"] {
        with_file("vetgate.toml", &config, 96, command).says("s1499");
    }
}

#[test]
fn a_file_of_something_else_gives_few_warnings() {
    let said = with_file("../home/vetgate/allowed_signers", &"x\n".repeat(50_000), 96, "signers");
    assert!(said.says("49980 more lines").lines().count() < 100);
}

#[test]
fn a_list_in_yaml_is_bounded_in_documents() {
    let documents = |count| lines(count, |it| format!("---\ntools: [{{name: get_{it}}}]"));
    with_file("list.yaml", &documents(1024), 96, "classify list.yaml").says("get_1023");
    with_file("list.yaml", &documents(1025), 96, "classify list.yaml").says("1024 documents");
}

#[test]
#[ignore = "costly"]
fn a_list_in_yaml_is_bounded_in_what_it_anchors() {
    let list = |values| format!("tools: [{{name: get_a}}]\nmore: &a\n{}", "- 0\n".repeat(values));
    with_file("list.yaml", &list(999_000), 384, "classify list.yaml").says("get_a");
    with_file("list.yaml", &list(1_000_001), 384, "classify list.yaml").says("under anchors");
}

#[test]
fn a_file_with_too_many_servers_is_not_protected() {
    let world = World::new();
    let server = |it| (format!("s{it}"), serde_json::json!({ "command": "true", "args": [it] }));
    let servers = serde_json::Value::from_iter((0..501).map(|it| server(it.to_string())));
    let config = format!(r#"{{"mcpServers": {servers}}}"#);
    let path = world.write(".mcp.json", &config);
    capped(&world, 128, "protect . --yes").says("500 servers");
    assert_eq!(std::fs::read_to_string(path).unwrap(), config);
}
