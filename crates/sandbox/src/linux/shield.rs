//! Taking paths back out of a grant: hiding them, or freezing them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use vetgate_files::RealPath;

use super::layout::{Access, Layout};
use super::plan::Walls;
use crate::{Profile, SandboxError};

/// Run once all of the profile's grants are in `layout`.
pub(super) fn apply(
    layout: &mut Layout,
    walls: Walls,
    profile: &Profile,
) -> Result<(), SandboxError> {
    let mut hidden = resolve(layout, &profile.hidden, "hide")?;
    // Outer ones first, since they may settle the inner ones.
    hidden.sort();
    for path in hidden {
        layout.grants.remove(&path);
        let Some((grant, _)) = layout.around(&path).filter(|it| it.1 != Access::Hidden) else {
            continue;
        };
        if walls == Walls::Landlock {
            let grant = grant.to_owned();
            return Err(SandboxError::CannotHide { path, grant });
        }
        layout.grants.insert(path, Access::Hidden);
    }
    for path in resolve(layout, &profile.frozen, "freeze")? {
        if layout.access_at(&path) == Some(Access::Write) {
            layout.grants.insert(path, Access::Read);
        }
    }
    Ok(())
}

/// Where those of `paths` that exist lead. The links on the way are proposed as pins.
fn resolve(
    layout: &mut Layout,
    paths: &[PathBuf],
    verb: &str,
) -> Result<Vec<PathBuf>, SandboxError> {
    let mut found = Vec::new();
    for path in paths {
        let mut way = Layout::default();
        match way.reach(path) {
            Ok(real) => found.push(real),
            Err(it) if matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(_) if path.is_absolute() && !starts_in_a_grant(layout, path) => {}
            // A server could open up a folder that it had closed in an earlier run.
            Err(cause) => {
                let step = format!("{verb} {}", path.display());
                return Err(SandboxError::Step { step, cause: cause.to_string() });
            }
        }
        layout.pins.extend(way.links.into_keys().chain(way.folders));
    }
    Ok(found)
}

fn starts_in_a_grant(layout: &Layout, path: &Path) -> bool {
    let known = path.ancestors().find_map(|outer| outer.real_path().ok());
    known.is_some_and(|known| layout.access_at(&known).is_some())
}

/// Settles the pins: all that could be moved so as to put something else at a protected path.
pub(super) fn pin(layout: &mut Layout) {
    let protected = layout.grants.iter().filter(|(_, access)| **access != Access::Write);
    let ways = protected.map(|(path, _)| path).chain(&layout.pins).flat_map(|it| it.ancestors());
    let movable = |path: &&Path| {
        !layout.grants.contains_key(*path) && layout.access_at(path) == Some(Access::Write)
    };
    layout.pins = ways.filter(movable).map(Path::to_owned).collect();
}

/// Whether `frozen` names something, and no writable grant lies below any of it.
pub(super) fn all_frozen(profile: &Profile) -> bool {
    let real = |paths: &[PathBuf]| Vec::from_iter(paths.iter().flat_map(|it| it.real_path()));
    let (frozen, writable) = (real(&profile.frozen), real(&profile.write));
    let thaws = |grant: &PathBuf| {
        !frozen.contains(grant) && frozen.iter().any(|path| grant.starts_with(path))
    };
    !profile.frozen.is_empty() && !writable.iter().any(thaws)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_between_a_writable_grant_and_a_protected_path_is_pinned() {
        use Access::{Hidden, Read, Write};
        let grants = [
            ("/r", Read),
            ("/r/a/key", Hidden),
            ("/w", Write),
            ("/w/a/b/hooks", Read),
            ("/w/state", Hidden),
            ("/w/state/x/code", Read),
        ];
        let grants = grants.map(|(path, access)| (path.into(), access)).into();
        let pins = ["/w/c/link".into(), "/elsewhere/link".into()].into();
        let mut layout = Layout { grants, pins, ..Layout::default() };
        pin(&mut layout);
        assert!(layout.pins.iter().eq(["/w/a", "/w/a/b", "/w/c", "/w/c/link"].map(Path::new)));
    }
}
