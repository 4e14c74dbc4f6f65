//! The commands that packages declare under `bin`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use vetgate_files::{Access, FileError, inside, without_dots, write_atomic};

use super::install::Placed;
use super::tree::split;
use crate::archive;
use crate::runtime::family_of;
use crate::start::{Executable, Head};
use crate::store::Job;
use crate::store::walk::walk;

fn last_part(name: &str) -> &str {
    name.rsplit(['/', '\\', ':']).next().unwrap_or(name)
}

/// Each command's file, relative to the package and inside it.
pub(super) fn declared(placed: &Placed<'_>) -> BTreeMap<String, PathBuf> {
    let pairs: Vec<(String, String)> = match placed.manifest.get("bin") {
        Some(Value::String(file)) => vec![(placed.package.name.clone(), file.clone())],
        Some(Value::Object(files)) => files
            .iter()
            .filter_map(|(name, it)| Some((name.clone(), it.as_str()?.into())))
            .collect(),
        _ => in_bin_folder(placed).unwrap_or_default(),
    };
    let sound = |(name, file): (String, String)| {
        let name = Some(last_part(&name)).filter(|it| !it.is_empty() && !it.starts_with('.'))?;
        let file = inside(Path::new(file.replace('\\', "/").trim_start_matches('/')))?;
        Some((name.to_owned(), file))
    };
    pairs.into_iter().filter_map(sound).collect()
}

fn in_bin_folder(placed: &Placed<'_>) -> Option<Vec<(String, String)>> {
    let folder = placed.manifest.pointer("/directories/bin")?.as_str()?;
    let files = walk(&placed.folder.join(inside(Path::new(folder))?)).ok()?;
    Some(files.into_iter().map(|it| (it.name.clone(), format!("{folder}/{}", it.name))).collect())
}

/// As `npx` chooses: the only file there is, or else the command named after the package.
pub(super) fn default_of(main: &Placed<'_>) -> Option<String> {
    let commands = declared(main);
    let is_only = commands.values().collect::<BTreeSet<_>>().len() == 1;
    commands.into_keys().find(|name| is_only || name == last_part(&main.package.name))
}

/// The server's own package first, then other roots: the first to claim a name keeps it.
fn by_rank<'a>(placed: &'a [Placed<'a>], job: &Job<'_>) -> Vec<&'a Placed<'a>> {
    let roots = job.lock.roots();
    let mut ranked: Vec<_> = placed.iter().collect();
    ranked.sort_by_key(|it| {
        roots.iter().position(|root| root.name == it.place).unwrap_or(usize::MAX)
    });
    ranked
}

/// Fills each `.bin` folder, for servers and scripts that start a dependency's command.
pub(super) fn link(placed: &[Placed<'_>], job: &Job<'_>) -> Result<(), FileError> {
    for package in by_rank(placed, job) {
        let (holder, own) = split(package.place);
        let modules = job.tree.join("node_modules");
        let modules = holder.map_or(modules.clone(), |it| modules.join(it).join("node_modules"));
        for (name, file) in declared(package) {
            let path = package.folder.join(&file);
            if path.symlink_metadata().is_ok_and(|it| it.is_file()) {
                archive::set_mode(&path, 0o755).map_err(FileError::during("write", &path))?;
                let target = Path::new("..").join(own).join(file);
                let link = if cfg!(windows) { write_batch_file } else { archive::link };
                link(&target, &modules.join(".bin").join(name))?;
            }
        }
    }
    Ok(())
}

/// In the place of a link from `command` to `target`.
fn write_batch_file(target: &Path, command: &Path) -> Result<(), FileError> {
    let interpreter = match Head::of_file(&without_dots(&command.with_file_name(target))) {
        Some(Head::Script(words)) => words.into_iter().next(),
        Some(Head::Text) => Some("node".to_owned()),
        Some(Head::Binary) | None => None,
    };
    let path = command.with_added_extension("cmd");
    match super::batch::starting(interpreter.as_deref(), target).filter(|_| !path.exists()) {
        Some(text) => write_atomic(&path, text.as_bytes(), Access::Shared),
        None => Ok(()),
    }
}

/// The commands that a launch line can name.
pub(super) fn all(placed: &[Placed<'_>], job: &Job<'_>) -> BTreeMap<String, Executable> {
    let mut commands = BTreeMap::new();
    for package in by_rank(placed, job).into_iter().filter(|it| split(it.place).0.is_none()) {
        for (name, file) in declared(package) {
            let options = match Head::of_file(&package.folder.join(&file)) {
                None => continue,
                Some(Head::Text) => Some(Vec::new()),
                Some(Head::Binary) => None,
                Some(Head::Script(words)) => words
                    .split_first()
                    .filter(|(program, _)| family_of(Path::new(program)) == "node")
                    .map(|(_, options)| options.to_vec()),
            };
            let file = Path::new("node_modules").join(package.place).join(file);
            commands.entry(name).or_insert(Executable { file, options });
        }
    }
    commands
}
