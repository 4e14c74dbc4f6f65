//! The programs that `scripts/setup` keeps under `.tools`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::finish;

/// The `.tools` folder, once the function `need` of `scripts/setup` has run.
pub(crate) fn tools_after(need: &'static str) -> PathBuf {
    static MET: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let mut met = MET.lock().unwrap_or_else(PoisonError::into_inner);
    if !met.contains(need) {
        let script = format!("source scripts/setup && {need}");
        finish(Command::new("bash").args(["-c", &script]).current_dir(root)).exits(0);
        met.insert(need);
    }
    root.join(".tools")
}

/// A file of the MCP clients.
pub(crate) fn client_program(path: &str) -> PathBuf {
    tools_after("need_clients").join("clients").join(path)
}

/// A file of the conformance suite, or of the Node that runs it.
pub(crate) fn conformance_tool(path: &str) -> PathBuf {
    tools_after("need_conformance").join(path)
}
