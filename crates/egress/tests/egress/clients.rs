//! Real clients accept the broker's certificates and the resolver's answers.

use std::process::Command;
use std::sync::Arc;

use vetgate_egress::{Outside, http};

use crate::stage::{BEARER, HELD, Plan, SECRET, Stage, credential, grant};
use crate::wire::Api;

/// The strict flag is the default from Python 3.13 on.
const PYTHON: &str = "
import os, ssl, http.client
context = ssl.create_default_context(cafile=os.environ['CA'])
context.verify_flags |= ssl.VERIFY_X509_STRICT
link = http.client.HTTPSConnection(os.environ['PROXY'], context=context)
link.set_tunnel(os.environ['TARGET'])
link.request('GET', '/', headers={'Authorization': 'Bearer ' + os.environ['KEY']})
print(link.getresponse().read().decode())";

const NODE: &str = "
const { PROXY, TARGET, KEY } = process.env, { hostname, port } = new URL(`https://${TARGET}`);
require('http').request(`http://${PROXY}`, { method: 'CONNECT', path: TARGET }).on('connect', (_, socket) => {
  const options = { socket, host: hostname, port, headers: { Authorization: `Bearer ${KEY}` } };
  require('https').get(options, reply => reply.pipe(process.stdout));
}).end();";

#[cfg(target_os = "linux")]
const GO: &str = r#"package main
import ("io"; "net/http"; "net/url"; "os")
func main() {
  proxy := http.ProxyURL(&url.URL{Scheme: "http", Host: os.Getenv("PROXY")})
  request, _ := http.NewRequest("GET", "https://" + os.Getenv("TARGET"), nil)
  request.Header.Set("Authorization", "Bearer " + os.Getenv("KEY"))
  reply, err := (&http.Transport{Proxy: proxy, ForceAttemptHTTP2: true}).RoundTrip(request)
  if err != nil { panic(err) }
  io.Copy(os.Stdout, reply.Body)
}"#;

fn run(stage: &Stage, target: &str, line: &[&str]) -> String {
    let authority = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&authority, stage.egress.authority_pem().unwrap_or_default()).unwrap();
    let mut command = Command::new(line[0]);
    command
        .args(&line[1..])
        .env("PROXY", stage.proxy.to_string())
        .env("TARGET", target)
        .env("KEY", HELD);
    command
        .envs(["CA", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].map(|name| (name, authority.path())));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{target}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn is_brokered(line: &[&str]) {
    let api = Api::echo(true);
    for host in ["api.test", "localhost", "127.0.0.1"] {
        let target = format!("{host}:{}", api.port);
        let echo = run(&Stage::brokering(credential(vec![grant(&target)])), &target, line);
        assert!(echo.contains(BEARER) && !echo.contains(SECRET), "{echo}");
        assert!(api.last().has(SECRET) && api.last().has(&target));
    }
    let outside = Outside::StandIn(Arc::new(|it| http::Response::new(it.uri().to_string().into())));
    let answer = run(&Plan { outside, ..Plan::default() }.start(), "any.test:8443", line);
    assert_eq!(answer.trim(), "https://any.test:8443/");
}

#[test]
fn curl() {
    let line = r#"curl -sS --noproxy '' -x $PROXY --cacert $CA -H "Authorization: Bearer $KEY" https://$TARGET"#;
    is_brokered(&["sh", "-c", line]);
}

#[test]
fn python() {
    is_brokered(&["python3", "-c", PYTHON]);
}

#[test]
fn node() {
    is_brokered(&["node", "-e", NODE]);
}

/// Elsewhere, Go takes no authority from `SSL_CERT_FILE`.
#[test]
#[cfg(target_os = "linux")]
fn go() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.go"), GO).unwrap();
    let mut build = Command::new("go");
    build.args(["build", "-o", "client", "main.go"]).current_dir(&folder);
    build.env("GOCACHE", std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
    let output = build.output().unwrap_or_else(|why| panic!("go: {why}; run scripts/setup"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    is_brokered(&[folder.path().join("client").to_str().unwrap()]);
}

#[test]
fn node_asks_the_resolver() {
    let script = "
        const dns = require('dns').promises;
        dns.setServers([process.env.TARGET]);
        const asked = [dns.resolve4('api.test'), dns.resolve6('api.test'), dns.resolve4('other.test')];
        Promise.allSettled(asked).then(all => console.log(all.map(it => it.value ?? it.reason.code).join()));";
    let stage = Stage::allowing(&["api.test"]);
    let answers = run(&stage, &stage.names.to_string(), &["node", "-e", script]);
    assert_eq!(answers.trim(), "11.0.0.1,ENODATA,ENOTFOUND");
}
