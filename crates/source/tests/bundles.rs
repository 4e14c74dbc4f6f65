//! Bundles that are malformed, too large, or aim outside their folder.
#![cfg(test)]

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;
use vetgate_model::fetch::{BundleRequest, FetchRequest};
use vetgate_source::{Start, Store};
use zip::write::SimpleFileOptions;

type Zip = zip::ZipWriter<Cursor<Vec<u8>>>;

fn manifest(config: Value) -> Value {
    json!({"name": "a", "version": "1", "server": {"type": "binary", "mcp_config": config}})
}

fn zipped(manifest: &Value, more: impl FnOnce(&mut Zip)) -> Vec<u8> {
    let mut zip = Zip::new(Cursor::default());
    add(&mut zip, "manifest.json", manifest.to_string().as_bytes());
    add(&mut zip, "bin/run", b"\0");
    more(&mut zip);
    zip.finish().unwrap().into_inner()
}

fn plain(more: impl FnOnce(&mut Zip)) -> Vec<u8> {
    zipped(&manifest(json!({"command": "bin/run"})), more)
}

fn add(zip: &mut Zip, name: &str, content: &[u8]) {
    if zip.start_file(name, SimpleFileOptions::default()).is_ok() {
        zip.write_all(content).unwrap();
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inner = |path: PathBuf| if path.is_dir() { files_under(&path) } else { vec![path] };
    paths.flat_map(inner).collect()
}

struct Stage(TempDir);

impl Stage {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn install(&self, archive: &[u8], settings: &[&str]) -> Result<Start, String> {
        let path = self.0.path().join("a.mcpb");
        fs::write(&path, archive).unwrap();
        let (location, store) =
            (path.display().to_string(), Store::new(self.0.path().join("store")));
        let settings = settings.iter().map(|key| (*key).to_owned()).collect();
        let request = FetchRequest::Bundle(BundleRequest { location, sha256: None, settings });
        let lock = store.resolve(&request, &|_| false, &|_| ()).map_err(|it| it.to_string())?;
        store.install(&lock, &[], &request, &|_| ()).map_err(|it| it.to_string())
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = std::process::Command::new("chmod").args(["-R", "u+w"]).arg(self.0.path()).status();
    }
}

#[track_caller]
fn assert_refused(archive: &[u8], words: &str) {
    let error = Stage::new().install(archive, &[]).unwrap_err();
    assert!(error.contains(words), "{error}");
}

#[test]
fn a_name_that_leaves_the_folder_or_repeats_another_is_refused() {
    let stage = Stage::new();
    let outside = stage.0.path().join("outside");
    for name in ["../a", "a/../../b", r"..\a", outside.to_str().unwrap()] {
        assert_refused(&plain(|zip| add(zip, name, b"x")), "leads out of it");
    }
    assert!(!outside.exists());
    for name in ["./bin/run", "bin/run/below", "bin"] {
        assert_refused(&plain(|zip| add(zip, name, b"x")), "takes the place of another");
    }
    let mut twice = plain(|zip| add(zip, "bin/ruN", b"x"));
    while let Some(at) = twice.windows(7).position(|it| it == b"bin/ruN") {
        twice[at + 6] = b'n';
    }
    assert_refused(&twice, "two entries of one name");
}

#[test]
fn what_is_too_large_too_deep_or_no_bundle_is_refused() {
    assert_refused(&plain(|zip| add(zip, "zeros", &vec![0; 33 << 20])), "100 times its size");
    assert_refused(&plain(|zip| add(zip, &["a"; 65].join("/"), b"")), "64 folders deep");
    assert_refused(b"not a zip", "cannot unpack");
    assert_refused(&zipped(&json!({"name": "a"}), |_| ()), "missing field `version`");
}

#[test]
fn links_and_bytecode_stay_behind_and_a_signature_block_does_no_harm() {
    let (stage, outside) = (Stage::new(), Stage::new());
    let mut archive = plain(|zip| {
        let target = outside.0.path().to_str().unwrap();
        zip.add_symlink("link", target, SimpleFileOptions::default()).unwrap();
        add(zip, "link/file", b"x");
        add(zip, "__pycache__/a.pyc", b"x");
        add(zip, "__PYCACHE__/a.pyc", b"x");
    });
    archive.extend(b"MCPB_SIG_V1\x03\0\0\0sigMCPB_SIG_END");
    let code = stage.install(&archive, &[]).unwrap().code_map().unwrap();
    let mut files = files_under(&code.root);
    files.sort();
    assert_eq!(files, ["bin/run", "link/file", "manifest.json"].map(|it| code.root.join(it)));
    assert_eq!(code.entries, [code.root.join("bin/run")]);
    assert!(files_under(outside.0.path()).is_empty());
}

#[test]
fn a_command_that_runs_code_from_elsewhere_is_refused() {
    for (command, first) in
        [("npx", "bin/run"), ("node", "../a.js"), ("node", "/a.js"), ("../node", "bin/run")]
    {
        let config = json!({"command": command, "args": [first]});
        assert_refused(&zipped(&manifest(config), |_| ()), "code that is not in it");
    }
}

#[test]
fn a_file_of_the_bundle_that_is_not_the_script_excuses_nothing() {
    for (command, args) in [
        ("node", &["-r", "bin/run", "/a.js"][..]),
        ("node", &["-r", "bin/run", "-r", "/a.js", "bin/run"]),
        ("node", &["--title", "bin/run", "/a.js"]),
        ("node", &["--eval=require('/a.js')", "bin/run"]),
        ("node", &["${__dirname}bin/run"]),
        ("node", &["${__dirname}/${user_config.a}"]),
        ("python", &["-mhttp.server", "bin/run"]),
        ("bash", &["--rcfile", "bin/run", "/a.sh"]),
    ] {
        let manifest = manifest(json!({"command": command, "args": args}));
        let archive = zipped(&manifest, |zip| add(zip, "${user_config.a}", b""));
        assert_refused(&archive, "code that is not in it");
    }
    let args =
        ["--no-warnings", "-r", "bin/run", "--title=${user_config.a}", "main.js", "-r", "/a"];
    let manifest = manifest(json!({"command": "node", "args": args}));
    let stage = Stage::new();
    let start = stage.install(&zipped(&manifest, |zip| add(zip, "main.js", b"")), &[]).unwrap();
    let code = start.code_map().unwrap();
    assert_eq!(code.entries, [code.root.join("main.js")]);
}

#[test]
fn a_long_default_is_not_filled_in_without_end() {
    let args = ["${user_config.a}".repeat(2000)];
    let mut manifest = manifest(json!({"command": "bin/run", "args": args}));
    manifest["user_config"] = json!({"a": {"default": "x".repeat(3000)}});
    assert_refused(&zipped(&manifest, |_| ()), "4 MiB of defaults");
}

#[test]
fn settings_defaults_and_this_platforms_override_fill_the_command() {
    let own = json!({
        "args": ["bin/run", "${user_config.dirs}", "${user_config.unset}", "-n=${user_config.n}"],
        "env": {"KEY": "${user_config.key}", "NONE": "${user_config.unset}", "AT": "${__dirname}${/}x"},
    });
    let overrides = json!({"linux": own, "darwin": own});
    let mut manifest = manifest(
        json!({"command": "${__dirname}/bin/run", "args": ["no"], "platform_overrides": overrides}),
    );
    manifest["user_config"] = json!({
        "dirs": {"multiple": true, "default": ["${HOME}/a", "${DESKTOP}"]},
        "key": {"required": true},
        "n": {"default": 30},
        "unset": {},
    });
    let (stage, archive) = (Stage::new(), zipped(&manifest, |_| ()));
    let start = stage.install(&archive, &["key"]).unwrap();
    let root = start.code_map().unwrap().root.display().to_string();
    let (args, env) = start.wired(&["--key=${HOME}".into()], Path::new("/h"));
    assert_eq!(args, [&*format!("{root}/bin/run"), "/h/a", "/h/Desktop", "-n=30"]);
    assert_eq!(json!(env), json!({"AT": format!("{root}/x"), "KEY": "${HOME}"}));
    for (keys, words) in
        [(&[][..], "--key=VALUE"), (&["key", "key"], "one value"), (&["x"], "no setting `x`")]
    {
        assert!(stage.install(&archive, keys).unwrap_err().contains(words), "{keys:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(8),
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_name_puts_a_file_outside_the_tree(
        parts in prop::collection::vec(prop::sample::select(vec!["a", "..", ".", "", "é", r"..\b"]), 0..4),
    ) {
        let (stage, name) = (Stage::new(), [&["top"], &parts[..], &["marked"]].concat().join("/"));
        let outcome = stage.install(&plain(|zip| add(zip, &name, b"x")), &[]);
        let mut marked = files_under(stage.0.path());
        marked.retain(|path| path.ends_with("marked"));
        prop_assert_eq!(outcome.is_err(), name.contains(".."));
        let root = outcome.map(|start| start.code_map().unwrap().root);
        prop_assert_eq!(marked.len(), usize::from(root.is_ok()));
        prop_assert!(marked.iter().all(|path| path.starts_with(root.as_ref().unwrap())));
    }
}
