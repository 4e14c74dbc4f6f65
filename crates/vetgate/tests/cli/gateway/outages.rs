//! What holds while a replica or the database fails, or cannot keep up.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::{Value, json};

use super::cluster::Cluster;
use super::harness::{Caller, Replica, Reply, try_send};
use super::replicas::{IT, NO_WAIT, approval_in, arrived, held};
use crate::harness::{Era, Says, World, eventually, script};

#[test]
fn nothing_goes_to_a_server_while_the_database_answers_but_takes_no_record() {
    let cluster = Cluster::start(NO_WAIT);
    let ([ann, _], approver) = (cluster.user_on_each("ann"), cluster.user("approver"));
    let id = approval_in(&ann.call(IT, "echo", held("held"))).unwrap();
    // A call needs its record, and a read the mark that flow control goes by.
    for (table, method, params) in [
        ("shared", "resources/read", json!({ "uri": "test://private" })),
        ("audit", "tools/call", json!({ "name": "echo" })),
    ] {
        let alter = |how: &str| cluster.database.run(&format!("ALTER TABLE {table} {how}"));
        alter("ADD CONSTRAINT is_full CHECK (false) NOT VALID");
        ann.ask(IT, method, params.clone()).text.says("not sent").says("not-run");
        if table == "audit" {
            approver.vote(&id, true).is(503);
        }
        alter("DROP CONSTRAINT is_full");
        ann.ask(IT, method, params).text.never_says("not-run");
        assert_eq!(cluster.site.arrivals(method).len(), 1, "{method}");
    }
    assert_eq!(approver.pending(), id);
}

/// What the callers were told.
#[derive(Default)]
struct Tally {
    answered: Vec<String>,
    /// Approvals whose vote was acknowledged, with their calls' tags.
    votes: Vec<(String, String)>,
    failures: usize,
}

/// Callers who go on through nginx whatever happens, each call with a tag of its own.
#[derive(Default)]
struct Load {
    tally: Mutex<Tally>,
    is_over: AtomicBool,
}

impl Load {
    fn call(&self, caller: &Caller, arguments: &Value) -> Option<Reply> {
        let reply = caller
            .try_ask(IT, "tools/call", json!({ "name": "echo", "arguments": arguments }))
            .ok();
        let mut tally = self.tally.lock().unwrap();
        match &reply {
            Some(reply) if reply.is_success() => {
                tally.answered.push(arguments["tag"].as_str().unwrap().to_owned())
            }
            Some(reply) if approval_in(reply).is_some() => {}
            _ => tally.failures += 1,
        }
        reply
    }

    /// A plain call, and a held one. Of those, some are denied and some are left for later.
    fn step(&self, caller: &Caller, approver: &Caller, tag: &str, number: usize) -> Option<()> {
        self.call(caller, &json!({ "tag": format!("plain {tag}") }));
        let (allows, bearer) =
            (!number.is_multiple_of(3), format!("Bearer {}", approver.token.as_ref()?));
        let tag = format!("{} {tag}", ["denied", "approved", "later"][number % 3]);
        let id = approval_in(&self.call(caller, &held(&tag))?)?;
        let url = format!("{}/api/v1/approvals/{id}/votes", approver.url);
        let vote = try_send(
            "POST",
            &url,
            &[("authorization", &bearer)],
            Some(&json!({ "allow": allows })),
        );
        vote.ok().filter(|it| it.status == 200)?;
        self.tally.lock().unwrap().votes.push((id, tag.clone()));
        (!tag.starts_with("later")).then(|| self.call(caller, &held(&tag))).map(drop)
    }

    fn join(self: &Arc<Self>, caller: Caller, approver: Caller, worker: usize) -> JoinHandle<()> {
        let load = Arc::clone(self);
        std::thread::spawn(move || {
            for number in (0..).take_while(|_| !load.is_over.load(Ordering::Relaxed)) {
                if load.step(&caller, &approver, &format!("{worker}-{number}"), number).is_none() {
                    std::thread::sleep(Duration::from_millis(5));
                }
            }
        })
    }

