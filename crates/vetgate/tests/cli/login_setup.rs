//! A user with a browser, and a real authorization server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use crate::harness::{
    Background, VETGATE, World, conformance_tool, eventually, files_under, finish,
};

/// The command line of a Python program among the fixtures, past any version manager's slow shim.
pub(crate) fn python(program: &str) -> String {
    static PYTHON: LazyLock<String> = LazyLock::new(|| {
        let asked = ["-c", "import sys; print(sys.executable)"];
        finish(Command::new("python3").args(asked)).exits(0).stdout.trim().to_owned()
    });
    format!("'{}' -I '{}/tests/cli/programs/{program}'", *PYTHON, env!("CARGO_MANIFEST_DIR"))
}

/// It keeps away from the developer's own keyring.
pub(crate) fn user() -> World {
    let mut world = World::new();
    world.set("BROWSER", python("login_browser.py"));
    world.set("VETGATE", VETGATE);
    world.set("VETGATE_KEYRING", "off");
    world
}

/// A session bus of the world's own, with an unlocked GNOME keyring on it.
pub(crate) fn desktop(world: &mut World) -> [Background; 2] {
    let socket = world.home.join("bus");
    let policy = r#"<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>"#;
    let config =
        format!("<busconfig><listen>unix:path={}</listen>{policy}</busconfig>", socket.display());
    let mut bus = world.program("dbus-daemon");
    bus.arg("--config-file").arg(world.write("bus.conf", &config)).stderr(Stdio::null());
    let bus = Background(bus.spawn().unwrap());
    eventually("the bus listens", || socket.exists());
    world.set("XDG_RUNTIME_DIR", world.home.clone());
    world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", socket.display()));
    let mut keyring = world.program("gnome-keyring-daemon");
    keyring.args(["--foreground", "--unlock", "--components=secrets"]);
    keyring.stdin(std::fs::File::open(world.write("password", "dummy")).unwrap());
    let keyring = Background(keyring.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let store = ["store", "--label=probe", "service", "probe"];
    eventually("the keyring answers", || {
        finish(world.program("secret-tool").args(store)).code == Some(0)
    });
    [bus, keyring]
}

pub(crate) struct Servers {
    /// Of the MCP server.
    pub url: String,
    authority: String,
    _process: Background,
}

impl Servers {
    pub(crate) fn start() -> Self {
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/programs/login_servers.cjs");
        let mut node = Command::new(conformance_tool("node/bin/node"));
        node.arg(program).env("NODE_PATH", conformance_tool("conformance/node_modules"));
        let mut process =
            Background(node.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let origin = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next();
        let origin = origin.unwrap_or_else(|| panic!("{program} did not start")).unwrap();
        Self {
            url: format!("{origin}/mcp"),
            authority: origin.replace("http://", ""),
            _process: process,
        }
    }

    /// Changes how the servers behave, and gives what they have seen.
    pub(crate) fn control(&self, query: &str) -> Value {
        let (mut stream, mut reply) = (TcpStream::connect(&self.authority).unwrap(), String::new());
        stream.write_all(format!("GET /control?{query} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    pub(crate) fn seen(&self, what: &str) -> Value {
        self.control("")[what].take()
    }

    /// The entry `orchard`, with `more` lines.
    pub(crate) fn entry(&self, more: &str) -> String {
        format!("[servers.orchard]\nurl = \"{}\"\n{more}\n", self.url)
    }

    pub(crate) fn declare(&self, world: &World, more: &str) {
        world.write(world.state.join("vetgate.toml"), &self.entry(more));
    }

    pub(crate) fn is_token_in(&self, text: &str) -> bool {
        let tokens = self.seen("secrets");
        assert_ne!(tokens[0], Value::Null, "no token was issued");
        tokens.as_array().unwrap().iter().any(|token| text.contains(token.as_str().unwrap()))
    }

    pub(crate) fn files_with_a_token(&self, world: &World) -> Vec<PathBuf> {
        let text =
            |path: &PathBuf| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
        files_under(&world.home).into_iter().filter(|path| self.is_token_in(&text(path))).collect()
    }
}
