//! The gateway's settings, policy, database and backup.

use std::fs;

use serde_json::json;

use super::Restored;
use crate::gateway::harness::Replica;
use crate::harness::Says;

/// Adds centuries, at both ends, to the life of all that lapses.
const RENEWAL: &str = r#"
    UPDATE documents SET expires = 32000000000000000;
    UPDATE approvals SET expires = 32000000000000000;
    UPDATE shared SET at = 32000000000000000, body = replace(body, '"expires":"20', '"expires":"29')
    WHERE kind = 'key';
    UPDATE shared SET body = replace(body, '"created":"20', '"created":"19') WHERE kind = 'key'"#;

impl Restored {
    /// In a project, the gateway's files lie beside the project's config.
    fn settle_gateway(&self) {
        for name in ["gateway.toml", "policies"] {
            fs::rename(self.world.state.join(name), self.world.project.join(name)).unwrap();
        }
    }

    fn assert_gateway_shows_its_rows(&self) {
        self.world.run_sql(&self.world.state.join("gateway.db"), RENEWAL);
        let replica = Replica::start(&self.world, 0);
        let key = fs::read_to_string(self.root.join("loose/api-key.txt")).unwrap();
        let admin = replica.caller(Some(key.trim().to_owned()));
        let get = |path: &str| admin.get(path).is(200).json();
        get("/me").says("nightly");
        get("/audit?event=call").says("tool echo").says("tool delete_note");
        get("/approvals").says("delete_note");
        get("/submissions").says("atlas");
        get("/servers?state=shadow").says("cursor on laptop");
        get("/servers/notes")["revocation"].says("Paused for the sample.");
        admin.post("/discoveries", json!({ "machine": "desktop", "servers": [] }));
        get("/audit?event=discover").says("laptop").says("desktop");
    }
}

#[test]
fn the_database_migrates_and_shows_its_rows() {
    for it in Restored::of_each_generation() {
        it.settle_gateway();
        it.world.ok("gateway migrate");
        it.assert_gateway_shows_its_rows();
    }
}

#[test]
fn a_backup_restores_the_same_rows() {
    for it in Restored::of_each_generation() {
        it.settle_gateway();
        it.remove("home/vetgate/gateway.db");
        it.world.ok("gateway restore ../loose/backup.jsonl");
        it.assert_gateway_shows_its_rows();
    }
}

#[test]
fn policy_decides_as_it_did() {
    for it in Restored::of_each_generation() {
        it.settle_gateway();
        it.remove("home/vetgate/gateway.db");
        let explain =
            |group| it.world.run(&format!("policy explain notes delete_note --group {group}"));
        explain("interns").exits(1).says("interns-delete-nothing");
        explain("staff").exits(0);
    }
}
