//! One row for each package registry.

use serde::{Deserialize, Serialize};

use super::{IndexOption, Launcher, Naming, Registry, VersionScheme};

/// A package registry. Ask [`Self::registry`] for a fact about it, and do not match on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    Pypi,
}

impl Ecosystem {
    pub const ALL: [Self; 2] = [Self::Npm, Self::Pypi];

    pub const fn registry(self) -> &'static Registry {
        match self {
            Self::Npm => &NPM,
            Self::Pypi => &PYPI,
        }
    }
}

const NPM: Registry = Registry {
    name: "npm",
    purl_type: "npm",
    osv_name: "npm",
    mcp_type: "npm",
    url: "https://registry.npmjs.org",
    naming: Naming::AsWritten,
    has_scopes: true,
    versions: VersionScheme::Semver,
    programs: &["node", "npm"],
    how_to_install: "install Node.js with npm",
    launcher: Launcher {
        program: "npx",
        words: &["-y"],
        version_mark: "@",
        range_starts: &[],
        package_options: Some(("--package", "--package")),
        index_option: "--registry",
        index_path: "",
        example: "`name`, `@scope/name` or `name@1.2.3`",
        runners: "dotenv dotenv-cli dotenvx cross-env env-cmd nodemon fastmcp",
    },
    indexes: &[IndexOption::single("--registry", "NPM_CONFIG_REGISTRY")],
    digest_prefix: "",
    locks_edges: true,
    adds_to_checkouts: false,
    signs_releases: true,
    checks_repository: true,
    withdrawn: "deprecated",
};

const PYPI: Registry = Registry {
    name: "PyPI",
    purl_type: "pypi",
    osv_name: "PyPI",
    mcp_type: "pypi",
    url: "https://pypi.org",
    naming: Naming::Pep503,
    has_scopes: false,
    versions: VersionScheme::Pep440,
    programs: &["uv"],
    how_to_install: "install uv (https://docs.astral.sh/uv/)",
    launcher: Launcher {
        program: "uvx",
        words: &[],
        version_mark: "==",
        range_starts: &['<', '>', '=', '!', '~'],
        package_options: Some(("--from", "--with")),
        index_option: "--index-url",
        index_path: "/simple",
        example: "`name`, `name[extra]` or `name==1.2.3`",
        runners: "mcp fastmcp uvicorn dotenv ipython",
    },
    indexes: &[
        IndexOption::repeated("--index", "UV_INDEX"),
        IndexOption::single("--default-index", "UV_DEFAULT_INDEX"),
        IndexOption::single("--index-url", "UV_INDEX_URL"),
        IndexOption::repeated("--extra-index-url", "UV_EXTRA_INDEX_URL"),
    ],
    digest_prefix: "sha256:",
    locks_edges: false,
    adds_to_checkouts: true,
    signs_releases: false,
    checks_repository: false,
    withdrawn: "yanked",
};
