//! Reading files from one commit. Nothing is checked out, so no hook or filter runs.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use vetgate_files::{Scratch, find_program, read_bytes, search_path};
use vetgate_model::text::one_line;
use vetgate_secrets::Redactor;
use vetgate_state::imports::{Bundle, MOST_BYTES};

use super::fetch::TIME_LIMIT;
use super::listing::files_in;
use crate::console;

/// Of the whole commit as git sends it, with what is read out of it.
const MOST_ON_DISK: u64 = 1 << 30;
const SETTINGS: &str = "core.hooksPath=/dev/null core.fsmonitor=false fetch.unpackLimit=1 \
    gc.auto=0 maintenance.auto=false";
/// Git sets these for a hook, from which vetgate may be run.
const OF_ANOTHER_REPOSITORY: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR \
    GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_SHALLOW_FILE GIT_QUARANTINE_PATH";

pub(super) fn read(
    repository: &OsStr,
    git_ref: Option<&str>,
    subfolder: Option<&str>,
) -> Result<Bundle> {
    let git_ref = git_ref.unwrap_or("HEAD");
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || ":*^~".contains(c);
    if git_ref.is_empty() || git_ref.starts_with(['-', '+']) || git_ref.contains(is_odd) {
        bail!("`{}` is not a branch, a tag or a full commit id", one_line(git_ref, 100));
    }
    let git = Git::new()?;
    git.run(["init", "--bare", "--quiet", "--template="], "")?;
    let fetch = |depth: &[&str]| {
        let options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        let options = options.iter().chain(depth).chain(&["--"]).map(OsStr::new);
        git.run(options.chain([repository, OsStr::new(git_ref)]), "")
    };
    match fetch(&["--depth=1"]) {
        // A repository that is served as plain files has no shallow fetch.
        Err(error) if error.to_string().contains("dumb http") => fetch(&[]),
        other => other,
    }?;

    let tree = format!("FETCH_HEAD:{}", subfolder.unwrap_or_default());
    let list = ["ls-tree", "-z", "-l", &tree, "--"].map(str::to_owned);
    let listing = git.run(list.into_iter().chain(Bundle::folders().map(|it| it + "/")), "");
    let listing = listing.map_err(|error| match subfolder {
        Some(name) => anyhow!("the commit has no folder {}: {error}", one_line(name, 200)),
        None => error,
    })?;
    let contents_of = |ids: &str| git.run(["cat-file", "--batch=%(objecttype)"], ids);
    Ok(Bundle::from_files(files_in(&String::from_utf8_lossy(&listing), contents_of)?))
}

/// The user's git, with their credentials, in a throw-away bare repository.
struct Git {
    program: PathBuf,
    scratch: Scratch,
    deadline: Instant,
}

impl Git {
    fn new() -> Result<Self> {
        let program = find_program("git", &search_path());
        let program = program.ok_or_else(|| anyhow!("git is not on PATH; install it"))?;
        let scratch = Scratch::new_in(&std::env::temp_dir())?;
        Ok(Self { program, scratch, deadline: Instant::now() + TIME_LIMIT })
    }

    /// Gives its standard output.
    fn run(&self, args: impl IntoIterator<Item: AsRef<OsStr>>, input: &str) -> Result<Vec<u8>> {
        let folder = self.scratch.path();
        let [stdin, stdout, stderr] = ["input", "output", "errors"].map(|name| folder.join(name));
        fs::write(&stdin, input)?;
        let mut command = Command::new(&self.program);
        for name in OF_ANOTHER_REPOSITORY.split_whitespace() {
            command.env_remove(name);
        }
        command.args(SETTINGS.split_whitespace().flat_map(|it| ["-c", it]));
        command.args(["--git-dir=repository", "--literal-pathspecs"]).args(args);
        // Other transports run a program that the address names.
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("LC_ALL", "C");
        command.envs((!console::has_person()).then_some(("GIT_TERMINAL_PROMPT", "0")));
        command.current_dir(folder).stdin(File::open(&stdin)?);
        let mut child =
            command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?).spawn()?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if Instant::now() > self.deadline || size_of(folder) > MOST_ON_DISK {
                child.kill()?;
                child.wait()?;
                bail!(
                    "git took over {} seconds or {} GiB; ask that team for a `vetgate export`",
                    TIME_LIMIT.as_secs(),
                    MOST_ON_DISK >> 30
                );
            }
            std::thread::sleep(Duration::from_millis(10));
        };
        if !status.success() {
            let said = read_bytes(&stderr, 1 << 20)?.unwrap_or_default();
            let said = String::from_utf8_lossy(&said);
            bail!("git says: {}", one_line(&Redactor::new([]).redact(&said), 500));
        }
        Ok(read_bytes(&stdout, MOST_BYTES + (1 << 20))?.unwrap_or_default())
    }
}

fn size_of(root: &Path) -> u64 {
    let (mut folders, mut size) = (vec![root.to_owned()], 0_u64);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(found) if found.is_dir() => folders.push(entry.path()),
                found => size = size.saturating_add(found.map_or(0, |it| it.len())),
            }
        }
    }
    size
}
