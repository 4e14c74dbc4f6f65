//! Where Python looks for modules, and which distribution installed each file.

use std::collections::HashMap;

use crate::tree::{Kind, Tree, ancestors, extension, join, name_of, parent, within};

/// Where an environment may lie, apart from around an entry.
const PREFIXES: [&str; 7] = ["", ".venv", "venv", "server/venv", "opt/venv", "usr/local", "usr"];
/// Where a bundle keeps what `pip install --target` wrote.
const TARGETS: [&str; 5] = ["", "lib", "server/lib", "vendor", "site-packages"];

#[derive(Default)]
pub(crate) struct Sites {
    /// The project's folders, which come before the standard library.
    pub(super) local: Vec<String>,
    pub(super) installed: Vec<String>,
    /// `.pth` files with code in them, and `sitecustomize`.
    pub(crate) run_at_start: Vec<String>,
    owners: HashMap<String, usize>,
    names: Vec<String>,
}

/// A distribution's name as PyPI compares it.
pub(crate) fn normalised(name: &str) -> String {
    vetgate_model::normal_pypi_name(&name.to_lowercase())
}

pub(super) fn is_code(pth_line: &str) -> bool {
    pth_line.starts_with("import ") || pth_line.starts_with("import\t")
}

fn is_site(folder: &str) -> bool {
    matches!(name_of(folder), "site-packages" | "dist-packages")
}

impl Sites {
    pub(crate) fn find(
        tree: &Tree,
        entries: &[&str],
        own_folder: Option<&str>,
        own_name: Option<&str>,
    ) -> Self {
        let mut sites = Self::default();
        let around = || entries.iter().flat_map(|it| ancestors(it)).chain(own_folder).chain([""]);
        let prefixes = around().flat_map(|base| PREFIXES.map(|it| join(base, it)));
        let has_records = |it: &String| tree.list(it).keys().any(|it| it.ends_with(".dist-info"));
        let targets = around().flat_map(|base| TARGETS.map(|it| join(base, it)));
        let targets = targets.filter_map(|it| tree.folder(&it)).filter(has_records);
        for site in prefixes.flat_map(|it| sites_under(tree, &it)).chain(targets) {
            if !sites.installed.contains(&site) {
                sites.read_site(tree, &site, own_name);
            }
        }
        let is_package = |it: &&str| tree.list(it).contains_key("__init__.py");
        let above = entries.iter().filter_map(|it| ancestors(it).find(|it| !is_package(it)));
        let project = own_folder.into_iter().flat_map(|it| [it.to_owned(), join(it, "src")]);
        let beside = entries.iter().filter_map(|it| parent(it)).map(str::to_owned);
        let local = above.map(str::to_owned).chain(project).chain(beside);
        let local = local.filter_map(|it| tree.folder(&it));
        sites.local = local.filter(|it| !is_site(it) && !ancestors(it).any(is_site)).collect();
        sites
    }

    fn read_site(&mut self, tree: &Tree, site: &str, own_name: Option<&str>) {
        self.installed.push(site.to_owned());
        for name in tree.list(site).keys() {
            let path = join(site, name);
            if let Some(stem) = name.strip_suffix(".dist-info") {
                let distribution = normalised(stem.split('-').next().unwrap_or(stem));
                let record = tree.text(&join(&path, "RECORD")).unwrap_or_default();
                for file in record.lines().filter_map(|line| recorded(site, line)) {
                    // No dependency takes a file of the server's by listing it too.
                    let owner = self.owners.entry(file).or_insert(self.names.len());
                    if own_name == Some(&distribution) {
                        *owner = self.names.len();
                    }
                }
                self.names.push(distribution);
            } else if extension(name) == "pth" {
                let text = tree.text(&path).unwrap_or_default();
                self.run_at_start.extend(tree.file(&path).filter(|_| text.lines().any(is_code)));
                let folders = text.lines().filter(|it| !it.is_empty() && !is_code(it));
                self.installed.extend(folders.filter_map(|it| match it.starts_with('/') {
                    true => tree.folder(&tree.relative(it.as_ref())),
                    false => tree.folder(&join(site, it)),
                }));
            } else if name == "sitecustomize.py" {
                self.run_at_start.extend(tree.file(&path));
            }
        }
    }

    /// The distribution that holds `path`, and the path in there. A file in `site-packages` that no
    /// record lists goes by its top-level name.
    pub(crate) fn owner<'p>(&'p self, path: &'p str) -> Option<(&'p str, &'p str)> {
        let inside = ancestors(path).find(|it| is_site(it)).and_then(|it| within(path, it));
        match self.owners.get(path).and_then(|it| self.names.get(*it)) {
            Some(name) => Some((name, inside.unwrap_or(path))),
            None => Some((inside?.split(['/', '.']).next()?, inside?)),
        }
    }

    pub(crate) fn has(&self, distribution: &str) -> bool {
        self.names.iter().any(|it| it == distribution)
    }

    pub(crate) fn files_of(&self, tree: &Tree, distribution: &str) -> Vec<String> {
        self.files_of_kind(tree, distribution, |_| true)
    }

    pub(crate) fn files_of_kind(
        &self,
        tree: &Tree,
        distribution: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let is_its = |owner: usize| self.names.get(owner).is_some_and(|it| it == distribution);
        let listed = self.owners.iter().filter(|(path, owner)| is_its(**owner) && wanted(path));
        listed.filter_map(|(path, _)| tree.file(path)).collect()
    }
}

fn sites_under(tree: &Tree, prefix: &str) -> Vec<String> {
    let mut folders = Vec::new();
    // Where letter case is ignored, as on a Mac, one folder would answer to two of these.
    let listed = tree.folder(prefix).map(|it| tree.list(&it)).unwrap_or_default();
    let libraries = ["lib", "lib64", "Lib"].into_iter().filter(|it| listed.contains_key(*it));
    for library in libraries.filter_map(|it| tree.folder(&join(prefix, it))) {
        let listing = tree.list(&library);
        let versions =
            listing.iter().filter(|(name, kind)| name.starts_with("py") && **kind != Kind::File);
        folders.extend(versions.map(|(name, _)| join(&library, name)));
        folders.push(library);
    }
    let sites =
        folders.iter().flat_map(|it| [join(it, "site-packages"), join(it, "dist-packages")]);
    sites.filter_map(|it| tree.folder(&it)).collect()
}

/// The path in a line of `RECORD`, whose last two fields are a hash and a size.
fn recorded(site: &str, line: &str) -> Option<String> {
    let mut path = line.rsplitn(3, ',').nth(2)?.trim_matches('"');
    let mut folder = site;
    while let Some(rest) = path.strip_prefix("../") {
        (folder, path) = (parent(folder)?, rest);
    }
    (!path.contains("__pycache__/")).then(|| join(folder, path))
}
