use std::path::Path;
use std::process::Command;

use super::{World, tools_after};

impl World {
    /// A script of `programs` that drives Chromium, whose path is its first argument.
    pub(crate) fn browser(&self, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/programs");
        let chromium = vetgate_files::find_program("chromium", &std::env::var_os("PATH").unwrap());
        let modules = tools_after("need_browser").join("browser/node_modules");
        let mut node = self.program("node");
        node.arg(programs.join(script)).arg(chromium.unwrap()).env("NODE_PATH", modules);
        node
    }
}
