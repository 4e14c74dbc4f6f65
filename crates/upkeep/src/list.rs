//! A list's folder, read and written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use vetgate_files::{
    Access, FileError, FileLock, check_version, list_folder, read_bytes, read_text, read_versioned,
    to_pretty_json, write_atomic,
};
use vetgate_trust::{CONTACT_SUFFIX, Evidence, MANIFEST_VERSION, Manifest, is_publisher_name};

use crate::changelog::{self, Changelog};
use crate::facts::{self, Facts};
use crate::requests::{self, Requests};
use crate::{Result, Settings, day_of, invalid};

pub(crate) const SETTINGS: &str = "list.toml";
pub(crate) const CHANGELOG: &str = "CHANGELOG.md";
pub(crate) const FACTS: &str = "facts.json";
pub(crate) const MANIFEST: &str = "trust.json";
pub(crate) const REQUESTS: &str = "requests.json";
pub(crate) const EVIDENCE: &str = "evidence";
pub(crate) const EVIDENCE_VERSION: u32 = 1;
pub(crate) const LARGEST_FILE: u64 = 64 << 20;
const LARGEST_EVIDENCE: u64 = 1 << 20;
const LOCK: &str = ".upkeep.lock";

/// An evidence file, with its text as it stands on disk.
#[derive(Clone)]
pub(crate) struct Entry {
    pub evidence: Evidence,
    pub text: String,
}

pub struct List {
    pub folder: PathBuf,
    pub settings: Settings,
    /// By the name of the file.
    pub(crate) entries: BTreeMap<String, Entry>,
    pub(crate) changelog: Changelog,
    pub(crate) requests: Requests,
    pub(crate) facts: Facts,
    /// The bytes of `trust.json`.
    pub(crate) composed: Option<Vec<u8>>,
    pub(crate) edited: BTreeSet<String>,
    _lock: Option<FileLock>,
}

impl List {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(SETTINGS);
        let Some(text) = read_text(&path, LARGEST_FILE)? else {
            return invalid(format!(
                "{} holds no {SETTINGS}; name a list's folder with --dir, or start one with `vetgate upkeep init`",
                folder.display()
            ));
        };
        check_version(&folder.join(MANIFEST), MANIFEST_VERSION)?;
        let log = folder.join(CHANGELOG);
        let rows = read_text(&log, LARGEST_FILE)?.unwrap_or_else(|| changelog::EMPTY.to_owned());
        Ok(Self {
            folder: folder.to_owned(),
            settings: Settings::parse(&path, &text)?,
            entries: read_entries(&folder.join(EVIDENCE))?,
            changelog: Changelog::parse(rows).map_err(|it| FileError::malformed(&log, it))?,
            requests: read_versioned(&folder.join(REQUESTS), requests::VERSION)?
                .unwrap_or_default(),
            facts: read_versioned(&folder.join(FACTS), facts::VERSION)?.unwrap_or_default(),
            composed: read_bytes(&folder.join(MANIFEST), LARGEST_FILE)?,
            edited: BTreeSet::new(),
            _lock: None,
        })
    }

    /// Reads the list, and keeps other vetgate processes from changing it meanwhile.
    pub fn lock(folder: &Path) -> Result<Self> {
        let is_list = folder.join(SETTINGS).exists();
        let lock = is_list.then(|| FileLock::acquire(&folder.join(LOCK))).transpose()?;
        Ok(Self { _lock: lock, ..Self::read(folder)? })
    }

    /// Writes what has changed, and composes the manifest and its copies. Returns those files.
    pub fn save(&mut self, now: Timestamp) -> Result<Vec<PathBuf>> {
        self.keep_old_coverage(day_of(now));
        self.close_granted_requests();
        // So that an interruption leaves no change without its row, or the facts that it rests on.
        let mut files = Vec::new();
        if !self.changelog.rows.is_empty() {
            files.push((PathBuf::from(CHANGELOG), self.changelog.text.clone()));
        }
        if !self.facts.publishers.is_empty() {
            files.push((FACTS.into(), to_pretty_json(FACTS.as_ref(), &self.facts)?));
        }
        for (name, entry) in self.entries.iter().filter(|it| self.edited.contains(it.0)) {
            files.push((Path::new(EVIDENCE).join(format!("{name}.md")), entry.text.clone()));
        }
        if !self.requests.requests.is_empty() {
            files.push((REQUESTS.into(), to_pretty_json(REQUESTS.as_ref(), &self.requests)?));
        }
        let manifest = to_pretty_json(MANIFEST.as_ref(), &self.next_manifest(now))?;
        let places = [PathBuf::from(MANIFEST)].into_iter().chain(self.settings.copies.clone());
        files.extend(places.map(|path| (path, manifest.clone())));
        let mut written = Vec::new();
        for (name, text) in files {
            let path = self.folder.join(&name);
            let mut folders = name.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
            if folders.any(|it| self.folder.join(it).is_symlink()) {
                return Err(FileError::malformed(&path, "a link leads to it; remove that").into());
            }
            if read_bytes(&path, LARGEST_FILE)?.as_deref() != Some(text.as_bytes()) {
                write_atomic(&path, text.as_bytes(), Access::Shared)?;
                written.push(name);
            }
        }
        self.composed = Some(manifest.into_bytes());
        Ok(written)
    }

    pub(crate) fn stored_manifest(&self) -> Option<Manifest> {
        let text = vetgate_files::decode(self.composed.clone()?).ok()?;
        serde_json::from_str(&text).ok()
    }

    /// `issued` moves only with the content, and only forwards: installs compare it.
    fn next_manifest(&self, now: Timestamp) -> Manifest {
        let now = Timestamp::from_second(now.as_second()).unwrap_or(now);
        match self.stored_manifest() {
            Some(stored) if self.compose(stored.issued) == stored => stored,
            Some(stored) => {
                let later = stored.issued.checked_add(SignedDuration::from_secs(1));
                self.compose(now.max(later.unwrap_or(stored.issued)))
            }
            None => self.compose(now),
        }
    }
}

pub(crate) fn is_sidecar(name: &str) -> bool {
    name.to_lowercase().ends_with(CONTACT_SUFFIX)
}

fn read_entries(folder: &Path) -> Result<BTreeMap<String, Entry>, FileError> {
    let mut entries = BTreeMap::new();
    for path in list_folder(folder, ".md")? {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        if is_sidecar(&file) || file == "README.md" {
            continue;
        }
        let malformed = |problem: &str| FileError::malformed(&path, problem);
        let name = file.strip_suffix(".md").filter(|name| is_publisher_name(name));
        let name = name.ok_or_else(|| malformed("name it for its GitHub owner, in lower case"))?;
        // A link could be an alias of another publisher, or lead to a sidecar.
        if path.is_symlink() {
            return Err(malformed("evidence must be a file of its own, not a link"));
        }
        let text = read_text(&path, LARGEST_EVIDENCE)?.unwrap_or_default();
        let mut evidence = Evidence::parse(&text).map_err(|it| malformed(&it.to_string()))?;
        let found = evidence.front.other.get("version").and_then(|it| it.as_u64());
        if let Some(found) = found.filter(|it| *it > u64::from(EVIDENCE_VERSION)) {
            return Err(FileError::TooNew { path: path.clone(), found, known: EVIDENCE_VERSION });
        }
        evidence.front.servers_covered.iter_mut().for_each(|it| it.make_ascii_lowercase());
        entries.insert(name.to_owned(), Entry { evidence, text });
    }
    Ok(entries)
}
