use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{World, finish};

static MODULES: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let script = "source scripts/setup && need_browser";
    finish(Command::new("bash").args(["-c", script]).current_dir(root)).exits(0);
    root.join(".tools/browser/node_modules")
});

impl World {
    /// A script of `programs` that drives Chromium, whose path is its first argument.
    pub(crate) fn browser(&self, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/programs");
        let chromium = vetgate_files::find_program("chromium", &std::env::var_os("PATH").unwrap());
        let mut node = self.program("node");
        node.arg(programs.join(script)).arg(chromium.unwrap()).env("NODE_PATH", &*MODULES);
        node
    }
}
