//! What lies in one user's state folder.

use std::fs;

use serde_json::json;

use super::{Restored, matching};
use crate::harness::{Era, Says, edit};

#[test]
fn a_pin_admits_its_server_from_a_kept_archive_and_rolls_back() {
    for it in Restored::of_each_generation() {
        it.world.run("accept ledger").says("Reads [-a-]{+any+} file.");
        it.assert_serves("ledger");
        it.world.ok("classify ledger --format json").json()["tools"].says("It repeats anything.");
        it.world.ok("rollback ledger --yes").says("+ ledger-notes@1.0.0");
        it.assert_serves("ledger");
    }
}

#[test]
fn a_store_manifest_guards_the_files_that_are_installed_today() {
    for it in Restored::of_each_generation() {
        it.world.ok("install orchard");
        let script = it.world.stored("orchard-notes/server.js");
        let (tree, slot) = (script.ancestors().nth(3).unwrap(), script.ancestors().nth(4).unwrap());
        let own_node = fs::read_link(tree.join("bin/node")).unwrap();
        for name in ["install.json", "files.json"] {
            let copy = it.put(&it.samples.join(slot.strip_prefix(&it.root).unwrap()).join(name));
            edit(&copy, "/usr/bin/node", own_node.to_str().unwrap());
        }
        edit(&script, "Returns", "Repeats");
        it.world.refusal("orchard").says("server.js").never_says("package.json");
        edit(&script, "Repeats", "Returns");
        it.assert_serves("orchard");
    }
}

#[test]
fn a_ticket_covers_its_own_call_and_a_grant_its_tool() {
    for it in Restored::of_each_generation() {
        let grants = it.files("home/vetgate/grants.json").remove(0);
        it.renew("home/vetgate/pending/*", &[("/at", -1), ("/expires", 60)]);
        fs::remove_file(&grants).unwrap();
        let waiting = it.world.ticket();
        let mut client = it.world.connect("ledger", Era::Legacy);
        client.call_text("delete_note", json!({ "id": "first" }));
        client.turned_away("delete_note", json!({ "id": "second" })).says(&waiting);
        client.leave().exits(0);

        it.put(&it.samples.join("home/vetgate/grants.json"));
        it.renew("home/vetgate/grants.json", &[("/timed/0/at", -1), ("/timed/0/until", 60)]);
        it.world.connect("ledger", Era::Legacy).call_text("delete_note", json!({ "id": "third" }));
    }
}

#[test]
fn the_audit_log_verifies_grows_and_shows_an_edit() {
    for it in Restored::of_each_generation() {
        let records = || it.world.ok("log --verify --format json").json()["records"].as_u64();
        let (before, old) = (records(), it.files("home/vetgate/audit/*.calls.jsonl"));
        it.world.ok("log ledger --decision held").says("delete_note").says("second");
        it.assert_serves("ledger");
        assert!(records() > before);
        edit(&old[0], "operator", "stranger");
        it.world.run("log --verify").exits(1).says(old[0].file_name().unwrap().to_str().unwrap());
    }
}

#[test]
fn a_stop_holds_until_it_is_undone() {
    for it in Restored::of_each_generation() {
        it.put(&it.samples.join("home/vetgate/stopped.json"));
        it.world
            .connect("ledger", Era::Legacy)
            .refused_call("read_file")
            .says("The sample is complete.");
        it.world.ok("resume --yes");
        it.assert_serves("ledger");
    }
}

#[test]
fn marks_denials_advisories_and_the_last_update_check_are_shown() {
    for it in Restored::of_each_generation() {
        it.world.ok("taint").says("read_file of notes");
        it.world.run("doctor notes").says("kept it from reading").says("loose/tools.json");
        it.renew("home/vetgate/updates/*", &[("/answer/0", -1)]);
        edit(&it.files("home/vetgate/updates/*")[0], r#""latest":"1.1.0""#, r#""latest":"7.0.0""#);
        it.world.run("outdated ledger --offline").says("7.0.0").says("1 known advisory");
    }
}

#[test]
fn a_wrapped_entry_is_undone_with_its_secret() {
    for it in Restored::of_each_generation() {
        it.world.ok("unprotect --yes");
        assert_eq!(
            it.json("home/.cursor/mcp.json")["mcpServers"]["wrapped"],
            json!({ "command": "npx", "args": ["-y", "ledger-notes"], "env": { "API_KEY": "dummy-key-7Hq2" } })
        );
    }
}

#[test]
fn a_login_and_a_kept_secret_are_found_by_their_names() {
    for it in Restored::of_each_generation() {
        let server = it.json("home/vetgate/logins/*.json")["login"]["server"].take();
        it.world.ok("login --list").says(server.as_str().unwrap()).says("with read");
        // The issuer offered no way to revoke, so nothing is sent.
        it.world.run("logout site");
        it.world.ok("login --list").says("no logins");
        it.world.ok("secret remove notes-key");
        assert!(matching(&it.root, "home/vetgate/keyring/*.json").is_empty());
    }
}
