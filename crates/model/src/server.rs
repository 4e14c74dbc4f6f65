use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Ecosystem;

/// What a server *is*: its versionless purl, URL or canonical path. Never its name in a config.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ServerId(String);

impl ServerId {
    /// `name` must already be in its registry's normal form.
    pub fn package(ecosystem: Ecosystem, name: &str) -> Self {
        Self(format!("pkg:{}/{}", ecosystem.purl_type(), name.replace('@', "%40")))
    }

    /// `name` has no tag or digest.
    pub fn image(name: &str) -> Self {
        Self(format!("pkg:docker/{name}"))
    }

    /// `url` has no credentials, query or fragment.
    pub fn url(url: &str) -> Self {
        Self(url.to_owned())
    }

    /// `path` is relative to home or project where it lies under one. Every system gives the same name.
    pub fn path(path: &str) -> Self {
        Self(format!("file:{}", path.replace(std::path::MAIN_SEPARATOR, "/")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A short, readable part for a file name. Not unique: pair it with a digest.
    pub fn slug(&self) -> String {
        let last = self.0.rsplit(['/', '\\', ':']).find(|part| !part.is_empty()).unwrap_or("");
        let tame = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
        let slug: String = last.chars().map(tame).take(48).collect();
        match slug.trim_matches('-') {
            "" => "server".to_owned(),
            trimmed => trimmed.to_owned(),
        }
    }
}

impl fmt::Display for ServerId {
    /// For people: a scope's `@` is left unescaped.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let package = Ecosystem::of_purl(&self.0).filter(|it| it.0.registry().has_scopes);
        match package.and_then(|(ecosystem, name)| Some((ecosystem, name.strip_prefix("%40")?))) {
            Some((ecosystem, scoped)) => write!(f, "pkg:{}/@{scoped}", ecosystem.purl_type()),
            None => f.write_str(&self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_is_escaped_in_the_purl_but_not_for_people() {
        let id = ServerId::package(Ecosystem::Npm, "@pear/orchard");
        assert_eq!(id.as_str(), "pkg:npm/%40pear/orchard");
        assert_eq!(id.to_string(), "pkg:npm/@pear/orchard");
    }

    #[test]
    fn a_slug_cannot_leave_its_folder() {
        assert_eq!(ServerId::path("~/My Server.py").slug(), "my-server-py");
        assert_eq!(ServerId::path("/a/..").slug(), "server");
    }
}
