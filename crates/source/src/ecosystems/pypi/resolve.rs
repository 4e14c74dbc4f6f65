//! From a request to uv's `pylock.toml`, and from that to a [`Lock`].
//!
//! The roots' versions are settled first, so that they are the same on every Python. The tree is
//! then resolved for all platforms, from the oldest Python on which that works. Neither step
//! depends on the Pythons of this machine.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use serde_json::json;
use vetgate_model::{PackageRequest, Requirement};

use super::metadata::Metadata;
use super::pylock::packages_in;
use super::tree::{Package, Tree, with_extras};
use super::{build, in_range, index_options, is_name, python, specifiers, uv};
use crate::error::shown;
use crate::lock::Root;
use crate::runtime::Python;
use crate::{BuildNeed, Lock, Newest, Progress, SourceError, ecosystems, request, tool};

/// The minor versions of Python 3 that a lock can start from.
pub(super) const MINORS: std::ops::RangeInclusive<u8> = 8..=15;
/// The oldest on which the official MCP SDK runs.
pub(super) const USUAL_OLDEST: u8 = 10;

struct Resolver<'a> {
    request: &'a PackageRequest,
    folder: &'a Path,
    deadline: Instant,
    python: Python,
    /// Packages without wheels. uv is told what each needs, so that it never builds one itself.
    sources: BTreeMap<String, Source>,
}

/// What is known of a package without wheels: nothing, until a version of it has been built.
#[derive(Default)]
struct Source {
    version: Option<String>,
    needs: Vec<String>,
    extras: Vec<String>,
}

pub(crate) fn resolve(
    request: &PackageRequest,
    folder: &Path,
    may_build: &dyn Fn(&BuildNeed) -> bool,
    progress: Progress<'_>,
) -> Result<Lock, SourceError> {
    let (mut resolver, newest) = Resolver::new(request, folder, Instant::now() + tool::TIME_LIMIT)?;
    let roots = resolver.roots(newest)?;
    let pinned =
        |root: &Root| format!("{}=={}\n", with_extras(&root.name, &root.extras), root.version);
    let input: String = roots.iter().map(pinned).collect();
    let tree = settled(resolver, &input, USUAL_OLDEST..=newest, may_build, progress)?;
    Lock::new(roots, ecosystems::Tree::Pypi(tree))
}

/// The tree of the requirements in `input`, for Python 3.`oldest` or the next that works.
pub(super) fn tree_of(
    request: &PackageRequest,
    input: &str,
    oldest: u8,
    folder: &Path,
    may_build: &dyn Fn(&BuildNeed) -> bool,
    progress: Progress<'_>,
) -> Result<Tree, SourceError> {
    let (resolver, newest) = Resolver::new(request, folder, Instant::now() + tool::TIME_LIMIT)?;
    settled(resolver, input, oldest..=newest, may_build, progress)
}

fn settled(
    mut resolver: Resolver<'_>,
    input: &str,
    minors: std::ops::RangeInclusive<u8>,
    may_build: &dyn Fn(&BuildNeed) -> bool,
    progress: Progress<'_>,
) -> Result<Tree, SourceError> {
    loop {
        let tree = resolver.tree(input, *minors.start(), *minors.end())?;
        let is_unbuilt = |package: &&Package| {
            resolver.sources.get(&package.name).is_some_and(|source| source.version.is_none())
        };
        let unbuilt: Vec<_> = tree.packages.iter().filter(is_unbuilt).collect();
        if unbuilt.is_empty() {
            return Ok(tree);
        }
        let mut refused: Vec<_> = unbuilt.iter().map(|package| package.build_need()).collect();
        refused.retain(|need| !may_build(need));
        if !refused.is_empty() {
            return Err(SourceError::NeedsBuild(refused));
        }
        for package in unbuilt {
            resolver.learn(package, &tree.oldest_python, progress)?;
        }
    }
}

pub(crate) fn newest(
    request: &PackageRequest,
    folder: &Path,
    deadline: Instant,
) -> Result<Newest, SourceError> {
    let newest_of = |version: Option<&str>| -> Result<_, SourceError> {
        let main = Requirement { version: version.map(str::to_owned), ..request.main.clone() };
        let request = PackageRequest { main, extra: Vec::new(), ..request.clone() };
        let (mut resolver, minor) = Resolver::new(&request, folder, deadline)?;
        Ok(resolver.roots(minor)?.pop().map(|root| root.version).unwrap_or_default())
    };
    let latest = newest_of(None)?;
    let allowed = match request::version_of(&request.main) {
        Some(range) if !in_range(range, &latest) => newest_of(Some(range))?,
        _ => latest.clone(),
    };
    Ok(Newest { allowed: Some(allowed), latest })
}

impl<'a> Resolver<'a> {
    /// Also gives the newest minor version of Python that the request allows.
    fn new(
        request: &'a PackageRequest,
        folder: &'a Path,
        deadline: Instant,
    ) -> Result<(Self, u8), SourceError> {
        let asked = python::asked(request)?;
        let is_allowed = |minor: &u8| {
            let in_asked =
                |range| (0..40).any(|patch| in_range(range, &format!("3.{minor}.{patch}")));
            asked.as_deref().is_none_or(in_asked)
        };
        let none_fits =
            || python::none_fits(&request.main.name, asked.as_deref().unwrap_or(">=3.8"));
        let newest = MINORS.rev().find(is_allowed).ok_or_else(none_fits)?;
        let python = python::preferred(">=3.8", folder)?.ok_or_else(none_fits)?;
        Ok((Self { request, folder, deadline, python, sources: BTreeMap::new() }, newest))
    }

