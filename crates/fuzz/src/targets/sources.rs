//! What says where code comes from: manifests, metadata, and what npm, uv and git print.

#[path = "../../../source/src/local/imports.rs"]
mod imports;

use std::path::{Component, Path};

use serde_json::{Value, json};
use vetgate_model::fetch::{is_hex, is_image_digest};
use vetgate_model::json::parse_unambiguous;
use vetgate_model::{Ecosystem, Target};
use vetgate_source::{Lock, Start, Wiring, is_version, parsers};

use crate::check::{inert, or_inert};
use crate::input::{Folder, halves, json, parts, text};

/// Where a bundle is taken to lie, once its command is filled in.
const BUNDLE: &str = "/bundle";

fn is_below(path: impl AsRef<Path>, folder: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    path.starts_with(folder) && path.components().all(|part| part != Component::ParentDir)
}

fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub(super) fn bundle_manifest(bytes: &[u8]) -> Option<()> {
    let folder = Folder::new();
    for name in ["main.js", "setup.js", "main.py", "lib/notes/__main__.py", "${user_config.a}"] {
        folder.put(name, "");
    }
    folder.put("bin/run", "#!/usr/bin/env -S node --no-warnings\n");
    folder.put("manifest.json", bytes);
    let layout = or_inert(parsers::bundle_layout(&folder.path("")))?;
    let entry = text_at(&layout, "/entry");
    assert!(is_below(folder.path(entry), folder.path("")) && folder.path(entry).is_file());
    inert(text_at(&layout, "/repository"));

    let template = layout.get("template")?.to_string().replace("${__dirname}", BUNDLE);
    let wiring = Wiring::Settings(serde_json::from_str(&template).ok()?);
    let (args, env) = Start { wiring, ..Start::default() }.wired(&[], Path::new("/home"));
    assert!(args.iter().chain(env.values()).map(String::len).sum::<usize>() < 16 << 20);
    for path in ["PYTHONPATH", "NODE_PATH", "LD_PRELOAD"].iter().filter_map(|it| env.get(*it)) {
        assert!(path.split(':').all(|it| is_below(it, BUNDLE)), "{path}");
    }
    // The reader of launch lines must find the same script.
    let interpreter = layout.get("interpreter")?.as_str().map(str::to_owned);
    let Some(interpreter) = interpreter else { return Some(()) };
    let line = vetgate_command::parse(&[vec![interpreter], args].concat()).map(|it| it.target);
    if let Ok(Target::Local(command)) = line
        && !command.interpreter.is_empty()
    {
        assert_eq!(Path::new(&command.code), Path::new(BUNDLE).join(entry));
    }
    Some(())
}

/// A platform, and an index or a manifest.
pub(super) fn image_manifest(bytes: &[u8]) -> Option<()> {
    let (platform, document) = halves(bytes)?;
    let digests = or_inert(parsers::image_parts(document.as_bytes(), platform))?;
    assert!(digests.iter().all(|it| is_image_digest(it)));
    let mut document = parse_unambiguous(document).expect("no key comes twice");
    if let Some(offered) = document.get("manifests").and_then(Value::as_array) {
        let is_fitting = |it: &Value| {
            let own = ["/platform/os", "/platform/architecture"].map(|key| text_at(it, key));
            digests == [text_at(it, "/digest")] && platform.split('/').zip(own).all(|(a, b)| a == b)
        };
        assert!(offered.iter().any(is_fitting));
    }
    // An engine would read this key in place of `layers`.
    document.as_object_mut()?.insert("Layers".to_owned(), json!([]));
    assert!(parsers::image_parts(document.to_string().as_bytes(), platform).is_err());
    Some(())
}

/// The lock that `tree` makes with one root, if it passes a lock's own checks.
fn lock_of(tree: Value, name: &str, version: &str) -> Option<Lock> {
    let lock = json!({"version": 1, "roots": [{"name": name, "version": version}], "tree": tree});
    or_inert(Lock::read(&Folder::new().put("lock.json", lock.to_string())))?
}

/// npm's lock for a project that needs `notes`.
pub(super) fn package_lock(bytes: &[u8]) -> Option<()> {
    let tree = or_inert(parsers::npm_tree(text(bytes)?))?;
    let given = json(text(bytes)?)?;
    for (place, package) in tree.pointer("/npm/packages")?.as_object()? {
        let entry = given.get("packages")?.get(format!("node_modules/{place}")).expect("its entry");
        let flag = |key: &str| entry.as_object().map(|it| it.get(key) == Some(&json!(true)));
        assert!(!flag("link")? && !flag("inBundle")?);
        assert_eq!(package.get("installScript").is_some(), flag("hasInstallScript")?);
        assert_eq!(text_at(package, "/version"), text_at(entry, "/version"));
        assert!(text_at(entry, "/integrity").contains(text_at(package, "/integrity")));
    }
    let version = text_at(&tree, "/npm/packages/notes/version").to_owned();
    let packages = lock_of(tree, "notes", &version)?.packages();
    assert!(packages.iter().all(|it| is_version(Ecosystem::Npm, &it.version)));
    assert!(packages.iter().flat_map(|it| &it.digests).all(|it| it.1.starts_with("sha512-")));
    Some(())
}

