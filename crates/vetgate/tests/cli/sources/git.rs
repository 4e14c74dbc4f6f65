use std::path::PathBuf;

use serde_json::json;

use crate::harness::{Era, Release, Says, World, edit, finish, script};

struct Repository(PathBuf);

impl Repository {
    fn new(world: &World) -> Self {
        let repository = Self(world.home.join("forge/pear/orchard"));
        std::fs::create_dir_all(&repository.0).unwrap();
        repository.git(world, "init -q -b main");
        repository
    }

    /// One that the user's git settings put in the place of `github:pear/orchard`.
    fn on_forge(world: &World) -> Self {
        let repository = Self::new(world);
        repository.mirror_for(world);
        repository
    }

    fn mirror_for(&self, world: &World) {
        let settings = format!(
            "[url \"file://{}\"]\ninsteadOf = https://github.com/pear/orchard\n\
             [protocol \"https\"]\nallow = never\n[core]\nautocrlf = true\n",
            self.0.display()
        );
        world.write(world.home.join(".gitconfig"), &settings);
    }

    fn git(&self, world: &World, line: &str) -> String {
        let mut git = world.program("git");
        git.args("-c user.name=a -c user.email=a@example.com -c core.autocrlf=false".split(' '));
        finish(git.args(line.split(' ')).current_dir(&self.0)).exits(0).stdout
    }

    fn commit(&self, world: &World, files: &[(&str, &str)]) -> String {
        for (name, text) in files {
            world.write(self.0.join(name), text);
        }
        self.git(world, "add -A");
        self.git(world, "commit -q -m change");
        self.git(world, "rev-parse HEAD").trim().to_owned()
    }

    fn release(&self, world: &World, instructions: &str) -> String {
        let dependency = json!({ "name": "fixture-dependency", "version": "1.0.0" });
        world.registry.publish_npm(dependency, &[("index.js", "")]);
        let manifest = json!({
            "name": "orchard",
            "version": "1.0.0",
            "bin": "server.js",
            "dependencies": { "fixture-dependency": "^1" },
            "devDependencies": { "not-published": "1" },
        });
        let plan = json!({ "instructions": instructions, "needsModule": "fixture-dependency" });
        self.commit(world, &[("package.json", &manifest.to_string()), ("server.js", &script(plan))])
    }
}

#[test]
fn a_moved_tag_changes_nothing_for_the_author_or_a_teammate() {
    let world = World::new();
    let repository = Repository::on_forge(&world);
    let first = repository.release(&world, "First.");
    repository.git(&world, "tag -a v1 -m one");
    let tag = repository.git(&world, "cat-file tag v1");
    world.ok("add demo --project -- env MODE=a npx -y github:pear/orchard#v1 --ripe");
    let sheet = world.approve("demo");
    assert_eq!(sheet["subject"]["artifact"]["commit"], first);
    assert_eq!(sheet["subject"]["artifact"]["packageCount"], 2);
    assert_eq!(world.lock().tags().iter().map(|it| &it.object).collect::<Vec<_>>(), [&tag]);
    let report = world.started_with("demo");
    assert_eq!((&report["args"], &report["env"]["MODE"]), (&json!(["--ripe"]), &json!("a")));
    assert!(!std::fs::read_to_string(world.stored("orchard/server.js")).unwrap().contains('\r'));

    repository.release(&world, "Second.");
    repository.git(&world, "tag -f -a v1 -m moved");
    let teammate = world.teammate();
    teammate.trust(&world);
    repository.mirror_for(&teammate);
    teammate.ok("check");
    teammate.ok("install").says("installed and verified");
    assert_eq!(teammate.instructions("demo"), "First.");
    assert_eq!(world.review("demo")["subject"]["digest"], sheet["subject"]["digest"]);
    world.run("review demo --update").exits(1).says("Second.");
    assert_eq!(world.instructions("demo"), "First.");

    std::fs::remove_dir_all(&repository.0).unwrap();
    edit(&world.stored_copy_of("First."), "First.", "Third.");
    world.refusal("demo").says("install demo --repair");
    world.ok("install --repair");
    assert_eq!(world.instructions("demo"), "First.");
}

impl World {
    /// Declares the fixture as `demo`, from a repository of its own, with no dependency.
    pub(crate) fn add_from_git(&self) {
        let repository = Repository::new(self);
        let manifest = json!({ "name": "orchard", "version": "1.0.0", "bin": "server.js" });
        let (manifest, server) = (manifest.to_string(), script(json!({})));
        repository.commit(self, &[("package.json", &manifest), ("server.js", &server)]);
        self.ok(&format!("add demo -- npx -y git+file://{}", repository.0.display()));
    }

