//! Servers at run time, within their sandbox and behind the broker.

mod api;
mod broker;
mod crowding;
mod guards;
mod network;
mod sources;
mod walls;

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Client, Era, Outcome, VETGATE, World, allow, eventually, finish, text_of};

const KEY: &str = "q7Lr0vXw93kzPb41Tn";
const PROBER: &str = "command = 'node'\nargs = ['code/prober.js']";
const NOBODY: u32 = 65534;

/// A project with one server, `demo`.
struct Stage {
    world: World,
    /// Where the binary is for an ordinary user, to whom root's build folder may be closed.
    copy: Option<TempDir>,
}

impl Stage {
    fn new() -> Self {
        let mut world = World::new();
        world.set("VETGATE_KEYRING", "off");
        world.write("code/prober.js", include_str!("programs/prober.js"));
        world.write(world.state.join("vetgate.toml"), "[gate]\nnotify = false\n");
        Self { world, copy: None }
    }

    /// One for this user and, if that is root, one for an ordinary user.
    fn for_each_user() -> impl Iterator<Item = Self> {
        let ordinary = rustix::process::getuid().is_root().then(|| {
            let copy = tempfile::tempdir().unwrap();
            std::fs::set_permissions(&copy, PermissionsExt::from_mode(0o755)).unwrap();
            let path = copy.path().join("vetgate");
            let linked = std::fs::hard_link(VETGATE, &path);
            linked.or_else(|_| std::fs::copy(VETGATE, &path).map(drop)).unwrap();
            Self { copy: Some(copy), ..Self::new() }
        });
        [Self::new()].into_iter().chain(ordinary)
    }

    fn vetgate(&self, line: &str) -> Command {
        let Some(copy) = &self.copy else { return self.world.vetgate(line) };
        let (owner, root) = (format!("{NOBODY}:{NOBODY}"), self.world.home.parent().unwrap());
        finish(Command::new("chown").args(["-R", &owner]).arg(root));
        let mut command = self.world.program(copy.path().join("vetgate"));
        command.args(line.split(' ')).uid(NOBODY).gid(NOBODY);
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> Outcome {
        finish(&mut self.vetgate(line))
    }

    fn declare(&self, entry: &str) -> PathBuf {
        self.world.write("vetgate.toml", &format!("[servers.demo]\n{entry}\n"))
    }

    #[track_caller]
    fn attach(&self, entry: &str) -> Outcome {
        self.declare(entry);
        self.run("attach demo --yes").exits(0)
    }

    #[track_caller]
    fn connect(&self, era: Era) -> Client {
        connect(self.vetgate("run demo"), era)
    }

    #[track_caller]
    fn prober(&self, guards: &str) -> Client {
        self.attach(&format!("{PROBER}\n{guards}"));
        self.connect(Era::Legacy)
    }

    /// The line that `doctor` names for the denial with these words.
    #[track_caller]
    fn line_for(&self, words: &str) -> String {
        let report = self.run("doctor demo --format json").json();
        let messages = report["checks"].as_array().unwrap().iter();
        let line = messages.filter_map(|it| it["message"].as_str()).find_map(|message| {
            let step = message.split_once(words)?.1.split_once("To allow that, ")?.1;
            let line = step.strip_prefix("add ").or(step.strip_prefix("change its line to "))?;
            Some(line.split_once(" under [")?.0.to_owned())
        });
        line.unwrap_or_else(|| panic!("no line for `{words}` in {report:#}"))
    }

    /// Waits for a denial with these words to be told, and checks that it is in the audit log.
    #[track_caller]
    fn assert_logged(&self, client: &Client, words: &str) {
        let started = std::time::Instant::now();
        eventually(&format!("`{words}` is in the audit log"), || {
            assert!(started.elapsed().as_secs() < 60, "no `{words}` in {}", client.log());
            let log = self.run("log --last 1000 --format json").json();
            let mut records = log["records"].as_array().unwrap().iter();
            records.any(|it| it["event"] == "sandbox" && it.to_string().contains(words))
        });
    }
}

#[track_caller]
fn connect(command: Command, era: Era) -> Client {
    Client::start(command, era).answering("elicitation/create", allow()).open()
}

/// Has `programs/prober.js` try something.
#[track_caller]
fn attempt(client: &mut Client, plan: &Value) -> Result<String, String> {
    let result = client.call("get_outcome", json!({ "plan": hex::encode(plan.to_string()) }));
    let text = text_of(&result);
    assert!(!text.contains("vetgate did not let"), "{plan}: {text}");
    if result["isError"] == true { Err(text) } else { Ok(text) }
}
