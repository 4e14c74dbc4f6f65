//! A real npm registry on loopback, and packages that `npm publish` puts there.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Background, World, finish, script, tools_after};

/// A world whose registry is Verdaccio.
pub(super) struct Market {
    _registry: Background,
    pub world: World,
}

impl Market {
    pub(super) fn open() -> Self {
        let mut world = World::new();
        let storage = world.home.join("verdaccio");
        std::fs::create_dir(&storage).unwrap();
        let tools = tools_after("need_verdaccio");
        let mut command = world.program(tools.join("node/bin/node"));
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/programs/verdaccio.cjs"));
        command.arg(tools.join("verdaccio")).arg(storage).stdout(Stdio::piped());
        let mut registry = Background(command.spawn().unwrap());
        let mut lines = BufReader::new(registry.0.stdout.as_mut().unwrap()).lines();
        let url = lines.find_map(|line| line.ok().filter(|it| it.starts_with("http:"))).unwrap();
        let login = format!("{}/:_authToken=dummy\n", url.trim_start_matches("http:"));
        world.write(world.home.join(".npmrc"), &login);
        world.set("npm_config_registry", url);
        world.set("npm_config_prefer_online", "true");
        Self { _registry: registry, world }
    }

    #[track_caller]
    pub(super) fn publish(&self, manifest: &Value, files: &[(&str, &str)]) {
        let folder = tempfile::tempdir_in(&self.world.home).unwrap();
        for (name, text) in [("package.json", manifest.to_string().as_str())].iter().chain(files) {
            self.world.write(folder.path().join(name), text);
        }
        finish(self.world.program("npm").arg("publish").current_dir(&folder)).exits(0);
    }

    /// The fixture server with `plan`, and with `code` after it.
    #[track_caller]
    pub(super) fn publish_server(
        &self,
        mut manifest: Value,
        plan: Value,
        code: &str,
        files: &[(&str, &str)],
    ) {
        manifest["bin"] = json!({ "serve": "server.js" });
        let source = format!("{}\n{code}\n", script(plan));
        self.publish(&manifest, &[&[("server.js", source.as_str())], files].concat());
    }

    #[track_caller]
    pub(super) fn unpublish(&self, release: &str) {
        finish(self.world.program("npm").args(["unpublish", "--force", release])).exits(0);
    }
}