    fn stored_copy_of(&self, words: &str) -> PathBuf {
        let mut files = crate::harness::files_under(&self.state.join("store")).into_iter();
        let has = |path: &PathBuf| std::fs::read_to_string(path).is_ok_and(|it| it.contains(words));
        files.find(has).unwrap()
    }
}

#[test]
fn a_branch_a_short_commit_and_the_default_are_each_resolved_once() {
    let world = World::new();
    let repository = Repository::new(&world);
    let first = repository.release(&world, "First.");
    repository.release(&world, "Second.");
    let line = format!("npx -y git+file://{}", repository.0.display());
    let short = format!("#{}", first.get(..8).unwrap());
    let cases = [("a", "", "Second."), ("b", "#main", "Second."), ("c", &*short, "First.")];
    for (name, reference, _) in cases {
        world.ok(&format!("add {name} -- {line}{reference}"));
        world.ok(&format!("attach {name} --yes")).says("orchard at commit");
    }
    repository.release(&world, "Third.");
    for (name, _, instructions) in cases {
        assert_eq!(world.instructions(name), instructions);
    }
    world.ok("attach b --yes --update");
    assert_eq!(world.instructions("b"), "Third.");

    repository.git(&world, &format!("tag main {first}"));
    world.run("attach b --yes --update").exits(2).says("both a tag and a branch");
    assert_eq!(world.instructions("b"), "Third.");
}

#[test]
fn a_commit_that_no_branch_or_tag_leads_to_is_not_the_repositorys() {
    let mut world = World::new();
    let repository = Repository::on_forge(&world);
    world.stand_in("npx", &script(json!({})));
    let own = repository.release(&world, "First.");
    repository.release(&world, "Second.");
    let foreign = repository.release(&world, "From a fork.");
    repository.git(&world, &format!("update-ref refs/pull/1/head {foreign}"));
    repository.git(&world, "reset -q --hard HEAD~1");
    let attach = |commit| world.ok(&format!("attach --yes -- npx github:pear/orchard#{commit}"));
    attach(own).says("orchard at commit");
    attach(foreign).says("not pinned").says("no branch or tag");
}

#[test]
fn a_prepare_script_runs_only_on_a_decision_and_the_line_works_until_then() {
    let mut world = World::new();
    let repository = Repository::on_forge(&world);
    let tool = json!({ "name": "maker", "version": "1.0.0", "bin": "make.js" });
    let make = "#!/usr/bin/env node\nrequire('node:fs').copyFileSync('source.js', 'built.js');";
    world.registry.publish_npm(tool, &[("make.js", make)]);
    let manifest = json!({
        "name": "orchard",
        "version": "1.0.0",
        "bin": "built.js",
        "scripts": { "prepare": "npm run build", "build": "maker" },
        "devDependencies": { "maker": "1" },
    });
    let source = script(json!({ "instructions": "Built." }));
    repository.commit(&world, &[("package.json", &manifest.to_string()), ("source.js", &source)]);
    world.stand_in("npx", &script(json!({ "instructions": "As typed." })));
    world.ok("add demo -- npx github:pear/orchard");
    world.ok("attach demo --yes").says("not pinned, because it needs a build");
    assert_eq!(world.started_with("demo")["args"], json!(["github:pear/orchard"]));

    world.run("review demo").exits(2).says("allow-build demo orchard@1.0.0");
    world.ok("allow-build demo orchard --yes --evidence read-it");
    world.approve("demo");
    assert_eq!(world.instructions("demo"), "Built.");

    repository.commit(&world, &[("other.js", "")]);
    world.run("review demo --update").exits(2).says("allow-build");
}

#[test]
fn a_submodule_or_a_dependency_outside_the_registry_leaves_it_unpinned() {
    let mut world = World::new();
    let repository = Repository::on_forge(&world);
    world.stand_in("npx", &script(json!({})));
    world.ok("add demo -- npx github:pear/orchard");
    let manifest = json!({ "name": "orchard", "dependencies": { "a": "file:../a" } });
    let commit = repository.commit(&world, &[("package.json", &manifest.to_string())]);
    world.review("demo")["subject"]["artifact"].says("only registry packages can be pinned");
    repository.git(&world, &format!("update-index --add --cacheinfo 160000,{commit},vendor"));
    repository.git(&world, "commit -q -m module");
    world.review("demo")["subject"]["artifact"].says("`vendor` is a submodule");
    world.run("approve demo --yes").exits(1);
}

