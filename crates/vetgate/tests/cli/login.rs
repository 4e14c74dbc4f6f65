//! `vetgate login` and `logout`, against a real authorization server.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::harness::{Background, Client, ERAS, Says, World, eventually, finish, text_of};
use crate::login_setup::{Servers, desktop, python, user};

fn attached(servers: &Servers, world: &World, more: &str) {
    servers.declare(world, more);
    world.ok("login orchard");
    world.ok("attach orchard --yes");
}

/// What comes of a call, be that a result or an error.
fn outcome(client: &mut Client, tool: &str) -> String {
    client.round("tools/call", json!({"name": tool, "arguments": {}})).to_string()
}

#[test]
fn many_gates_share_one_renewal_and_no_refresh_token_is_used_twice() {
    let (servers, world) = (Servers::start(), user());
    attached(&servers, &world, "");
    let mut gates: Vec<_> =
        (0..12).map(|n| world.connect("orchard", ERAS[n % ERAS.len()])).collect();
    let mut call_at_once = || {
        let call = json!({"name": "get_read", "arguments": {}});
        let ids: Vec<_> = gates.iter_mut().map(|it| it.send("tools/call", call.clone())).collect();
        for (gate, id) in gates.iter_mut().zip(ids) {
            let response = gate.response(id);
            assert_eq!(text_of(&response["result"]), "get_read", "{response}");
        }
    };
    call_at_once();
    assert_eq!(servers.seen("refreshes"), 0);
    servers.control("expire");
    call_at_once();
    assert_eq!(servers.seen("refreshes"), 1);

    // From here on the clock calls for each renewal.
    servers.control("lifetime=2");
    world.ok("login orchard");
    eventually("the token was renewed three times more", || {
        call_at_once();
        servers.seen("refreshes").as_u64().unwrap() >= 4
    });
    assert_eq!([servers.seen("refusals"), servers.seen("revoked")], [0, 0]);
    assert!(gates.into_iter().all(|gate| !servers.is_token_in(&gate.leave().text())));
}

#[test]
fn a_client_that_leaves_during_a_renewal_does_not_lose_the_login() {
    let (servers, world) = (Servers::start(), user());
    attached(&servers, &world, "");
    let mut gate = world.connect("orchard", ERAS[0]);
    assert_eq!(gate.call_text("get_read", json!({})), "get_read");
    servers.control("expire&delay=700");
    gate.send("tools/call", json!({"name": "get_read", "arguments": {}}));
    eventually("the refresh token is spent", || servers.seen("refreshes") == 1);
    gate.leave();
    assert_eq!(world.connect("orchard", ERAS[0]).call_text("get_read", json!({})), "get_read");
    assert_eq!([servers.seen("refreshes"), servers.seen("refusals")], [1, 0]);
}

#[test]
fn a_running_gate_follows_a_step_up_an_outage_a_withdrawal_and_a_logout() {
    let (servers, world) = (Servers::start(), user());
    attached(&servers, &world, "");
    let mut gate = world.connect("orchard", ERAS[0]);
    outcome(&mut gate, "get_write").says("(write)").says("vetgate login");
    world.ok("login orchard").says("read write");
    assert_eq!(gate.call_text("get_write", json!({})), "get_write");
    assert_eq!(servers.seen("logins"), json!(["offline_access read", "offline_access read write"]));

    servers.control("expire&outage=1");
    outcome(&mut gate, "get_read").says("503");
    servers.control("outage=");
    assert_eq!(gate.call_text("get_read", json!({})), "get_read");

    servers.control("expire&withdraw");
    let mut later = world.connect("orchard", ERAS[0]);
    outcome(&mut later, "get_read").says("vetgate login");
    outcome(&mut gate, "get_read").says("vetgate login");
    assert_eq!(servers.seen("refusals"), 1, "a refused refresh token is not offered again");
    world.ok("login --list").says("ended");

    world.ok("login orchard");
    assert_eq!(gate.call_text("get_write", json!({})), "get_write");
    world.ok("logout orchard").says("are revoked");
    assert_ne!(servers.seen("revoked"), 0);
    outcome(&mut gate, "get_read").says("vetgate login");
    world.ok("login --list").says("no logins");
}

#[test]
fn configured_scopes_are_a_ceiling() {
    let (servers, world) = (Servers::start(), user());
    servers.declare(&world, "scopes = [\"read\", \"write\"]");
    world.ok("login orchard");
    servers.declare(&world, "scopes = [\"read\"]");
    world.run("attach orchard --yes").exits(2).says("vetgate login");

    servers.control("grant=read+write");
    world.run("login orchard").exits(2).says("also grants write");
    servers.control("grant=");
    attached(&servers, &world, "scopes = [\"read\"]");
    outcome(&mut world.connect("orchard", ERAS[0]), "get_write").says("do not allow");
    world.ok("login orchard");
    assert_eq!(servers.seen("logins"), json!(["read write", "read", "read", "read"]));
    world.ok("logout --all");
    assert_eq!(world.ok("login --list --format json").json(), json!({"logins": []}));
}

