//! Taking an approval back: `revoke`, REJECT and REMEDIATE sheets, and `remove`.

use serde_json::json;

use crate::harness::{ERAS, Era, PACKAGE, STATUS, Says, TOOLS, World, eventually};

#[test]
fn a_revocation_stops_a_running_server_and_a_lift_restores_it() {
    let world = World::approved();
    for era in ERAS {
        let mut client = world.connect("demo", era);
        client.watch_tools();
        assert_eq!(client.tools(), TOOLS);
        let open = json!({ "name": "echo", "arguments": { "neverAnswer": true } });
        let open = client.send("tools/call", open);
        // The tools are listed from the pin, so only this shows that the server has the call.
        client.assert_echoes();
        world.ok("revoke demo --reason compromised");
        client.notice("notifications/tools/list_changed");
        client.response(open)["error"].says("outcome of this request is unknown");
        assert_eq!(client.tools(), [STATUS]);
        client.refused_call("echo").says("revoked").says("compromised");
        world.assert_no_process_stays();

        world.run("revoke demo --lift").exits(2).says("--yes");
        world.ok("revoke demo --lift --yes");
        client.notice("notifications/tools/list_changed");
        client.assert_echoes();
        client.leave().exits(0);
    }
}

#[test]
fn a_revocation_refuses_a_call_that_still_waits_for_its_server() {
    let mut world = World::new();
    world.add_local("demo", "--project --env FIXTURE_FAULT=${FAULT:-none}", json!({}));
    world.approve("demo");
    world.set("FAULT", "late");
    let mut client = world.connect("demo --timeout 200", Era::Legacy);
    let waiting = client.send("tools/call", json!({ "name": "echo", "arguments": {} }));
    assert_eq!(client.tools(), TOOLS);
    world.ok("revoke demo --reason compromised");
    let refusal = client.response(waiting)["result"].take();
    assert_eq!(refusal.says("compromised")["isError"], true);
    world.assert_no_process_stays();
}

#[test]
fn a_revocation_ends_an_unattended_gate() {
    let world = World::approved();
    let mut client = world.connect("demo --unattended", Era::Legacy);
    client.assert_echoes();
    world.ok("revoke demo");
    client.ending().exits(1).says("revoked");
    world.assert_no_process_stays();
}

#[test]
fn a_revocation_that_was_pulled_reaches_a_running_gate() {
    let author = World::approved();
    let world = author.teammate();
    world.trust(&author);
    let mut client = world.connect("demo", Era::Legacy);
    client.assert_echoes();
    author.ok("revoke demo");
    world.pull(&author);
    eventually("the gate closes", || client.tools() == [STATUS]);
    world.assert_no_process_stays();
    client.leave().exits(1).says("revoked by colleague");
}

#[test]
fn a_revocation_during_the_download_keeps_the_server_from_starting() {
    let author = World::approved_package();
    let world = author.teammate();
    world.trust(&author);
    world.registry.stall_archives(true);
    let mut client = world.connect("demo", Era::Legacy);
    world.ok("revoke demo");
    world.registry.stall_archives(false);
    client.refused_call("echo").says("revoked");
    client.leave().exits(1);
    assert!(!world.events().contains(&"start admitted".to_owned()));
}

#[test]
fn an_old_checkout_does_not_undo_a_revocation() {
    let author = World::approved();
    let (world, old) = (author.teammate(), author.teammate());
    world.trust(&author);
    author.ok("revoke demo --reason compromised");
    world.pull(&author);
    world.refusal("demo").says("revoked by colleague").says("compromised");
    world.pull(&old);
    world.refusal("demo").says("revoked");
    world.run("check").exits(1).says("revoked");
    world.run("attach demo --yes").exits(1).says("revoked");
    author.run("approve demo --yes").exits(1).says("revoked");

    author.ok("revoke demo --lift --yes");
    world.pull(&author);
    world.assert_admits("demo");
}

#[test]
fn a_stranger_can_neither_revoke_nor_lift() {
    let world = World::approved();
    let stranger = world.teammate();
    stranger.trust(&world);
    stranger.ok("revoke demo");
    world.pull(&stranger);
    world.assert_admits("demo");

    world.ok("revoke demo");
    stranger.pull(&world);
    stranger.ok("revoke demo --lift --yes");
    world.pull(&stranger);
    world.refusal("demo").says("revoked");
}

#[test]
fn a_rejected_release_is_refused_however_it_is_launched() {
    let world = World::new();
    world.publish("1.0.0", json!({}));
    world.ok(&format!("add demo -- npx -y {PACKAGE}@1.0.0"));
    world.ok("attach demo --yes");
    world.review("demo");
    world.ok("grade demo 3 fail --evidence embedded-key").says("REJECT");
    world.assert_admits("demo");
    world.ok("sheet sign demo").says("Signed REJECT");
    world.refusal("demo").says("rejected").says("step 3 failed");

    for rest in ["@1.0.0 --other", ""] {
        world.ok(&format!("add other -- npx -y {PACKAGE}{rest}"));
        world.run("attach other --yes").exits(1).says("rejected");
    }
    world.publish("1.1.0", json!({}));
    world.ok(&format!("add other -- npx -y {PACKAGE}@1.1.0"));
    world.ok("attach other --yes");
    world.assert_admits("other");
    world.ok("revoke demo --lift --yes");
    world.assert_admits("demo");
}

#[test]
fn a_newer_remediate_sheet_displaces_a_connect() {
    let world = World::approved();
    world.run("sheet sign demo").exits(1).says("needs its checklist");
    world.ok("grade demo 5 fail --fix scope-it --evidence static-key").says("REMEDIATE");
    world.ok("sheet sign demo");
    world.refusal("demo").says("its newest sheet says REMEDIATE");
}

#[test]
fn remove_forgets_an_approval_but_not_a_revocation() {
    let world = World::approved();
    world.run("remove demo").exits(2).says("--yes");
    world.ok("revoke demo");
    world.ok("remove demo --yes");
    world.run("run demo --unattended").exits(2).says("demo");
    world.ok("add demo -- node demo/server.js --write");
    world.ok("attach demo --yes");
    world.assert_admits("demo");
    world.ok("add demo -- node demo/server.js");
    world.refusal("demo").says("revoked");
}

#[test]
fn remove_forgets_a_pin() {
    let world = World::attached(json!({}));
    world.ok("remove demo");
    world.ok("status").says("No server is declared");
    world.add_local("demo", "", json!({}));
    world.refusal("demo").says("not attached yet");
}

#[test]
fn a_remove_that_cannot_edit_its_file_says_what_is_left_and_can_be_run_again() {
    let world = World::attached(json!({}));
    let lock = world.state.join("guards/config");
    std::fs::remove_file(&lock).unwrap();
    std::fs::create_dir(&lock).unwrap();
    world.run("remove demo").exits(2).says("its entry stays").says("remove it again");
    world.refusal("demo").says("not attached yet");
    std::fs::remove_dir(lock).unwrap();
    world.ok("remove demo");
    world.ok("status").says("No server is declared");
}

#[test]
fn a_revocation_that_a_formatter_rewrote_fails_the_check_and_is_named_at_the_gate() {
    let author = World::approved();
    author.ok("revoke demo --reason compromised");
    let world = author.teammate();
    let path = world.archived("revocations");
    world.write(&path, std::fs::read_to_string(&path).unwrap().trim_end());
    world.trust(&author);
    world.run("check").exits(1).says("revokes nothing");
    world.connect("demo", Era::Legacy).leave().says("revokes nothing");
}