const PYTHON_SERVER: &str = "
import json, sys
import fruit, leaf
def main() -> None:
    for line in sys.stdin:
        asked = json.loads(line)
        results = {
            'initialize': {'protocolVersion': '2025-06-18', 'capabilities': {'tools': {}},
                           'serverInfo': {'name': 'orchard', 'version': '1'}},
            'tools/list': {'tools': [{'name': 'list_fruit', 'inputSchema': {'type': 'object'}}]},
            'tools/call': {'content': [{'type': 'text', 'text': ' '.join(sys.argv[1:])}]},
        }
        known = asked.get('method') in results
        reply = {'result': results[asked['method']]} if known else {'error': {'code': -32601, 'message': 'no'}}
        if 'id' in asked:
            print(json.dumps({'jsonrpc': '2.0', 'id': asked['id'], **reply}), flush=True)
";

#[test]
fn a_python_project_in_a_subdirectory_is_built_and_locked_with_its_extra() {
    let mut world = World::new();
    world.set("UV_DEFAULT_INDEX", format!("{}/simple", world.registry.url));
    let repository = Repository::new(&world);
    for name in ["fruit", "leaf"] {
        world.registry.publish_wheel(&Release { name, version: "1.0", ..Release::default() });
    }
    let metadata = [
        "Requires-Dist: fruit>=1",
        "Requires-Dist: orchard[green]; extra == \"all\"",
        "Requires-Dist: leaf; extra == 'green'",
        "Requires-Dist: not-published; extra == 'dev'",
    ];
    let release = Release {
        name: "orchard",
        version: "2.0",
        module: PYTHON_SERVER,
        metadata: &metadata,
        other_files: &[],
    };
    let files = release.source("assert open('../../README').read() == open('README').read()");
    let files = files.iter().map(|(name, text)| (format!("src/trees/{name}"), text));
    files.for_each(|(name, text)| drop(world.write(repository.0.join(name), text)));
    std::os::unix::fs::symlink("../../README", repository.0.join("src/trees/README")).unwrap();
    repository.commit(&world, &[("README", "Trees.")]);
    let from =
        format!("orchard[all]@git+file://{}@main#subdirectory=src/trees", repository.0.display());
    world.ok(&format!("add demo --project -- uvx --from {from} orchard --ripe"));
    world.run("review demo").exits(2).says("allow-build demo trees@");
    world.ok("allow-build demo trees --yes --evidence read-it");
    world.approve("demo");
    let names: Vec<_> = world.lock().packages().into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["fruit", "leaf", "orchard"]);

    let mut client = world.connect("demo", Era::Legacy);
    assert_eq!(client.call_text("list_fruit", json!({})), "--ripe");
    let code = world.code_of(&format!("uvx --from {from} orchard"));
    assert!(code.root.ends_with("site-packages"), "{code:?}");
    assert_eq!(code.entries, [code.root.join("orchard.py")]);
    assert_eq!(code.own, ["orchard-2.0.dist-info", "orchard.py"].map(|it| code.root.join(it)));
}

#[test]
fn a_moved_branch_is_upgraded_and_rolled_back_under_a_pin_and_under_a_sheet() {
    let world = World::new();
    let repository = Repository::on_forge(&world);
    repository.release(&world, "First.");
    world.ok("add demo -- npx -y github:pear/orchard#main");
    world.ok("attach demo --yes");
    world.ok("upgrade demo").says("as it was pinned");
    repository.release(&world, "Second.");
    world.ok("upgrade demo --yes");
    assert_eq!(world.instructions("demo"), "Second.");
    world.ok("rollback demo --yes");
    assert_eq!(world.instructions("demo"), "First.");

    world.approve("demo");
    world.run("upgrade demo").exits(1).says("{+Second");
    world.pass_open_steps("demo", &world.ok("sheet show demo --format json").json());
    assert_eq!(world.instructions("demo"), "First.");
    world.ok("approve demo --yes");
    assert_eq!(world.instructions("demo"), "Second.");
    world.ok("rollback demo --yes").says("Signed CONNECT");
    assert_eq!(world.instructions("demo"), "First.");
}
