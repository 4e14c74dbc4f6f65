//! A running gateway, its callers, and the provider that knows them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{
    Background, Client, Era, Outcome, VETGATE, World, conformance_tool, eventually, finish,
};

pub(crate) struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub(crate) fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("no JSON: {}", self.text))
    }
}

/// It follows no redirect and uses no proxy. A body is sent as JSON.
pub(crate) fn try_send(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: Option<&Value>,
) -> Result<Reply, ureq::Error> {
    let config =
        ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
    let mut request = ureq::http::Request::builder().method(method).uri(url);
    let typed = body.map(|_| ("content-type", "application/json"));
    for (name, value) in headers.iter().copied().chain(typed) {
        request = request.header(name, value);
    }
    let agent = config.build().new_agent();
    let (head, mut body) = match body {
        Some(body) => agent.run(request.body(body.to_string()).unwrap())?,
        None => agent.run(request.body(()).unwrap())?,
    }
    .into_parts();
    Ok(Reply { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string()? })
}

#[track_caller]
pub(crate) fn send(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: Option<&Value>,
) -> Reply {
    try_send(method, url, headers, body).unwrap()
}

/// For a program that has to be told its port beforehand.
pub(crate) fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// `provider.cjs` of the identity crate. `adminN`, `approverN` and `viewerN` have those roles.
pub(crate) struct Provider {
    _process: Background,
    pub issuer: String,
    /// An MCP server that takes its tokens.
    pub upstream: String,
}

impl Provider {
    /// `origin` is the gateway's public URL.
    pub(crate) fn start(origin: &str) -> Self {
        let script =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../identity/tests/programs/provider.cjs");
        let mut node = Command::new(conformance_tool("node/bin/node"));
        node.arg(script).arg(format!("{origin}/login/callback"));
        node.env("NODE_PATH", conformance_tool("conformance/node_modules"));
        let mut process =
            Background(node.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut lines =
            BufReader::new(process.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let (issuer, upstream) = (lines.next().unwrap(), lines.next().unwrap());
        Self { _process: process, issuer, upstream }
    }

    /// Tables for the end of `gateway.toml`.
    pub(crate) fn settings(&self) -> String {
        format!(
            "[identity.oidc]\nissuer = {:?}\nclient_id = 'console'\nclient_secret = '${{OIDC_SECRET}}'\n\
             [identity.roles]\nviewer = ['viewers']\napprover = ['approvers']\nadmin = ['admins']\n",
            self.issuer
        )
    }

    pub(crate) fn token(&self, user: &str, resource: &str) -> String {
        send(
            "GET",
            &format!("{}/test/token?user={user}&resource={resource}", self.issuer),
            &[],
            None,
        )
        .is(200)
        .text
    }
}

/// One `vetgate serve`.
pub(crate) struct Replica {
    pub process: Background,
    log: PathBuf,
    /// Where it listens, which need not be its public URL.
    pub url: String,
    /// The console's address as it was printed: with no provider, a sign-in link.
    pub console: String,
}

impl Replica {
    /// Port 0 takes a free one.
    #[track_caller]
    pub(crate) fn start(world: &World, port: u16) -> Self {
        let command = world.vetgate(&format!("serve --listen 127.0.0.1:{port}"));
        Self::try_start(world, command).unwrap_or_else(|ended| panic!("{}", ended.stderr))
    }

    /// Fails if it ends before it listens.
    #[track_caller]
    pub(crate) fn try_start(world: &World, mut command: Command) -> Result<Self, Outcome> {
        let (file, log) = tempfile::NamedTempFile::new_in(&world.home).unwrap().keep().unwrap();
        command.env("OIDC_SECRET", "console-secret").stdin(Stdio::null());
        let mut process = Background(
            command.stdout(File::try_clone(&file).unwrap()).stderr(file).spawn().unwrap(),
        );
        let said = || std::fs::read_to_string(&log).unwrap();
        eventually("the gateway listens", || {
            process.0.try_wait().unwrap().is_some() || said().contains("Console:")
        });
        if !said().contains("Console:") {
            let (command, code) = ("serve".to_owned(), process.0.wait().unwrap().code());
            return Err(Outcome { command, code, stdout: String::new(), stderr: said() });
        }
        let after = |words: &str| {
            said().split_once(words).unwrap().1.split_whitespace().next().unwrap().to_owned()
        };
        let (url, console) =
            (format!("http://{}", after("Listening on").trim_end_matches('.')), after("Console:"));
        Ok(Self { process, log, url, console })
    }

    /// All that it has printed.
    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub(crate) fn caller(&self, token: Option<String>) -> Caller {
        Caller { url: self.url.clone(), token }
    }
}

impl Drop for Replica {
    #[expect(clippy::print_stderr, reason = "it explains a failed test")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the gateway said:\n{}", self.log());
        }
    }
}

