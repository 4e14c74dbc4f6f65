//! Reading a server's errors for the files that it was denied, since the kernel tells no one.

use std::path::{Component, Path, PathBuf};

use vetgate_sandbox::Profile;
use vetgate_state::Want;

use crate::paths::real;

const LONGEST_TEXT: usize = 16 << 10;
const MOST_PATHS: usize = 8;
/// How runtimes word each failure.
const WORDINGS: [(Failure, &[&str]); 3] = [
    (Failure::ReadOnly, &["erofs", "read-only file system", "ebusy"]),
    (Failure::Forbidden, &["eacces", "eperm", "permission denied", "not permitted"]),
    (Failure::Absent, &["enoent", "no such file", "does not exist", "cannot find module"]),
];
const NO_MODULE: [&str; 3] = ["Cannot find module '", "Cannot find package '", "No module named '"];
/// They put their own names before an error.
const STARTERS: [&str; 2] = ["/usr/bin/env", "/bin/sh"];
const NEVER_GRANTED: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Failure {
    ReadOnly,
    Forbidden,
    Absent,
}

pub(crate) struct Closed {
    pub path: PathBuf,
    pub verb: &'static str,
    /// The kind of grant that would open it, and of which path.
    pub remedy: Option<(Grant, PathBuf)>,
}

type Grant = fn(String) -> Want;

/// What a confined server sees of the file system.
pub(crate) struct View {
    pub profile: Profile,
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
    /// The folder from which its libraries are sought.
    pub code: Option<PathBuf>,
}

impl View {
    pub(crate) fn closed_in(&self, text: &str) -> Vec<Closed> {
        let text = text.get(..text.floor_char_boundary(LONGEST_TEXT)).unwrap_or_default();
        let lowered = text.to_lowercase();
        let failure = WORDINGS.iter().find(|it| it.1.iter().any(|word| lowered.contains(word)));
        let is_folder = lowered.contains("mkdir");
        let named = failure.into_iter().flat_map(|(failure, _)| {
            let paths = paths_in(text).take(MOST_PATHS);
            paths.filter_map(move |path| self.judge(path, *failure, is_folder))
        });
        let library = self.libraries(text).into_iter().find(|it| !self.can(it, false));
        named.chain(library.and_then(|it| self.judge(&it, Failure::Absent, false))).collect()
    }

    fn judge(&self, path: &Path, failure: Failure, is_folder: bool) -> Option<Closed> {
        let folder = path.parent().filter(|it| it.is_dir() && !self.can(path, true))?;
        let made = if is_folder { path } else { folder };
        let (verb, place) = match (path.exists(), failure) {
            (true, Failure::Absent) if self.can(path, false) => return None,
            (true, _) if failure == Failure::ReadOnly || self.can(path, false) => ("writing", path),
            (true, _) => ("reading", path),
            (false, Failure::Absent) if self.shows(folder) => return None,
            // Reading it would have failed anywhere.
            (false, _) => ("making", made),
        };
        let writes = verb != "reading";
        let grant = if writes { Want::Write } else { Want::Read };
        let is_barred = self.bars(path, writes) || self.is_too_wide(&real(place));
        let remedy = (!is_barred).then(|| (grant, place.to_owned()));
        Some(Closed { path: path.to_owned(), verb, remedy })
    }

    /// The nearest rule decides.
    fn can(&self, path: &Path, writes: bool) -> bool {
        let Profile { read, write, hidden, frozen, .. } = &self.profile;
        let ranked =
            [(hidden, Some(false)), (frozen, writes.then_some(false)), (write, Some(true))];
        let rule_at = |outer: &Path| {
            let mut lists = ranked.into_iter().chain([(read, Some(!writes))]);
            lists.find_map(|(list, answer)| answer.filter(|_| list.iter().any(|it| it == outer)))
        };
        path.ancestors().find_map(rule_at).unwrap_or(false)
    }

    /// Whether `folder` is there at all for the server, if only on the way to something else.
    fn shows(&self, folder: &Path) -> bool {
        let mut granted = self.profile.read.iter().chain(&self.profile.write).chain([&self.cwd]);
        self.can(folder, false)
            || folder == Path::new("/tmp")
            || granted.any(|it| it.starts_with(folder))
    }

    fn bars(&self, path: &Path, writes: bool) -> bool {
        let (target, frozen) = (real(path), self.profile.frozen.iter().filter(|_| writes));
        NEVER_GRANTED.iter().any(|it| path.starts_with(it) || target.starts_with(it))
            || self.profile.hidden.iter().chain(frozen).any(|it| target.starts_with(real(it)))
    }