    fn roots(&mut self, newest: u8) -> Result<Vec<Root>, SourceError> {
        let line = |asked: &Requirement| {
            let range = request::version_of(asked).and_then(specifiers);
            format!("{}{}\n", asked.name, range.map(|it| it.to_string()).unwrap_or_default())
        };
        let input: String = request::requirements(self.request).map(line).collect();
        let found =
            self.compile(&input, newest, &["--no-deps"])?.map_err(|it| self.failure(&it))?;
        let root = |name: &str| {
            let versions = found.iter().filter(|it| it.name == name).map(|it| &it.version);
            // Any later version is one for Pythons after `newest`.
            let version = versions.min_by_key(|it| it.parse::<pep440_rs::Version>().ok());
            let extras = request::extras_of(self.request, name);
            Root {
                name: name.into(),
                version: version.cloned().unwrap_or_default(),
                tag: None,
                extras,
            }
        };
        Ok(request::names(self.request).into_iter().map(root).collect())
    }

    fn tree(&mut self, input: &str, oldest: u8, newest: u8) -> Result<Tree, SourceError> {
        let mut minor = oldest.min(newest);
        loop {
            match self.compile(input, minor, &[])? {
                Ok(packages) => return Ok(Tree { oldest_python: format!("3.{minor}"), packages }),
                Err(output) if minor < newest && output.stderr.contains("No solution") => {
                    minor += 1
                }
                Err(output) => return Err(self.failure(&output)),
            }
        }
    }

    fn failure(&self, output: &tool::Output) -> SourceError {
        output.failure(&format!("resolve {} with uv", self.request.main.name))
    }

    /// The inner error is uv's own refusal.
    fn compile(
        &mut self,
        input: &str,
        minor: u8,
        options: &[&str],
    ) -> Result<Result<Vec<Package>, tool::Output>, SourceError> {
        loop {
            let built =
                self.sources.iter().filter_map(|(name, it)| Some((name, it.version.as_ref()?)));
            let held: String =
                built.map(|(name, version)| format!("{name}=={version}\n")).collect();
            tool::write(&self.folder.join("asked.txt"), input)?;
            tool::write(&self.folder.join("held.txt"), &held)?;
            let mut command = uv(self.folder, &self.settings()?)?;
            command.args(["pip", "compile", "asked.txt", "--universal"]);
            command.args((!held.is_empty()).then_some("--constraint=held.txt"));
            command.args(["--format=pylock.toml", "--no-header", "--only-binary=:all:"]);
            command.args(self.sources.keys().map(|name| format!("--no-binary={name}")));
            command.arg(format!("--python-version=3.{minor}")).args(options);
            command.arg("--python").arg(&self.python.runtime.program);
            let output =
                tool::run_until(command.args(index_options(self.request)?), self.deadline)?;
            if output.succeeded {
                return packages_in(&output.stdout).map(Ok).map_err(SourceError::Unlockable);
            }
            let hints = output.stderr.split("Wheels are required for `").skip(1);
            let names = hints.filter_map(|hint| hint.split('`').next()).filter(|it| is_name(it));
            let known = self.sources.len();
            for name in names {
                self.sources.entry(name.to_owned()).or_default();
            }
            if self.sources.len() == known {
                return Ok(Err(output));
            }
        }
    }

    fn settings(&self) -> Result<String, SourceError> {
        let overruling = ["UV_CONFIG_FILE", "UV_NO_CONFIG"].into_iter();
        let mut overruling = overruling.filter(|name| std::env::var_os(name).is_some());
        if let Some((variable, name)) = overruling.next().zip(self.sources.keys().next()) {
            return Err(SourceError::Unlockable(format!(
                "`{name}` has no wheel, and while {variable} is set uv cannot be kept from \
                 building it outside the sandbox; unset that variable"
            )));
        }
        let stated = |(name, source): (&String, &Source)| json!({"name": name, "requires-dist": source.needs, "provides-extras": source.extras});
        let stated: Vec<_> = self.sources.iter().map(stated).collect();
        toml_edit::ser::to_string(&json!({"dependency-metadata": stated}))
            .map_err(|error| SourceError::Unlockable(error.to_string()))
    }

    /// Builds `package` in the sandbox, to see what it needs.
    fn learn(
        &mut self,
        package: &Package,
        oldest: &str,
        progress: Progress<'_>,
    ) -> Result<(), SourceError> {
        let range = format!(">={oldest}");
        let python = python::preferred(&range, self.folder)?;
        let python = python.ok_or_else(|| python::none_fits(&package.label(), &range))?;
        let anywhere = Package { marker: None, ..package.clone() };
        let built = build::from_source(&anywhere, &python, self.request, self.folder, progress)?;
        let silent = || tool::failed(&format!("build {}", package.label()), "it has no metadata");
        let metadata = Metadata::find(&built, &package.name)?.ok_or_else(silent)?;
        let values = |field| metadata.values(field).map(str::to_owned).collect::<Vec<_>>();
        let (needs, extras) = (values("Requires-Dist"), values("Provides-Extra"));
        if let Some(need) = needs.iter().find(|need| need.contains('@')) {
            return Err(SourceError::Unlockable(format!(
                "`{}` needs `{}`, and only registry packages can be pinned",
                package.name,
                shown(&tool::without_keys(need))
            )));
        }
        let source = Source { version: Some(package.version.clone()), needs, extras };
        self.sources.insert(package.name.clone(), source);
        Ok(())
    }
}
