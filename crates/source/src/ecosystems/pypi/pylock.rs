//! Reading the `pylock.toml` that uv prints.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::tree::Package;
use crate::error::shown;

#[derive(Deserialize)]
struct PyLock {
    #[serde(default)]
    packages: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(default)]
    version: String,
    marker: Option<String>,
    sdist: Option<Archive>,
    #[serde(default)]
    wheels: Vec<Archive>,
}

#[derive(Deserialize)]
struct Archive {
    name: Option<String>,
    url: Option<String>,
    path: Option<String>,
    #[serde(default)]
    hashes: BTreeMap<String, String>,
}

pub(crate) fn packages_in(pylock: &str) -> Result<Vec<Package>, String> {
    let PyLock { packages } = toml_edit::de::from_str(pylock).map_err(|error| {
        format!("uv's answer is no pylock.toml ({}); upgrade uv", shown(error.message()))
    })?;
    let package_of = |Entry { name, version, marker, sdist, wheels }| {
        let archives = if wheels.is_empty() { Vec::from_iter(sdist) } else { wheels };
        if archives.is_empty() {
            return Err(format!(
                "`{}` comes from git, a URL or a folder, and only registry packages can be pinned",
                shown(&name)
            ));
        }
        let sha256 = archives.into_iter().map(Archive::name_and_digest).collect();
        let package = Package { name, version, marker, sha256 };
        package.check().map(|()| package)
    };
    let mut packages = packages.into_iter().map(package_of).collect::<Result<Vec<_>, _>>()?;
    packages.sort();
    Ok(packages)
}

impl Archive {
    fn name_and_digest(mut self) -> (String, String) {
        let place = self.name.or(self.url).or(self.path).unwrap_or_default();
        let path = place.split(['?', '#']).next().unwrap_or_default();
        let name = path.rsplit('/').next().unwrap_or_default();
        let name = name.replace("%2B", "+").replace("%2b", "+").replace("%21", "!");
        (name, self.hashes.remove("sha256").unwrap_or_default().to_ascii_lowercase())
    }
}
