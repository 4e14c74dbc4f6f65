//! Taking a server's data from its launcher's folder to its lasting one, and back. Nothing is deleted.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use vetgate_clients::{Entry, Inside};
use vetgate_files::{Access, MAKE_ROOM, read_bytes, write_atomic};
use vetgate_gate::Case;
use vetgate_model::text::count;
use vetgate_source::{Caches, Leftover, modified, quirks};
use vetgate_state::{Located, Workspace};
use vetgate_subject::Code;

use super::plan::Item;
use crate::client_files::short;
use crate::console;

const LARGEST_FILE: u64 = 1 << 30;
/// Holds files of which vetgate does not know how to tell the server.
const UNCLAIMED: &str = "from-launcher";

fn words_of(entry: &Entry) -> Vec<String> {
    if let Some(Inside::Command(words)) = entry.gated().map(|it| it.inside) {
        words
    } else {
        Vec::new()
    }
}

fn caches(workspace: &Workspace) -> Option<Caches> {
    Some(Caches::of(workspace.host.home.as_ref()?, &workspace.host.variables))
}

/// Copies `from` unless `to` is the same or newer, and says whether it did. What it replaces is kept.
fn copy_if_newer(from: &Path, to: &Path) -> Result<bool> {
    let (new, old) = (read_bytes(from, LARGEST_FILE)?, read_bytes(to, LARGEST_FILE)?);
    let Some(new) = new.filter(|new| old.as_ref() != Some(new) && modified(from) >= modified(to))
    else {
        return Ok(false);
    };
    if let Some(old) = old {
        let stamp = Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        write_atomic(&to.with_added_extension(format!("before-{stamp}")), &old, Access::Private)?;
    }
    write_atomic(to, &new, Access::Private)?;
    Ok(true)
}

/// A full disk passes, so it is worth leaving an entry as it is until then. Other failures only warn.
fn is_disk_full(error: &anyhow::Error) -> bool {
    error.to_string().contains(MAKE_ROOM)
}

pub(super) fn bring_along(workspace: &Workspace, case: Option<&Case>, item: &Item) -> Result<()> {
    let (Some(Case { located, .. }), Some(caches)) = (case, caches(workspace)) else {
        return Ok(());
    };
    let (name, candidate) = (&located.name, &located.candidate);
    let Code::Package(request) = &candidate.code else { return Ok(()) };
    let (data, quirks) = (workspace.places.data(candidate), quirks(&candidate.server));
    let wanted = candidate.data_files(&workspace.host);
    let claimed = |relative: &Path| {
        let inside = relative.strip_prefix(quirks.data_beside).ok()?;
        let former = wanted
            .first()
            .filter(|_| quirks.former_data_file.is_some_and(|it| inside == Path::new(it)));
        wanted.iter().find(|it| data.join(it) == data.join(inside)).or(former)
    };
    let (mut leftovers, mut unclaimed) = (caches.leftovers(request, &words_of(&item.after)), 0);
    leftovers.sort_by_key(|it| std::cmp::Reverse(modified(&it.path)));
    for Leftover { path, relative } in leftovers {
        let own = claimed(&relative).cloned();
        let target = data.join(own.clone().unwrap_or_else(|| Path::new(UNCLAIMED).join(&relative)));
        match copy_if_newer(&path, &target) {
            Ok(true) if own.is_some() => console::say(&format!(
                "{name}: its data came along, to {}",
                short(&target, workspace)
            )),
            Ok(is_copied) => unclaimed += usize::from(is_copied),
            Err(error) if is_disk_full(&error) => return Err(error),
            Err(error) => console::say(&format!(
                "warning: the data of {name} stays in {}: {error}",
                path.display()
            )),
        }
    }
    if unclaimed > 0 {
        let (files, folder) = (count(unclaimed, "file"), short(&data.join(UNCLAIMED), workspace));
        console::say(&format!(
            "warning: {name} kept {files} beside its own code, which the gate holds read-only. The copy is in {folder}; point the server's own setting there"
        ));
    }
    Ok(())
}

/// Puts the server's data where it looks for it without the gate.
pub(super) fn hand_back(workspace: &Workspace, located: &Located, entry: &Entry) -> Result<()> {
    let (name, data) = (&located.name, workspace.places.data(&located.candidate));
    let mut files = located.candidate.data_files(&workspace.host);
    files.retain(|file| data.join(file).is_file());
    if files.is_empty() {
        return Ok(());
    }
    let variable = quirks(&located.candidate.server).data_files.first().map_or("", |it| it.0);
    let kept = data.join(files.first().cloned().unwrap_or_default());
    console::say(&match copy_back(workspace, located, entry, &files) {
        Ok(()) => format!(
            "{name}: its data is back in npx's folder, which npx empties at an update. A lasting copy is {}",
            kept.display()
        ),
        Err(error) if is_disk_full(&error) => return Err(error),
        Err(error) => format!(
            "warning: {name} will not find its data ({error}); set {variable}={} in its entry",
            kept.display()
        ),
    });
    Ok(())
}

fn copy_back(
    workspace: &Workspace,
    located: &Located,
    entry: &Entry,
    files: &[PathBuf],
) -> Result<()> {
    let (candidate, words) = (&located.candidate, words_of(entry));
    let is_npx = words.iter().any(|word| word.contains("npx") || word == "npm");
    let (Code::Package(request), Some(caches), true) = (&candidate.code, caches(workspace), is_npx)
    else {
        return Err(anyhow!("vetgate knows only where npx keeps it"));
    };
    let (data, quirks) = (workspace.places.data(candidate), quirks(&candidate.server));
    let folder = caches.prepare_npx(request, &words)?.join(quirks.data_beside);
    for file in files {
        let is_usual = quirks.data_files.first().is_some_and(|it| file == Path::new(it.1));
        let former = quirks.former_data_file.filter(|_| is_usual).map(Path::new);
        for name in [file.as_path()].into_iter().chain(former) {
            copy_if_newer(&data.join(file), &folder.join(name))?;
        }
    }
    Ok(())
}
