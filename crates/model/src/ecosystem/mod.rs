//! What is known of a package registry without asking it. The rows are in `table.rs`.

mod table;

pub use table::Ecosystem;

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Registry {
    /// For people.
    pub name: &'static str,
    /// Also its name in stored files.
    pub purl_type: &'static str,
    pub osv_name: &'static str,
    /// Its `registryType` in a `server.json`.
    pub mcp_type: &'static str,
    /// The public one, as a `server.json` gives it in `registryBaseUrl`.
    pub url: &'static str,
    pub naming: Naming,
    /// A name may be `@scope/name`, and a scope has one owner.
    pub has_scopes: bool,
    pub versions: VersionScheme,
    /// Those that resolve, install and start its packages.
    pub programs: &'static [&'static str],
    /// What to do when one of `programs` is missing.
    pub how_to_install: &'static str,
    pub launcher: Launcher,
    pub indexes: &'static [IndexOption],
    /// What the registry writes before a digest, and a lock leaves out.
    pub digest_prefix: &'static str,
    /// A lock says which package needs which.
    pub locks_edges: bool,
    /// Further packages can be installed beside one that comes from git.
    pub adds_to_checkouts: bool,
    /// The registry itself signs each release.
    pub signs_releases: bool,
    /// It refuses provenance from another repository than the one that the package claims.
    pub checks_repository: bool,
    /// Its word for a release that should no longer be used.
    pub withdrawn: &'static str,
}

/// Which spellings are one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    AsWritten,
    /// Letter case does not count, and a run of `-`, `_` and `.` is one `-`.
    Pep503,
}

/// How versions are written and ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionScheme {
    Semver,
    Pep440,
}

/// The usual way to start a package: `PROGRAM WORDS… NAME@VERSION ARGS…`.
#[derive(Clone, Copy, Debug)]
pub struct Launcher {
    pub program: &'static str,
    /// Subcommands, which a line must have, and switches, which change nothing that runs.
    pub words: &'static [&'static str],
    /// Between a name and its version.
    pub version_mark: &'static str,
    /// A range that starts with one of these follows the name without the mark.
    pub range_starts: &'static [char],
    /// The options for the main package and for a further one, on a line that names its command.
    pub package_options: Option<(&'static str, &'static str)>,
    /// The one of [`Registry::indexes`] that replaces the public registry.
    pub index_option: &'static str,
    /// What that option wants after a registry's URL.
    pub index_path: &'static str,
    /// Completes "write it as …".
    pub example: &'static str,
    /// Commands from packages whose job is to run other code, split by spaces.
    pub runners: &'static str,
}

/// An option that tells a launcher where to find packages, and the variable that says the same.
#[derive(Clone, Copy, Debug)]
pub struct IndexOption {
    pub option: &'static str,
    pub variable: &'static str,
    /// The variable adds to what the line gives. Otherwise the line overrules it.
    pub repeats: bool,
}

impl IndexOption {
    const fn single(option: &'static str, variable: &'static str) -> Self {
        Self { option, variable, repeats: false }
    }

    const fn repeated(option: &'static str, variable: &'static str) -> Self {
        Self { option, variable, repeats: true }
    }
}

impl Ecosystem {
    pub fn purl_type(self) -> &'static str {
        self.registry().purl_type
    }

    /// The one whose row `is_meant`.
    pub fn find(is_meant: impl Fn(&Registry) -> bool) -> Option<Self> {
        Self::ALL.into_iter().find(|it| is_meant(it.registry()))
    }

    /// Also gives what follows `pkg:TYPE/`, as it is written there.
    pub fn of_purl(purl: &str) -> Option<(Self, &str)> {
        let (kind, rest) = purl.strip_prefix("pkg:")?.split_once('/')?;
        Some((Self::find(|it| it.purl_type == kind)?, rest))
    }

    /// The one spelling of a package's name.
    pub fn normal_name(self, name: &str) -> String {
        match self.registry().naming {
            Naming::AsWritten => name.to_owned(),
            Naming::Pep503 => normal_pypi_name(name),
        }
    }

    /// Its entry in a list of those that have some optional ability.
    pub fn ability<T: Copy>(self, able: &[(Self, T)]) -> Option<T> {
        able.iter().find(|it| it.0 == self).map(|it| it.1)
    }
}

impl Launcher {
    /// The words that come before the options and the package.
    pub fn start(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.program].into_iter().chain(self.words.iter().copied())
    }
}

/// A project's or an extra's name as PyPI compares it: the normal form of PEP 503.
pub fn normal_pypi_name(name: &str) -> String {
    let parts = name.split(['-', '_', '.']).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::ServerId;

    #[test]
    fn all_holds_every_ecosystem() {
        // serde's complaint quotes the unknown name, and then each known one.
        let complaint = serde_json::from_str::<Ecosystem>(r#""?""#).unwrap_err().to_string();
        let known: Vec<_> = complaint.split('`').skip(3).step_by(2).collect();
        assert_eq!(json!(known), json!(Ecosystem::ALL));
    }

    #[test]
    fn each_name_in_a_row_leads_back_to_that_row() {
        let names = |it: &Registry| {
            [it.name, it.purl_type, it.osv_name, it.mcp_type, it.url, it.launcher.program]
        };
        for ecosystem in Ecosystem::ALL {
            for (column, name) in names(ecosystem.registry()).into_iter().enumerate() {
                let found = Ecosystem::find(|it| names(it)[column].eq_ignore_ascii_case(name));
                assert_eq!(found, Some(ecosystem), "{name}");
            }
            let id = ServerId::package(ecosystem, "orchard");
            assert_eq!(Ecosystem::of_purl(id.as_str()), Some((ecosystem, "orchard")));
            assert_eq!(json!(ecosystem), ecosystem.purl_type());
        }
        assert_eq!(Ecosystem::of_purl(ServerId::image("orchard").as_str()), None);
    }

    #[test]
    fn each_row_agrees_with_itself() {
        for ecosystem in Ecosystem::ALL {
            let Registry { name, url, launcher, indexes, programs, .. } = ecosystem.registry();
            assert!(url.starts_with("https://") && !url.ends_with('/'), "{name}");
            assert!(indexes.iter().any(|it| it.option == launcher.index_option), "{name}");
            assert!(launcher.example.contains(launcher.version_mark), "{name}");
            assert!(!programs.is_empty() && !launcher.version_mark.is_empty(), "{name}");
        }
    }
}
