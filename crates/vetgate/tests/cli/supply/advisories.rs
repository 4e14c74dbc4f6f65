//! Advisories in a review, in `check`, at the gate and on a schedule.

#[path = "../../../../advisory/tests/advisory/mock_osv.rs"]
mod mock_osv;

use mock_osv::{MockOsv, record};
use serde_json::{Value, json};

use super::{finding, graded, step};
use crate::harness::{Era, PACKAGE, Says, World, script};

fn in_dependency(id: &str, severity: &str) -> Value {
    record(id, "npm", "fixture-dependency", &["1.0.0"], severity)
}

#[test]
fn a_new_severe_advisory_fails_check_warns_at_the_gate_and_is_settled_by_a_review() {
    let (mut world, service) = (World::approved_package(), MockOsv::start(vec![]));
    world.set("VETGATE_OSV", &service.url);
    world.ok("outdated").says("No known advisory in 2 packages").says("nothing new");
    world.ok("review demo");
    world.ok("approve demo --yes").never_says("not looked up");
    service.publish(in_dependency("GHSA-mild-0000-0000", "LOW"));
    world.run("outdated").exits(1).says("GHSA-mild");
    world.ok("check");

    service.publish(in_dependency("GHSA-dire-0000-0000", "CRITICAL"));
    world.run("outdated --format json").exits(1).json()["servers"][0]["advisories"]
        .says("GHSA-dire");
    service.state().requests.clear();
    world.run("check").exits(1).says("GHSA-dire").never_says("GHSA-mild");
    let mut client = world.connect("demo", Era::Legacy);
    client.assert_echoes();
    client.leave().exits(0).says("has a severe advisory");
    assert_eq!(service.state().requests, []);

    assert_eq!(graded(&world.approve("demo"), 6), ("REMEDIATE", "OPEN"));
    world.ok("check");
    world.ok("outdated");
}

#[test]
fn a_service_that_fails_is_never_taken_for_a_clean_answer() {
    let (mut world, service) = (World::approved_package(), MockOsv::start(vec![]));
    world.set("VETGATE_OSV", &service.url);
    service.state().fault = Some(("querybatch", 403, String::new()));
    world.run("outdated").exits(2).says("not fully checked");
    let sheet = world.review("demo");
    assert_eq!(graded(&sheet, 6).1, "PASS");
    step(&sheet, 6).says("2 packages not looked up");
    world.write(world.system.join("vetgate.toml"), "[policy]\nrequire_advisories = true\n");
    assert_eq!(graded(&world.review("demo"), 6).1, "OPEN");
    service.state().fault = None;
    assert_eq!(graded(&world.review("demo"), 6).1, "PASS");
}

#[test]
fn imported_malware_rejects_and_the_bill_of_materials_lists_it() {
    let world = World::approved_package();
    let file = world.write("MAL-2030-1.json", &in_dependency("MAL-2030-1", "").to_string());
    world.ok(&format!("advisories import {}", file.display())).says("npm: 1 record");
    world.ok("advisories status --format json").json().says(r#""added":1"#);
    let sheet = world.review("demo");
    assert_eq!(graded(&sheet, 2), ("REJECT", "FAIL"));
    finding(&sheet, 2, "known-malware");

    let bill = world.ok("sbom demo").json();
    assert_eq!(bill["bomFormat"], "CycloneDX");
    bill.says(&format!("pkg:npm/{PACKAGE}@1.0.0"))
        .says("pkg:npm/fixture-dependency@1.0.0")
        .never_says("MAL-");
    world.ok("sbom demo --advisories").json()["vulnerabilities"].says("MAL-2030-1");
    world.add_local("mine", "--user", json!({}));
    world.run("sbom mine").exits(2).says("no lock");
}

#[test]
fn the_flaw_in_mcp_remote_is_known_with_no_service_and_no_copy() {
    let world = World::new();
    for (version, grade) in [("0.1.15", "FAIL"), ("0.1.16", "PASS")] {
        let manifest = json!({ "name": "mcp-remote", "version": version, "bin": "server.js" });
        world.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
        let sheet = world
            .ok(&format!("review --format json --fail-on never -- npx -y mcp-remote@{version}"))
            .json();
        assert_eq!(graded(&sheet, 6), ("REMEDIATE", grade));
        assert_eq!(step(&sheet, 6).to_string().contains("CVE-2025-6514"), grade == "FAIL");
    }
}

#[test]
fn a_review_that_is_due_soon_is_reported_also_with_only_a_signers_file() {
    let author = World::approved_package();
    let (world, signers) = (author.teammate(), author.state.join("allowed_signers"));
    world.run("outdated --offline").exits(2).says("nothing was checked");
    let line = format!("outdated --offline --signers {}", signers.display());
    world.ok(&line);
    world
        .run(&format!("{line} --within 200"))
        .exits(1)
        .says("Review due")
        .says("vetgate review demo");
}

#[test]
fn a_pin_is_not_upgraded_to_known_malware() {
    let world = World::new();
    world.publish("1.0.0", json!({}));
    world.ok(&format!("add demo -- npx -y {PACKAGE}"));
    world.ok("attach demo --yes");
    world.publish("1.0.1", json!({}));
    let file = world
        .write("record.json", &record("MAL-2030-2", "npm", PACKAGE, &["1.0.1"], "").to_string());
    world.ok(&format!("advisories import {}", file.display()));
    world
        .run("upgrade demo --yes")
        .exits(2)
        .says("stays at fixture-server@1.0.0")
        .says("MAL-2030-2");
}
