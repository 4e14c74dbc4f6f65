//! An HTTPS API on loopback, under a private authority, and real servers that call it.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use super::Stage;
use crate::harness::{Background, Client, client_program, conformance_tool};

pub(super) struct Api {
    pub port: u16,
    pub other_port: u16,
    pub exchange_port: u16,
    pub authority: PathBuf,
    folder: PathBuf,
    _process: Background,
}

impl Api {
    pub(super) fn start(stage: &Stage) -> Self {
        let (world, folder) = (&stage.world, stage.world.system.join("api"));
        let [signer, key] = [(); 2].map(|()| rcgen::KeyPair::generate().unwrap());
        let mut root = rcgen::CertificateParams::default();
        root.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        root.distinguished_name.push(rcgen::DnType::CommonName, "a private authority");
        let pem = root.self_signed(&signer).unwrap().pem();
        let authority = world.write(world.home.join("company/ca.pem"), &pem);
        let names = rcgen::CertificateParams::new(["localhost", "api.test"].map(String::from));
        let issued = names.unwrap().signed_by(&key, &rcgen::Issuer::new(root, signer)).unwrap();
        world.write(folder.join("cert.pem"), &issued.pem());
        world.write(folder.join("key.pem"), &key.serialize_pem());
        world.write(folder.join("log"), "");
        let script = world.write(folder.join("api.js"), include_str!("programs/api.js"));
        let mut command = world.program("node");
        command.arg(script).arg(&folder).stdout(Stdio::piped());
        let mut process = Background(command.spawn().unwrap());
        let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap();
        let [port, other_port, exchange_port] = serde_json::from_str(&line.unwrap()).unwrap();
        Self { port, other_port, exchange_port, authority, folder, _process: process }
    }

    pub(super) fn url(&self, path: &str) -> String {
        format!("https://localhost:{}{path}", self.port)
    }

    pub(super) fn log(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.folder.join("log")).unwrap();
        text.lines().flat_map(serde_json::from_str).collect()
    }

    /// The last request for `path`.
    pub(super) fn seen(&self, path: &str) -> Option<Value> {
        self.log().into_iter().rfind(|it| it["url"] == path)
    }

    pub(super) fn release(&self, name: &str) {
        std::fs::write(self.folder.join(name), "").unwrap();
    }

    /// The key that arrives when `tool` is called. The URL is `/issues`, unless `given` has one.
    #[track_caller]
    pub(super) fn key_from(&self, client: &mut Client, tool: &str, mut given: Value) -> String {
        given.as_object_mut().unwrap().entry("url").or_insert(json!(self.url("/issues")));
        let (before, text) = (self.log().len(), client.call_text(tool, given));
        let log = self.log();
        assert_eq!(log.len(), before + 1, "{text}\n{}", client.log());
        log[before]["key"].as_str().unwrap().to_owned()
    }

    pub(super) fn grant(&self, name: &str, rest: &str) -> String {
        let hosts = format!("hosts = ['localhost:{}']", self.port);
        format!("[[servers.demo.credentials]]\nname = '{name}'\n{hosts}\n{rest}\n")
    }
}

impl Stage {
    /// The start of an entry for a server on the TypeScript SDK, whose libraries lie elsewhere.
    pub(super) fn node_caller(&self, args: &str) -> String {
        self.world.write("code/caller.cjs", include_str!("programs/caller.cjs"));
        let link = self.world.project.join("node_modules");
        if !link.exists() {
            std::os::unix::fs::symlink(conformance_tool("conformance/node_modules"), link).unwrap();
        }
        format!(
            "command = 'node'\nargs = ['code/caller.cjs', {args}]\nsandbox.read = 'node_modules'"
        )
    }

    pub(super) fn python_caller(&self) -> String {
        self.world.write("code/caller.py", include_str!("programs/caller.py"));
        let python = client_program("python/bin/python");
        format!("command = {python:?}\nargs = ['code/caller.py']\nsandbox.open_files = 1024")
    }
}
