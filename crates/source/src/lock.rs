//! The whole tree of a request, by archive digests. It names no mirror and no platform of its own.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_files::{Access, FileError, read_versioned, to_pretty_json, write_atomic};
use vetgate_model::fetch::FetchRequest;
use vetgate_model::{Artifact, ArtifactKind, Digest, Ecosystem, LockedPackage, PackageRequest};
use vetgate_sign::digest_json;

use crate::ecosystems::{Locked, NO_TREE, Tree, source_of};
use crate::error::shown;
use crate::origin::Origin;
use crate::{Asked, GitTag, SourceError, request, satisfies};

const VERSION: u32 = 1;
/// Several times the largest tree of a real server.
const MOST_PACKAGES: usize = 20_000;

/// A lock that has been checked: every name, path and digest in it is well formed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    file: LockFile,
    digest: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LockFile {
    version: u32,
    /// Where the server's own code comes from, if not from a package registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    roots: Vec<Root>,
    /// An image and a bundle bring their dependencies along.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tree: Option<Tree>,
}

/// A package that the launch line names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Root {
    pub(crate) name: String,
    pub(crate) version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tag: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) extras: BTreeSet<String>,
}

/// A package that wants to run its own code while it is installed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildNeed {
    /// `name@version`.
    pub package: String,
    /// Of the package's archive, for a decision to be bound to.
    pub digest: Digest,
    /// What would run, such as "an install script".
    pub what: String,
    /// Without it the package cannot be installed at all.
    pub required: bool,
}

impl BuildNeed {
    pub(crate) fn new(package: String, archive: &str, what: &str, required: bool) -> Self {
        let digest = digest_json("build", &json!({"package": package, "archive": archive}));
        Self { package, digest, what: what.to_owned(), required }
    }
}

impl Lock {
    pub(crate) fn new(roots: Vec<Root>, tree: Tree) -> Result<Self, SourceError> {
        Self::of(None, roots, Some(tree))
    }

    pub(crate) fn of(
        origin: Option<Origin>,
        roots: Vec<Root>,
        tree: Option<Tree>,
    ) -> Result<Self, SourceError> {
        let file = LockFile { version: VERSION, origin, roots, tree };
        Self::checked(file).map_err(SourceError::Unlockable)
    }

    fn checked(file: LockFile) -> Result<Self, String> {
        if file.version != VERSION {
            return Err(format!("there is no lock format {}", file.version));
        }
        file.origin.iter().try_for_each(Origin::check)?;
        match (&file.origin, &file.tree) {
            (None | Some(Origin::Git(_)), Some(tree)) => check_tree(tree.locked(), &file.roots)?,
            (Some(Origin::Image(_) | Origin::Bundle(_)), None) if file.roots.is_empty() => {}
            _ => return Err("packages and git need a `tree`, and nothing else has one".to_owned()),
        }
        Ok(Self { digest: digest_json("lock", &json!(file)), file })
    }

    /// The lock at `path`, or `None` if there is none. The file is not trusted.
    pub fn read(path: &Path) -> Result<Option<Self>, SourceError> {
        let unsound = |problem: String| {
            let problem = format!("{problem}. Restore this lock from git, or review again");
            FileError::malformed(path, problem)
        };
        let file = read_versioned(path, VERSION).map_err(|error| match error {
            // The parser quotes the file's own words.
            FileError::Malformed { problem, .. } => unsound(shown(&problem)),
            other => other,
        })?;
        Ok(file.map(Self::checked).transpose().map_err(unsound)?)
    }

    pub fn write(&self, path: &Path) -> Result<(), SourceError> {
        Ok(write_atomic(path, to_pretty_json(path, &self.file)?.as_bytes(), Access::Shared)?)
    }

    /// Of the lock's content, however the file is laid out or encoded.
    pub fn digest(&self) -> Digest {
        self.digest.clone()
    }

