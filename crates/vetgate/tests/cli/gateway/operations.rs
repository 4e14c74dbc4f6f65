//! Metrics, traces, shutdown, and the examples in `deploy/`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::harness::{Caller, Provider, Replica};
use crate::harness::{ERAS, Era, Says, VETGATE, World, eventually};
use crate::remote_site::Site;

const TRACE: &str = "0123456789abcdef0123456789abcdef";

fn metrics(caller: &Caller) -> String {
    caller.send("GET", "/metrics", &[], None).is(200).text
}

fn sample(caller: &Caller, series: &str) -> f64 {
    let (text, start) = (metrics(caller), format!("vetgate_{series} "));
    text.lines()
        .find_map(|it| it.strip_prefix(&start))
        .unwrap_or_else(|| panic!("{series} in {text}"))
        .parse()
        .unwrap()
}

fn traceparent(span: u8, flags: u8) -> String {
    format!("00-{TRACE}-{span:016x}-{flags:02x}")
}

/// An OTLP receiver.
struct Collector(Arc<Mutex<Vec<(String, Value)>>>);

impl Collector {
    fn start(world: &mut World) -> Self {
        let (listener, posts) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::default());
        world.set(
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            format!("http://{}", listener.local_addr().unwrap()),
        );
        let collector = Self(Arc::clone(&posts));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(BufReader::new) {
                let head = Vec::from_iter(
                    (&mut stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()),
                );
                let length =
                    head.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap()];
                stream.read_exact(&mut body).unwrap();
                posts
                    .lock()
                    .unwrap()
                    .push((head.join("\n"), serde_json::from_slice(&body).unwrap()));
                let _ = write!(
                    stream.get_mut(),
                    "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{{}}"
                );
            }
        });
        collector
    }

    fn posts(&self) -> Vec<(String, Value)> {
        self.0.lock().unwrap().clone()
    }

    fn spans(&self) -> Vec<Value> {
        let spans = |(_, body): (_, Value)| {
            body["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone()
        };
        self.posts().into_iter().flat_map(spans).collect()
    }

    #[track_caller]
    fn child_of(&self, span: u8) -> Value {
        let find =
            || self.spans().into_iter().find(|it| it["parentSpanId"] == format!("{span:016x}"));
        eventually("the span arrives", || find().is_some());
        find().unwrap()
    }
}

fn attribute<'s>(span: &'s Value, key: &str) -> Option<&'s str> {
    span["attributes"].as_array()?.iter().find(|it| it["key"] == key)?["value"]["stringValue"]
        .as_str()
}

