//! Which versions a registry has, and which of two is the later.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use vetgate_model::{Ecosystem, PackageRequest, VersionScheme};

use crate::ecosystems::{npm, pypi, source_of};
use crate::{SourceError, request};

/// The newest releases of a server's own package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Newest {
    /// Among those that the launch line allows. `None` if the registry has none.
    pub allowed: Option<String>,
    /// What a line without a version would get.
    pub latest: String,
}

/// Asks the registry through the user's `npm` or `uv`, for at most `limit`. Downloads no code.
pub fn newest(request: &PackageRequest, limit: Duration) -> Result<Newest, SourceError> {
    request::check(request).map_err(SourceError::Unlockable)?;
    let scratch = vetgate_files::Scratch::new_in(&std::env::temp_dir())?;
    source_of(request.ecosystem).newest(request, scratch.path(), Instant::now() + limit)
}

/// Whether `version` comes after `other`. What is no version comes after nothing.
pub fn is_later(ecosystem: Ecosystem, version: &str, other: &str) -> bool {
    fn later<T: std::str::FromStr + PartialOrd>(version: &str, other: &str) -> bool {
        version.parse::<T>().ok().zip(other.parse::<T>().ok()).is_some_and(|(a, b)| a > b)
    }
    match ecosystem.registry().versions {
        VersionScheme::Semver => later::<nodejs_semver::Version>(version, other),
        VersionScheme::Pep440 => later::<pep440_rs::Version>(version, other),
    }
}

/// Whether `text` names one release, and is no range or tag.
pub fn is_version(ecosystem: Ecosystem, text: &str) -> bool {
    match ecosystem.registry().versions {
        VersionScheme::Semver => npm::is_version(text),
        VersionScheme::Pep440 => {
            text.starts_with(|c: char| c.is_ascii_digit())
                && pypi::specifiers(text).is_some()
                && text.parse::<pep440_rs::Version>().is_ok()
        }
    }
}

/// The one version that the line of `request` allows, if it allows only one.
pub fn exact_version(request: &PackageRequest) -> Option<&str> {
    let version = request.main.version.as_deref()?.trim_start_matches(['=', 'v']);
    let is_whole = match request.ecosystem.registry().versions {
        VersionScheme::Semver => version.matches('.').count() >= 2,
        VersionScheme::Pep440 => true,
    };
    (is_whole && is_version(request.ecosystem, version)).then_some(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_as_their_registry_orders_them() {
        assert!(is_later(Ecosystem::Npm, "1.10.0", "1.9.0"));
        assert!(is_later(Ecosystem::Npm, "2.0.0", "2.0.0-rc.1"));
        assert!(is_later(Ecosystem::Pypi, "1.0.post1", "1.0"));
        assert!(!is_later(Ecosystem::Pypi, "1.0a8", "1.0"));
        assert!(!is_later(Ecosystem::Npm, "next", "1.0.0"));
        for text in ["latest", "^1.0.0", "1.*", "--registry=x", ""] {
            assert!(!is_version(Ecosystem::Npm, text) && !is_version(Ecosystem::Pypi, text));
        }
    }
}