/// A gateway with a provider.
pub(crate) struct Team {
    pub replica: Replica,
    pub provider: Provider,
}

impl Team {
    /// `settings` start `gateway.toml`.
    #[track_caller]
    pub(crate) fn start(world: &World, settings: &str) -> Self {
        let port = free_port();
        let provider = Provider::start(&format!("http://127.0.0.1:{port}"));
        world.set_gateway(&format!("{settings}\n{}", provider.settings()));
        Self { replica: Replica::start(world, port), provider }
    }

    pub(crate) fn user(&self, name: &str) -> Caller {
        self.replica.caller(Some(self.provider.token(name, &self.replica.url)))
    }
}

#[derive(Clone)]
pub(crate) struct Caller {
    pub url: String,
    pub token: Option<String>,
}

impl Caller {
    #[track_caller]
    pub(crate) fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: Option<&Value>,
    ) -> Reply {
        self.try_send(method, path, headers, body).unwrap()
    }

    pub(crate) fn try_send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: Option<&Value>,
    ) -> Result<Reply, ureq::Error> {
        let bearer = self.token.as_ref().map(|it| format!("Bearer {it}"));
        let headers = Vec::from_iter(
            headers.iter().copied().chain(bearer.as_deref().map(|it| ("authorization", it))),
        );
        try_send(method, &format!("{}{path}", self.url), &headers, body)
    }

    /// `path` is what follows the API's prefix.
    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Reply {
        self.send("GET", &format!("/api/v1{path}"), &[], None)
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", &format!("/api/v1{path}"), &[], Some(&body))
    }

    /// A client of `path` that has not greeted yet. The bridge carries its lines over HTTP.
    pub(crate) fn client(&self, path: &str, era: Era) -> Client {
        let headers: Value =
            self.token.iter().map(|it| ("Authorization", format!("Bearer {it}"))).collect();
        let plan = json!({ "url": format!("{}{path}", self.url), "headers": headers, "scopes": [], "client": {}, "secrets": [] });
        let mut bridge = Command::new(VETGATE);
        bridge.arg("remote-bridge").env_clear().env("VETGATE_BRIDGE_PLAN", plan.to_string());
        Client::start(bridge, era)
    }

    #[track_caller]
    pub(crate) fn connect(&self, path: &str, era: Era) -> Client {
        self.client(path, era).open()
    }

    /// The id of the one call that waits, of those that this caller sees.
    #[track_caller]
    pub(crate) fn pending(&self) -> String {
        let open =
            || self.get("/approvals").is(200).json()["approvals"].as_array().unwrap().clone();
        eventually("one call waits", || open().len() == 1);
        open()[0]["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn vote(&self, id: &str, allow: bool) -> Reply {
        self.post(&format!("/approvals/{id}/votes"), json!({ "allow": allow }))
    }
}

impl World {
    /// Writes `gateway.toml`.
    pub(crate) fn set_gateway(&self, settings: &str) {
        self.write(self.state.join("gateway.toml"), settings);
    }

    /// Changes a SQLite database behind vetgate's back.
    #[track_caller]
    pub(crate) fn run_sql(&self, database: &Path, sql: &str) {
        let code = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); db.close()";
        let mut python = Command::new("python3");
        finish(python.args(["-c", code]).arg(database).arg(sql).current_dir(&self.home)).exits(0);
    }

    /// Declares the fixture with a sandbox, as a shared gateway demands, and approves it.
    #[track_caller]
    pub(crate) fn serve_local(&self, name: &str, plan: Value) {
        self.add_local(name, "", plan);
        self.configure(&format!("[servers.{name}.sandbox]"));
        self.approve(name);
    }
}
