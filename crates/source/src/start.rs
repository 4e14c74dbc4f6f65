//! How installed code is started.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vetgate_model::{PackageRequest, Requirement};

use crate::bundle::Template;
use crate::ecosystems::source_of;
use crate::error::{shown, some_of};
use crate::runtime::Runtime;
use crate::tool::without_keys;
use crate::{Place, SourceError};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Start {
    pub program: PathBuf,
    /// These come before the server's own arguments.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub path_prepend: Vec<PathBuf>,
    /// What a sandbox must grant to start it, the runtime included. Absolute and existing.
    pub reads: Vec<PathBuf>,
    /// Such as `node 24.16.0`.
    pub runtime: Option<String>,
    /// As the package itself declares it: a claim, not evidence.
    pub repository: Option<String>,
    pub commit: Option<String>,
    /// See [`Self::code_map`].
    pub place: Place,
    pub wiring: Wiring,
}

/// What becomes of the words that follow the program on the launch line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Wiring {
    #[default]
    Appended,
    /// All but so many were for a launcher, which does not run.
    Last(usize),
    /// The last `words` go to an engine, with `image` in the place before the last `own_words`.
    Engine { words: usize, own_words: usize, image: String },
    /// They are a bundle's settings.
    Settings(Box<Template>),
}

impl Start {
    /// The program's whole arguments, and the variables that a bundle's manifest sets.
    pub fn wired(&self, given: &[String], home: &Path) -> (Vec<String>, BTreeMap<String, String>) {
        let last = |count: usize| given.iter().skip(given.len().saturating_sub(count)).cloned();
        let mut args = self.args.clone();
        match &self.wiring {
            Wiring::Appended => args.extend_from_slice(given),
            Wiring::Last(count) => args.extend(last(*count)),
            Wiring::Engine { words, own_words, image } => {
                let options = last(*words).take(words.saturating_sub(own_words + 1));
                args.extend(options.chain([image.clone()]).chain(last(*own_words)));
            }
            Wiring::Settings(template) => return template.filled(given, home),
        }
        (args, BTreeMap::new())
    }
}

/// What an install offers. Paths are relative to its tree, so that a store can be moved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(crate) runtime: Runtime,
    /// The tree's own way to the runtime, where it must be started by that name.
    pub(crate) interpreter: Option<PathBuf>,
    pub(crate) commands: BTreeMap<String, Executable>,
    /// The commands of the server's own package.
    pub(crate) own_commands: Vec<String>,
    pub(crate) default_command: Option<String>,
    pub(crate) path: Vec<PathBuf>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) repository: Option<String>,
    pub(crate) commit: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Executable {
    pub(crate) file: PathBuf,
    /// The runtime's options. `None` if the file is started directly.
    pub(crate) options: Option<Vec<String>>,
}

impl Layout {
    pub(crate) fn start(
        &self,
        tree: &Path,
        request: &PackageRequest,
    ) -> Result<Start, SourceError> {
        let name = request.command.as_deref().or(self.default_command.as_deref());
        let found = name.and_then(|name| self.commands.get(name));
        let executable = found.ok_or_else(|| self.no_command(request))?;
        let file = tree.join(&executable.file);
        let place = source_of(request.ecosystem).place(&request.main.name, tree, &file);
        let (program, args) = match &executable.options {
            None => (file, Vec::new()),
            Some(options) => {
                let own = self.interpreter.as_ref().map(|path| tree.join(path));
                let args = options.iter().cloned().chain([file.display().to_string()]);
                (own.unwrap_or_else(|| self.runtime.program.clone()), args.collect())
            }
        };
        let runtime_reads = self.runtime.reads.iter().filter(|path| path.exists()).cloned();
        Ok(Start {
            program,
            args,
            env: self.env.clone(),
            path_prepend: self.path.iter().map(|folder| tree.join(folder)).collect(),
            reads: [tree.to_owned()].into_iter().chain(runtime_reads).collect(),
            runtime: Some(self.runtime.label.clone()),
            repository: self.repository.clone(),
            commit: self.commit.clone(),
            place,
            wiring: Wiring::Appended,
        })
    }

