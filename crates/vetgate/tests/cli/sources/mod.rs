//! Servers from git, images, bundles and the MCP registry. Every host here is on loopback.

mod bundles;
mod git;
mod identity;
mod images;
mod layers;
mod listings;
mod oci;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use vetgate_model::{Artifact, Target};
use vetgate_source::{Asked, Store};

use crate::harness::{Era, World};

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl World {
    /// Puts `script` first on this world's `PATH`.
    pub(crate) fn stand_in(&mut self, name: &str, script: &str) -> PathBuf {
        let path = self.write(self.home.join("bin").join(name), script);
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        self.set("PATH", format!("{}/bin:{}", self.home.display(), std::env::var("PATH").unwrap()));
        path
    }

    /// Declares the fixture as `demo`, from a bundle at a URL.
    pub(crate) fn add_from_bundle(&mut self) {
        let (archive, url) = (bundles::bundle("First."), &self.registry.url);
        let line = format!("add demo --from {url}/orchard.mcpb#sha256={}", sha256(&archive));
        self.registry.put("/orchard.mcpb", "application/zip", archive);
        self.set("DEMO_API_KEY", "hunter2hunter2");
        self.ok(&line);
    }

    /// Declares an image as `demo`. No engine can start it.
    pub(crate) fn add_from_image(&self) {
        self.ok(&format!("add demo -- docker run {}", oci::Image::saying("first").put_on(self)));
    }

    /// The arguments and variables that the fixture is started with through the gate.
    #[track_caller]
    fn started_with(&self, name: &str) -> Value {
        let mut client = self.connect(name, Era::Legacy);
        let report = client.control(json!({}));
        client.leave().exits(0);
        report
    }

    #[track_caller]
    fn instructions(&self, name: &str) -> Value {
        let mut client = self.connect(name, Era::Legacy);
        client.assert_echoes();
        client.greeting["instructions"].clone()
    }

    /// The project's only lock.
    fn lock(&self) -> vetgate_source::Lock {
        vetgate_source::Lock::read(&self.archived("locks")).unwrap().unwrap()
    }

    /// Where the code of `line` lies, as its review installed it.
    fn code_of(&self, line: &str) -> vetgate_source::CodeMap {
        let sheet = self.ok(&format!("review --format json --fail-on never -- {line}")).json();
        let artifact: Artifact =
            serde_json::from_value(sheet["subject"]["artifact"].clone()).unwrap();
        let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
        let target = vetgate_command::parse(&words).unwrap().target;
        let request = match &target {
            Target::Package(request) => Asked::from(request),
            Target::Fetched { request, .. } => Asked::from(request),
            other => panic!("{other:?}"),
        };
        let store = Store::new(self.state.join("store"));
        let lock = store.lock(artifact.lock().unwrap()).unwrap().unwrap();
        store.install(&lock, artifact.builds(), request, &|_| ()).unwrap().code_map().unwrap()
    }
}
