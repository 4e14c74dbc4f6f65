//! The references of commands, rules and variables say what the code does.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{all_pages, read, root};
use crate::harness::{World, files_under};

#[test]
fn the_reference_of_commands_is_current() {
    let is_current = World::new().ok("man --format markdown").stdout == read("docs/commands.md");
    assert!(is_current, "to update it: cargo run -- man --format markdown > docs/commands.md");
}

#[test]
fn the_reference_of_rules_has_each_rule_as_the_scanner_explains_it() {
    let (listed, page) = (World::new().ok("explain --format json").json(), read("docs/scan.md"));
    let (_, table) = page.split_once("| Rule | OWASP | Finds |\n|---|---|---|\n").unwrap();
    let documented = Vec::from_iter(table.lines().take_while(|line| line.starts_with('|')));
    // The page tells of these two beside its table, since they find nothing by themselves.
    let is_row = |rule: &&Value| rule["id"] != "model-opinion" && rule["id"] != "more-findings";
    let rules = listed["rules"].as_array().unwrap().iter().filter(is_row);
    let row = |rule: &Value| {
        let cells = [&rule["id"], &rule["owasp"][0], &rule["summary"]];
        let [id, owasp, summary] = cells.map(|it| it.as_str().unwrap());
        format!("| `{id}` | {owasp} | {summary} |")
    };
    assert_eq!(Vec::from_iter(rules.map(row)), documented);
}

#[test]
fn the_variables_in_the_docs_are_those_in_the_code() {
    /// vetgate passes these to itself, or plants them in staging.
    const INNER: [&str; 4] =
        ["VETGATE_BRIDGE_PLAN", "VETGATE_DECOY", "VETGATE_HEADER_", "VETGATE_URL_"];
    let names_in = |text: &str, opening: &str| -> BTreeSet<String> {
        let is_part = |c: char| c.is_ascii_uppercase() || c == '_';
        let start = format!("{opening}VETGATE_");
        let rests = text.split(&start).skip(1).map(|it| it.split(|c| !is_part(c)).next().unwrap());
        rests.filter(|it| !it.is_empty()).map(|it| format!("VETGATE_{it}")).collect()
    };
    let mut sources = files_under(&root().join("crates"));
    sources.retain(|it| it.extension().is_some_and(|it| it == "rs"));
    sources.retain(|it| it.strip_prefix(root()).unwrap().iter().any(|part| part == "src"));
    let code: String = sources.iter().map(|it| std::fs::read_to_string(it).unwrap()).collect();
    let docs: String = all_pages().iter().map(|page| read(page)).collect();
    let (used, documented) = (names_in(&code, "\""), names_in(&docs, ""));
    let missing = used.difference(&documented).filter(|it| !INNER.contains(&it.as_str()));
    assert_eq!(Vec::from_iter(missing), [""; 0], "not in the docs");
    let listed = names_in(&read("docs/config.md"), "| `");
    assert_eq!(Vec::from_iter(listed.difference(&used)), [""; 0], "not in the code");
}