    fn is_too_wide(&self, place: &Path) -> bool {
        place.parent().is_none() || self.home.as_ref().is_some_and(|it| real(it).starts_with(place))
    }

    /// Where Node or Python would have found the module that `text` misses.
    fn libraries(&self, text: &str) -> Vec<PathBuf> {
        let name = NO_MODULE.iter().find_map(|it| text.split_once(it)?.1.split('\'').next());
        let (Some(name), Some(code)) = (name, &self.code) else { return Vec::new() };
        let mut parts = name.trim_start_matches("./").split(['/', '.']);
        let Some(first) = parts.next().filter(|it| !it.is_empty()) else { return Vec::new() };
        let pythons = self.home.iter().flat_map(|it| it.join(".local/lib").read_dir()).flatten();
        let pythons = pythons.flatten().map(|it| it.path().join("site-packages"));
        let shelves = code.ancestors().map(|it| it.join("node_modules")).chain(pythons);
        let holds =
            |it: &PathBuf| ["", ".py"].iter().any(|end| it.join([first, end].concat()).exists());
        shelves.filter(holds).chain(Some(code.join(first)).filter(|it| it.is_dir())).collect()
    }
}

/// The absolute paths in `text`: quoted ones whole, and others up to a space.
fn paths_in(text: &str) -> impl Iterator<Item = &Path> {
    let quoted = text.split(['\'', '"', '`']).skip(1);
    let bare =
        text.split_whitespace().map(|word| word.trim_end_matches([':', ',', '.', ')', '\\']));
    let is_path = |it: &&str| {
        it.len() > 1
            && it.starts_with('/')
            && !it.contains(['\n', '"', '\''])
            && !STARTERS.contains(it)
    };
    let is_plain = |it: &&Path| it.components().all(|part| part != Component::ParentDir);
    quoted.chain(bare).filter(is_path).map(Path::new).filter(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_found_as_each_runtime_words_it() {
        for text in [
            "Error: ENOENT: no such file or directory, open '/a/b c.txt'",
            r#"PermissionError: [Errno 13] Permission denied: "/a/b c.txt""#,
        ] {
            assert_eq!(paths_in(text).next(), Some(Path::new("/a/b c.txt")), "{text}");
        }
        assert_eq!(Vec::from_iter(paths_in("open /a/b: permission denied")), [Path::new("/a/b")]);
        assert_eq!(paths_in("and/or https://a.example/b 'c' /usr/bin/env: /a/../b").count(), 0);
    }

    #[cfg(unix)]
    #[test]
    fn a_grant_is_proposed_only_where_it_would_help_and_is_safe() {
        let folder = tempfile::tempdir().unwrap();
        let home = real(folder.path());
        for name in ["r/a", "w/hooks/a", "keys/a", "else/a"] {
            std::fs::create_dir_all(home.join(name)).unwrap();
        }
        std::os::unix::fs::symlink("../keys", home.join("else/link")).unwrap();
        std::os::unix::fs::symlink("..", home.join("else/home")).unwrap();
        let [read, write, hidden, frozen] =
            ["r", "w", "keys", "w/hooks"].map(|it| vec![home.join(it)]);
        let profile = Profile { read, write, hidden, frozen, ..Profile::default() };
        let view = View { profile, cwd: home.clone(), home: Some(home.clone()), code: None };
        for (error, name, expected) in [
            ("ENOENT", "else/a", "reading else/a"),
            ("ENOENT", "else/new", "making else"),
            ("ENOENT", "r/new", ""),
            ("ENOENT", "new", ""),
            ("EACCES", "w/new", ""),
            ("EACCES", "r/a", "writing r/a"),
            ("EROFS", "r/new", "making r"),
            ("EROFS", ".new", "making"),
            ("EROFS mkdir", ".new", "making .new"),
            ("EROFS", "w/hooks/new", "making"),
            ("ENOENT", "keys/a", "reading"),
            ("ENOENT", "else/link/a", "reading"),
            ("ENOENT", "else/home", "reading"),
            ("EROFS", "else/home/new", "making"),
        ] {
            let found = view.closed_in(&format!("{error} {}", home.join(name).display()));
            let shown = found.first().map(|it| {
                let place = it.remedy.as_ref().map_or(&home, |it| &it.1);
                format!("{} {}", it.verb, place.strip_prefix(&home).unwrap().display())
            });
            assert_eq!(shown.unwrap_or_default().trim(), expected, "{error} {name}");
        }
    }
}