#[test]
fn metrics_count_requests_by_outcome_and_hold_nothing_that_a_client_chose() {
    let world = World::new();
    world.serve_local("demo", json!({}));
    world.add_local("unapproved", "", json!({}));
    let replica = Replica::start(&world, 0);
    let me = replica.caller(None);
    let (mut one, mut all) =
        (me.connect("/mcp/demo", Era::Modern), me.connect("/mcp", Era::Legacy));
    one.call("echo", json!({ "text": "chosen-text" }));
    all.call("demo__echo", json!({ "text": "chosen-text" }));
    all.call("call_tool", json!({ "name": "demo__echo", "arguments": { "text": "chosen-text" } }));
    one.call("echo", json!({ "raw": r#"{"content":[],"isError":true}"# }));
    all.refused_call("chosen-tool");
    me.client("/mcp/chosen-server", Era::Modern).round("chosen/method", json!({}));

    for (series, value) in [
        (r#"requests_total{server="demo",method="tools/call",outcome="ok"}"#, 3),
        (r#"requests_total{server="demo",method="tools/call",outcome="tool_error"}"#, 1),
        (r#"requests_total{server="",method="tools/call",outcome="refused"}"#, 1),
        (r#"requests_total{server="",method="_OTHER",outcome="refused"}"#, 1),
        (r#"request_duration_seconds_count{server="demo",method="tools/call"}"#, 4),
        (r#"http_responses_total{status="404"}"#, 1),
        ("links", 1),
        ("server_processes", 1),
        ("servers_declared", 2),
        ("servers_served", 1),
        ("reload_failing", 0),
    ] {
        assert_eq!(sample(&me, series), f64::from(value), "{series}");
    }
    metrics(&me).never_says("chosen");
    world.set_gateway("lisen = 1");
    eventually("the failed reload shows", || sample(&me, "reload_failing") == 1.0);
}

#[test]
fn with_authentication_metrics_need_a_viewer_and_health_checks_need_no_one() {
    let world = World::new();
    world.set_gateway("[identity]\napi_keys = true");
    let [member, viewer] = ["member", "viewer"].map(|role| {
        world.ok(&format!("gateway key issue robot --role {role}")).stdout.trim().to_owned()
    });
    let replica = Replica::start(&world, 0);
    let (nobody, viewer) = (replica.caller(None), replica.caller(Some(viewer)));
    for (path, status) in [("/healthz", 200), ("/readyz", 200), ("/metrics", 401), ("/mcp", 401)] {
        nobody.send("GET", path, &[], None).is(status);
    }
    replica.caller(Some(member)).send("GET", "/metrics", &[], None).is(403);
    viewer.connect("/mcp", Era::Modern).tools();
    assert_eq!(sample(&viewer, r#"http_responses_total{status="401"}"#), 1.0);
    metrics(&viewer).says("tools/list").never_says("robot");
}

#[test]
fn a_span_continues_the_callers_trace_and_is_the_parent_of_the_servers() {
    let (mut world, site) = (World::new(), Site::start(json!({})));
    world.ok(&format!("add demo --url {}", site.url()));
    world.approve("demo");
    let collector = Collector::start(&mut world);
    world.set("OTEL_SERVICE_NAME", "front-door");
    world.set("OTEL_EXPORTER_OTLP_HEADERS", "x-tenant=a%20b");
    let replica = Replica::start(&world, 0);
    let me = replica.caller(None);
    let echo = |name, span, flags| json!({ "name": name, "arguments": { "text": "chosen-text" }, "_meta": { "traceparent": traceparent(span, flags) } });
    me.connect("/mcp/demo", Era::Modern).result("tools/call", echo("echo", 9, 0));
    for (era, parent) in ERAS.into_iter().zip(1..) {
        me.connect("/mcp", era).result("tools/call", echo("demo__echo", parent, 1));
        let span = collector.child_of(parent);
        assert_eq!(
            json!([span["traceId"], span["name"], span["kind"], span["status"]["code"]]),
            json!([TRACE, "tools/call echo", 2, 0])
        );
        let attributes = ["mcp.method.name", "gen_ai.tool.name", "vetgate.server"]
            .map(|key| attribute(&span, key));
        assert_eq!(attributes, ["tools/call", "echo", "demo"].map(Some));
        let passed_on =
            site.arrivals("echo").pop().unwrap()["message"]["params"]["_meta"]["traceparent"]
                .take();
        assert_eq!(passed_on, format!("00-{TRACE}-{}-01", span["spanId"].as_str().unwrap()));
    }

    let stamp = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "chosen-tool", "_meta": stamp } });
    let headers = [
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-method", "tools/call"),
        ("mcp-name", "chosen-tool"),
        ("traceparent", &traceparent(3, 1)),
    ];
    me.send("POST", "/mcp", &headers, Some(&call)).is(200);
    let span = collector.child_of(3);
    assert_eq!(
        json!([span["name"], span["status"]["code"], attribute(&span, "vetgate.outcome")]),
        json!(["tools/call", 2, "refused"])
    );

    assert_eq!(
        collector.spans().iter().filter(|it| it["traceId"] == TRACE).count(),
        3,
        "one was not sampled"
    );
    for (head, body) in collector.posts() {
        head.says("POST /v1/traces").says("x-tenant: a b").says("content-type: application/json");
        body.says("front-door").never_says("chosen");
    }
}

#[test]
fn a_collector_that_never_answers_holds_up_no_call() {
    let (mut world, mute) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    world.set("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", mute.local_addr().unwrap()));
    world.set("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000");
    world.serve_local("demo", json!({}));
    let replica = Replica::start(&world, 0);
    let me = replica.caller(None);
    let mut client = me.connect("/mcp/demo", Era::Modern);
    mute.set_nonblocking(true).unwrap();
    let mut export = None;
    eventually("an export has begun", || {
        export = mute.accept().ok();
        export.is_some()
    });
    client.assert_echoes();
    assert_eq!(sample(&me, "spans_dropped_total"), 0.0);
}

#[test]
fn spans_that_a_collector_refuses_are_counted() {
    let (mut world, listener) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    world.set("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()));
    world.set("OTEL_EXPORTER_OTLP_TIMEOUT", "100");
    let replica = Replica::start(&world, 0);
    let me = replica.caller(None);
    me.connect("/mcp", Era::Modern).tools();
    eventually("the loss shows", || {
        sample(&me, "spans_dropped_total") > 0.0 && replica.log().contains("spans are dropped")
    });
}

#[test]
fn told_to_end_it_answers_the_open_call_and_sends_its_last_spans() {
    let mut world = World::new();
    world.serve_local("demo", json!({}));
    let rule = r#"@approvers("1") forbid (principal, action == Action::"call", resource);"#;
    world.write(world.state.join("policies/team.cedar"), rule);
    world.set_gateway("[identity]\napi_keys = true\n[approvals]\nhold_seconds = 3600");
    let key = world.ok("gateway key issue robot").stdout.trim().to_owned();
    let collector = Collector::start(&mut world);
    let mut replica = Replica::start(&world, 0);
    let robot = replica.caller(Some(key));
    let mut client = robot.connect("/mcp/demo", Era::Modern);
    let id = client.send(
        "tools/call",
        json!({ "name": "echo", "_meta": { "traceparent": traceparent(1, 1) } }),
    );
    robot.pending();

    kill_process(Pid::from_child(&replica.process.0), Signal::TERM).unwrap();
    client.response(id).says("send the same call again");
    eventually("the gateway ends", || replica.process.0.try_wait().unwrap().is_some());
    assert!(replica.process.0.wait().unwrap().success());
    assert_eq!(attribute(&collector.child_of(1), "vetgate.outcome"), Some("refused"));
}

#[test]
fn the_example_for_kubernetes_starts_with_the_variables_of_its_manifest() {
    let example = |name: &str| {
        std::fs::read_to_string(format!(
            "{}/../../deploy/kubernetes/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let (mut world, provider) = (World::new(), Provider::start("https://mcp.example.com"));
    let (manifest, settings) = (example("gateway.yaml"), example("gateway.toml"));
    for (name, value) in [
        ("DATABASE_URL", "sqlite:example.db"),
        ("VETGATE_SECRET_KEY", &"k".repeat(32)),
        ("OIDC_SECRET", "console-secret"),
    ] {
        manifest.says(&format!("- name: {name}"));
        world.set(name, value);
    }
    // A ConfigMap's files are links.
    let settings = settings
        .says("https://login.example.com")
        .replace("https://login.example.com", &provider.issuer);
    for (name, text) in [("gateway.toml", settings), ("team.cedar", example("team.cedar"))] {
        let file = world.write(world.state.join("..data").join(name), &text);
        std::os::unix::fs::symlink(file, world.state.join(name)).unwrap();
    }
    world.ok("policy check").says("Valid");
    let replica = Replica::start(&world, 0);
    let probes =
        manifest.split("httpGet: { path: ").skip(1).map(|it| it.split(',').next().unwrap());
    let statuses = probes.map(|path| replica.caller(None).send("GET", path, &[], None).status);
    assert_eq!(Vec::from_iter(statuses), [200; 3]);
    replica.caller(None).send("POST", "/mcp", &[], Some(&json!({}))).is(401);
}

#[test]
fn a_low_limit_on_open_files_is_raised_as_far_as_it_may_be() {
    let world = World::new();
    let mut command = world.program("prlimit");
    command.args(["--nofile=256:900", VETGATE, "serve", "--listen", "127.0.0.1:0"]);
    let replica = Replica::try_start(&world, command).unwrap_or_else(|it| panic!("{}", it.stderr));
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", replica.process.0.id()));
    limits.unwrap().split_whitespace().collect::<Vec<_>>().join(" ").says("open files 900 900");
}