#[test]
fn a_second_login_waits_for_the_first_whose_answer_is_pasted() {
    let (servers, world) = (Servers::start(), user());
    let start = |line: &str, awaited: &str| {
        let mut command = world.vetgate(&format!("{line} --url {}", servers.url));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut login = Background(command.spawn().unwrap());
        let mut lines = BufReader::new(login.0.stderr.take().unwrap()).lines().map(Result::unwrap);
        (lines.find(|line| line.contains(awaited)).unwrap(), lines, login)
    };
    let (link, mut said, mut first) = start("login --no-browser", "code_challenge");
    let (_, _said, mut second) = start("login", "Waiting for another");
    let browser = format!("{} --elsewhere \"$0\"", python("login_browser.py"));
    let address = finish(world.program("sh").args(["-c", &browser, &link])).exits(0).stdout;
    let mut keyboard = first.0.stdin.take().unwrap();
    write!(keyboard, "{}{address}", address.replace("state=", "state=x")).unwrap();
    assert!(said.any(|line| line.contains("not the answer")));
    assert!(first.0.wait().unwrap().success() && second.0.wait().unwrap().success());
    assert_eq!(servers.seen("logins").as_array().unwrap().len(), 1);
}

#[test]
fn a_projects_entry_is_shown_and_needs_consent_until_it_is_attached() {
    let (servers, mut world) = (Servers::start(), user());
    world.set("TENANT", "north");
    world.write("vetgate.toml", &servers.entry("").replace("/mcp", "/mcp?tenant=${TENANT}"));
    world.at_terminal("login orchard", &["n"]).exits(1).says("${TENANT}").never_says("north");
    world.write("vetgate.toml", &servers.entry(""));
    world.run("login orchard").exits(2).says("needs consent");
    assert_eq!(servers.seen("requests"), 0);

    let declined = world.at_terminal("login orchard", &["n"]).exits(1);
    declined.says(&servers.url).says(servers.seen("issuer").as_str().unwrap());
    assert_eq!(servers.seen("logins"), json!([]));
    world.at_terminal("login orchard", &["y"]).exits(0);
    world.ok("attach orchard --yes");
    world.ok("login orchard");
    assert!(world.events().contains(&"login accepted".to_owned()));
}

#[test]
fn a_login_that_cannot_be_made_says_why() {
    let (servers, mut world) = (Servers::start(), user());
    servers.declare(&world, "");
    for (missing, words) in [
        ("code_challenge_methods_supported", "PKCE"),
        ("registration_endpoint", "oauth_client_id"),
        ("token_endpoint", "no authorization server metadata"),
    ] {
        servers.control(&format!("without={missing}"));
        world.run("login orchard").exits(2).says(words);
    }
    servers.control("without=");
    world.set("BROWSER", "true");
    world.run("login orchard --timeout 0").exits(2).says("not finished in time");
    world.run("login -- true").exits(2).says("local server");
    assert_eq!(servers.seen("logins"), json!([]));
}

#[test]
fn a_client_signs_in_for_itself_and_its_key_goes_to_one_issuer_only() {
    let (servers, mut world) = (Servers::start(), user());
    servers.declare(&world, "oauth_client_id = \"robot\"\noauth_client_secret = \"${ROBOT}\"");
    world.run("login orchard --client-credentials").exits(2).says("set ROBOT");
    world.set("ROBOT", servers.seen("clientKey").as_str().unwrap());
    world.ok("login orchard --client-credentials");
    world.ok("attach orchard --yes");
    servers.control("expire");
    assert_eq!(world.connect("orchard", ERAS[0]).call_text("get_read", json!({})), "get_read");

    let other = Servers::start();
    servers.control(&format!("issuer={}", other.seen("issuer").as_str().unwrap()));
    world.run("login orchard --client-credentials").exits(2).says("vetgate logout");
    assert_eq!(other.seen("refusals"), 0);
}

#[test]
fn without_a_keyring_tokens_are_in_one_private_file_and_nowhere_else() {
    let (servers, mut world) = (Servers::start(), user());
    world.unset("VETGATE_KEYRING");
    world.set("XDG_RUNTIME_DIR", world.home.clone());
    servers.declare(&world, "");
    let login = world.ok("login orchard");
    login.says("private file").says("no desktop session");
    let shown = [login, world.ok("attach orchard --yes"), world.ok("login --list --format json")];
    assert!(shown.iter().all(|it| !servers.is_token_in(&it.text())));
    let [file] = &servers.files_with_a_token(&world)[..] else { panic!("not one file") };
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    world.write(file, "{\"version\": 2}");
    world.run("login orchard").exits(2).says("upgrade vetgate");
    world.write(file, "{\"version\": 1, \"secrets\": \"hunter2\"}");
    world.ok("login --list").says("is damaged").never_says("hunter2");
    world.ok("login orchard");
    world.ok("login --list").says(&servers.url).never_says("damaged");
}

#[test]
fn with_a_keyring_no_file_holds_a_token() {
    let (servers, mut world) = (Servers::start(), user());
    world.unset("VETGATE_KEYRING");
    let desktop = desktop(&mut world);
    let search = ["search", "--all", "service", "vetgate"];
    let keys =
        || finish(world.program("secret-tool").args(search)).stdout.matches("secret = ").count();
    attached(&servers, &world, "");
    world.ok("login orchard").says("key in the system keyring");
    assert_eq!(keys(), 1);
    world.ok("logout orchard").says("are revoked");
    assert_eq!(keys(), 0);

    world.ok("login orchard");
    let mut gate = world.connect("orchard", ERAS[0]);
    assert_eq!(gate.call_text("get_read", json!({})), "get_read");
    drop(desktop);
    servers.control("expire");
    assert_eq!(gate.call_text("get_read", json!({})), "get_read", "a renewal needs no keyring");
    assert_eq!(servers.files_with_a_token(&world), [] as [std::path::PathBuf; 0]);
    outcome(&mut world.connect("orchard", ERAS[0]), "get_read").says("keyring");
}