    #[track_caller]
    fn goes_on(&self) {
        let votes = || self.tally.lock().unwrap().votes.len();
        let before = votes();
        eventually("more calls have been approved", || votes() >= before + 20);
    }
}

/// Ends the load, even if the test fails.
struct Running(Arc<Load>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::Relaxed);
    }
}

#[test]
fn crashes_under_load_lose_nothing_acknowledged_and_let_nothing_through_unchecked() {
    let mut cluster = Cluster::start(NO_WAIT);
    let (running, ann, approver) =
        (Running(Arc::default()), cluster.user("ann"), cluster.user("approver"));
    let load = Arc::clone(&running.0);
    let workers =
        Vec::from_iter((0..6).map(|worker| load.join(ann.clone(), approver.clone(), worker)));
    load.goes_on();
    for replica in 0..2 {
        cluster.kill(replica);
        load.goes_on();
        cluster.revive(replica);
        load.goes_on();
        cluster.database.stop_immediately();
        assert!(!ann.call(IT, "echo", json!({ "tag": "with no database" })).is_success());
        cluster.database.start_again();
        load.goes_on();
    }
    drop(running);
    workers.into_iter().for_each(|it| it.join().unwrap());
    let is_ready =
        |url: &str| try_send("GET", &format!("{url}/readyz"), &[], None).unwrap().status == 200;
    eventually("both are ready", || cluster.replicas.iter().all(|it| is_ready(&it.url)));

    let tally = load.tally.lock().unwrap();
    assert!(tally.failures > 0, "the crashes met no call");
    let records = cluster.user("admin").records();
    let votes = json!(Vec::from_iter(records.iter().filter(|it| it["event"]["event"] == "vote")))
        .to_string();
    for (id, tag) in &tally.votes {
        assert_eq!(
            approver.get(&format!("/approvals/{id}")).is(200).json()["votes"][0]["allows"],
            !tag.starts_with("denied")
        );
        assert!(votes.contains(id), "the vote on {tag} has no record");
        assert!(
            !tag.starts_with("later") || ann.call(IT, "echo", held(tag)).is_success(),
            "{tag} has lost its approval"
        );
    }

    let (records, arrived) = (cluster.user("admin").records(), arrived(&cluster));
    let allowed = records
        .iter()
        .map(|it| &it["event"])
        .filter(|it| it["event"] == "call" && it["decision"] == "allowed");
    let allowed = allowed
        .map(|it| (serde_json::from_str::<Value>(it["arguments"].as_str().unwrap()).unwrap(), it));
    let checked = allowed.filter(|(arguments, event)| {
        arguments["held"].is_null() || event["by"] == "approver@example.com"
    });
    let checked = BTreeSet::from_iter(
        checked.map(|(arguments, _)| arguments["tag"].as_str().unwrap().to_owned()),
    );
    let mut once = BTreeSet::new();
    for tag in &arrived {
        assert!(checked.contains(tag), "{tag} ran with no record");
        assert!(!tag.starts_with("denied") && tag != "with no database", "{tag} ran");
        assert!(once.insert(tag), "{tag} ran twice");
    }
    assert!(tally.answered.iter().all(|tag| once.contains(tag)));
}

#[test]
fn every_denial_of_a_burst_is_recorded() {
    const DENIALS: usize = 190;
    let world = World::new();
    let complaints = (0..DENIALS).map(|it| format!("EACCES {}/note{it}\n", world.home.display()));
    let complaints = json!(String::from_iter(complaints));
    let burst =
        format!("process.stdin.on('data', (it) => it.includes('BURST') && log({complaints}));");
    world.add_local("demo", "", json!({}));
    world.write("demo/server.js", &(script(json!({})) + &burst));
    world.configure("[servers.demo.sandbox]");
    world.approve("demo");

    let replica = Replica::start(&world, 0);
    replica
        .caller(None)
        .connect("/mcp/demo", Era::Modern)
        .call_text("echo", json!({ "text": "BURST" }));
    eventually("all are in the database", || {
        world.ok("gateway backup saved.jsonl");
        let saved = std::fs::read_to_string(world.project.join("saved.jsonl")).unwrap();
        saved.lines().filter(|row| row.contains("/note")).count() == DENIALS
    });
}
