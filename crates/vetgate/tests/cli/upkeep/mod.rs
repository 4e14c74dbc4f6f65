//! Keeping a trust list, against stand-ins for GitHub and the registries.

mod doctrines;
mod github;
mod life;
mod refresh;
mod rules;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{Outcome, World, edit, finish};
use github::StandIn;

pub(crate) const DAY: &str = "2030-01-01";
const SERVER: &str = "pear-labs/pear-mcp";
const EVIDENCE: &str = "evidence/pear-labs.md";
const PROMOTE: &str = "promote pear-labs --server pear-labs/pear-mcp --organization 'Pear Labs' \
    --signal code-review --package pkg:npm/@pear/mcp --reason 'Its source was read.'";
const BUNDLE: &str = "dist/acme.json";
const ISSUES: &str = "/repos/acme/trust/issues";

/// The team that keeps the list `acme`, which is the project folder and a git repository.
pub(crate) struct Keeper {
    pub world: World,
    github: StandIn,
    registry: StandIn,
}

impl Keeper {
    pub(crate) fn new() -> Self {
        let (github, registry) = (StandIn::start(), StandIn::start());
        let mut keeper = Self { world: World::new(), github, registry };
        keeper.world.set("GITHUB_TOKEN", "stand-in-token");
        keeper.git("init -q");
        keeper.on(DAY, "init acme --first-party 'Acme Inc.' --owner acme").exits(0);
        for (from, to) in [
            ("https://api.github.com", keeper.github.url.as_str()),
            ("https://registry.npmjs.org", &keeper.registry.url),
            ("https://pypi.org", &keeper.registry.url),
            ("# issues = \"OWNER/REPOSITORY\"", "issues = \"acme/trust\""),
            ("copies = []", "copies = [\"npm/trust.json\", \"python/trust.json\"]"),
        ] {
            keeper.edit("list.toml", from, to);
        }
        keeper.github.publisher(SERVER, "2029-12-01");
        keeper.github.put(ISSUES, json!([]));
        keeper.release("2029-12-01");
        keeper
    }

    /// With pear-labs verified on `DAY`.
    fn promoted() -> Self {
        let keeper = Self::new();
        keeper.on(DAY, PROMOTE).exits(0);
        assert!(keeper.broken(DAY).is_empty());
        keeper
    }

    /// The package's only release. Its entry was edited much later.
    fn release(&self, day: &str) {
        let time =
            json!({"modified": "2040-01-01T00:00:00Z", "1.0.0": format!("{day}T00:00:00.000Z")});
        self.registry.put("/@pear%2fmcp", json!({"versions": {"1.0.0": {}}, "time": time}));
    }

    /// Runs `vetgate upkeep` on `day`. Single quotes in `line` keep words together.
    #[track_caller]
    fn on(&self, day: &str, line: &str) -> Outcome {
        let mut command = self.world.vetgate(&format!("upkeep --today {day}"));
        for (at, part) in line.split('\'').enumerate() {
            match at % 2 {
                0 => command.args(part.split_whitespace()),
                _ => command.arg(part),
            };
        }
        finish(&mut command)
    }

    /// The rules that do not pass on `day`.
    #[track_caller]
    fn broken(&self, day: &str) -> Vec<String> {
        let outcome = self.on(day, "lint --format json");
        let report = outcome.json();
        let rules = report["rules"].as_array().unwrap().iter().filter(|it| it["outcome"] != "pass");
        let rules: Vec<_> = rules.map(|it| it["rule"].as_str().unwrap().to_owned()).collect();
        outcome.exits(i32::from(!rules.is_empty()));
        rules
    }

    /// Publishes, and returns another machine that trusts the signer and has installed the bundle.
    fn subscriber(&self, day: &str) -> World {
        let said = self.on(day, "publish --yes").exits(0).stderr;
        let other = World::new();
        let mut add = other.vetgate("signers add keeper --yes");
        finish(add.arg(said.split('\'').nth_back(1).unwrap())).exits(0);
        self.install(&other, BUNDLE).exits(0);
        other
    }

    fn install(&self, other: &World, bundle: &str) -> Outcome {
        finish(other.vetgate("trust update --yes").arg(self.path(bundle)))
    }

    fn git(&self, line: &str) {
        finish(self.world.program("git").args(line.split_whitespace())).exits(0);
    }

    fn path(&self, file: &str) -> PathBuf {
        self.world.project.join(file)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn manifest(&self) -> Value {
        serde_json::from_str(&self.read("trust.json")).unwrap()
    }

    #[track_caller]
    fn edit(&self, file: &str, from: &str, to: &str) {
        edit(&self.path(file), from, to);
    }

    /// The rules that an edit breaks, once it is composed. The edit is then undone.
    #[track_caller]
    fn broken_by(&self, file: &str, from: &str, to: &str) -> Vec<String> {
        let before = self.read(file);
        self.edit(file, from, to);
        self.on(DAY, "compose").exits(0);
        let broken = self.broken(DAY);
        self.world.write(file, &before);
        self.on(DAY, "compose").exits(0);
        broken
    }
}

/// Has the list in the working folder ask stand-ins, at which pear-labs released its server today.
pub(crate) fn stand_in_for_pear_labs(world: &mut World) {
    let (stand_in, list) = (StandIn::start(), world.project.join("list.toml"));
    for host in ["https://api.github.com", "https://registry.npmjs.org", "https://pypi.org"] {
        edit(&list, host, &stand_in.url);
    }
    world.set("GITHUB_TOKEN", "stand-in-token");
    let now = jiff::Timestamp::now();
    stand_in.publisher(SERVER, &now.strftime("%F").to_string());
    stand_in.put("/@pear%2fmcp", json!({"versions": {"1.0.0": {}}, "time": {"1.0.0": now}}));
}

fn check(world: &World, repository: &str) -> Value {
    world.run(&format!("trust check {repository} --format json")).json()
}
