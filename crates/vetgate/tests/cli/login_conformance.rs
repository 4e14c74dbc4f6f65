//! The official conformance suite's client OAuth scenarios, through `login`, `attach` and `run`.

use std::fs;

use crate::harness::{Says, conformance_tool, files_under, finish};
use crate::login_setup::{python, user};

const SUITE: &str = "conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js";

/// The suite would take a crash for a refusal, so each must also be for the right reason.
const REFUSALS: [(&str, &str); 7] = [
    ("iss-normalized", "the browser's answer names"),
    ("iss-supported-missing", "the browser's answer names none"),
    ("iss-unexpected", "the browser's answer names"),
    ("iss-wrong-issuer", "the browser's answer names"),
    ("metadata-issuer-mismatch", "its metadata names"),
    ("resource-mismatch", "another resource"),
    ("scope-retry-limit", "mcp:admin"),
];

/// The suite also has scenarios that are not about OAuth, which this client leaves alone.
#[track_caller]
fn passes(selection: &str, scenarios: usize) {
    let world = user();
    let mut suite = world.program(conformance_tool("node/bin/node"));
    suite.arg(conformance_tool(SUITE)).args(["client", "--command", &python("login_user.py")]);
    suite.args(["--timeout", "200000", "--output-dir", "results"]).args(selection.split(' '));
    finish(&mut suite);
    let mut results = files_under(&world.project.join("results/auth"));
    results.retain(|path| path.ends_with("checks.json"));
    assert_eq!(results.len(), scenarios, "{results:#?}");
    for path in results {
        let read = |name| fs::read_to_string(path.with_file_name(name)).unwrap();
        let name = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
        let said = format!("{name}: {}{}", read("stdout.txt"), read("stderr.txt"));
        let checks: Vec<serde_json::Value> = serde_json::from_str(&read("checks.json")).unwrap();
        let faults =
            checks.iter().filter(|it| it["status"] == "FAILURE" || it["status"] == "WARNING");
        assert_eq!(faults.map(ToString::to_string).collect::<Vec<_>>(), [""; 0], "{said}");
        assert!(checks.iter().any(|check| check["status"] == "SUCCESS"), "{said}");
        let refusal = REFUSALS.iter().find(|(scenario, _)| name.starts_with(scenario));
        said.says(refusal.map_or("called: test", |it| it.1)).never_says("test-token");
    }
}

#[test]
fn revision_2025_03_26() {
    passes("--suite backcompat --spec-version 2025-03-26", 2);
}

#[test]
fn revision_2025_06_18() {
    passes("--suite auth --spec-version 2025-06-18", 3);
}

#[test]
fn revision_2025_11_25() {
    passes("--suite auth --spec-version 2025-11-25", 14);
}

#[test]
fn revision_2026_07_28() {
    passes("--suite all --spec-version 2026-07-28", 25);
}

#[test]
fn the_client_credentials_extension() {
    passes("--scenario auth/client-credentials-basic", 1);
    passes("--scenario auth/client-credentials-jwt", 1);
}
