//! The gateway's settings, policy, database and backup.

use std::fs;

use serde_json::json;

use super::Restored;
use crate::gateway::Postgres;
use crate::gateway::harness::Replica;
use crate::harness::Says;

/// Adds centuries, at both ends, to the life of all that lapses.
const RENEWAL: &str = r#"
    UPDATE documents SET expires = 32000000000000000;
    UPDATE approvals SET created = 0, expires = 32000000000000000;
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

    fn assert_sqlite_shows_its_rows(&self) {
        self.world.run_sql(&self.world.state.join("gateway.db"), RENEWAL);
        self.assert_gateway_shows_its_rows("loose/api-key.txt");
    }

    fn assert_gateway_shows_its_rows(&self, key_file: &str) {
        let replica = Replica::start(&self.world, 0);
        let key = fs::read_to_string(self.root.join(key_file)).unwrap();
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
        it.assert_sqlite_shows_its_rows();
    }
}

/// Each column and each index.
const LAYOUT: &str = "
    SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, collation_name, column_default)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1";

#[test]
fn a_postgresql_database_migrates_to_todays_tables_and_shows_its_rows() {
    let database = Postgres::start();
    let clear = || database.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    for mut it in Restored::of_each_generation() {
        it.settle_gateway();
        it.world.set("VETGATE_DATABASE", database.url());
        it.world.set("VETGATE_SECRET_KEY", "only for samples, and long enough for a key");
        clear();
        it.world.ok("gateway migrate");
        let today = database.ask(LAYOUT);
        today.says("audit_by_time");

        clear();
        let dump = fs::read_to_string(it.root.join("postgres/gateway.sql")).unwrap();
        database.run(&dump);
        it.world.ok("gateway backup saved.jsonl");
        assert_eq!(database.ask(LAYOUT), today);
        let saved = fs::read_to_string(it.world.project.join("saved.jsonl")).unwrap();
        let dumped = ["audit", "approvals", "shared", "documents"]
            .map(|table| dump.matches(&format!("INSERT INTO public.{table} ")).count());
        assert!(!dumped.contains(&0), "{dumped:?}");
        assert_eq!(saved.matches(r#"{"row":"#).count(), dumped.iter().sum::<usize>());
        database.run(RENEWAL);
        it.assert_gateway_shows_its_rows("postgres/api-key.txt");
    }
}

#[test]
fn a_backup_restores_the_same_rows() {
    for it in Restored::of_each_generation() {
        it.settle_gateway();
        it.remove("home/vetgate/gateway.db");
        it.world.ok("gateway restore ../loose/backup.jsonl");
        it.assert_sqlite_shows_its_rows();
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
