//! What a profile's four lists of paths add up to, for back ends that take one rule for each path.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use vetgate_files::RealPath;

use crate::{Profile, SandboxError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Hidden,
    Read,
    Write,
}

/// A profile's paths, with their links resolved.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lists {
    pub(crate) read: Vec<PathBuf>,
    pub(crate) write: Vec<PathBuf>,
    pub(crate) hidden: Vec<PathBuf>,
    pub(crate) frozen: Vec<PathBuf>,
}

impl Lists {
    pub(crate) fn resolve(profile: &Profile) -> Result<Self, SandboxError> {
        let guarded = || profile.hidden.iter().chain(&profile.frozen);
        let mut all = profile.read.iter().chain(&profile.write).chain(guarded());
        if let Some(path) = all.find(|path| !path.is_absolute()) {
            return Err(refusal(path, "it is not an absolute path"));
        }
        let granted = |path: &PathBuf| match path.real_path() {
            Ok(real) if real.parent().is_none() => Err(refusal(path, "that is every file")),
            real => real.map_err(|cause| refusal(path, cause)),
        };
        // Replacing a link on the way would lead the path's other users elsewhere.
        let links = guarded().flat_map(|path| path.ancestors()).filter(|it| it.is_symlink());
        let links = links.filter_map(|it| Some(real(it.parent()?).join(it.file_name()?)));
        Ok(Self {
            read: profile.read.iter().map(granted).collect::<Result<_, _>>()?,
            write: profile.write.iter().map(granted).collect::<Result<_, _>>()?,
            hidden: profile.hidden.iter().map(|path| real(path)).collect(),
            frozen: profile.frozen.iter().map(|path| real(path)).chain(links).collect(),
        })
    }
}

pub(crate) fn refusal(path: &Path, cause: impl ToString) -> SandboxError {
    SandboxError::Grant { path: path.to_owned(), cause: cause.to_string() }
}

/// Resolves as much of `path` as exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|start| {
        let mut real = start.real_path().ok()?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// The paths at which access changes. A folder sorts before what it holds.
#[derive(Debug, Default)]
pub(crate) struct Reach(BTreeMap<PathBuf, Access>);

impl Reach {
    pub(crate) fn of(lists: &Lists) -> Self {
        let ranked = [
            (&lists.read, Access::Read),
            (&lists.write, Access::Write),
            (&lists.hidden, Access::Hidden),
        ];
        let stated =
            ranked.iter().flat_map(|(all, access)| all.iter().map(|it| (it.clone(), *access)));
        let stated = Self(stated.collect());
        let mut reach = Self::default();
        for path in stated.0.keys().chain(&lists.frozen).collect::<BTreeSet<_>>() {
            let is_frozen = |path: &Path| lists.frozen.iter().any(|frozen| frozen == path);
            let nearest = path.ancestors().find(|it| is_frozen(it) || stated.0.contains_key(*it));
            let most = if nearest.is_some_and(is_frozen) { Access::Read } else { Access::Write };
            let access = stated.at(path).min(most);
            if access != reach.at(path) {
                reach.0.insert(path.clone(), access);
            }
        }
        reach
    }

    pub(crate) fn at(&self, path: &Path) -> Access {
        path.ancestors().find_map(|outer| self.0.get(outer)).copied().unwrap_or(Access::Hidden)
    }

    pub(crate) fn changes(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.0.iter().map(|(path, access)| (path.as_path(), *access))
    }

    /// Writable paths that must stay in place, or what they hold could be moved from under its rule.
    pub(crate) fn anchors(&self) -> BTreeSet<&Path> {
        let on_the_way = self.0.keys().flat_map(|path| path.ancestors());
        on_the_way.filter(|path| self.at(path) == Access::Write).collect()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    pub(crate) fn lists(read: &str, write: &str, hidden: &str, frozen: &str) -> Lists {
        let [read, write, hidden, frozen] = [read, write, hidden, frozen]
            .map(|list| list.split_whitespace().map(PathBuf::from).collect());
        Lists { read, write, hidden, frozen }
    }

    pub(crate) fn any_path() -> impl Strategy<Value = PathBuf> {
        "(/(a|b|ab)){1,4}".prop_map(PathBuf::from)
    }

    pub(crate) fn any_lists() -> impl Strategy<Value = Lists> {
        proptest::array::uniform4(vec(any_path(), 0..4))
            .prop_map(|[read, write, hidden, frozen]| Lists { read, write, hidden, frozen })
    }

    pub(crate) fn seeded() -> ProptestConfig {
        let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
        ProptestConfig { rng_seed, failure_persistence: None, ..Default::default() }
    }

    #[test]
    fn the_nearest_rule_decides_and_a_guard_wins_a_tie() {
        let write = "/w /w/git/hooks /w/git/hooks/x /w/state/data /both";
        let reach = Reach::of(&lists("/r /w", write, "/w/state /both", "/w/git/hooks /elsewhere"));
        let all = |paths: &str, access| paths.split(' ').all(|it| reach.at(it.as_ref()) == access);
        assert!(all("/w/a /w/git /w/state/data/a /w/states /w/git/hooks/x/a", Access::Write));
        assert!(all("/r/a /w/git/hooks /w/git/hooks/a", Access::Read));
        assert!(all("/ /w/state/a /both /elsewhere", Access::Hidden));
        assert!(
            reach
                .anchors()
                .iter()
                .eq(&["/w", "/w/git", "/w/git/hooks/x", "/w/state/data"].map(Path::new))
        );
    }

    #[cfg(unix)]
    #[test]
    fn a_guarded_path_need_not_exist_and_links_to_it_are_frozen() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| real(folder.path()).join(name);
        std::fs::create_dir(at("real")).unwrap();
        std::os::unix::fs::symlink("real", at("link")).unwrap();
        let guarding = Profile { hidden: vec![at("link/later")], ..Profile::default() };
        let lists = Lists::resolve(&guarding).unwrap();
        assert_eq!((lists.hidden, lists.frozen), (vec![at("real/later")], vec![at("link")]));
        for grant in [at("missing"), "relative".into(), "/".into()] {
            assert!(Lists::resolve(&Profile { read: vec![grant], ..Profile::default() }).is_err());
        }
    }
}
