//! After an approval, whatever is not what was graded is refused, and the cause is named.

use std::fs;

use serde_json::json;

use crate::harness::{Client, Era, PACKAGE, Says, World, edit, finish, script};

#[test]
fn one_byte_changed_in_a_dependency_is_refused_until_a_repair() {
    let world = World::approved_package();
    world.assert_admits("demo");
    let file = world.stored("fixture-dependency/index.js");
    let modified = file.metadata().unwrap().modified().unwrap();
    edit(&file, "= 1", "= 2");
    fs::File::open(&file).unwrap().set_modified(modified).unwrap();
    world.refusal("demo").says("changed:").says("fixture-dependency/index.js").says("--repair");
    world.ok("status").says("tampered");
    world.ok("install --repair");
    world.assert_admits("demo");
}

#[test]
fn another_version_argument_or_variable_is_refused() {
    let world = World::approved_package();
    world.publish("1.1.0", json!({}));
    let cases = [
        ("", "@1.1.0", "the version changed from fixture-server@1.0.0 to fixture-server@1.1.0"),
        ("", "@1.0.0 --write", "arguments changed from none to `--write`"),
        ("--env NODE_OPTIONS=--no-warnings", "@1.0.0", "the variable NODE_OPTIONS was added"),
    ];
    for (flags, rest, cause) in cases {
        world.ok(&format!("add demo {flags} -- npx -y {PACKAGE}{rest}"));
        world.refusal("demo").says(cause).says("vetgate review demo");
        world.run("attach demo --yes").exits(1).says(cause);
        world.run("check").exits(1).says(cause);
    }
    world.ok(&format!("add demo -- npx -y {PACKAGE}@1.0.0"));
    world.assert_admits("demo");
}

#[test]
fn a_new_name_does_not_escape_the_sheet() {
    let world = World::approved_package();
    edit(&world.project.join("vetgate.toml"), "servers.demo", "servers.renamed");
    world.assert_admits("renamed");
    for flags in ["--project", "--user"] {
        world.ok(&format!("add other {flags} -- npx -y {PACKAGE}@1.0.0 --write"));
        world.refusal("other").says("not what its CONNECT sheet graded").says("--write");
        world.run("attach other --yes").exits(1);
    }
    world.refusal(&format!("--name third -- bunx {PACKAGE}@1.0.0 --read")).says("--read");
}

#[test]
fn a_loader_variable_from_the_client_does_not_reach_the_server() {
    let mut world = World::approved();
    world.set("NODE_OPTIONS", "--no-warnings");
    let mut client = world.connect("demo", Era::Legacy);
    assert_eq!(client.control(json!({}))["env"].get("NODE_OPTIONS"), None);
    client.leave().exits(0).says("is not given NODE_OPTIONS");
}

#[test]
fn changed_local_code_is_refused() {
    let world = World::approved();
    edit(&world.project.join("demo/server.js"), "told to exit", "told to stop");
    world.refusal("demo").says("the code changed");
}

#[test]
fn an_edited_or_unsigned_sheet_is_refused() {
    let world = World::approved();
    let sheet = world.archived("sheets");
    edit(&sheet, "The notes tool.", "The other tool.");
    world.refusal("demo").says("edited after it was signed");
    world.run("sheet verify").exits(1).says("edited after it was signed");
    fs::remove_file(sheet.with_extension("json.sig")).unwrap();
    world.refusal("demo").says("has no signature");
    fs::remove_file(sheet).unwrap();
    world.refusal("demo").says("approved here before");
}

#[test]
fn a_signer_counts_only_while_the_user_trusts_it() {
    let author = World::approved();
    let world = author.teammate();
    world.refusal("demo").says("not a trusted signer").says("vetgate signers add");
    world.trust(&author);
    world.assert_admits("demo");
    world.ok("signers remove colleague");
    world.refusal("demo").says("not a trusted signer");
}

#[test]
fn a_project_cannot_name_its_own_signer() {
    let author = World::approved();
    let signers = fs::read_to_string(author.state.join("allowed_signers")).unwrap();
    for place in ["allowed_signers", ".vetgate/allowed_signers"] {
        let world = author.teammate();
        world.write(place, &signers);
        world.refusal("demo").says("a project cannot name its own signers");
        world.run("check").exits(1).says("a project cannot name its own signers");
    }
}

#[test]
fn an_unattended_gate_takes_only_a_sheet_and_exits_otherwise() {
    let world = World::attached(json!({}));
    let ending = Client::start(world.vetgate("run demo --unattended"), Era::Legacy).ending();
    assert_eq!(ending.stdout, "");
    ending.exits(1).says("approval is required").never_says("fixture started");
    world.approve("demo");
    world.assert_admits("demo --unattended");
}

#[test]
fn attaching_tampered_code_is_refused_with_one_way_to_restore_it() {
    let world = World::new();
    world.publish("1.0.0", json!({}));
    world.ok("add demo -- npx -y fixture-server");
    world.review("demo");
    edit(&world.stored("fixture-dependency/index.js"), "= 1", "= 2");
    let refusal = world.run("attach demo --yes").exits(1);
    refusal.says("vetgate install demo --repair");
    assert_eq!(refusal.text().matches("--repair").count(), 1);
}

#[test]
fn a_checkout_counts_as_code_unless_it_lies_where_a_version_manager_does() {
    for (folder, counts) in [(".nvm", false), ("copy/.nvm", true)] {
        let world = World::new();
        let root = world.home.join(folder);
        let tracked = world.write(root.join("nvm.sh"), "first");
        for words in [["init", "-q"], ["add", "."]] {
            finish(world.program("git").args(words).current_dir(&root)).exits(0);
        }
        let server = world.write(root.join("versions/server.js"), &script(json!({})));
        world.ok(&format!("add demo -- node {}", server.display()));
        world.ok("attach demo --yes");
        edit(&tracked, "first", "second");
        world.run("status demo").says(if counts { "held" } else { "pinned" });
    }
}
