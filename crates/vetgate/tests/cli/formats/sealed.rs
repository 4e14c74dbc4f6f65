//! Secrets that are sealed under keys in the system keyring. Those keys are among the samples.

use std::fs::File;

use serde_json::json;

use super::Restored;
use crate::harness::{Says, finish, script};
use crate::login_setup::desktop;

/// It starts only if it is given the secret that was kept.
const NEEDS_THE_SECRET: &str = "
[servers.demo]
command = ['node', 'demo.js']
sandbox = true
[[servers.demo.credentials]]
name = 'NOTES_KEY'
hosts = ['notes.example']
inject = true
from_keyring = 'notes-key'
";

#[test]
fn a_kept_secret_a_moved_one_and_a_login_open_with_their_keys() {
    for mut it in Restored::of_each_generation() {
        let (home, items) = (it.root.join("sealed"), it.json("sealed/keyring-items.json"));
        let (_desktop, world) = (desktop(&mut it.world), &mut it.world);
        (world.project, world.state) = (home.clone(), home.join("vetgate"));
        world.set("HOME", &home);
        world.set("VETGATE_HOME", home.join("vetgate"));
        world.configure(NEEDS_THE_SECRET);
        let demand = "if (process.env.NOTES_KEY !== 'dummy-secret') process.exit(1);";
        world.write("demo.js", &(script(json!({})) + demand));
        world.run("attach demo --yes").exits(2).says("the keyring does not give its key");

        for (name, key) in items.as_object().unwrap() {
            let key = File::open(world.write("key", key.as_str().unwrap())).unwrap();
            let mut store = world.program("secret-tool");
            store.args(["store", "--label=vetgate login", "service", "vetgate", "login", name]);
            assert!(store.stdin(key).status().unwrap().success());
        }
        world.ok("attach demo --yes");
        // Only the sealed part says that there is nowhere to revoke them, so nothing is sent.
        world.ok("logout site").says("offers no way to revoke");
        world.ok("unprotect --yes");
        world.ok("secret remove notes-key");
        let search = ["search", "--all", "service", "vetgate"];
        finish(world.program("secret-tool").args(search)).never_says("secret = ");
        let entry = it.json("sealed/.cursor/mcp.json")["mcpServers"]["wrapped"].take();
        assert_eq!(entry["env"], json!({ "API_KEY": "dummy-key-7Hq2" }));
    }
}
