//! A file of a later version is refused with the way out, and left as it is.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::catalog::{FORMATS, Later, version_at};
use super::{Restored, generations, matching};
use crate::harness::{Era, Says, finish};

/// Raises the version, adds a key where the format has room for one, and signs the file again.
fn make_later(it: &Restored, path: &Path) {
    if path.extension().is_some_and(|it| it == "db") {
        return it.world.run_sql(path, "UPDATE counters SET number = 9 WHERE name = 'schema'");
    }
    let mut bytes = fs::read(path).unwrap();
    let place = version_at(&bytes).unwrap();
    let is_json = path.extension().is_some_and(|it| it == "json");
    bytes.splice(place, if is_json { r#"9, "novelty": true"# } else { "9" }.bytes());
    fs::write(path, &bytes).unwrap();
    let signature = path.with_added_extension("sig");
    if signature.exists() {
        let key = it.world.home.join("key");
        if !key.exists() {
            let mut create = it.world.program("ssh-keygen");
            finish(create.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&key)).exits(0);
            it.world.ok("signers add successor ../home/key.pub --yes");
        }
        fs::remove_file(signature).unwrap();
        let mut sign = it.world.program("ssh-keygen");
        finish(sign.args(["-Y", "sign", "-n", "vetgate", "-f"]).arg(key).arg(path)).exits(0);
    }
}

fn with_later(pattern: &str) -> (Restored, Vec<(PathBuf, Vec<u8>)>) {
    let it = Restored::new(generations().pop().unwrap());
    let aside = matching(&it.samples, pattern).into_iter();
    let files: Vec<_> = aside.map(|sample| it.put(&sample)).collect();
    files.iter().for_each(|path| make_later(&it, path));
    let files = files.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect();
    (it, files)
}

#[track_caller]
fn assert_unharmed(files: &[(PathBuf, Vec<u8>)]) {
    assert!(!files.is_empty());
    for (path, bytes) in files {
        assert!(fs::read(path).is_ok_and(|it| it == *bytes), "{} was changed", path.display());
    }
}

#[test]
fn commands_refuse_a_later_version_and_leave_it() {
    for format in FORMATS {
        let Later::Refused(commands) = format.later else { continue };
        let (it, files) = with_later(format.samples[0]);
        for command in commands {
            it.world.run(command).says("upgrade vetgate");
            assert_unharmed(&files);
        }
    }
}

#[test]
fn a_gate_writes_over_no_later_version() {
    for (pattern, name) in [
        ("home/vetgate/denials/*", "notes"),
        ("home/vetgate/withheld/*", "ledger"),
        ("home/vetgate/pending/*", "ledger"),
        ("home/vetgate/audit/*", "ledger"),
        ("home/vetgate/retention/*", "ledger"),
    ] {
        let (mut it, files) = with_later(pattern);
        it.world.set("SAMPLE_DRIFT", "1");
        let mut client = it.world.connect(name, Era::Legacy);
        client.call("read_file", json!({ "path": it.root.join("list/list.toml") }));
        client.call("delete_note", json!({ "id": "third" }));
        client.leave().exits(0);
        assert_unharmed(&files);
    }
}

#[test]
fn a_later_stop_still_stops() {
    let (it, files) = with_later("home/vetgate/stopped.json");
    it.world.connect("ledger", Era::Legacy).refused_call("read_file").says("has been stopped");
    assert_unharmed(&files);
}

#[test]
fn a_later_cache_or_mark_stops_nothing() {
    for format in FORMATS {
        let Later::Replaced(command, words) = format.later else { continue };
        with_later(format.samples[0]).0.world.run(command).says(words).never_says("version");
    }
}
