//! Data that a server wrote beside its own code, in the folder that `npx` or `uvx` gave it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use sha2::{Digest, Sha512};
use vetgate_model::PackageRequest;

use crate::ecosystems::{npm, source_of};
use crate::{SourceError, tool};

const DEEPEST: usize = 12;
const LARGEST_RECORD: u64 = 64 << 20;
const CODE_FOLDERS: [&str; 2] = ["node_modules", "__pycache__"];
const INSTALL_TIME: Duration = Duration::from_secs(120);

/// The launchers' caches.
pub struct Caches {
    npx: PathBuf,
    uv: PathBuf,
}

/// A file that the package did not come with.
pub struct Leftover {
    pub path: PathBuf,
    /// From the package's folder.
    pub relative: PathBuf,
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path())
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let within = |path: PathBuf| match path.symlink_metadata() {
        _ if CODE_FOLDERS.iter().any(|name| path.ends_with(name)) => Vec::new(),
        Ok(it) if it.is_dir() && depth < DEEPEST => files_under(&path, depth + 1),
        Ok(it) if it.is_file() => vec![path],
        _ => Vec::new(),
    };
    children(folder).flat_map(within).collect()
}

fn spec(request: &PackageRequest) -> String {
    let version = request.main.version.as_ref().map(|it| format!("@{it}"));
    format!("{}{}", request.main.name, version.unwrap_or_default())
}

impl Caches {
    pub fn of(home: &Path, variables: &BTreeMap<OsString, OsString>) -> Self {
        let set = |name: &str| {
            variables.get(OsStr::new(name)).filter(|it| !it.is_empty()).map(PathBuf::from)
        };
        let local = set("LOCALAPPDATA").filter(|_| cfg!(windows));
        let npm = set("npm_config_cache").or_else(|| set("NPM_CONFIG_CACHE"));
        let npm = npm
            .or(local.as_ref().map(|it| it.join("npm-cache")))
            .unwrap_or_else(|| home.join(".npm"));
        let uv = set("UV_CACHE_DIR").or(local.map(|it| it.join("uv/cache")));
        let uv = uv.unwrap_or_else(|| {
            set("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")).join("uv")
        });
        Self { npx: npm.join("_npx"), uv }
    }

    /// npx names a folder by a digest of what it was asked for, as that was typed among `words`.
    fn npx_folder(&self, request: &PackageRequest, words: &[String]) -> Option<PathBuf> {
        let typed = words.iter().flat_map(|word| word.split([' ', '='])).map(str::to_owned);
        let folder = |spec: String| {
            self.npx.join(hex::encode(Sha512::digest(spec)).get(..16).unwrap_or_default())
        };
        typed.map(folder).find(|it| it.join("node_modules").join(&request.main.name).is_dir())
    }

    /// What the server of `request`, started by `words`, has left. Of several installs, the one last written counts.
    pub fn leftovers(&self, request: &PackageRequest, words: &[String]) -> Vec<Leftover> {
        let installs = source_of(request.ecosystem).leftovers(self, request, words);
        let last_written =
            |files: &Vec<Leftover>| files.iter().filter_map(|it| modified(&it.path)).max();
        installs.into_iter().max_by_key(last_written).unwrap_or_default()
    }

    pub(crate) fn left_by_npx(
        &self,
        request: &PackageRequest,
        words: &[String],
    ) -> Vec<Vec<Leftover>> {
        let name = &request.main.name;
        match self.npx_folder(request, words).map(|it| in_npx(&it, name)) {
            Some(own) if !own.is_empty() => vec![own],
            _ => children(&self.npx).map(|it| in_npx(&it, name)).collect(),
        }
    }

    pub(crate) fn left_by_uvx(&self, name: &str) -> Vec<Vec<Leftover>> {
        let environments = children(&self.uv.join("archive-v0"));
        let libraries =
            environments.flat_map(|it| children(&it.join("lib")).chain([it.join("Lib")]));
        libraries.map(|it| in_environment(&it.join("site-packages"), name)).collect()
    }

    /// The folder from which `npx` will start the package, brought up to date now if that can be done,
    /// since npx would otherwise replace it at the next start. None of the package's code runs.
    pub fn prepare_npx(
        &self,
        request: &PackageRequest,
        words: &[String],
    ) -> Result<PathBuf, SourceError> {
        let scratch = vetgate_files::Scratch::new_in(&std::env::temp_dir())?;
        let latest = format!("{}@latest", request.main.name);
        let typed = if words.contains(&latest) { latest } else { spec(request) };
        let mut command = std::process::Command::new(tool::find("npm", npm::FIX)?);
        command.args([
            "exec",
            "--yes",
            "--ignore-scripts",
            "--fetch-retries=0",
            "--package",
            &typed,
        ]);
        command.args(&request.indexes).args(["--", "node", "--version"]);
        command.current_dir(scratch.path()).stdin(std::process::Stdio::null());
        let action = format!("have npx install {typed}");
        let installed = tool::run_until(&mut command, Instant::now() + INSTALL_TIME)
            .and_then(|it| it.or_fail(&action));
        match self.npx_folder(request, words) {
            Some(folder) => Ok(folder.join("node_modules").join(&request.main.name)),
            None => Err(installed
                .err()
                .unwrap_or_else(|| tool::failed(&action, "its folder was not found"))),
        }
    }
}

