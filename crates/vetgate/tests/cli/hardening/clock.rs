//! What is written under a wrong clock does no lasting harm once the clock is put right.

use std::fs::File;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::{Era, Says, World, eventually, files_under, finish, refund};

const YEAR: i64 = 365 * 24 * 3600;
pub(super) const AHEAD: i64 = 10 * YEAR;
pub(super) const BEHIND: i64 = -5 * YEAR;

static FAKETIME: LazyLock<String> = LazyLock::new(|| {
    let asked = finish(Command::new("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]));
    asked.exits(0).stdout.trim().to_owned()
});

fn in_1970() -> i64 {
    3600 - jiff::Timestamp::now().as_second()
}

/// Does `work` with a clock that is off by `seconds`. Files keep their true dates.
pub(super) fn under_clock<T>(world: &mut World, seconds: i64, work: impl FnOnce(&World) -> T) -> T {
    world.set("LD_PRELOAD", &*FAKETIME);
    world.set("FAKETIME", format!("{seconds:+}"));
    world.set("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    world.set("NO_FAKE_STAT", "1");
    let outcome = work(world);
    world.unset("LD_PRELOAD");
    outcome
}

#[test]
fn a_sheet_of_a_wrong_date_fails_check_and_a_new_review_replaces_it() {
    let mut world = World::approved();
    for (seconds, words) in [(AHEAD, "this clock says"), (in_1970(), "was due to be graded")] {
        under_clock(&mut world, seconds, |world| world.approve("demo"));
        world.run("check").exits(1).says(words);
        let report = world.ok("sheet show demo --format html");
        report.says("No longer current").says(words).never_says("is approved to work");
        world.assert_admits("demo");
        world.run("approve demo --yes").exits(1).says("vetgate review demo");
        let date = world.approve("demo")["date"].take();
        assert!(date.as_str() <= Some(&jiff::Timestamp::now().to_string()), "{date}");
        world.ok("check");
    }
}

#[test]
fn under_any_clock_the_last_word_of_a_machine_stands() {
    let mut world = World::approved();
    let is_revoked = |world: &World| world.run("check").text().contains("revoked");
    for seconds in [in_1970(), BEHIND, AHEAD] {
        under_clock(&mut world, seconds, |world| world.ok("revoke demo"));
        assert!(is_revoked(&world));
        world.ok("revoke demo --lift --yes");
        assert!(!is_revoked(&world));
        world.ok("revoke demo");
        assert!(under_clock(&mut world, seconds, is_revoked));
        under_clock(&mut world, seconds, |world| world.ok("revoke demo --lift --yes"));
        assert!(!is_revoked(&world));
    }
}

#[test]
fn a_lift_from_the_future_does_not_undo_what_another_signer_revokes() {
    for revoked_at in [0, AHEAD] {
        let mut world = World::approved();
        let other = world.teammate();
        other.trust(&world);
        under_clock(&mut world, revoked_at, |world| world.ok("revoke demo"));
        under_clock(&mut world, AHEAD, |world| world.ok("revoke demo --lift --yes"));
        other.ok("revoke demo --reason malware");
        other.ok("export shared.json");

        let signers = other.ok("signers --format json").json();
        let key = signers["signers"][1]["key"].as_str().unwrap();
        finish(world.vetgate("signers add --yes other").arg(key)).exits(0);
        let third = world.teammate();
        std::fs::create_dir_all(&third.state).unwrap();
        let [from, to] = [&world, &third].map(|it| it.state.join("allowed_signers"));
        std::fs::copy(from, to).unwrap();
        for world in [&world, &third] {
            world.ok("check");
            finish(world.vetgate("import").arg(other.project.join("shared.json"))).exits(0);
            world.run("check").exits(1).says("malware");
        }
        world.ok("revoke demo --lift --yes");
        world.ok("check");
    }
}

#[test]
fn no_consent_from_the_future_lasts_until_then() {
    let mut world = World::dangerous("");
    let note = || json!({ "id": "1" });
    under_clock(&mut world, AHEAD, |world| {
        let mut client = world.connect("demo", Era::Legacy);
        client.turned_away("delete_note", note());
        world.ok(&format!("pending allow {} --for 1h --yes", world.ticket()));
        client.call_text("delete_note", json!({ "id": "2" }));
        world.ok("attach demo --update --yes");
    });
    assert_eq!(world.ok("grants --format json").json()["grants"], json!([]));
    world.connect("demo", Era::Legacy).turned_away("delete_note", note());
    world.configure("[policy]\nprompt_every_start = true");
    assert_eq!(world.ok("status --format json").json()["servers"][0]["state"], "unconfirmed");
}

#[test]
fn a_rate_that_was_used_up_in_the_future_has_room_again() {
    let rule = "[[rules]]\nserver = 'demo'\ntool = 'create_refund'\naction = 'allow'\n\
                reason = 'small sums'\nrate = '1/hour'";
    let mut world = World::dangerous(rule);
    let is_made = |world: &World| {
        world.connect("demo", Era::Legacy).call("create_refund", refund(1))["isError"] != true
    };
    assert!(under_clock(&mut world, AHEAD, is_made));
    assert!(!is_made(&world));
    assert!(under_clock(&mut world, 3700, is_made));
}

#[test]
fn a_trust_list_from_the_future_can_be_replaced() {
    let mut world = World::new();
    for (seconds, list) in [(AHEAD, "wrong"), (0, "right")] {
        std::fs::create_dir(world.project.join(list)).unwrap();
        under_clock(&mut world, seconds, |world| {
            world.ok(&format!("upkeep --dir {list} init acme --first-party Acme --owner acme"));
            world.ok(&format!("upkeep --dir {list} publish --yes"));
        });
    }
    world.ok("trust update wrong/dist/acme.json --yes");
    let (update, folder) =
        ("trust update right/dist/acme.json --yes", world.state.join("lists/acme"));
    world.run(update).exits(1).says(&format!("remove {}", folder.display()));
    std::fs::remove_dir_all(folder).unwrap();
    world.ok(update);
}

/// Keeps a gate running until its upkeep of the log has brought `is_done` about.
fn tend(world: &World, is_done: impl Fn(&Value) -> bool) {
    let client = world.connect("demo", Era::Legacy);
    let round = || {
        serde_json::from_slice(&std::fs::read(world.state.join("retention/audit.json")).ok()?).ok()
    };
    eventually("the log is tended", || round().is_some_and(|it| is_done(&it)));
    client.leave();
}

#[test]
fn a_clock_that_leaps_costs_no_audit_record() {
    let mut world = World::attached(json!({}));
    tend(&world, |_| true);
    under_clock(&mut world, AHEAD, |world| tend(world, |round| round["leap"].is_string()));
    assert_eq!(world.records("attach").len(), 1);

    under_clock(&mut world, in_1970(), |world| world.ok("trust set acme untrusted"));
    let files = files_under(&world.state.join("audit"));
    let misdated =
        files.iter().find(|it| it.file_name().unwrap().to_str().unwrap().starts_with("1970"));
    let then = SystemTime::UNIX_EPOCH + Duration::from_hours(1);
    File::open(misdated.unwrap()).unwrap().set_modified(then).unwrap();
    tend(&world, |round| round["leap"].is_null());
    world.ok("log --event trust").says("acme");
    assert!(world.records("retention").is_empty());
    world.ok("log --verify");
}

#[test]
fn a_gateway_under_a_wrong_clock_keeps_its_records_and_issues_no_lasting_key() {
    let mut world = World::new();
    let start = |world: &World, is_done: fn(&str) -> bool| {
        let started = crate::gateway::start_with_a_key(world);
        let round = || std::fs::read_to_string(world.state.join("retention/gateway.json"));
        eventually("old records are removed", || round().is_ok_and(|it| is_done(&it)));
        started
    };
    let (_, _, early) = start(&world, |_| true);
    let (_, _, late) =
        under_clock(&mut world, AHEAD, |it| start(it, |it| !it.contains("\"leap\": null")));
    let (_gateway, url, _) = start(&world, |_| true);
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let is_taken = |key| {
        let request = agent.get(format!("{url}/api/v1/me"));
        request.header("authorization", format!("Bearer {key}")).call().is_ok()
    };
    assert_eq!([early, late].map(is_taken), [true, false]);
}