    /// The code that results when the packages in `builds` (`name@version`) are built. Names that
    /// have nothing to build here do not count.
    pub fn artifact(&self, builds: &[String]) -> Artifact {
        let builds = self.builds_among(builds);
        let digest = artifact_digest(&self.digest, &builds);
        let (ecosystem, lock, roots) = (self.ecosystem(), self.digest(), self.locked_roots());
        let package_count = self.tree().package_count();
        let kind = match (self.file.origin.clone(), roots.first().cloned()) {
            (Some(Origin::Git(git)), Some(package)) => ArtifactKind::Git {
                repository: git.repository,
                commit: git.commit,
                reference: git.reference,
                subdirectory: git.subdirectory,
                ecosystem,
                lock,
                package,
                package_count,
                builds,
            },
            (Some(Origin::Image(it)), _) => {
                ArtifactKind::Image { name: it.name, manifest: it.digest, tag: it.tag, lock }
            }
            (Some(Origin::Bundle(it)), _) => {
                ArtifactKind::Bundle { name: it.name, version: it.version, sha256: it.sha256, lock }
            }
            _ => ArtifactKind::Packages { ecosystem, lock, roots, package_count, builds },
        };
        Artifact { digest, kind }
    }

    /// Sorted by package.
    pub fn build_needs(&self) -> Vec<BuildNeed> {
        let mut needs = self.tree().build_needs();
        if let (Some(Origin::Git(git)), Some(own)) = (self.origin(), self.roots().first()) {
            let label = format!("{}@{}", own.name, own.version);
            for need in needs.iter_mut().filter(|need| need.package == label) {
                *need = source_of(self.ecosystem()).checkout_need(git, &label);
            }
        }
        needs.sort_by(|one, other| one.package.cmp(&other.package));
        needs.dedup();
        needs
    }

    /// Whether `request` could have led to this lock.
    pub fn fits<'a>(&self, request: impl Into<Asked<'a>>) -> bool {
        let request = request.into();
        satisfies(&self.artifact(&[]), request)
            && match (request, self.roots().first()) {
                (Asked::Packages(request), _) => self.has_roots_of(request),
                (Asked::Fetched(FetchRequest::Git(git)), Some(own)) => {
                    self.has_roots_of(&git.named(&own.name))
                }
                (Asked::Fetched(_), _) => true,
            }
    }

    /// The annotated tags that pointed at a git lock's commit when it was made.
    pub fn tags(&self) -> &[GitTag] {
        match self.origin() {
            Some(Origin::Git(git)) => &git.tags,
            _ => &[],
        }
    }

    pub(crate) fn origin(&self) -> Option<&Origin> {
        self.file.origin.as_ref()
    }

    fn has_roots_of(&self, request: &PackageRequest) -> bool {
        self.ecosystem() == request.ecosystem
            && request::roots_satisfy(&self.locked_roots(), request)
            && self.roots().iter().all(|it| it.extras == request::extras_of(request, &it.name))
    }

    pub(crate) fn builds_among(&self, builds: &[String]) -> Vec<String> {
        let packages = self.build_needs().into_iter().map(|need| need.package);
        let chosen: BTreeSet<_> = packages.filter(|package| builds.contains(package)).collect();
        chosen.into_iter().collect()
    }

    pub(crate) fn roots(&self) -> &[Root] {
        &self.file.roots
    }

    pub(crate) fn tree(&self) -> &dyn Locked {
        self.file.tree.as_ref().unwrap_or(&NO_TREE).locked()
    }

    fn ecosystem(&self) -> Ecosystem {
        self.tree().ecosystem()
    }

    fn locked_roots(&self) -> Vec<LockedPackage> {
        let locked = |Root { name, version, tag, .. }| LockedPackage { name, version, tag };
        self.file.roots.iter().cloned().map(locked).collect()
    }
}

fn check_tree(tree: &dyn Locked, roots: &[Root]) -> Result<(), String> {
    let names: BTreeSet<_> = roots.iter().map(|root| &root.name).collect();
    if names.is_empty() || names.len() != roots.len() {
        return Err("`roots` must name at least one package, and each only once".to_owned());
    }
    if tree.package_count() > MOST_PACKAGES {
        return Err(format!("there are more than {MOST_PACKAGES} packages"));
    }
    tree.check(roots)
}

fn artifact_digest(lock: &Digest, builds: &[String]) -> Digest {
    digest_json("artifact/packages", &json!({"lock": lock, "builds": builds}))
}
