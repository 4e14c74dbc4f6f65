//! Servers in MCP clients' configs.

mod discover;
mod protect;
mod real;
mod runners;
mod secrets;
mod upkeep;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Client, Era, PACKAGE, TOOLS, World, finish};

const KEY: &str = "q7Lr0vXw93kzPb41Tn";
const CURSOR: &str = ".cursor/mcp.json";

fn packaged(version: &str) -> Value {
    json!({ "command": "npx", "args": ["-y", format!("{PACKAGE}{version}")] })
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn entry(path: &Path, name: &str) -> Value {
    serde_json::from_str::<Value>(&read(path)).unwrap()["mcpServers"][name].take()
}

/// A world whose registry has the fixture, and which keeps away from the developer's keyring.
fn world() -> World {
    let mut world = World::new();
    world.set("VETGATE_KEYRING", "off");
    world.publish("1.0.0", json!({}));
    world
}

fn assert_serves(command: Command) -> Client {
    let mut client = Client::start(command, Era::Legacy).open();
    assert_eq!(client.settled_tools(), TOOLS, "{}", client.log());
    client.assert_echoes();
    client
}

impl World {
    /// Writes a client's file, at a path from the home folder.
    fn servers(&self, path: impl AsRef<Path>, servers: Value) -> PathBuf {
        self.write(self.home.join(path), &format!("{:#}\n", json!({ "mcpServers": servers })))
    }

    /// The process that a client makes of an entry, with `fill` for its references.
    fn as_client(&self, entry: &Value, fill: impl Fn(&str) -> String) -> Command {
        let filled = |value: &Value| fill(value.as_str().unwrap());
        let mut command = self.program(filled(&entry["command"]));
        command.args(entry["args"].as_array().into_iter().flatten().map(filled));
        command.envs(
            entry["env"].as_object().into_iter().flatten().map(|(name, it)| (name, filled(it))),
        );
        command
    }

    fn start_entry(&self, path: &Path, name: &str) -> Command {
        self.as_client(&entry(path, name), str::to_owned)
    }

    fn make_repository(&self) {
        finish(self.program("git").args(["init", "-q"])).exits(0);
    }
}