/// A range or a tag, and what `npm view` prints.
pub(super) fn npm_view(bytes: &[u8]) -> Option<()> {
    let (spec, listed) = halves(bytes)?;
    let listed = json(listed)?;
    let newest = parsers::npm_newest(&listed, spec)?;
    for version in newest.allowed.iter().chain([&newest.latest]) {
        assert!(is_version(Ecosystem::Npm, version), "{version:?}");
        assert!(listed.to_string().contains(&format!("\"{version}\"")));
    }
    Some(())
}

/// What uv prints. Each package goes back to uv as one line of requirements.
pub(super) fn pylock(bytes: &[u8]) -> Option<()> {
    let (packages, lines): (Vec<_>, Vec<_>) =
        or_inert(parsers::pypi_packages(text(bytes)?))?.into_iter().unzip();
    for line in &lines {
        assert!(line.lines().count() == 1 && !line.contains(['#', '\\', '@', '/', '$']), "{line}");
        let mut options = line.split_whitespace().filter(|it| it.starts_with('-')).peekable();
        assert!(options.peek().is_some());
        assert!(
            options.all(|it| it.strip_prefix("--hash=sha256:").is_some_and(|it| is_hex(it, 64)))
        );
    }
    let first = packages.first()?;
    let tree = json!({"pypi": {"oldestPython": "3.10", "packages": packages}});
    lock_of(tree, text_at(first, "/name"), text_at(first, "/version")).map(drop)
}

/// The `entry_points.txt` and the `RECORD` of an installed `notes`.
pub(super) fn dist_info(bytes: &[u8]) -> Option<()> {
    const SITE: &str = "lib/python3.12/site-packages";
    let ([points, record], folder) = (parts(bytes)?, Folder::new());
    let put = |name: &str, content: &str| folder.put(&format!("{SITE}/{name}"), content);
    for name in ["notes/__init__.py", "notes/cli.py", "shared/notes/__init__.py", "plug.py"] {
        put(name, "");
    }
    let (site, command) = (folder.path(SITE), folder.put("bin/notes", ""));
    put("notes-1.0.dist-info/RECORD", record);
    let read = |points: &str| {
        put("notes-1.0.dist-info/entry_points.txt", points);
        parsers::pypi_code(&folder.path(""), "notes", &command).expect("it is installed")
    };
    let code = read(points);
    assert!(code.own.iter().all(|it| is_below(it, &site) && *it != site), "{:?}", code.own);
    assert!(code.entries.iter().all(|it| *it == command || is_below(it, &site)));
    assert_eq!(read(&format!("[plugins]\nnotes = plug:main\n{points}")), code);
    (!code.own.is_empty()).then_some(())
}

/// A reference, and what `git ls-remote` prints.
pub(super) fn ls_remote(bytes: &[u8]) -> Option<()> {
    let (reference, listing) = halves(bytes)?;
    let commit = parsers::listed_commit(listing, reference).ok()??;
    assert!(is_hex(commit, 40) && (commit == reference || !is_hex(reference, 40)));
    let mut names = listing.lines().filter_map(|it| it.strip_prefix(commit)?.strip_prefix('\t'));
    assert!(names.any(|name| match commit == reference {
        // A forge lists the commits of forks under `refs/pull`.
        true => name.starts_with("refs/heads/") || name.starts_with("refs/tags/"),
        false => name.contains(reference),
    }));
    Some(())
}

/// A script, which is read as JavaScript and as Python.
pub(super) fn local_imports(bytes: &[u8]) -> Option<()> {
    let folder = Folder::new();
    for name in
        "a.js a.py app/b.ts app/b.py app/c/index.js app/c/d.py app/node_modules/e.js".split(' ')
    {
        folder.put(&format!("project/{name}"), "");
    }
    folder.put("outside.js", "");
    folder.put("outside.py", "");
    let (root, text) = (folder.path("project"), text(bytes)?);
    let found = ["app/main.js", "app/main.py"].map(|entry| {
        let imported = |script: &str| {
            folder.put(&format!("project/{entry}"), script);
            imports::imported_by(&root, Path::new(entry))
        };
        let found = imported(text);
        for path in &found {
            assert!(is_below(root.join(path), &root) && root.join(path).is_file(), "{path:?}");
            assert!(!path.iter().any(|part| part == "node_modules"));
        }
        let more = imported(&format!("{text}\n;\nimport b\nrequire('./b')"));
        assert!(more.iter().any(|it| it.file_stem().is_some_and(|it| it == "b")), "{more:?}");
        found
    });
    found.iter().any(|it| !it.is_empty()).then_some(())
}
