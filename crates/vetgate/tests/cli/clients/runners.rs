//! vetgate as `uvx` and `npx` start it: from a cache, with their own folders first on `PATH`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;

use super::*;
use crate::harness::{Outcome, Says, VETGATE, edit, script};

const UVX: &str = "uv/archive-v0/Zk1/bin";
const NPX: &str = "_npx/9c/node_modules/vetgate-linux-x64/bin";

struct Cache {
    _root: TempDir,
    program: PathBuf,
}

impl Cache {
    fn new(folder: &str) -> Self {
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let program = root.path().join(folder).join("vetgate");
        fs::create_dir_all(program.parent().unwrap()).unwrap();
        fs::hard_link(VETGATE, &program).unwrap();
        Self { _root: root, program }
    }

    /// With a `node` of the runner's own in front, which starts nothing.
    fn run(&self, world: &World, line: &str) -> Outcome {
        let node = world.write("node_modules/.bin/node", "#!/bin/sh\nexit 9\n");
        fs::set_permissions(&node, fs::Permissions::from_mode(0o755)).unwrap();
        let [own, added] = [&self.program, &node].map(|it| it.parent().unwrap().display());
        let path = format!("{own}:{added}:{}", std::env::var("PATH").unwrap());
        finish(world.program(&self.program).args(line.split(' ')).env("PATH", path))
    }
}

#[test]
fn entries_outlast_the_cache_and_a_later_protect_renews_the_copy() {
    let (world, cache) = (world(), Cache::new(UVX));
    let local = world.write("local.js", &script(json!({})));
    let file = world.servers(CURSOR, json!({ "own": { "command": "node", "args": [local] } }));
    let copy = world.state.join("bin/vetgate");
    cache.run(&world, "protect --dry-run").exits(0).says("~/vetgate/bin/vetgate");
    assert!(!copy.exists());

    cache.run(&world, "protect --yes").exits(0).says("is copied");
    assert_eq!(entry(&file, "own")["command"], json!(copy));
    cache.run(&world, "protect --yes").exits(0).says("Nothing to change");

    fs::write(&copy, "an older release").unwrap();
    cache.run(&world, "protect --yes").exits(0).says("is copied");
    drop(cache);
    assert_serves(world.start_entry(&file, "own"));

    world.ok("protect --yes");
    assert_eq!(entry(&file, "own")["command"], VETGATE, "an installed vetgate takes over");
}

#[test]
fn a_shared_file_is_not_promised_the_runners_vetgate() {
    let (world, cache) = (world(), Cache::new(NPX));
    world.make_repository();
    let file = world.servers(world.project.join(".mcp.json"), json!({ "demo": packaged("") }));
    let outcome = cache.run(&world, "protect --yes --no-attach").exits(0);
    assert_eq!(entry(&file, "demo")["command"], "vetgate");
    if vetgate_files::find_program("vetgate", &vetgate_files::search_path()).is_none() {
        outcome.says("install vetgate");
    }
    assert!(!world.state.join("bin").exists());
}

#[test]
fn status_tells_of_an_entry_whose_vetgate_is_in_a_cache_or_gone() {
    let (world, cache) = (world(), Cache::new(NPX));
    let file = world.servers(CURSOR, json!({ "demo": packaged("") }));
    let row = || world.ok("status --offline --format json").json()["servers"][0].take();
    world.ok("protect --yes");
    let cached = cache.program.display().to_string();

    edit(&file, VETGATE, &cached);
    assert_eq!([&row()["admitted"], &row()["next"]], [&json!(true), &json!("vetgate protect")]);
    world.ok("status --offline").says("in a cache");
    world.ok("protect --yes");
    assert_eq!(entry(&file, "demo")["command"], VETGATE);

    edit(&file, VETGATE, &cached);
    drop(cache);
    let gone = row();
    assert_eq!([&gone["state"], &gone["next"]], ["broken", "vetgate protect"]);
    assert_eq!(gone["admitted"], false);
    world.ok("status --offline").says("is gone");
    world.ok("protect --yes");
    assert_eq!([&row()["admitted"], &row()["next"]], [&json!(true), &Value::Null]);
}

#[test]
fn status_tells_the_same_of_an_entry_that_names_a_declared_server() {
    let world = world();
    world.ok(&format!("add demo -- npx -y {PACKAGE}"));
    world.servers(
        CURSOR,
        json!({ "any": { "command": "/moved/vetgate", "args": ["run", "demo"] } }),
    );
    assert_eq!(world.ok("status --offline --format json").json()["servers"][0]["state"], "broken");
}
