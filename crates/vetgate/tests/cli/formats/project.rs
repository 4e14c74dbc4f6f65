//! What a team commits, and what it hands to others.

use serde_json::{Value, json};

use super::{Restored, read_json};
use crate::harness::{Says, World, edit, finish};

const ORCHARD_SHEET: &str = "project/.vetgate/sheets/orchard-notes.*.json";

#[test]
fn a_signed_sheet_verifies_and_admits_its_server_and_no_other() {
    for it in Restored::of_each_generation() {
        it.remove("home/vetgate/imports/sheets/*");
        it.remove("home/vetgate/store/locks/*");
        it.world.ok("sheet verify").says("reviewer@example.com");
        it.assert_serves("orchard");
        it.assert_serves("notes");
        edit(&it.world.project.join("notes/server.js"), "// notes", "// other");
        it.world.refusal("notes").says("the code changed");
    }
}

#[test]
fn a_new_review_gives_the_same_digests() {
    for it in Restored::of_each_generation() {
        let (signed, new) = (it.json(ORCHARD_SHEET), it.world.review("orchard"));
        assert_eq!(new["subject"], signed["subject"]);
    }
}

#[test]
fn a_draft_is_graded_again_with_the_stored_decisions() {
    for it in Restored::of_each_generation() {
        it.remove("project/.vetgate/sheets/*");
        it.remove("home/vetgate/imports/sheets/*");
        it.renew("home/vetgate/drafts/*", &[("/at", -1)]);
        it.world.ok("approve orchard --yes").says("Signed CONNECT");
        let sheet = it.json("project/.vetgate/sheets/*.json");
        sheet.says("Checked for the sample.").says("pkg:npm/orchard-notes");
    }
}

#[test]
fn a_revocation_holds_by_its_file_alone_and_by_memory_alone() {
    for gone in ["home/vetgate/memory.json", "project/.vetgate/revocations/*"] {
        for it in Restored::of_each_generation() {
            it.remove(gone);
            it.world.refusal("retired").says("It is no longer kept up.");
        }
    }
}

#[test]
fn an_imported_sheet_admits_its_server_and_its_export_imports_again() {
    for it in Restored::of_each_generation() {
        let name = it.files(ORCHARD_SHEET).remove(0);
        std::fs::remove_file(name).unwrap();
        it.assert_serves("orchard");
        it.world.ok("import list").says("loose/export.json");

        it.remove("home/vetgate/imports/*/*");
        it.world.refusal("orchard");
        it.world.ok("import").says("orchard-notes@1.0.0");
        it.assert_serves("orchard");
    }
}

#[test]
fn an_attestation_verifies_but_for_its_dates() {
    for it in Restored::of_each_generation() {
        let verify = |server: &str| {
            let files = "../loose/attestations/orchard-notes.json --key ../loose/attestations/public_key.pem";
            let report =
                it.world.run(&format!("attest verify {files} {server} --format json")).json();
            let causes = report["faults"].as_array().unwrap().iter().map(|it| it["cause"].clone());
            Value::from_iter(causes.filter(|it| it != "expired" && it != "future-dated"))
        };
        assert_eq!(verify("orchard"), json!([]));
        assert_eq!(verify("ledger"), json!(["other-subject"]));
        edit(&it.root.join("loose/attestations/orchard-notes.json"), "maintainer", "stranger");
        verify("orchard").says("altered");
    }
}

#[test]
fn rules_scenarios_and_shared_decisions_take_effect() {
    for it in Restored::of_each_generation() {
        it.world.write("list.json", r#"[{"name": "ask", "description": "Asks Blue Heron."}]"#);
        it.world.run("scan list.json").says("blue-heron");
        let classify =
            "classify ../loose/tools.json --decisions ../loose/decisions.json --format json";
        it.world.ok(classify).json()["tools"][0].says("Notes are kept in git.");

        let signed = it.world.ok("sheet show notes --format json").json();
        let staged = it.world.review("notes --scenario ../loose/scenario.json");
        assert_eq!(staged["subject"]["digest"], signed["subject"]["digest"]);
        staged["steps"][6].says("scenario");
    }
}

#[test]
fn a_trust_list_lints_composes_unchanged_and_its_bundle_installs() {
    for it in Restored::of_each_generation() {
        let manifest = it.root.join("list/trust.json");
        let before = read_json(&manifest);
        let day = before["issued"].as_str().unwrap().split('T').next().unwrap();
        let upkeep =
            |command: &str| it.world.ok(&format!("upkeep --dir ../list --today {day} {command}"));
        upkeep("lint").never_says("FAIL");
        upkeep("compose");
        assert_eq!(read_json(&manifest), before);

        let other = World::new();
        other.trust(&it.world);
        finish(other.vetgate("trust update --yes").arg(it.root.join("list/dist/acme.json")))
            .exits(0);
        for world in [&it.world, &other] {
            world.ok("trust check pear-labs/pear-mcp").says("verified-publisher");
            world.ok("trust evidence pear-labs").says("Its source was read.");
        }
        it.world.run("trust check plum-labs/plum-mcp").exits(1).says("untrusted");
    }
}
