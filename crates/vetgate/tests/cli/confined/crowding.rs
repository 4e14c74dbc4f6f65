//! The proxy's limits, met by a server in its sandbox while the gate has little memory.

use serde_json::json;

use super::api::Api;
use super::{KEY, Stage, attempt};
use crate::harness::{Client, Era, Says};
use crate::limits::cap_growth;

fn crowder(stage: &Stage, guards: &str) -> Client {
    stage.world.write("code/crowder.js", include_str!("programs/crowder.js"));
    stage.attach(&format!("command = 'node'\nargs = ['code/crowder.js']\n{guards}"));
    let mut client = stage.connect(Era::Legacy);
    client.status();
    cap_growth(client.process_id(), 96);
    client
}

#[test]
fn the_proxy_bounds_connections_heads_and_names() {
    let stage = Stage::new();
    let mut client = crowder(&stage, "sandbox.hosts = '*.db.test'\nsandbox.open_files = 1024");
    // A head that is read gets status 400, since it names no whole URL.
    for (plan, outcome) in [
        (json!(["names", "a", 8191]), "true"),
        (json!(["names", "b", 8192]), "false"),
        (json!(["head", 199, 1]), "400"),
        (json!(["head", 200, 1]), "431"),
        (json!(["head", 1, (64 << 10) - 100]), "400"),
        (json!(["head", 1, 64 << 10]), "431"),
        (json!(["connections", 256]), "400,503"),
    ] {
        assert_eq!(attempt(&mut client, &plan).unwrap(), outcome, "{plan}");
    }
}

#[test]
fn the_proxy_forgets_the_oldest_of_too_many_tokens() {
    let mut stage = Stage::new();
    let api = Api::start(&stage);
    stage.world.set("NODE_EXTRA_CA_CERTS", &api.authority);
    stage.world.set("API_KEY", KEY);
    stage.world.set("LOGIN", "Hd83nZp1Wq6tYc05Rm");
    let exchange = format!(
        "tools = '*'\n[servers.demo.credentials.exchange]\nurl = 'http://127.0.0.1:{}/token'\n\
        client_id = 'gate'\nclient_secret = '${{LOGIN}}'\n{}",
        api.exchange_port,
        String::from_iter(('a'..='q').map(|it| format!("scopes.get_{it} = '{it}'\n")))
    );
    let mut client =
        crowder(&stage, &format!("sandbox = true\n{}", api.grant("API_KEY", &exchange)));
    let plan = hex::encode(json!(["fetch", api.url("/a")]).to_string());
    for scope in 'a'..='q' {
        client.call_text(&format!("get_{scope}"), json!({ "plan": plan })).never_says("Xk29vQ7b");
    }
    // The API repeats what it is sent, and the proxy takes out the tokens that it knows.
    let mut echo = |token| attempt(&mut client, &json!(["fetch", api.url("/a"), token])).unwrap();
    echo("Xk29vQ7b-a").says("Xk29vQ7b-a");
    echo("Xk29vQ7b-b").never_says("Xk29vQ7b");
}
