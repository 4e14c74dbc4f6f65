//! What the digest of local code covers.
#![expect(clippy::unwrap_used, reason = "these are tests")]

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use vetgate_files::{RealPath, git_in};
use vetgate_model::{ArtifactKind, Digest, LocalCommand};
use vetgate_source::{LocalCode, SourceError, inspect_local, start_unpinned};

const CODE: [&str; 4] = ["server.js", "lib/tools.js", "dist/index.js", "dist/deep/tools.js"];
const SETTINGS: [&str; 4] =
    ["vetgate.toml", ".mcp.json", ".vetgate/sheet.json", "a/.cursor/mcp.json"];

fn write(root: &Path, name: &str, text: &str) {
    fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
    fs::write(root.join(name), text).unwrap();
}

fn project() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), ".gitignore", "dist\n.env\n");
    for name in CODE.iter().chain(&SETTINGS).chain(&[".env"]) {
        write(root.path(), name, "1");
    }
    git_in(root.path(), &["init", "-q"]).unwrap();
    git_in(root.path(), &["add", "."]).unwrap();
    root
}

fn inspect(root: &Path, interpreter: &[&str], code: &str) -> Result<LocalCode, SourceError> {
    let interpreter = interpreter.iter().map(|word| (*word).to_owned()).collect();
    inspect_local(&LocalCommand { interpreter, code: code.to_owned() }, root, false)
}

fn digest(root: &Path, code: &str) -> Digest {
    inspect(root, &["node"], code).unwrap().artifact.digest
}

#[test]
fn source_and_built_files_count_but_settings_and_place_do_not() {
    let (one, other) = (project(), project());
    let first = digest(one.path(), "dist/index.js");
    for name in SETTINGS.iter().chain(&["untracked.js", "dist/server.log"]) {
        write(other.path(), name, "2");
    }
    assert_eq!(digest(other.path(), "dist/index.js"), first);
    assert_ne!(digest(one.path(), "server.js"), digest(one.path(), "lib/tools.js"));
    for name in CODE {
        write(one.path(), name, "2");
        assert_ne!(digest(one.path(), "dist/index.js"), first, "{name}");
        write(one.path(), name, "1");
    }
    fs::remove_file(one.path().join("lib/tools.js")).unwrap();
    assert_ne!(digest(one.path(), "dist/index.js"), first);
}

#[test]
fn the_sandbox_is_granted_code_but_no_hidden_file() {
    let folder = project();
    let root = folder.path().real_path().unwrap();
    let reads = inspect(&root, &["node"], "server.js").unwrap().start.reads;
    let is_granted = |name: &str| reads.iter().any(|path| root.join(name).starts_with(path));
    assert!(CODE.into_iter().all(is_granted));
    assert!(![".env", ".git", ".mcp.json", "vetgate.toml"].into_iter().any(is_granted));
    assert!(reads.iter().all(|path| path.is_absolute() && path.exists()));
}

#[test]
fn an_interpreter_inside_the_project_is_code() {
    let root = project();
    let digests = ["1", "2"].map(|text| {
        write(root.path(), "tools/node", text);
        inspect(root.path(), &["tools/node"], "server.js").unwrap().artifact.digest
    });
    assert_ne!(digests[0], digests[1]);
}

#[test]
fn a_lone_script_starts_with_the_real_interpreter_of_its_first_line() {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), "serve", "#!/usr/bin/env python3\nprint('pear')");
    let LocalCode { artifact, start, .. } = inspect(root.path(), &[], "./serve").unwrap();
    assert!(matches!(artifact.kind, ArtifactKind::Local { file_count: 1, .. }));
    assert!(!start.program.parent().unwrap().ends_with("shims"));
    let output = std::process::Command::new(start.program).args(start.args).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "pear");
}

#[test]
fn a_project_owns_its_folder_and_a_lone_script_only_what_it_imports() {
    let (project, loose) = (project(), tempfile::tempdir().unwrap());
    let map = |root, code| inspect(root, &["node"], code).unwrap().start.code_map().unwrap();
    let code = map(project.path(), "dist/index.js");
    assert_eq!(code.own, [project.path().real_path().unwrap()]);
    assert_eq!(code.entries, [code.root.join("dist/index.js")]);
    for (name, text) in [("a.js", "require('./b.js')"), ("b.js", ""), ("other.js", "")] {
        write(loose.path(), name, text);
    }
    let code = map(loose.path(), "a.js");
    assert_eq!(code.own, ["a.js", "b.js"].map(|name| code.root.join(name)));
}

#[test]
fn dev_code_is_unpinned() {
    let root = project();
    let command = LocalCommand { interpreter: vec!["node".into()], code: "server.js".into() };
    let before = inspect_local(&command, root.path(), true).unwrap().artifact;
    assert_ne!(inspect_local(&command, project().path(), true).unwrap().artifact, before);
    write(root.path(), "server.js", "2");
    assert!(matches!(before.kind, ArtifactKind::Unpinned { .. }));
    assert_eq!(inspect_local(&command, root.path(), true).unwrap().artifact, before);
}

#[test]
fn what_is_missing_is_named() {
    let root = project();
    let said = |code| inspect(root.path(), &["node"], code).unwrap_err().to_string();
    assert!(said("absent.js").contains("absent.js"));
    assert!(said("lib").contains("not a file"));
    let missing = start_unpinned("no-such-launcher", root.path()).unwrap_err();
    assert!(missing.to_string().contains("`no-such-launcher` is not on PATH"));
}

#[test]
fn what_a_script_imports_counts_though_git_does_not_track_it() {
    let python = [
        ("main.py", "import os, helper as h # unrelated\nfrom kit.deep import (\n  part,\n)"),
        ("helper.py", "try: import main, lazy\nexcept ImportError: pass"),
        ("lazy.py", ""),
        ("kit/__init__.py", ""),
        ("kit/deep/part.py", "from ..shared import x"),
        ("kit/shared.py", ""),
    ];
    let node = [
        ("main.js", "require('./helper'); import {\n a\n} from \"./lib/a.js\"; log('./unrelated')"),
        ("helper.js", "await import(`./lib`); require('./node_modules/unrelated')"),
        ("lib/a.ts", "import '../data.json'"),
        ("lib/index.js", ""),
        ("data.json", ""),
    ];
    for (files, is_repository) in [(&python[..], false), (&node, false), (&python, true)] {
        let folder = tempfile::tempdir().unwrap();
        let (root, entry) = (folder.path(), files[0].0);
        if is_repository {
            git_in(root, &["init", "-q"]).unwrap();
        }
        files.iter().for_each(|(name, text)| write(root, name, text));
        let first = digest(root, entry);
        for name in ["unrelated.py", "unrelated.js", "node_modules/unrelated.js"] {
            write(root, name, "");
        }
        for (name, text) in files {
            assert_eq!(digest(root, entry), first, "{name}");
            write(root, name, &format!("{text}\n"));
            assert_ne!(digest(root, entry), first, "{name}");
            write(root, name, text);
        }
    }
}
