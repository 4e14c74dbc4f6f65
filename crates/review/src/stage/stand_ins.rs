//! Scratch stand-ins for the paths in a launch, since a server under review sees none of the real ones.

use std::path::{Component, Path, PathBuf};

use vetgate_files::{
    Access, FileError, RealPath, create_folder, read_text, without_dots, write_atomic,
};
use vetgate_secrets::{in_variable, is_placeholder};

use crate::staging::lies_in_a_store;

/// The sandbox shows these as they are, or they mean something other than a file.
const SYSTEM: [&str; 8] = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/dev", "/proc", "/etc/ssl"];
const COPY_LIMIT: u64 = 4 << 20;

pub(super) struct StandIns<'a> {
    pub real_home: Option<&'a Path>,
    pub real_cwd: &'a Path,
    pub home: &'a Path,
    pub work: &'a Path,
    /// Holds the stand-ins for paths outside the home and working folders.
    pub elsewhere: &'a Path,
    /// Paths that the server can reach, and that need no stand-in.
    pub visible: &'a [PathBuf],
    /// Whether a text file without secrets keeps its content.
    pub copies: bool,
    /// Whether a folder stands in as an empty git repository.
    pub as_repository: bool,
    pub given: Vec<PathBuf>,
}

impl StandIns<'_> {
    /// `word`, or the value in `--option=value`, pointed at a stand-in if it is a path.
    pub(super) fn replace(&mut self, word: &str) -> Result<String, FileError> {
        let (option, value) = match word.split_once('=') {
            Some((option, value)) if option.starts_with('-') => (format!("{option}="), value),
            _ => (String::new(), word),
        };
        let typed = Path::new(value);
        let real = without_dots(&self.real_cwd.join(typed));
        let Some(stand_in) = self.place_of(typed, &real).filter(|_| !value.is_empty()) else {
            return Ok(word.to_owned());
        };
        self.create(&real, &stand_in)?;
        self.given.push(stand_in.clone());
        let stays = typed.is_relative() && without_dots(&self.work.join(typed)) == stand_in;
        Ok(if stays { word.to_owned() } else { format!("{option}{}", stand_in.display()) })
    }

    fn place_of(&self, typed: &Path, real: &Path) -> Option<PathBuf> {
        let is_seen = self.visible.iter().any(|folder| real.starts_with(folder)) || is_system(real);
        // A relative path is seen only from the real working folder.
        if is_seen && (typed.is_absolute() || self.work == self.real_cwd) {
            return None;
        }
        let under = |real_root: Option<&Path>, root: &Path| {
            let rest = real.strip_prefix(real_root.filter(|it| it.parent().is_some())?).ok()?;
            Some(root.components().chain(rest.components()).collect::<PathBuf>())
        };
        let in_work =
            || under(Some(self.real_cwd), self.work).filter(|_| self.work != self.real_cwd);
        let outside = || Some(self.elsewhere.join(without_root(real)));
        match (typed.is_absolute(), real.exists()) {
            (true, true) => under(self.real_home, self.home).or_else(outside),
            (true, false) => under(self.real_home, self.home).or_else(in_work),
            (false, true) => in_work().or_else(outside),
            (false, false) => None,
        }
    }

    fn create(&self, real: &Path, stand_in: &Path) -> Result<(), FileError> {
        if real.is_file() {
            let is_key =
                lies_in_a_store(real) || real.real_path().is_ok_and(|it| lies_in_a_store(&it));
            let text = read_text(real, COPY_LIMIT).ok().flatten().filter(|_| !is_key);
            let text = text.filter(|text| self.copies && !holds_a_secret(text)).unwrap_or_default();
            return write_atomic(stand_in, text.as_bytes(), Access::Private);
        }
        // A missing path with an extension is a file that the server will make.
        if !real.exists() && real.extension().is_some() {
            return create_folder(stand_in.parent().unwrap_or(stand_in), Access::Private);
        }
        create_folder(stand_in, Access::Private)?;
        if self.as_repository {
            let git = stand_in.join(".git");
            for folder in ["objects", "refs/heads"] {
                create_folder(&git.join(folder), Access::Private)?;
            }
            write_atomic(&git.join("HEAD"), b"ref: refs/heads/main\n", Access::Private)?;
        }
        Ok(())
    }
}

/// A root or a drive would replace whatever folder `path` is joined to, so a drive becomes a name.
fn without_root(path: &Path) -> PathBuf {
    let name_of = |part| match part {
        Component::Prefix(drive) => Some(
            drive.as_os_str().to_string_lossy().replace(|c| !char::is_alphanumeric(c), "_").into(),
        ),
        Component::Normal(name) => Some(name.to_owned()),
        Component::RootDir | Component::CurDir | Component::ParentDir => None,
    };
    path.components().filter_map(name_of).collect()
}

pub(crate) fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

/// Looks at each `name: value` or `name = value`, whatever the file's format.
fn holds_a_secret(text: &str) -> bool {
    let is_secret = |name: &str, value: &str| {
        let mut secrets = in_variable(name, value).into_iter();
        secrets.any(|it| value.get(it.range).is_some_and(|it| !is_placeholder(it)))
    };
    let bare =
        |word| str::trim_matches(word, |c: char| c.is_whitespace() || "\"'{}[]-".contains(c));
    text.contains("PRIVATE KEY")
        || text.split(['\n', ',', '{']).any(|part| {
            is_secret("", bare(part))
                || part
                    .split_once([':', '='])
                    .is_some_and(|(name, value)| is_secret(bare(name), bare(value)))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_get_stand_ins_and_other_words_stay() {
        let (real, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (real, scratch) = (real.path(), scratch.path());
        let cwd = real.join("home/app");
        std::fs::create_dir_all(cwd.join("docs")).unwrap();
        std::fs::write(cwd.join("plain.json"), r#"{"depth": 3}"#).unwrap();
        std::fs::write(cwd.join("keys.json"), r#"{"a": {"apiKey": "q7Lr0vXw93kzPb41Tn"}}"#)
            .unwrap();
        let [home, work, elsewhere] = ["h", "w", "e"].map(|name| scratch.join(name));
        let mut stand_ins = StandIns {
            real_home: Some(&real.join("home")),
            real_cwd: &cwd,
            home: &home,
            work: &work,
            elsewhere: &elsewhere,
            visible: &[],
            copies: true,
            as_repository: false,
            given: Vec::new(),
        };
        for word in
            ["docs", "plain.json", "keys.json", "/api/v1", "stdio", "/dev/null", "--all", ""]
        {
            assert_eq!(stand_ins.replace(word).unwrap(), word);
        }
        let notes = stand_ins.replace(&format!("--in={}/home/notes", real.display())).unwrap();
        assert_eq!(notes, format!("--in={}", home.join("notes").display()));
        assert!(Path::new(&stand_ins.replace("../..").unwrap()).starts_with(&elsewhere));
        let database = real.join("app.db");
        std::fs::write(&database, b"\0\xFF").unwrap();
        let stand_in = stand_ins.replace(database.to_str().unwrap()).unwrap();
        assert!(Path::new(&stand_in).starts_with(&elsewhere));
        assert_eq!(std::fs::read(&database).unwrap(), b"\0\xFF");
        assert!(work.join("docs").is_dir() && home.join("notes").is_dir());
        assert_eq!(std::fs::read_to_string(work.join("plain.json")).unwrap(), r#"{"depth": 3}"#);
        assert_eq!(std::fs::read_to_string(work.join("keys.json")).unwrap(), "");
    }
}
