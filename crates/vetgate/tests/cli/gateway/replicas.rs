//! What holds across replicas.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::cluster::Cluster;
use super::harness::{Caller, Reply, try_send};
use crate::harness::{Says, eventually, text_of};
use crate::remote_site::Site;

pub(crate) const IT: &str = "/mcp/it";
pub(crate) const NO_WAIT: &str = "[approvals]\nhold_seconds = 0";

pub(crate) fn held(tag: &str) -> Value {
    json!({ "held": true, "tag": tag })
}

pub(super) fn arrived(cluster: &Cluster) -> Vec<String> {
    tags_at(&cluster.site)
}

/// The tag of each call that has reached the server.
pub(crate) fn tags_at(site: &Site) -> Vec<String> {
    let tag = |it: &Value| it["message"]["params"]["arguments"]["tag"].as_str().map(str::to_owned);
    site.arrivals("tools/call").iter().filter_map(tag).collect()
}

/// The approval that a call was told to wait for.
pub(crate) fn approval_in(reply: &Reply) -> Option<String> {
    Some(
        text_of(&reply.result()).split_once("/approvals/")?.1.split_whitespace().next()?.to_owned(),
    )
}

#[test]
fn a_call_held_on_one_replica_is_approved_on_the_other_and_runs_once() {
    let mut cluster = Cluster::start("[approvals]\nhold_seconds = 200");
    let ([ann, ann_elsewhere], [_, approver]) =
        (cluster.user_on_each("ann"), cluster.user_on_each("approver"));
    let start = |caller: &Caller, tag| {
        let (caller, call) = (caller.clone(), json!({ "name": "echo", "arguments": held(tag) }));
        std::thread::spawn(move || {
            caller.try_ask(IT, "tools/call", call).is_ok_and(|it| it.is_success())
        })
    };
    let call = start(&ann, "first");
    let id = approver.pending();
    assert!(arrived(&cluster).is_empty());
    approver.vote(&id, true).is(200);
    assert!(call.join().unwrap());
    assert_eq!(arrived(&cluster), ["first"]);

    // The replica that holds it dies, and the client sends it again.
    let call = start(&ann, "second");
    let id = approver.pending();
    cluster.kill(0);
    assert!(!call.join().unwrap());
    approver.vote(&id, true).is(200);
    assert!(cluster.user("ann").call(IT, "echo", held("second")).is_success());

    let call = start(&ann_elsewhere, "second");
    approver.vote(&approver.pending(), false).is(200);
    assert!(!call.join().unwrap());
    assert_eq!(arrived(&cluster), ["first", "second"]);
}

#[test]
fn one_approval_releases_one_of_many_copies_sent_to_both_replicas() {
    let cluster = Cluster::start(NO_WAIT);
    let (anns, approver) = (cluster.user_on_each("ann"), cluster.user("approver"));
    let tags = ["a", "b", "c", "d", "e"];
    for tag in tags {
        approver.vote(&approval_in(&anns[0].call(IT, "echo", held(tag))).unwrap(), true).is(200);
        let successes = std::thread::scope(|scope| {
            let copies = Vec::from_iter(
                anns.iter()
                    .cycle()
                    .take(8)
                    .map(|it| scope.spawn(|| it.call(IT, "echo", held(tag)))),
            );
            copies.into_iter().map(|it| it.join().unwrap()).filter(Reply::is_success).count()
        });
        assert_eq!(successes, 1);
    }
    assert_eq!(arrived(&cluster), tags);
}

#[test]
fn a_revocation_and_the_end_of_a_session_reach_both_replicas_within_a_second() {
    let cluster = Cluster::start(NO_WAIT);
    let (anns, admins) = (cluster.user_on_each("ann"), cluster.user_on_each("admin"));
    let legacy = json!({ "id": 1, "method": "tools/call", "params": { "name": "echo" } });
    let [session, ended] = [(); 2].map(|()| cluster.user("ann").greet(IT));
    for ann in &anns {
        assert!(ann.call(IT, "echo", json!({})).is_success());
        assert!(
            [&session, &ended].iter().all(|it| ann.in_session(IT, it, legacy.clone()).is_success())
        );
    }
    admins[0]
        .vote(&approval_in(&anns[0].call(IT, "echo", held("approved before"))).unwrap(), true)
        .is(200);

    anns[0].send("DELETE", IT, &[("mcp-session-id", &ended)], None).is(200);
    admins[0].post("/servers/it/revocation", json!({ "reason": "it leaks" })).is(204);
    std::thread::sleep(Duration::from_secs(1));
    cluster.site.clear_log();
    for ann in anns.iter().rev() {
        ann.call(IT, "echo", json!({})).text.says("it leaks");
        ann.call("/mcp", "it__echo", held("approved before")).text.says("it leaks");
        ann.in_session(IT, &session, legacy.clone()).text.says("it leaks");
        ann.in_session(IT, &ended, legacy.clone()).is(404);
    }
    assert!(cluster.site.arrivals("tools/call").is_empty());

    admins[1].send("DELETE", "/api/v1/servers/it/revocation", &[], None).is(204);
    eventually("both serve it again", || {
        anns.iter().all(|it| it.call(IT, "echo", json!({})).is_success())
    });
}

#[test]
fn a_replica_that_is_told_to_end_finishes_its_open_call() {
    let mut cluster = Cluster::start("");
    let ([ann, _], through_nginx) = (cluster.user_on_each("ann"), cluster.user("ann"));
    // It is answered once two such calls have met.
    let meet = |caller: &Caller| caller.call(IT, "meet", json!({ "of": 2 })).is_success();
    let open = std::thread::spawn(move || meet(&ann));
    eventually("the call is open", || cluster.site.arrivals("meet").len() == 1);
    let replica = &mut cluster.replicas[0];
    kill_process(Pid::from_child(&replica.process.0), Signal::TERM).unwrap();
    eventually("it takes no more", || {
        try_send("GET", &format!("{}/readyz", replica.url), &[], None).is_err()
    });
    assert!(!open.is_finished());
    assert!(meet(&through_nginx) && open.join().unwrap());
    assert!(replica.process.0.wait().unwrap().success());
}
