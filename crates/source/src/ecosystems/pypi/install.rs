//! Once a package is in the environment, its Python is never started here: a `.pth` file would run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::Path;

use vetgate_files::FileError;

use super::metadata::Metadata;
use super::tree::{Package, Tree};
use super::{build, in_range, index_options, lacks_wheel, python, snapshot, specifiers, uv};
use crate::error::shown;
use crate::runtime::{Python, family_of};
use crate::start::{Executable, Head, Layout};
use crate::store::Job;
use crate::store::walk::{Kind, walk};
use crate::{SourceError, tool};

const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const INTERPRETER: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

pub(crate) fn install(tree: &Tree, job: &Job<'_>) -> Result<Layout, SourceError> {
    let asked = python::asked(job.request)?.map(|range| format!(",{range}")).unwrap_or_default();
    let range = format!(">={}{asked}", tree.oldest_python);
    let (mut tried, mut first_refusal) = (BTreeSet::new(), None);
    // Listing every Python is slow behind a version manager, and seldom needed.
    for is_fallback in [false, true] {
        let pythons = match is_fallback {
            false => Vec::from_iter(python::preferred(&range, job.scratch)?),
            true => python::installed(&range, job.scratch)?,
        };
        for python in pythons.iter().filter(|python| tried.insert(python.version.clone())) {
            match install_for(python, tree, job) {
                Err(refusal @ SourceError::Unsupported(_)) => first_refusal.get_or_insert(refusal),
                settled => return settled,
            };
        }
    }
    Err(first_refusal.unwrap_or_else(|| python::none_fits(&job.request.main.name, &range)))
}

fn install_for(python: &Python, tree: &Tree, job: &Job<'_>) -> Result<Layout, SourceError> {
    (job.progress)(&format!("Installing packages for {}", python.runtime.label));
    if job.tree.exists() {
        fs::remove_dir_all(job.tree).map_err(FileError::during("remove", job.tree))?;
    }
    let mut command = uv(job.scratch, "")?;
    command.args(["venv", "--relocatable", "--no-project", "--python"]);
    command.arg(&python.runtime.program).arg(job.tree);
    tool::run(&mut command)?.or_fail("make an environment with uv")?;
    let bare: BTreeSet<_> = walk(job.tree)?.into_iter().map(|file| file.name).collect();
    let kept = snapshot::find(python, job)?;
    match &kept {
        Some(archive) => crate::archive::unpack(archive, job.tree)?,
        None => download(python, tree, job)?,
    }
    let (site, name) = (job.tree.join(&python.site), &job.request.main.name);
    let main = Metadata::find(&site, name)?.ok_or(SourceError::WrongLock)?;
    let is_unmet = |range: &&str| specifiers(range).is_some() && !in_range(range, &python.version);
    if let Some(range) = main.values("Requires-Python").find(is_unmet) {
        return Err(python::none_fits(name, range));
    }
    if kept.is_none() {
        snapshot::keep(python, |name| !bare.contains(name), job)?;
    }
    (job.progress)("Compiling Python files");
    precompile(python, &site, job)?;
    let own_commands = main.commands(SCRIPTS)?;
    let is_default = |it: &&String| own_commands.len() == 1 || it.replace(['_', '.'], "-") == *name;
    Ok(Layout {
        runtime: python.runtime.clone(),
        interpreter: Some(INTERPRETER.into()),
        commands: commands(&bare, job)?,
        default_command: own_commands.iter().find(is_default).cloned(),
        own_commands,
        path: vec![SCRIPTS.into()],
        env: [("PYTHONDONTWRITEBYTECODE".to_owned(), "1".to_owned())].into(),
        repository: main.repository().map(|url| shown(&tool::without_keys(url))),
        commit: None,
    })
}

