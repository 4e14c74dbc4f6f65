//! Step 2 for releases that are signed under a test root.

#[path = "../../../../provenance/tests/provenance/authority.rs"]
mod authority;

use authority::{Authority, Build, COMMIT};
use serde_json::json;

use super::{finding, graded, step};
use crate::harness::{Says, World, finish, script};

struct Press {
    world: World,
    authority: Authority,
}

impl Press {
    fn new() -> Self {
        let (world, authority) = (World::new(), Authority::new());
        world.write(world.system.join("trusted_root.json"), &authority.trusted_root().to_string());
        let keys = authority.npm_keys(None).to_string().into_bytes();
        world.registry.put("/-/npm/v1/keys", "application/json", keys);
        world.ok("add demo --project -- npx -y orchard");
        Self { world, authority }
    }

    /// Publishes a release that claims one repository, with provenance from another or none.
    fn release(&self, version: &str, claimed: &str, built_in: Option<&str>) {
        let (Self { world, authority }, repository) = (self, format!("https://{claimed}"));
        let manifest = json!({ "name": "orchard", "version": version, "bin": "server.js", "repository": repository });
        world.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
        let (path, mut integrity) =
            (format!("/-/npm/v1/attestations/orchard@{version}"), String::new());
        world.registry.edit_packument("orchard", |packument| {
            packument["time"][version] = json!("2025-06-01T00:00:05Z");
            let dist = &mut packument["versions"][version]["dist"];
            dist["integrity"].as_str().unwrap().clone_into(&mut integrity);
            dist["signatures"] = authority.npm_signatures("orchard", version, &integrity);
            if built_in.is_some() {
                let url = format!("{}{path}", world.registry.url);
                dist["attestations"] =
                    json!({ "url": url, "provenance": { "predicateType": authority::SLSA } });
            }
        });
        if let Some(build) = built_in.map(Build::on_github) {
            let attestations = authority.npm_attestations("orchard", version, &integrity, &build);
            world.registry.put(&path, "application/json", attestations.to_string().into_bytes());
        }
    }
}

#[test]
fn signed_provenance_settles_step_two_and_its_loss_reopens_it() {
    let (press, home) = (Press::new(), "github.com/pear-labs/orchard");
    press.release("1.0.0", home, Some(home));
    let sheet = press.world.approve("demo");
    assert_eq!([graded(&sheet, 2).1, graded(&sheet, 6).1], ["PASS", "PASS"]);
    let expected =
        json!({ "repository": format!("https://{home}"), "confirmed": true, "commit": COMMIT });
    assert_eq!(sheet["provenance"], expected);
    press.world.ok("sheet show demo").says("cannot update itself, and is signed");
    step(&sheet, 6).says("Its maker signed").never_says("reviewer's signature");

    press.release("1.0.1", home, None);
    press.world.run("upgrade demo").exits(1).says("provenance-lost");
    let sheet = press.world.ok("sheet show demo --format json").json();
    assert_eq!(graded(&sheet, 2).1, "OPEN");
    step(&sheet, 6)["mitigations"].says("reviewer's signature stands in");
}

#[test]
fn provenance_proves_a_claim_to_a_listed_repository_or_exposes_it() {
    let (press, listed) = (Press::new(), "github.com/modelcontextprotocol/servers");
    press.release("1.0.0", listed, Some(listed));
    let sheet = press.world.review("demo");
    assert_eq!(graded(&sheet, 2).1, "PASS");
    step(&sheet, 2).says("verified-publisher");

    press.release("1.0.1", listed, Some("github.com/someone/servers"));
    let sheet = press.world.review("demo --update");
    assert_eq!(graded(&sheet, 2), ("REJECT", "FAIL"));
    finding(&sheet, 2, "repository-mismatch");
}

