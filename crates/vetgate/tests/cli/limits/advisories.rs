//! Advisories that are imported or looked up, and the lock whose packages they are about.

use std::fs;

use serde_json::{Value, json};

use super::archives::{zip_claiming, zipped};
use super::web::{Page, serve};
use super::{MIB, capped, zeros};
use crate::harness::{Outcome, Says, World, edit};

fn record(affected: impl IntoIterator<Item = Value>) -> Value {
    json!({ "id": "GHSA-1", "modified": "2026-01-02T03:04:05Z", "affected": Value::from_iter(affected) })
}

fn about(name: &str) -> Value {
    json!({ "package": { "ecosystem": "npm", "name": name } })
}

#[track_caller]
fn import(text: &str, megabytes: usize) -> Outcome {
    let world = World::new();
    world.write("a.json", text);
    capped(&world, megabytes, "advisories import a.json")
}

#[test]
fn an_advisory_is_bounded_in_its_ranges_and_its_values() {
    let with_bounds = |count| {
        let (events, mut entry) =
            ((0..count).map(|it| json!({ "fixed": format!("1.0.{it}") })), about("a"));
        entry["ranges"] = json!([{ "type": "SEMVER", "events": Value::from_iter(events) }]);
        record([entry]).to_string()
    };
    import(&with_bounds(1000), 96).exits(0);
    import(&with_bounds(1001), 96).exits(2).says("1000 entries or bounds");
    let with_values = |packages: usize, count| {
        let mut record = record((0..packages).map(|it| about(&format!("p{it}"))));
        record["database_specific"]["cwe_ids"] = "ZEROS".into();
        record.to_string().replace("\"ZEROS\"", &zeros(count))
    };
    import(&with_values(5000, 970_000), 192).exits(0);
    import(&with_values(1, 8_000_000), 96).exits(2).says("1000000 values");
}

#[test]
fn an_import_is_refused_by_its_files_its_declared_size_and_its_depth() {
    let world = World::new();
    let import = |name| capped(&world, 96, &format!("advisories import {name}"));
    zip_claiming(&world.project.join("a.zip"), 3_000_001);
    import("a.zip").exits(2).says("3000000 files");

    let names = Vec::from_iter((0..2049).map(|it| format!("{it}.json")));
    let mut zip = zipped(&Vec::from_iter(names.iter().map(|it| (it.as_str(), &b""[..]))));
    for at in 0..zip.len() {
        if zip[at..].starts_with(b"PK\x01\x02") {
            zip[at + 24..at + 28].copy_from_slice(&(16 * MIB as u32).to_le_bytes());
        }
    }
    fs::write(world.project.join("a.zip"), zip).unwrap();
    import("a.zip").exits(2).says("32 GiB");

    world.write("a/".repeat(17) + "a.json", &record([about("a")]).to_string());
    import("a").exits(0);
    world.write("a/".repeat(18) + "a.json", "");
    import("a").exits(2).says("16 deep");
}

#[test]
#[ignore = "costly"]
fn an_import_keeps_no_more_than_its_limit() {
    let world = World::new();
    // Each package gets its own copy of the aliases, so that this comes to 35 MB.
    let mut record = record((0..10_000).map(|it| about(&format!("p{it}"))));
    record["aliases"] = (0..32).map(|it| format!("{it:0>100}")).collect();
    for number in 0..40 {
        world.write(format!("all/{number}.json"), &record.to_string());
    }
    capped(&world, 1280, "advisories import all").exits(2).says("1024 MiB");
}

#[test]
fn a_look_up_is_bounded_in_matches_pages_and_length_and_a_lock_in_packages() {
    let mut world = World::approved_package();
    let results = |result: Value| json!({ "results": [result, result] }).to_string();
    let many = results(
        json!({ "vulns": Value::from_iter((0..5001).map(|it| json!({ "id": format!("A-{it}") }))) }),
    );
    let more = results(json!({ "next_page_token": "more" }));
    for (url, words) in [
        (serve(move |_| Page::Text(many.clone())), "10000 advisories"),
        (serve(move |_| Page::Text(more.clone())), "20 pages"),
        (serve(|_| Page::Endless), "16384 KiB"),
    ] {
        world.set("VETGATE_OSV", url);
        capped(&world, 192, "outdated").exits(2).says(words);
    }

    let package =
        |it| format!(r#""p{it}": {{"name": "p{it}", "version": "1.0.0", "integrity": ""}},"#);
    let (start, more) = (r#""packages": {"#, String::from_iter((0..19_999).map(package)));
    edit(&world.archived("locks"), start, &format!("{start}{more}"));
    capped(&world, 96, "check").says("20000 packages");
}
