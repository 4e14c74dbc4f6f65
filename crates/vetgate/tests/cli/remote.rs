//! Declaring, attaching, reviewing and approving a server at a URL.

use serde_json::{Value, json};

use crate::harness::{ERAS, Era, STATUS, Says, World, edit, files_under, finish};
use crate::login_setup::{Servers, user};
use crate::remote_site::Site;

const KEY: &str = "q7Lr0vXw93kzPb41Tn";
const HEADER: &str = "--header=Authorization: Bearer ${SITE_KEY}";

fn keyed(place: &str) -> (Site, World) {
    let (site, mut world) = (Site::start(json!({ "key": KEY })), World::new());
    world.set("SITE_KEY", KEY);
    let add = format!("add it {place} --url {} --scope read", site.url());
    finish(world.vetgate(&add).arg(HEADER)).exits(0);
    (site, world)
}

fn assert_serves(world: &World, target: &str, era: Era) {
    let mut client = world.connect(target, era);
    assert!(!client.tools().contains(&STATUS.to_owned()), "{}", client.status());
    client.call_text("echo", json!({ "a": 1 })).says(r#"{"a":1}"#);
    client.leave().exits(0);
}

fn assert_no_file_holds_the_key(world: &World) {
    for path in [&world.home, &world.project].into_iter().flat_map(|it| files_under(it)) {
        String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned().never_says(KEY);
    }
}

#[test]
fn a_projects_entry_sends_nothing_until_it_is_attached() {
    let (site, world) = keyed("--project");
    world.refusal("it").says("vetgate attach it");
    world.run("status");
    world.run("check").exits(1);
    world.ok("install");
    let sent = format!("Sent to {}: `authorization: Bearer ${{SITE_KEY}}`", site.url());
    world.run("attach it").exits(2).says(&sent).says("OAuth scopes: read").never_says(KEY);
    assert_eq!(site.log(), [] as [Value; 0]);

    world.run("review it").exits(2).says("HTTP 401").says("--test-credential");
    world.run(&format!("attach --yes --url {}", site.url())).exits(2).says("HTTP 401");
    json!(site.log()).never_says(KEY);

    world.ok("attach it --yes").says("9 tools");
    for era in ERAS {
        assert_serves(&world, "it", era);
    }
    assert_no_file_holds_the_key(&world);
}

#[test]
fn a_url_is_reviewed_graded_approved_run_and_revoked() {
    let (mut site, world) = keyed("--project");
    let review = "review it --test-credential SITE_KEY --fail-on never";
    let shown = world.ok(review);
    shown.says("not pinned, because it runs on a remote server").says("no sandbox was used");
    shown.says("test credentials SITE_KEY").never_says("no network").never_says(KEY);
    let sheet = world.ok(&format!("{review} --format json")).json();
    let subject = &sheet["subject"];
    assert_eq!(subject["server"], site.url());
    assert_eq!(subject["artifact"]["scopes"], json!(["read"]));
    assert_eq!(sheet["conditions"]["guarantees"], json!([]));
    assert_eq!(sheet["steps"][5]["grade"], "OPEN");
    assert_eq!(site.arrivals("tools/call").len(), 0);
    world.pass_open_steps("it", &sheet);
    world.ok("approve it --yes").says("Signed CONNECT");
    assert_no_file_holds_the_key(&world);

    let mut teammate = world.teammate();
    teammate.trust(&world);
    teammate.ok("check");
    teammate.run("run it --unattended").exits(2).says("SITE_KEY");
    teammate.set("SITE_KEY", "the-teammates-own-4242");
    site.set("key", "the-teammates-own-4242");
    assert_serves(&teammate, "it --unattended", Era::Legacy);

    site.clear_log();
    let config = teammate.project.join("vetgate.toml");
    for (from, to, cause) in
        [("\"read\"", "\"write\"", "scopes write"), ("SITE_KEY", "HOME", "header authorization")]
    {
        edit(&config, from, to);
        teammate.refusal("it").says(cause);
        teammate.run("check").exits(1);
        edit(&config, to, from);
    }
    world.ok("revoke it --reason gone --yes");
    world.refusal("it").says("revoked");
    assert_eq!(site.log(), [] as [Value; 0]);
}

#[test]
fn a_wider_scope_is_a_new_permission_that_needs_a_reason() {
    let (site, world) = (Site::start(json!({})), World::new());
    let declare = |scopes: &str| world.ok(&format!("add it --url {} {scopes}", site.url()));
    declare("--scope read --scope list");
    world.approve("it");
    for (scopes, expected) in [
        ("--scope read", &[][..]),
        ("", &["scope:any"]),
        ("--scope read --scope write --scope admin", &["scope:admin", "scope:write"]),
    ] {
        declare(scopes);
        let delta = world.run("upgrade it --format json").exits(1).json();
        let permissions = delta["upgrades"][0]["permissions"].as_array().unwrap();
        assert_eq!(Vec::from_iter(permissions.iter().map(|it| &it["name"])), expected, "{scopes}");
    }
    world.refusal("it").says("scopes");

    world.ok("justify it scope:write --reason saves-drafts");
    let step = &world.ok("sheet show it --format json").json()["steps"][5];
    assert_eq!(step["grade"], "OPEN");
    step["evidence"].says("scope:write").says("saves-drafts");
    step["toCheck"].says("Why does it need scope:admin").never_says("scope:write");
}

#[test]
fn a_url_needs_no_entry_and_its_secrets_stay_off_the_bridges_command_line() {
    let (site, mut world) = (Site::start(json!({})), World::new());
    world.set("SITE_KEY", KEY);
    let target = format!("--url {}?api_key=${{SITE_KEY}} --header-env X-Key=SITE_KEY", site.url());
    world.refusal(&format!("--name site {target}")).says("--header 'X-Key: ${SITE_KEY}'");
    let sheet = world.review(&target);
    assert_eq!(sheet["conditions"]["guarantees"], json!(["dummy-credentials"]));
    json!(site.log()).never_says(KEY);
    world.pass_open_steps(&target, &sheet);
    world.ok(&format!("approve {target} --yes"));

    let mut client = world.connect(&target, Era::Legacy);
    client.call_text("echo", json!({}));
    let lines = std::fs::read_dir("/proc").unwrap().flatten();
    let lines = lines.filter_map(|it| std::fs::read_to_string(it.path().join("cmdline")).ok());
    let bridges: Vec<_> = lines.filter(|line| line.contains("vetgate\0remote-bridge")).collect();
    assert!(!bridges.is_empty() && bridges.iter().all(|it| it.ends_with("remote-bridge\0")));
    client.leave().exits(0);
    let call = site.arrivals("echo").remove(0);
    assert_eq!(call["url"], format!("/mcp?api_key={KEY}"));
    assert_eq!(call["headers"]["x-key"], KEY);
    assert_no_file_holds_the_key(&world);
}

#[test]
fn a_review_of_a_projects_entry_gets_the_login_only_when_asked_or_attached() {
    let (servers, world) = (Servers::start(), user());
    world.write("vetgate.toml", &servers.entry(""));
    world.run("review orchard --use-login").exits(2).says("vetgate login orchard");
    world.ok("login orchard --yes");
    world.run("review orchard").exits(2).says("HTTP 401").says("--use-login");
    let sheet = world.review("orchard --use-login");
    sheet["conditions"].says("the reviewer's login").never_says("dummy-credentials");
    world.ok("attach orchard --yes");
    assert_eq!(world.review("orchard")["subject"]["digest"], sheet["subject"]["digest"]);
    assert!(!servers.is_token_in(&sheet.to_string()));
}

#[test]
fn a_changed_tool_is_withheld_until_it_is_accepted() {
    let (mut site, world) = Site::attached(json!({}));
    site.set("description", "Reads another value.");
    let mut client = world.connect("it", Era::Legacy);
    client.refused_call("echo").says("withheld");
    client.leave();
    world.ok("accept it --yes").says("another");
    assert_serves(&world, "it", Era::Legacy);
}

#[test]
fn what_would_expose_a_secret_is_refused_with_the_fix() {
    let (site, world) = (Site::start(json!({})), World::new());
    for verb in ["add it", "run"] {
        let mut command = world.vetgate(&format!("{verb} --url {}", site.url()));
        let outcome = finish(command.arg(format!("--header=Authorization: Bearer {KEY}"))).exits(2);
        outcome.says("--header 'Authorization: Bearer ${VARIABLE}'").never_says(KEY);
    }
    let spelled = world.run(&format!("add it --project --url {}?token={KEY}", site.url()));
    spelled.exits(2).says("spells out a secret").never_says(KEY);
    world.run("add it --url http://mcp.example --header-env X-Key=A").exits(2).says("use https");
    world.run("add it --project --url https://${A}.example").exits(2).says("spell out its host");
    assert_eq!(site.log(), [] as [Value; 0]);
}

#[test]
fn a_denial_says_what_to_do_and_repeats_no_secret() {
    let (mut site, world) = Site::attached(json!({}));
    let mut client = world.connect("it", Era::Legacy);
    client.call_text("echo", json!({}));
    site.set("key", "other");
    client.round("tools/call", json!({ "name": "echo" })).says("vetgate login it").says("not run");
    client.leave().exits(0).says("vetgate login it");
    let mut client = world.connect("it", Era::Legacy);
    client.refused_call("echo").says("HTTP 401").says("vetgate login it");
    world.run("review it").exits(2).says("vetgate login it");
    site.set("status", 403);
    world.run("attach it --update --yes").exits(2).says("HTTP 403 (go away)");
    site.set("status", 404);
    world.run("attach it --update --yes").exits(2).says("check that the URL");
    site.stop();
    world.run("attach it --update --yes").exits(2).says("cannot reach");

    let (mut site, world) = keyed("--user");
    site.set("key", "other");
    world.run("attach it --yes").exits(2).says("Authorization header").never_says(KEY);
}

#[test]
fn a_proxy_and_a_private_authority_are_honoured() {
    let signer = rcgen::KeyPair::generate().unwrap();
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "a private authority");
    let root = authority.self_signed(&signer).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let names = rcgen::CertificateParams::new(["mcp.example".to_owned()]).unwrap();
    let issued = names.signed_by(&key, &rcgen::Issuer::new(authority, signer)).unwrap();
    let site = Site::start(json!({ "tls": { "key": key.serialize_pem(), "cert": issued.pem() } }));
    let (mut proxy, mut world) = (Site::start(json!({ "tunnel": site.port })), World::new());
    world.set("HTTPS_PROXY", format!("http://127.0.0.1:{}", proxy.port));
    world.ok("add it --url https://mcp.example/mcp");

    let stranger = rcgen::generate_simple_self_signed(["other.example".to_owned()]).unwrap();
    world.set("SSL_CERT_FILE", world.write("roots.pem", &stranger.cert.pem()));
    world.run("attach it --yes").exits(2).says("no secure connection").says("SSL_CERT_FILE");
    assert_eq!(site.log(), [] as [Value; 0]);
    world.write("roots.pem", &root.pem());
    world.ok("attach it --yes");
    assert_serves(&world, "it", Era::Legacy);
    assert_eq!(proxy.arrivals("CONNECT")[0]["url"], "mcp.example:443");
    proxy.set("status", 407);
    world.run("attach it --update --yes").exits(2).says("407").says("HTTPS_PROXY");
}

#[test]
fn nothing_is_sent_to_another_origin() {
    let (mut site, world) = Site::attached(json!({ "moved": "/v2/mcp" }));
    assert_serves(&world, "it", Era::Legacy);
    let other = Site::start(json!({}));
    site.set("moved", other.url());
    world.run("attach it --update --yes").exits(2).says("another origin").says(&other.url());
    site.set("moved", Value::Null);
    site.set("era", "old");
    site.set("mailbox", other.url());
    world.run("attach it --update --yes").exits(2).says("another origin");
    assert_eq!(other.log(), [] as [Value; 0]);
}

#[test]
fn a_modern_server_serves_clients_of_both_eras() {
    let (site, world) = Site::attached(json!({ "era": "modern" }));
    for era in ERAS {
        let mut client = world.connect("it", era);
        client.call_text("echo", json!({ "region": "süd" }));
        client.leave().exits(0);
    }
    let calls = site.arrivals("echo");
    assert_eq!(calls.len(), 2);
    assert!(calls.iter().all(|it| it["headers"]["mcp-param-region"] == "=?base64?c8O8ZA==?="));
}
