//! What a registry says of a release, once its lock is made and only vetgate asks.

use serde_json::{Value, json};

use super::{MIB, capped, zeros};
use crate::harness::{Release, Says, World, script};

const ATTESTATIONS: &str = "/-/npm/v1/attestations/orchard@1.0.0";

/// Step 2 of a review while `path` serves `body`.
#[track_caller]
fn step_two(world: &World, megabytes: usize, path: &str, body: impl Into<Vec<u8>>) -> Value {
    world.registry.put(path, "text/html", body.into());
    let sheet = capped(world, megabytes, "review demo --format json --fail-on never").exits(0);
    let step = sheet.json()["steps"][1].take();
    assert_eq!(step["grade"], "OPEN");
    step
}

fn reviewed_package() -> World {
    let world = World::new();
    let manifest = json!({ "name": "orchard", "version": "1.0.0", "bin": "server.js" });
    world.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
    world.registry.edit_packument("orchard", |packument| {
        let url = format!("{}{ATTESTATIONS}", world.registry.url);
        packument["versions"]["1.0.0"]["dist"]["attestations"] = json!({ "url": url });
    });
    world.ok("add demo --project -- npx -y orchard");
    world.review("demo");
    world
}

#[test]
#[ignore = "costly"]
fn the_replies_of_an_npm_registry_are_bounded() {
    let world = reviewed_package();
    let attestation = json!({ "predicateType": "https://slsa.dev/provenance/v1" });
    let many = json!({ "attestations": vec![attestation; 17] }).to_string();
    step_two(&world, 256, ATTESTATIONS, many).says("16 attestations");
    step_two(&world, 256, ATTESTATIONS, vec![b' '; 8 * MIB + 1]).says("8 MiB");
    step_two(&world, 256, ATTESTATIONS, zeros(4_000_000)).says("250000 values");
    let crowded = format!(r#"{{"time": {}}}"#, zeros(16_000_000));
    step_two(&world, 256, "/orchard", crowded).says("8000000 values");
    step_two(&world, 512, "/orchard", vec![b' '; 128 * MIB + 1]).says("128 MiB");
}

const SERVER: &str = r#"
import json, sys
def main():
    for request in map(json.loads, sys.stdin):
        info = {"name": "orchard", "version": "1"}
        result = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}
        if "id" in request:
            is_known = request["method"] == "initialize"
            answer = {"result": result} if is_known else {"error": {"code": -32601, "message": "no"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"#;

#[test]
#[ignore = "costly"]
fn the_replies_of_a_python_index_are_bounded() {
    let (mut world, index) = (World::new(), "/simple/orchard/");
    world.set("UV_DEFAULT_INDEX", format!("{}/simple", world.registry.url));
    let release = Release { name: "orchard", version: "1.0", module: SERVER, ..Release::default() };
    let path = world.registry.publish_wheel(&release);
    let link = String::from_utf8(world.registry.get(index).unwrap()).unwrap();
    let build = |number: usize| {
        let name = format!("-{number}-py3");
        let wheel = world.registry.get(&path).unwrap();
        world.registry.put(&path.replace("-py3", &name), "application/octet-stream", wheel);
        link.replace("-py3", &name).replace("<a ", "<a data-provenance=\"/attested\" ")
    };
    let page = String::from_iter((0..257).map(build));
    world.registry.put(index, "text/html", page.clone().into());
    world.ok("add demo --project -- uvx orchard");
    world.review("demo");
    step_two(&world, 256, index, page).says("256 files");
    step_two(&world, 256, index, "<a href=a>".repeat(4_000_001)).says("8000000 values");
    let crowded = format!(r#"{{"files": {}}}"#, zeros(16_000_000));
    step_two(&world, 256, index, crowded).says("8000000 values");
}
