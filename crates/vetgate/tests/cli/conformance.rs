//! The official conformance suite, against `programs/conformance_server.js` with and without a gate.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;

use crate::harness::{Background, VETGATE, World, conformance_tool, files_under, finish};

pub(crate) const MODERN: &str = "2026-07-28";
/// It allows half a second for some answers, so on a busy machine it gets a second try.
const HAS_DEADLINES: &str = "server-stateless";

/// What no translation can give a modern client of a legacy server.
const NEED_A_MODERN_SERVER: [&str; 4] = [
    // It expects a certain key in `inputRequests`, and a legacy request has none.
    "input-required-result-basic-elicitation",
    // It changes its capabilities, which a legacy server is told once.
    "input-required-result-capability-check",
    // It answers under that key before it is asked.
    "input-required-result-ignore-extra-params",
    // It expects three questions in one round, and a legacy server sends them one by one.
    "input-required-result-multiple-input-requests",
];

/// A world in which the fixture is attached as `it`. `eras` is `legacy`, `modern` or `dual`.
pub(crate) fn world_with_fixture(eras: &str) -> World {
    let world = World::new();
    world.write("it/server.js", include_str!("programs/conformance_server.js"));
    world.ok(&format!("add it -- node it/server.js {eras}"));
    world.ok("attach it --yes");
    world
}

/// Puts the stdio server `command` at a URL.
pub(crate) fn bridged(world: &World, command: &[&str]) -> (Background, String) {
    let mut bridge = world.program("node");
    bridge.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/programs/http_bridge.js"));
    let mut bridge = Background(bridge.args(command).stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(bridge.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (bridge, url)
}

/// The failures in each scenario that `revision` scores.
fn run_suite(world: &World, revision: &str, url: &str) -> BTreeMap<String, Vec<String>> {
    let suite = conformance_tool("conformance/node_modules/@modelcontextprotocol/conformance");
    // The suite has no list of requirements for 2025-06-18, and scores all that applies to it.
    let required =
        std::fs::read_to_string(suite.join(format!("requirements/{revision}.yaml"))).ok();
    let flag = if required.is_some() { "--requirements" } else { "--spec-version" };
    let results = tempfile::tempdir().unwrap();
    let mut node = world.program(conformance_tool("node/bin/node"));
    node.arg(suite.join("dist/index.js")).args(["server", "--url", url, flag, revision]);
    finish(node.arg("--output-dir").arg(results.path()));

    let is_scored = |name: &str| {
        required.as_ref().is_none_or(|it| !it.contains(&format!("- scenario: {name}\n")))
    };
    let files = files_under(results.path());
    let reports = files.iter().filter(|path| path.file_name() == Some(OsStr::new("checks.json")));
    reports.map(|path| read_report(path)).filter(|(name, _)| is_scored(name)).collect()
}

/// A warning counts as a failure.
fn read_report(path: &Path) -> (String, Vec<String>) {
    let folder = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
    // `server-NAME-YYYY-MM-DDTHH-MM-SS-MMMZ`
    let name = folder.strip_prefix("server-").unwrap().rsplitn(7, '-').last().unwrap();
    let checks: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let failed = checks.iter().filter(|it| it["status"] == "FAILURE" || it["status"] == "WARNING");
    (name.to_owned(), failed.map(|it| format!("{}: {}", it["id"], it["errorMessage"])).collect())
}

#[track_caller]
fn assert_passes(world: &World, revision: &str, command: &[&str], of: usize, except: &[&str]) {
    let (_bridge, url) = bridged(world, command);
    assert_passes_at(world, revision, (&url, &command.join(" ")), of, except);
}

/// `what` names the server at `url`, in a failure.
#[track_caller]
pub(crate) fn assert_passes_at(
    world: &World,
    revision: &str,
    (url, what): (&str, &str),
    of: usize,
    except: &[&str],
) {
    let mut scenarios = run_suite(world, revision, url);
    if scenarios.get(HAS_DEADLINES).is_some_and(|failures| !failures.is_empty()) {
        scenarios.extend(run_suite(world, revision, url).remove_entry(HAS_DEADLINES));
    }
    assert_eq!(scenarios.len(), of, "{revision}, {what}: {scenarios:#?}");
    scenarios.retain(|_, failures| !failures.is_empty());
    scenarios.retain(|name, _| !except.contains(&name.as_str()));
    assert!(scenarios.is_empty(), "{revision}, {what}: {scenarios:#?}");
}

/// All scenarios pass directly, and through the gate in front of a server of either era or both.
fn assert_conforms(revision: &str, scenarios: usize) {
    for eras in ["dual", "modern", "legacy"] {
        // To a legacy client, the gate speaks to the legacy server as it does to the dual one.
        if eras == "legacy" && revision != MODERN {
            continue;
        }
        let world = world_with_fixture(eras);
        if eras == "dual" {
            assert_passes(&world, revision, &["node", "it/server.js", eras], scenarios, &[]);
        }
        let except: &[&str] = if eras == "legacy" { &NEED_A_MODERN_SERVER } else { &[] };
        assert_passes(&world, revision, &[VETGATE, "run", "it"], scenarios, except);
        world.assert_no_process_stays();
    }
}

#[test]
fn revision_2025_06_18_conforms() {
    assert_conforms("2025-06-18", 27);
}

#[test]
fn revision_2025_11_25_conforms() {
    assert_conforms("2025-11-25", 30);
}

#[test]
fn revision_2026_07_28_conforms() {
    assert_conforms(MODERN, 37);
}