fn download(python: &Python, tree: &Tree, job: &Job<'_>) -> Result<(), SourceError> {
    let (sources, wheels): (Vec<_>, Vec<_>) =
        tree.packages.iter().partition(|it| it.is_source_only());
    let line = |package: &&Package| {
        let root = job.lock.roots().iter().find(|root| root.name == package.name);
        package.requirement(root.map_or(&BTreeSet::new(), |root| &root.extras))
    };
    tool::write(&job.scratch.join("locked.txt"), wheels.iter().map(line).collect::<String>())?;
    let mut command = uv(job.scratch, "")?;
    command.args(["pip", "install", "--requirement=locked.txt", "--require-hashes"]);
    command.args(["--only-binary=:all:", "--link-mode=copy", "--no-compile-bytecode"]);
    // Following dependencies, uv refuses any that the lock lacks; but it would want wheels for all.
    command.args((!sources.is_empty()).then_some("--no-deps"));
    command.arg("--python").arg(job.tree.join(INTERPRETER)).args(index_options(job.request)?);
    let output = tool::run(&mut command)?;
    if !output.succeeded {
        let is_named =
            |it: &&&Package| output.stderr.contains(&format!("mismatch for `{}==", it.name));
        let failure = output.failure(&format!("install for {}", python.runtime.label));
        return Err(match wheels.iter().find(is_named) {
            Some(package) => SourceError::WrongArchive { package: package.label() },
            None if lacks_wheel(&output.stderr) => SourceError::Unsupported(format!(
                "{failure}\nAdd a Python that these packages have wheels for, with `uv python install`"
            )),
            None => failure,
        });
    }
    for package in sources {
        let Job { request, scratch, progress, .. } = *job;
        let built = match job.checkout_at(&package.name) {
            Some(checkout) => build::from_checkout(checkout, python, request, scratch, progress)?,
            None => build::from_source(package, python, request, scratch, progress)?,
        };
        merge(&built, python, job)?;
    }
    Ok(())
}

/// Moves built files into the environment. They replace nothing, and links stay behind.
fn merge(built: &Path, python: &Python, job: &Job<'_>) -> Result<(), FileError> {
    for file in walk(built)?.iter().filter(|file| file.kind == Kind::File && file.name != ".lock") {
        let to = match file.name.strip_prefix("bin/") {
            Some(command) => job.tree.join(SCRIPTS).join(command),
            None => job.tree.join(&python.site).join(&file.name),
        };
        if to.symlink_metadata().is_err() {
            let folder = to.parent().map_or(Ok(()), fs::create_dir_all);
            let moved = folder.and_then(|()| vetgate_files::rename(&built.join(&file.name), &to));
            moved.map_err(FileError::during("write", &to))?;
        }
    }
    Ok(())
}

/// Bytecode that names no file time stays valid when a store is copied. Bytecode that came in a
/// wheel is replaced, so that what runs is the source that a reviewer reads.
fn precompile(python: &Python, site: &Path, job: &Job<'_>) -> Result<(), SourceError> {
    let mut command = tool::command(&python.runtime.program, job.scratch);
    command.args(["-I", "-S", "-W", "ignore", "-m", "compileall", "-qq", "-f", "-j", "0"]);
    // The status is passed over: wheels carry templates and tests that do not compile.
    tool::run(command.arg("--invalidation-mode=unchecked-hash").arg(site)).map(drop)
}

fn commands(
    bare: &BTreeSet<String>,
    job: &Job<'_>,
) -> Result<BTreeMap<String, Executable>, FileError> {
    let mut commands = BTreeMap::new();
    for seen in walk(&job.tree.join(SCRIPTS))? {
        let file = format!("{SCRIPTS}/{}", seen.name);
        if bare.contains(&file) {
            continue;
        }
        let path = job.tree.join(&file);
        let is_python = match Head::of_file(&path) {
            Some(Head::Script(words)) => {
                words.first().is_some_and(|it| family_of(Path::new(it)) == "python")
                    // uv's movable launchers are both shell and Python.
                    || starts_with(&path, b"#!/bin/sh\n'''exec'")
            }
            Some(Head::Binary | Head::Text) | None => false,
        };
        let executable = Executable { file: file.into(), options: is_python.then(Vec::new) };
        commands.insert(seen.name.trim_end_matches(".exe").to_owned(), executable);
    }
    Ok(commands)
}

fn starts_with(path: &Path, start: &[u8]) -> bool {
    let mut head = vec![0; start.len()];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == start
}