#[test]
fn provenance_of_other_bytes_fails_and_a_registry_out_of_reach_leaves_the_step_open() {
    let (press, home) = (Press::new(), "github.com/pear-labs/orchard");
    press.release("1.0.0", home, Some(home));
    press.release("1.0.1", home, Some(home));
    let (world, path) = (&press.world, "/-/npm/v1/attestations/orchard@1.0.");
    let earlier = world.registry.get(&format!("{path}0")).unwrap();
    world.registry.put(&format!("{path}1"), "application/json", earlier);
    let sheet = world.review("demo");
    assert_eq!(graded(&sheet, 2), ("REJECT", "FAIL"));
    finding(&sheet, 2, "attestation-invalid");

    world.registry.put("/orchard", "text/html", b"<h1>Down for maintenance</h1>".to_vec());
    let sheet = world.review("demo");
    assert_eq!(graded(&sheet, 2), ("REMEDIATE", "OPEN"));
    step(&sheet, 2)["toCheck"].says("could settle it did not run");
}

#[test]
fn a_registry_namespace_proves_only_its_owners_repository_and_its_own_package() {
    let mut world = World::new();
    world.set("VETGATE_MCP_REGISTRY", world.registry.url.clone());
    let name = "io.github.pear-labs/orchard";
    let package = json!({ "registryType": "npm", "identifier": "orchard", "version": "1.0.0", "transport": { "type": "stdio" } });
    let listing = json!({ "server": { "name": name, "version": "1.0.0", "packages": [package] } });
    for version in ["1.0.0", "latest"] {
        let path = format!("/v0.1/servers/{name}/versions/{version}");
        world.registry.put(&path, "application/json", listing.to_string().into_bytes());
    }
    let review = |package: &str, version: &str, owner: &str| {
        let repository = format!("https://github.com/{owner}/orchard");
        let manifest = json!({ "name": package, "version": version, "bin": "server.js", "mcpName": name, "repository": repository });
        world.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
        world
            .ok(&format!("review --format json --fail-on never -- npx -y {package}@{version}"))
            .json()
    };
    let sheet = review("orchard", "1.0.0", "pear-labs");
    assert_eq!((graded(&sheet, 2).1, &sheet["provenance"]["confirmed"]), ("PASS", &json!(true)));
    assert_eq!(graded(&review("orchard", "1.0.1", "plum-co"), 2).1, "OPEN");
    let sheet = review("grove", "1.0.0", "pear-labs");
    assert_eq!(graded(&sheet, 2).1, "OPEN");
    finding(&sheet, 2, "registry-name-mismatch");
}

#[test]
fn a_signed_tag_settles_step_two_once_its_key_is_trusted_for_git() {
    let world = World::new();
    let (checkout, key) = (world.home.join("orchard"), world.home.join("maker"));
    let manifest = json!({ "name": "orchard", "version": "1.0.0", "bin": "server.js" });
    world.write(checkout.join("package.json"), &manifest.to_string());
    world.write(checkout.join("server.js"), &script(json!({})));
    finish(world.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&key))
        .exits(0);
    let settings = format!(
        "-c user.name=maker -c user.email=maker@example.com -c gpg.format=ssh -c user.signingkey={}",
        key.display()
    );
    for words in ["init -q", "add .", "commit -qm first", "tag -sm release v1"] {
        finish(
            world
                .program("git")
                .args(settings.split(' '))
                .args(words.split(' '))
                .current_dir(&checkout),
        )
        .exits(0);
    }
    world.ok(&format!("add demo -- npx -y git+file://{}#v1", checkout.display()));
    let sheet = world.review("demo");
    assert_eq!(graded(&sheet, 2).1, "OPEN");
    step(&sheet, 2)["toCheck"].says("not trusted for git");

    let public = std::fs::read_to_string(key.with_extension("pub")).unwrap();
    world.write(world.state.join("allowed_signers"), &format!("maker namespaces=\"git\" {public}"));
    let sheet = world.review("demo");
    assert_eq!([2, 3, 6].map(|number| graded(&sheet, number).1), ["PASS"; 3]);
    step(&sheet, 6).says("Its maker signed");
}
