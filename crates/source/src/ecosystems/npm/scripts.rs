//! Install scripts, for the packages whose build was allowed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;
use vetgate_files::RealPath;

use super::install::Placed;
use super::tree::{Tree, find};
use crate::build::Build;
use crate::runtime::Node;
use crate::store::Job;
use crate::{SourceError, archive};

pub(super) fn run_allowed(
    placed: &[Placed<'_>],
    tree: &Tree,
    node: &Node,
    job: &Job<'_>,
) -> Result<(), SourceError> {
    // A registry's metadata need not show a `binding.gyp`, so the lock could not offer this build.
    for unlisted in placed.iter().filter(|it| !it.package.install_script && is_gyp(it)) {
        let label = unlisted.package.label();
        (job.progress)(&format!("Not building {label}: its registry lists no install script"));
    }
    let allowed = dependencies_first(tree, job).into_iter().filter_map(|place| {
        placed.iter().find(|it| it.place == place && job.builds.contains(&it.package.label()))
    });
    for package in allowed {
        let label = package.package.label();
        (job.progress)(&format!("Running the install script of {label} in the sandbox"));
        let is_checkout = job.checkout_at(package.place).is_some();
        for (event, script) in scripts_of(package, is_checkout) {
            let mut build = Build {
                package: &label,
                runtime: &node.runtime,
                program: Path::new("/bin/sh"),
                args: vec!["-c".to_owned(), script.to_owned()],
                env: variables(package, event, node),
                path: search_path(package, job),
                read: vec![job.tree.to_owned()],
                folder: &package.folder,
            };
            if let Some(npm) = npm_folder(node) {
                let modules = npm.join("node_modules");
                build.path.push(modules.join("@npmcli/run-script/lib/node-gyp-bin"));
                let node_gyp = modules.join("node-gyp/bin/node-gyp.js");
                build.env.push(("npm_config_node_gyp", node_gyp.into()));
                // A checkout's `prepare` is mostly `npm run build`.
                if is_checkout {
                    let links = job.scratch.join("launchers");
                    archive::link(&npm.join("bin/npm-cli.js"), &links.join("npm"))?;
                    archive::link(&npm.join("bin/npx-cli.js"), &links.join("npx"))?;
                    build.env.push(("npm_config_update_notifier", "false".into()));
                    build.path.push(links.clone());
                    build.read.push(links);
                }
                build.read.push(npm);
            }
            build.run(job.scratch)?;
        }
    }
    Ok(())
}

fn dependencies_first<'a>(tree: &'a Tree, job: &Job<'a>) -> Vec<&'a str> {
    let mut waiting: Vec<_> = job.lock.roots().iter().map(|it| (it.name.as_str(), false)).collect();
    let (mut seen, mut order) = (BTreeSet::new(), Vec::new());
    while let Some((place, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(place);
        } else if let Some(package) = tree.packages.get(place).filter(|_| seen.insert(place)) {
            waiting.push((place, true));
            let names = package.needs.iter().chain(&package.optional);
            waiting.extend(names.filter_map(|it| Some((find(&tree.packages, place, it)?, false))));
        }
    }
    order
}

/// Whether npm would run node-gyp for it, were there no `install` script.
fn is_gyp(package: &Placed<'_>) -> bool {
    package.manifest.pointer("/scripts/preinstall").is_none()
        && package.manifest.get("gypfile").is_none_or(|it| *it != false)
        && package.folder.join("binding.gyp").exists()
}

fn scripts_of<'a>(package: &'a Placed<'_>, is_checkout: bool) -> Vec<(&'static str, &'a str)> {
    let script = |event| package.manifest.get("scripts")?.get(event).and_then(Value::as_str);
    let implied = |event| (event == "install" && is_gyp(package)).then_some("node-gyp rebuild");
    let events = ["preinstall", "install", "postinstall"].into_iter();
    let events = events.chain(is_checkout.then_some("prepare"));
    events.filter_map(|event| Some((event, script(event).or(implied(event))?))).collect()
}

fn variables(package: &Placed<'_>, event: &str, node: &Node) -> Vec<(&'static str, OsString)> {
    let mut variables = vec![
        ("npm_lifecycle_event", event.into()),
        ("npm_package_name", (&package.package.name).into()),
        ("npm_package_version", (&package.package.version).into()),
        ("npm_package_json", package.folder.join("package.json").into()),
        ("npm_node_execpath", (&node.runtime.program).into()),
        ("INIT_CWD", (&package.folder).into()),
    ];
    // With Node's own headers at hand, node-gyp downloads none.
    if node.runtime.prefix().join("include/node/node.h").exists() {
        variables.push(("npm_config_nodedir", node.runtime.prefix().into()));
    }
    variables
}

fn search_path(package: &Placed<'_>, job: &Job<'_>) -> Vec<PathBuf> {
    let holders = package.folder.ancestors().take_while(|folder| folder.starts_with(job.tree));
    holders.map(|folder| folder.join("node_modules/.bin")).chain([job.tree.join("bin")]).collect()
}

/// The npm that came with Node, or else the one on `PATH`. It bundles node-gyp.
fn npm_folder(node: &Node) -> Option<PathBuf> {
    let on_path = crate::tool::find("npm", super::FIX).ok().and_then(|it| it.real_path().ok());
    let on_path = on_path.and_then(|script| Some(script.parent()?.parent()?.to_owned()));
    let mut folders =
        [node.runtime.prefix().join("lib/node_modules/npm")].into_iter().chain(on_path);
    folders.find(|folder| folder.join("node_modules/node-gyp").exists())
}