    fn no_command(&self, request: &PackageRequest) -> SourceError {
        let offered = some_of(&self.own_commands);
        SourceError::NoCommand(match (&request.command, self.own_commands.first()) {
            (_, None) => {
                "the package has no command to start; check that it is the server's".to_owned()
            }
            (Some(name), _) => {
                format!("the package has no command `{}`; use {offered}", shown(name))
            }
            (None, Some(first)) => match line_for(request, first) {
                Some(line) => format!(
                    "the package has no default command; name one of {offered}, as in: {line}"
                ),
                None => {
                    format!("the package has no default command; start {offered} as local code")
                }
            },
        })
    }
}

/// The launch line that starts `command` from the same packages, if their launcher has one.
fn line_for(request: &PackageRequest, command: &str) -> Option<String> {
    let launcher = request.ecosystem.registry().launcher;
    let spec = |Requirement { name, version, extras }: &Requirement| {
        let extras =
            if extras.is_empty() { String::new() } else { format!("[{}]", extras.join(",")) };
        let mark = match version {
            Some(it) if !it.starts_with(launcher.range_starts) => launcher.version_mark,
            _ => "",
        };
        format!("{name}{extras}{mark}{}", version.as_deref().unwrap_or_default())
    };
    let (main, extra) = launcher.package_options?;
    let mut words: Vec<_> = launcher.start().map(str::to_owned).collect();
    words.extend(request.indexes.iter().map(|option| quoted(&without_keys(option))));
    words.extend(request.python.iter().map(|version| format!("--python {}", quoted(version))));
    words.push(format!("{main} {}", quoted(&spec(&request.main))));
    words.extend(request.extra.iter().map(|it| format!("{extra} {}", quoted(&spec(it)))));
    words.push(quoted(command));
    Some(words.join(" "))
}

fn quoted(word: &str) -> String {
    let word = shown(word);
    match word.chars().all(|c| c.is_alphanumeric() || "@+=:,./_-".contains(c)) {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// What the first bytes of a file say about how it runs.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Head {
    /// The interpreter and its options, without any `env`.
    Script(Vec<String>),
    Binary,
    Text,
}

impl Head {
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let mut bytes = Vec::new();
        path.is_file().then_some(())?;
        File::open(path).ok()?.take(512).read_to_end(&mut bytes).ok()?;
        Some(Self::of(&bytes))
    }

    fn of(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let line = text.trim_start_matches('\u{FEFF}').lines().next().unwrap_or_default();
        let Some(line) = line.strip_prefix("#!") else {
            return if bytes.contains(&0) { Self::Binary } else { Self::Text };
        };
        let words = line.split_whitespace().skip_while(|it| it.ends_with("/env") || *it == "-S");
        Self::Script(words.map(str::to_owned).collect())
    }
}

#[cfg(test)]
mod tests {
    use vetgate_model::Ecosystem;

    use super::*;

    #[test]
    fn the_suggested_line_keeps_the_packages_and_no_key() {
        let wanted = |name: &str, version: Option<&str>, extras: &[&str]| Requirement {
            name: name.into(),
            version: version.map(Into::into),
            extras: extras.iter().map(|it| (*it).into()).collect(),
        };
        let mut request = PackageRequest {
            ecosystem: Ecosystem::Pypi,
            main: wanted("a", Some("1.2"), &[]),
            extra: vec![wanted("b", Some(">=2"), &["all"])],
            command: None,
            indexes: vec!["--index-url=https://me:hunter2@host/simple".into()],
            python: Some("3.12".into()),
        };
        assert_eq!(
            line_for(&request, "serve").unwrap(),
            "uvx --index-url=https://host/simple --python 3.12 --from a==1.2 --with 'b[all]>=2' serve"
        );
        (request.extra, request.indexes, request.python) = Default::default();
        request.ecosystem = Ecosystem::Npm;
        assert_eq!(line_for(&request, "x; y").unwrap(), "npx -y --package a@1.2 'x; y'");
    }

    #[test]
    fn a_first_line_names_the_interpreter() {
        let script = |words: &[&str]| Head::Script(words.iter().map(|it| (*it).into()).collect());
        assert_eq!(Head::of(b"#!/usr/bin/env node\r\nx"), script(&["node"]));
        assert_eq!(Head::of(b"#! /usr/bin/env -S node --a\n"), script(&["node", "--a"]));
        assert_eq!(Head::of(b"#!/bin/sh\n\0"), script(&["/bin/sh"]));
        assert_eq!(Head::of(b"\x7fELF\x02\0"), Head::Binary);
        assert_eq!(Head::of(b"'use strict'"), Head::Text);
    }
}
