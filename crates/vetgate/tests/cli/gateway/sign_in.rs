//! Signing in to the gateway, and the tokens that its servers get.

use serde_json::{Value, json};

use super::harness::{Caller, Provider, Replica, Team, free_port, send};
use crate::harness::{ERAS, Says, World, client_program, eventually, finish, text_of};
use crate::remote_site::program;

pub(crate) const MIRROR: &str = "/mcp/mirror";

/// Declares and approves `mirror`, which says whose token it got.
pub(crate) fn declare_mirror(world: &mut World, provider: &Provider) {
    world.set("BROWSER", format!("node '{}' reviewer", program("team_browser.cjs").display()));
    world.set("VETGATE_KEYRING", "off");
    world.configure(&format!("[servers.mirror]\nurl = {:?}\nscopes = ['read']", provider.upstream));
    world.ok("login mirror");
    world.approve("mirror");
}

/// A team whose mirror gets its token by `auth`.
pub(super) fn team_with_mirror(auth: &str) -> (World, Team) {
    let (mut world, port) = (World::new(), free_port());
    let provider = Provider::start(&format!("http://127.0.0.1:{port}"));
    declare_mirror(&mut world, &provider);
    world.set_gateway(&format!("[upstream.mirror]\nauth = '{auth}'\n{}", provider.settings()));
    let replica = Replica::start(&world, port);
    (world, Team { replica, provider })
}

/// The last page that `user` comes to from `link`, allowing all on the way.
pub(super) fn browse(world: &World, user: &str, link: &str) -> String {
    finish(world.program("node").arg(program("team_browser.cjs")).args([user, link]))
        .exits(0)
        .stdout
}

/// What the gateway tells a caller who has yet to connect the mirror.
#[track_caller]
pub(super) fn invitation(caller: &Caller) -> String {
    let told = text_of(&caller.call(MIRROR, "get_caller", json!({})).result());
    told.says("has to connect").split_whitespace().last().unwrap().to_owned()
}

#[track_caller]
pub(crate) fn seen_as(caller: &Caller) -> Value {
    let reply = caller.call(MIRROR, "get_caller", json!({}));
    serde_json::from_str(&text_of(&reply.result())).unwrap_or_else(|_| panic!("{}", reply.text))
}

/// `secrets` are the tokens that the provider issued, and `served` the headers that the mirror got.
fn seen(team: &Team, what: &str) -> Vec<String> {
    let mut seen = send("GET", &format!("{}/control", team.provider.issuer), &[], None).json();
    serde_json::from_value(seen[what].take()).unwrap()
}

#[test]
fn the_official_clients_sign_in_and_the_server_gets_an_exchanged_token() {
    let (world, team) = team_with_mirror("exchange");
    let sdks = [
        (
            "node".into(),
            "team_client.cjs",
            [(MIRROR, "get_caller"), ("/mcp", "mirror__get_caller")],
        ),
        (
            client_program("python/bin/python"),
            "team_client.py",
            [("/mcp", "mirror__get_caller"), (MIRROR, "get_caller")],
        ),
    ];
    for (runtime, script, places) in sdks {
        for ((era, version), (path, tool)) in
            ERAS.into_iter().zip(["2025-11-25", "2026-07-28"]).zip(places)
        {
            let (user, before) = (format!("{script}-{version}"), seen(&team, "secrets").len());
            let mut client = world.program(&runtime);
            client.arg(program(script)).env("NODE_PATH", client_program("node_modules"));
            client.args([&format!("{era:?}"), &user, &format!("{}{path}", team.replica.url), tool]);
            let report = finish(&mut client).exits(0).json();
            assert_eq!(
                (&report["version"], &report["tools"]),
                (&json!(version), &json!([tool])),
                "{user}"
            );
            let caller = json!({ "sub": user, "aud": team.provider.upstream, "scope": "read" });
            assert_eq!(text_of(&report["result"]), caller.to_string());

            // The first token of this run is the one that the client signed in for.
            let own = seen(&team, "secrets").remove(before);
            assert_eq!(seen_as(&team.replica.caller(Some(own.clone()))), caller);
            seen(&team, "served").concat().says("Bearer").never_says(&own);
            team.replica.log().never_says(&own);
        }
    }
}

#[test]
fn only_a_token_for_that_very_endpoint_is_let_in() {
    let (_world, team) = team_with_mirror("exchange");
    let (url, before) = (&team.replica.url, seen(&team, "served").len());
    let call = |token| team.replica.caller(token).call(MIRROR, "get_caller", json!({}));
    let challenge = call(None).is(401).headers["www-authenticate"].to_str().unwrap().to_owned();
    let metadata = format!("{url}/.well-known/oauth-protected-resource{MIRROR}");
    challenge.says(&format!("resource_metadata=\"{metadata}\""));
    assert_eq!(
        send("GET", &metadata, &[], None).json()["authorization_servers"],
        json!([team.provider.issuer])
    );

    for audience in [
        team.provider.upstream.clone(),
        format!("{url}/mcp/other"),
        "https://other.example".to_owned(),
    ] {
        call(Some(team.provider.token("ann", &audience))).is(401).text.says("another audience");
    }
    assert_eq!(seen(&team, "served").len(), before);
    let narrow = team.replica.caller(Some(team.provider.token("ann", &format!("{url}{MIRROR}"))));
    assert_eq!(seen_as(&narrow)["sub"], "ann");
    narrow.ask("/mcp", "tools/list", json!({})).is(401);
    narrow.get("/me").is(401);
}

#[test]
fn a_server_gets_the_users_own_login_for_as_long_as_it_is_connected() {
    let (world, team) = team_with_mirror("login");
    let ann = team.user("ann");
    // The reviewer's login is on this machine too, and must not stand in.
    browse(&world, "ann", &invitation(&ann)).says("mirror is connected");
    assert_eq!(
        seen_as(&ann),
        json!({ "sub": "ann", "aud": team.provider.upstream, "scope": "read" })
    );
    ann.connect(MIRROR, ERAS[0]).call_text("get_caller", json!({})).says("\"ann\"");
    seen(&team, "served").concat().says("Bearer").never_says(ann.token.as_ref().unwrap());

    let shown = [
        team.replica.log(),
        json!(team.user("admin").records()).to_string(),
        ann.get("/connections").text,
    ]
    .concat();
    for secret in seen(&team, "secrets") {
        shown.never_says(&secret);
    }
    ann.send("DELETE", "/api/v1/connections/mirror", &[], None).is(204);
    eventually("the login is forgotten", || {
        !ann.call(MIRROR, "get_caller", json!({})).is_success()
    });
    invitation(&ann);
}
