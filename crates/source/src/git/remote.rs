//! Fetching with the user's `git` into an empty, bare repository.
//!
//! The user's own settings choose mirrors, proxies and credentials. No project's settings are
//! read, no hook runs, and git never writes a work tree, so no filter or attribute applies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use vetgate_model::fetch::{is_git_reference, is_hex};

use super::GitTag;
use crate::store::walk::walk;
use crate::{SourceError, tool};

const SETTINGS: &str = "core.hooksPath=/dev/null core.fsmonitor=false protocol.ext.allow=never \
    gc.auto=0 maintenance.auto=false fetch.unpackLimit=1 fetch.recurseSubmodules=false \
    http.lowSpeedLimit=1 http.lowSpeedTime=60";
/// Git sets these for its hooks and aliases. They would point it at another repository.
const FOREIGN_VARIABLES: &str = "GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE \
    GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_SHALLOW_FILE \
    GIT_GRAFT_FILE GIT_CONFIG_PARAMETERS GIT_QUARANTINE_PATH";
const MOST_TAGS: usize = 16;

pub(super) struct Remote<'a> {
    url: &'a str,
    program: PathBuf,
    folder: PathBuf,
}

impl<'a> Remote<'a> {
    pub(super) fn new(url: &'a str, scratch: &Path) -> Result<Self, SourceError> {
        let (program, folder) = (tool::find("git", "install git")?, tool::scratch_in(scratch)?);
        let remote = Self { url, program, folder: folder.keep() };
        let init = ["init", "--quiet", "--bare", "--template=", "--object-format=sha1"];
        remote.say(&init, "make a repository")?;
        Ok(remote)
    }

    pub(super) fn git(&self) -> Command {
        let mut command = tool::command(&self.program, &self.folder);
        for name in FOREIGN_VARIABLES.split(' ') {
            command.env_remove(name);
        }
        command.env("GIT_TERMINAL_PROMPT", "0").args(["--git-dir=.", "--no-replace-objects"]);
        command.args(SETTINGS.split(' ').flat_map(|setting| ["-c", setting]));
        command
    }

    pub(super) fn say(&self, args: &[&str], action: &str) -> Result<String, SourceError> {
        tool::run(self.git().args(args))?.or_fail(&format!("{action} with git"))
    }

    pub(super) fn fetched_bytes(&self) -> Result<u64, SourceError> {
        Ok(walk(&self.folder)?.iter().map(|file| file.stat.0[0]).sum())
    }

    fn fetch(&self, depth: Option<&str>, wanted: &[&str]) -> Result<(), SourceError> {
        let mut command = self.git();
        command.args(["fetch", "--quiet", "--no-tags"]).args(depth);
        let output = tool::run(command.args(["--", self.url]).args(wanted))?;
        output.or_fail("fetch the repository with git").map(drop)
    }

    fn fetch_everything(&self) -> Result<(), SourceError> {
        self.fetch(None, &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])
    }

    /// Not every host gives out a single commit, or one without its history.
    pub(super) fn fetch_commit(&self, commit: &str) -> Result<(), SourceError> {
        self.fetch(Some("--depth=1"), &[commit]).or_else(|_| self.fetch_everything())?;
        let kind = self.say(&["cat-file", "-t", commit], &format!("find commit {commit}"))?;
        match kind.trim() {
            "commit" => Ok(()),
            _ => Err(SourceError::Unfetchable(format!("{commit} is not a commit"))),
        }
    }

    /// Fetches the commit that `reference` means now, with the annotated tags that point at it.
    pub(super) fn resolve(
        &self,
        reference: Option<&str>,
    ) -> Result<(String, Vec<GitTag>), SourceError> {
        let listing = self.say(&["ls-remote", "--", self.url], "reach the repository")?;
        let listed = references_in(&listing);
        let reference = reference.unwrap_or("HEAD");
        let commit = match named(&listed, reference).map_err(SourceError::Unfetchable)? {
            Some(commit) => self.fetch_commit(commit).map(|()| commit.to_owned())?,
            None => self.search(reference)?,
        };
        let tag_name = |name: &&'_ str| -> Option<String> {
            Some(name.strip_prefix("refs/tags/")?.strip_suffix("^{}")?.to_owned())
        };
        let names = listed.iter().filter(|(_, id)| **id == commit).filter_map(|it| tag_name(it.0));
        let mut names: Vec<_> = names.filter(|name| is_git_reference(name)).collect();
        names.sort_by_key(|name| name != reference);
        let mut tags = Vec::new();
        for name in names.into_iter().take(MOST_TAGS) {
            let full = format!("refs/tags/{name}");
            let wanted = [&*format!("+{full}:{full}")];
            self.fetch(Some("--depth=1"), &wanted).or_else(|_| self.fetch(None, &wanted))?;
            let object = self.say(&["cat-file", "tag", &full], "read a tag")?;
            tags.extend(Some(GitTag { name, object }).filter(|tag| tag.is_of(&commit)));
        }
        Ok((commit, tags))
    }

    /// A commit by its id, or the start of that. A forge also serves the commits of forks under
    /// the repository's URL, so it must be one that a branch or tag leads to.
    fn search(&self, start: &str) -> Result<String, SourceError> {
        if start.len() < 4 || !start.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let problem = format!("the repository has no branch or tag `{start}`");
            return Err(SourceError::Unfetchable(problem));
        }
        self.fetch_everything()?;
        let args = ["rev-parse", "--verify", &format!("{start}^{{commit}}")];
        let output = tool::run(self.git().args(args))?;
        let commit = Some(output.stdout.trim()).filter(|it| it.starts_with(&start.to_lowercase()));
        let problem = || format!("no branch or tag of the repository leads to a commit {start}");
        commit.map(str::to_owned).ok_or_else(|| SourceError::Unfetchable(problem()))
    }
}

/// Each name that `ls-remote` prints, with its object.
pub(crate) fn references_in(listing: &str) -> BTreeMap<&str, &str> {
    let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
    pairs.filter(|(id, _)| is_hex(id, 40)).map(|(id, name)| (name, id)).collect()
}

/// The listed commit that `reference` names. A whole commit id is never taken for a branch.
pub(crate) fn named<'a>(
    listed: &BTreeMap<&str, &'a str>,
    reference: &'a str,
) -> Result<Option<&'a str>, String> {
    if is_hex(reference, 40) {
        let is_own =
            |name: &str| ["refs/heads/", "refs/tags/"].iter().any(|it| name.starts_with(it));
        let is_tip = listed.iter().any(|(name, id)| *id == reference && is_own(name));
        return Ok(is_tip.then_some(reference));
    }
    let peeled = |folder: &str| {
        let name = format!("{folder}{reference}");
        listed.get(&*format!("{name}^{{}}")).or_else(|| listed.get(&*name)).copied()
    };
    match ["", "refs/tags/", "refs/heads/"].map(peeled) {
        [None, Some(tag), Some(branch)] if tag != branch => Err(format!(
            "`{reference}` is both a tag and a branch; write refs/tags/{reference}, or the commit"
        )),
        found => Ok(found.into_iter().flatten().next()),
    }
}