/// npm writes its own list of the tree last, so whatever is newer came from the server.
fn in_npx(folder: &Path, name: &str) -> Vec<Leftover> {
    let (modules, package) = (folder.join("node_modules"), folder.join("node_modules").join(name));
    let installed =
        modified(&modules.join(".package-lock.json")).max(modified(&package.join("package.json")));
    let later = files_under(&package, 0)
        .into_iter()
        .filter(|it| installed.is_some() && modified(it) > installed);
    later.filter_map(|path| leftover(path, &package)).collect()
}

/// A wheel's `RECORD` lists all that it came with.
fn in_environment(packages: &Path, name: &str) -> Vec<Leftover> {
    let start = format!("{}-", name.replace('-', "_"));
    let is_record = |it: &PathBuf| {
        let folder = it.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        folder.replace('.', "_").starts_with(&start)
    };
    let records = children(packages)
        .filter(is_record)
        .filter_map(|it| vetgate_files::read_text(&it.join("RECORD"), LARGEST_RECORD).ok()?);
    let record = String::from_iter(records);
    let listed: BTreeSet<_> = record
        .lines()
        .filter_map(|it| it.rsplitn(3, ',').last())
        .map(|it| packages.join(it))
        .collect();
    let is_package =
        |path: &&PathBuf| path.ends_with("__init__.py") || path.ends_with("__main__.py");
    let folders: BTreeSet<_> =
        listed.iter().filter(is_package).filter_map(|it| it.parent()).collect();
    let files: BTreeSet<_> = folders.into_iter().flat_map(|it| files_under(it, 0)).collect();
    let is_data =
        |path: &PathBuf| !listed.contains(path) && path.extension().is_none_or(|it| it != "py");
    files.into_iter().filter(is_data).filter_map(|path| leftover(path, packages)).collect()
}

fn leftover(path: PathBuf, base: &Path) -> Option<Leftover> {
    Some(Leftover { relative: path.strip_prefix(base).ok()?.to_owned(), path })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_python_environment_only_what_the_wheel_did_not_bring_is_data() {
        let folder = tempfile::tempdir().unwrap();
        let record = "pear_mcp/__init__.py,sha256=x,1\npear_mcp/words.txt,sha256=y,2\n";
        for (path, text) in [
            ("pear_mcp-1.0.dist-info/RECORD", record),
            ("pear_mcp/__init__.py", ""),
            ("pear_mcp/words.txt", ""),
            ("pear_mcp/__pycache__/a.pyc", ""),
            ("pear_mcp/db/notes.sqlite", ""),
            ("other/notes.sqlite", ""),
        ] {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let found: Vec<_> =
            in_environment(folder.path(), "pear-mcp").into_iter().map(|it| it.relative).collect();
        assert_eq!(found, [Path::new("pear_mcp/db/notes.sqlite")]);
    }
}
