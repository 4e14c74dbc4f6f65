//! What an installed distribution says of itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use vetgate_files::{FileError, list_folder, read_bytes};
use vetgate_model::normal_pypi_name;

/// No system opens a longer one.
const LONGEST_PATH: usize = 4096;

pub(super) struct Metadata {
    folder: PathBuf,
    text: String,
}

fn read(path: &Path) -> Result<String, FileError> {
    Ok(String::from_utf8_lossy(&read_bytes(path, 64 << 20)?.unwrap_or_default()).into_owned())
}

impl Metadata {
    pub(super) fn find(site: &Path, name: &str) -> Result<Option<Self>, FileError> {
        let is_named = |folder: &PathBuf| {
            let stem = folder.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            normal_pypi_name(stem.rsplit_once('-').map_or("", |(name, _)| name)) == name
        };
        let folder = list_folder(site, ".dist-info")?.into_iter().find(is_named);
        folder.map(|folder| Ok(Self { text: read(&folder.join("METADATA"))?, folder })).transpose()
    }

    /// That of the one distribution in `site`.
    pub(super) fn only(site: &Path) -> Result<Option<Self>, FileError> {
        let folder = list_folder(site, ".dist-info")?.pop();
        folder.map(|folder| Ok(Self { text: read(&folder.join("METADATA"))?, folder })).transpose()
    }

    pub(super) fn values<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a str> {
        let headers = self.text.lines().take_while(|line| !line.is_empty());
        let pairs = headers.filter_map(|line| line.split_once(':'));
        pairs
            .filter(move |(name, _)| name.eq_ignore_ascii_case(field))
            .map(|(_, value)| value.trim())
    }

    pub(super) fn repository(&self) -> Option<&str> {
        let links = || self.values("Project-URL").filter_map(|link| link.split_once(','));
        let labelled =
            ["repository", "source", "source code", "code", "github"].iter().find_map(|wanted| {
                links().find(|(label, _)| label.trim().eq_ignore_ascii_case(wanted))
            });
        let mut all = links().map(|(_, url)| url.trim()).chain(self.values("Home-page"));
        let forges = ["https://github.com/", "https://gitlab.com/", "https://codeberg.org/"];
        let on_forge = all.find(|url| forges.iter().any(|forge| url.starts_with(forge)));
        labelled.map(|(_, url)| url.trim()).or(on_forge)
    }

    /// The module that its console script `command` calls into.
    pub(super) fn module_of(&self, command: &str) -> Result<Option<String>, FileError> {
        let points = read(&self.folder.join("entry_points.txt"))?;
        // Another group, such as a list of plug-ins, may use the same name.
        let mut is_script = false;
        let scripts = points.lines().map(str::trim).filter(|line| {
            if let Some(group) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                is_script = matches!(group.trim(), "console_scripts" | "gui_scripts");
            }
            is_script
        });
        let mut pairs = scripts.filter_map(|line| line.split_once('='));
        let target = pairs.find(|(name, _)| name.trim() == command).map(|it| it.1);
        let is_module = |it: &&str| {
            let is_word = |word: &str| word.chars().all(|c| c.is_alphanumeric() || c == '_');
            it.split('.').all(|word| !word.is_empty() && is_word(word))
        };
        let module = target.and_then(|it| it.split(':').next()).map(str::trim);
        Ok(module.filter(is_module).map(str::to_owned))
    }

    /// Its packages and loose files. A namespace folder is shared, so only its parts count.
    pub(super) fn own_paths(&self) -> Result<Vec<PathBuf>, FileError> {
        let (record, site) = (read(&self.folder.join("RECORD"))?, self.folder.with_file_name(""));
        let names = record.lines().filter_map(|line| line.rsplitn(3, ',').nth(2));
        let names = names.filter(|name| name.len() <= LONGEST_PATH);
        let inside = names.filter_map(|it| vetgate_files::inside(Path::new(it.trim_matches('"'))));
        let named = inside.filter(|name| name.file_name().is_some());
        let files: BTreeSet<_> = named.map(|name| site.join(name)).collect();
        let is_own = |it: &&Path| *it == self.folder || files.contains(&it.join("__init__.py"));
        let topmost = |file: &PathBuf| {
            let folders = file.ancestors().take_while(|it| *it != site);
            folders.filter(is_own).last().unwrap_or(file).to_owned()
        };
        let own: BTreeSet<_> = files.iter().map(topmost).collect();
        Ok(own.into_iter().filter(|path| path.exists()).collect())
    }

    /// The names of the files that it put in `scripts`.
    pub(super) fn commands(&self, scripts: &str) -> Result<Vec<String>, FileError> {
        // Older versions of uv write the system's own separator.
        let record = vetgate_files::with_slashes(&read(&self.folder.join("RECORD"))?);
        let paths = record.lines().filter_map(|line| line.split(',').next());
        let names = paths.filter_map(|path| path.trim_start_matches("../").strip_prefix(scripts));
        let names = names.filter_map(|rest| rest.strip_prefix('/'));
        Ok(names.map(|name| name.trim_end_matches(".exe").to_owned()).collect())
    }
}
