//! The part of the file system that a confined program gets.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

/// The kernel's own limit.
const MOST_LINKS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Read,
    Write,
    Device,
    /// Taken back out of the grant around it.
    Hidden,
}

impl Access {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Device => "device",
            Self::Hidden => "hidden",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        [Self::Read, Self::Write, Self::Device, Self::Hidden]
            .into_iter()
            .find(|access| access.name() == name)
    }
}

/// No key in here passes through a link, and a folder sorts before what it holds.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Layout {
    pub(super) grants: BTreeMap<PathBuf, Access>,
    /// Links on the way to a grant, with their targets as written.
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
    /// Folders that must exist, though their content is not granted.
    pub(super) folders: BTreeSet<PathBuf>,
    /// Folders and links in a writable grant that must keep their names.
    pub(super) pins: BTreeSet<PathBuf>,
}

impl Layout {
    /// Grants what `path` leads to. A failure changes nothing.
    pub(super) fn grant(&mut self, path: &Path, access: Access) -> io::Result<()> {
        let real = self.reach(path)?;
        let held = self.grants.entry(real).or_insert(access);
        *held = access.max(*held);
        Ok(())
    }

    /// Makes `path` a folder that can be entered.
    pub(super) fn add_folder(&mut self, path: &Path) -> io::Result<()> {
        let real = self.reach(path)?;
        self.folders.insert(real);
        Ok(())
    }

    /// The nearest grant at or above `path`.
    pub(super) fn around<'a>(&self, path: &'a Path) -> Option<(&'a Path, Access)> {
        path.ancestors().find_map(|outer| Some((outer, *self.grants.get(outer)?)))
    }

    pub(super) fn access_at(&self, path: &Path) -> Option<Access> {
        self.around(path).map(|(_, access)| access)
    }

    /// Drops each grant that adds nothing to the nearest one around it.
    pub(super) fn simplify(&mut self) {
        for (path, access) in std::mem::take(&mut self.grants) {
            if self.access_at(&path) != Some(access) {
                self.grants.insert(path, access);
            }
        }
    }

    /// Where `path` leads. It notes the links and folders on the way.
    pub(super) fn reach(&mut self, path: &Path) -> io::Result<PathBuf> {
        if !path.is_absolute() {
            return Err(io::Error::other("it is not an absolute path"));
        }
        let mut way = Self::default();
        let real = way.walk(PathBuf::new(), path, &mut 0)?;
        self.links.extend(way.links);
        self.folders.extend(way.folders);
        Ok(real)
    }

    fn walk(&mut self, mut at: PathBuf, path: &Path, followed: &mut u32) -> io::Result<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => at = "/".into(),
                Component::ParentDir => {
                    at.join("..").metadata()?;
                    self.folders.insert(at.clone());
                    at.pop();
                }
                Component::Normal(name) => {
                    let next = at.join(name);
                    if !next.symlink_metadata()?.is_symlink() {
                        at = next;
                        continue;
                    }
                    *followed += 1;
                    if *followed > MOST_LINKS {
                        return Err(rustix::io::Errno::LOOP.into());
                    }
                    let target = next.read_link()?;
                    at = self.walk(at, &target, followed)?;
                    self.links.insert(next, target);
                }
            }
        }
        Ok(at)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use vetgate_files::RealPath;

    use super::*;

    #[test]
    fn links_on_the_way_are_kept_and_loops_refused() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().real_path().unwrap().join(name);
        fs::create_dir_all(at("real/inner")).unwrap();
        fs::create_dir(at("side")).unwrap();
        symlink("side/../real", at("link")).unwrap();
        symlink("loop", at("loop")).unwrap();
        let mut layout = Layout::default();
        assert!(layout.grant(&at("loop"), Access::Read).is_err());
        assert!(layout.grant(&at("link/missing"), Access::Read).is_err());
        assert_eq!(layout, Layout::default());
        layout.grant(&at("link/inner"), Access::Read).unwrap();
        assert_eq!(layout.grants, [(at("real/inner"), Access::Read)].into());
        assert_eq!(layout.links, [(at("link"), "side/../real".into())].into());
        assert_eq!(layout.folders, [at("side")].into());
    }

    #[test]
    fn only_grants_that_change_access_survive() {
        use Access::{Read, Write};
        let grants = [("/a", Read), ("/a/b", Read), ("/a/b/c", Write), ("/a/b/c/d", Read)];
        let grants = grants.map(|(path, access)| (path.into(), access)).into();
        let mut layout = Layout { grants, ..Layout::default() };
        layout.simplify();
        assert!(layout.grants.keys().eq(["/a", "/a/b/c", "/a/b/c/d"].map(Path::new)));
    }
}
