//! Typing a page's commands into a shell, one after another, as its reader would.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use super::{all_pages, blocks};
use crate::harness::{Background, Outcome, VETGATE, World, eventually, finish};

/// More than any command asks.
const ANSWERS: [&str; 24] = ["y"; 24];

/// The lines of a page's `sh` blocks that are still to be typed.
pub(super) struct Walk {
    pub world: World,
    page: &'static str,
    lines: VecDeque<String>,
    fills: Vec<(String, String)>,
}

/// Blocks in which vetgate is not called, such as those that build it, are left out.
fn lines_of(page: &str) -> VecDeque<String> {
    let calls_it =
        |line: &str| line.split_whitespace().find(|word| !word.contains('=')) == Some("vetgate");
    let blocks = blocks(page, "sh").into_iter().filter(|it| it.lines().any(calls_it));
    let text = blocks.collect::<String>().replace("\\\n", " ");
    text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).map(str::to_owned).collect()
}

impl Walk {
    pub(super) fn new(page: &'static str, mut world: World) -> Self {
        let folder = world.home.join("bin");
        fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(VETGATE, folder.join("vetgate")).unwrap();
        world.set("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
        world.set("VETGATE_KEYRING", "off");
        Self { world, page, lines: lines_of(page), fills: Vec::new() }
    }

    /// From here on, `value` is typed in place of what the page makes up.
    #[track_caller]
    pub(super) fn fill(&mut self, placeholder: &str, value: impl ToString) -> &mut Self {
        let is_used = self.lines.iter().any(|line| line.contains(placeholder));
        assert!(is_used, "{} has no `{placeholder}` left", self.page);
        self.fills.insert(0, (placeholder.to_owned(), value.to_string()));
        self
    }

    /// The next line, which must contain `words`, for a test that starts it by itself.
    #[track_caller]
    pub(super) fn take(&mut self, words: &str) -> Command {
        let line = self.lines.pop_front().unwrap_or_default();
        assert!(line.contains(words), "{}: `{words}` is not in: {line}", self.page);
        let line = self.fills.iter().fold(line, |line, (from, to)| line.replace(from, to));
        let mut shell = self.world.program("bash");
        shell.arg("-c").arg(line);
        shell
    }

    /// Types the next line at a terminal, and says yes to each question.
    #[track_caller]
    pub(super) fn next(&mut self, words: &str) -> Outcome {
        let mut outcome = World::answering(self.take(words), &ANSWERS);
        outcome.stdout = outcome.stdout.trim_start_matches("y\r\n").to_owned();
        outcome
    }

    /// Types the lines before the first that contains `words`. Each must succeed.
    #[track_caller]
    pub(super) fn up_to(&mut self, words: &str) -> &mut Self {
        while !self.lines.front().unwrap_or_else(|| panic!("no `{words}`")).contains(words) {
            self.next("").exits(0);
        }
        self
    }

    /// As `up_to`, and then that line, which must end with `code`.
    #[track_caller]
    pub(super) fn through(&mut self, words: &str, code: i32) -> Outcome {
        self.up_to(words).next(words).exits(code)
    }

    /// As `through`, for a command that goes on until it is stopped, once it has printed `sign`.
    #[track_caller]
    pub(super) fn keeps_running(&mut self, words: &str, sign: &str) {
        let path = self.world.home.join("output");
        let (mut shell, output) = (self.up_to(words).take(words), File::create(&path).unwrap());
        let child = shell.stdout(output.try_clone().unwrap()).stderr(output).spawn();
        let mut child = Background(child.unwrap());
        eventually(sign, || {
            let said = fs::read_to_string(&path).unwrap();
            assert!(child.0.try_wait().unwrap().is_none(), "{said}");
            said.contains(sign)
        });
    }

    /// A line that ends in `cd FOLDER`.
    #[track_caller]
    pub(super) fn enter(&mut self, folder: impl AsRef<Path>) {
        self.through(&format!("cd {}", folder.as_ref().display()), 0);
        self.world.project.push(folder);
    }

    /// Types what is left. Each line must succeed.
    #[track_caller]
    pub(super) fn finish(mut self) {
        while !self.lines.is_empty() {
            self.next("").exits(0);
        }
    }
}

impl Drop for Walk {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.lines.is_empty(), "not typed: {:?}", self.lines);
    }
}

pub(super) fn new_public_key(world: &World) -> String {
    let path = world.home.join("other_key");
    finish(world.program("ssh-keygen").args(["-qt", "ed25519", "-N", "", "-f"]).arg(&path))
        .exits(0);
    fs::read_to_string(path.with_extension("pub")).unwrap().trim().to_owned()
}

#[test]
fn every_page_with_commands_is_walked() {
    let walks = [include_str!("guides.rs"), include_str!("pages.rs")].concat();
    let mut left = all_pages();
    left.retain(|page| !lines_of(page).is_empty() && !walks.contains(&format!("{page:?}")));
    assert_eq!(left, [""; 0]);
}
