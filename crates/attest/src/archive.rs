//! A release that need not be published yet: an npm tarball or a wheel.

use std::path::{Path, PathBuf};
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256, Sha512};
use vetgate_files::{FileError, list_folder, read_bytes, read_text};
use vetgate_model::text::one_line;
use vetgate_model::{Ecosystem, ServerId, normal_pypi_name};
use vetgate_sign::digest_json;

use crate::{ArchiveDigest, Subject, unpack};

const LARGEST: u64 = 512 << 20;
const LARGEST_MANIFEST: u64 = 16 << 20;

/// The archives that can be checked before they are published. Any other is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Tarball,
    Wheel,
}

impl Format {
    fn ecosystem(self) -> Ecosystem {
        match self {
            Self::Tarball => Ecosystem::Npm,
            Self::Wheel => Ecosystem::Pypi,
        }
    }

    fn digest_of(self, bytes: &[u8]) -> String {
        match self {
            Self::Tarball => format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(bytes))),
            Self::Wheel => format!("sha256:{}", hex::encode(Sha256::digest(bytes))),
        }
    }
}

pub struct Packed {
    pub format: Format,
    pub ecosystem: Ecosystem,
    /// In its registry's normal form.
    pub name: String,
    pub version: String,
    /// As the package itself declares it.
    pub repository: Option<String>,
    /// The Python versions that a wheel asks for.
    pub python: Option<String>,
    /// The commands that installing it provides.
    pub commands: Vec<String>,
    /// A private copy, so that what is installed is what was hashed.
    pub copy: PathBuf,
    /// Its files.
    pub folder: PathBuf,
    pub file_count: usize,
    digest: ArchiveDigest,
}

fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    read_bytes(path, LARGEST)?.ok_or_else(|| FileError::malformed(path, "no such file"))
}

/// The file's digest as each registry would give it.
pub fn archive_digests(path: &Path) -> Result<[String; 2], FileError> {
    let bytes = read(path)?;
    Ok([Format::Tarball, Format::Wheel].map(|it| it.digest_of(&bytes)))
}

impl Packed {
    /// Copies and unpacks `path` within `scratch`. None of its code runs.
    pub fn open(path: &Path, scratch: &Path) -> Result<Self, FileError> {
        let (bytes, folder) = (read(path)?, scratch.join("unpacked"));
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let foreign = |why: &str| {
            let fix = "give the tarball that `npm pack` makes, or a wheel";
            FileError::malformed(path, format!("{}; {fix}", one_line(why, 200)))
        };
        let (format, copy) = match bytes.as_slice() {
            [0x1f, 0x8b, ..] => (Format::Tarball, scratch.join("package.tgz")),
            // An installer reads a wheel's platform from its name.
            [b'P', b'K', ..] if file.ends_with(".whl") => (Format::Wheel, scratch.join(&file)),
            _ => return Err(foreign("it is neither gzipped nor a .whl file")),
        };
        fs::write(&copy, &bytes).map_err(FileError::during("write", &copy))?;
        let unpacked = match format {
            Format::Tarball => unpack::tarball(&copy, &folder),
            Format::Wheel => unpack::wheel(&copy, &folder),
        };
        // The tar reader's errors quote an entry's name.
        let inert = |error: io::Error| match error.kind() {
            io::ErrorKind::Other => io::Error::other(one_line(&error.to_string(), 200)),
            _ => error,
        };
        let file_count = unpacked.map_err(inert).map_err(FileError::during("unpack", path))?;
        let manifest = match format {
            Format::Tarball => npm_manifest(&folder),
            Format::Wheel => wheel_manifest(&folder),
        };
        let Manifest { name, version, repository, python, mut commands } =
            manifest.map_err(|why| foreign(&why))?;
        let bare = name.strip_prefix('@').and_then(|it| it.split_once('/'));
        if !bare.map_or(is_word(&name), |it| is_word(it.0) && is_word(it.1)) || !is_word(&version) {
            return Err(foreign("its name or version is not one that a registry takes"));
        }
        commands.retain(|it| is_word(it));
        let digest = ArchiveDigest { file: one_line(&file, 255), digest: format.digest_of(&bytes) };
        Ok(Self {
            format,
            ecosystem: format.ecosystem(),
            name,
            version,
            repository,
            python,
            commands,
            copy,
            folder,
            file_count,
            digest,
        })
    }

    pub fn subject(&self) -> Subject {
        let server = ServerId::package(self.ecosystem, &self.name);
        Subject {
            digest: digest_json(
                "subject/archive",
                &json!([server, self.version, self.digest.digest]),
            ),
            server,
            version: Some(self.version.clone()),
            artifact: None,
            revision: None,
            archives: vec![self.digest.clone()],
        }
    }
}

/// Safe as one part of a path.
fn is_word(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~+!".contains(&byte);
    (1..=214).contains(&text.len()) && !text.starts_with(['.', '-']) && text.bytes().all(is_allowed)
}

struct Manifest {
    name: String,
    version: String,
    repository: Option<String>,
    python: Option<String>,
    commands: Vec<String>,
}

fn text_of(folder: &Path, name: &str) -> Result<String, String> {
    let text = read_text(&folder.join(name), LARGEST_MANIFEST);
    text.map_err(|_| format!("its {name} is not readable text"))?.ok_or(format!("it has no {name}"))
}

fn npm_manifest(folder: &Path) -> Result<Manifest, String> {
    let manifest: Value = serde_json::from_str(&text_of(folder, "package.json")?)
        .map_err(|error| format!("its package.json is not JSON: {error}"))?;
    let text = |at: &str| manifest.pointer(at).and_then(Value::as_str).map(str::to_owned);
    let name = text("/name").unwrap_or_default();
    let commands = match manifest.get("bin") {
        Some(Value::Object(commands)) => commands.keys().cloned().collect(),
        Some(Value::String(_)) => vec![name.clone()],
        _ => Vec::new(),
    };
    let unscoped = |it: &String| it.rsplit('/').next().map(str::to_owned);
    Ok(Manifest {
        commands: commands.iter().filter_map(unscoped).collect(),
        name,
        version: text("/version").unwrap_or_default(),
        repository: text("/repository/url").or_else(|| text("/repository")),
        python: None,
    })
}

fn wheel_manifest(folder: &Path) -> Result<Manifest, String> {
    let found = list_folder(folder, ".dist-info").unwrap_or_default();
    let [info] = found.as_slice() else { return Err("it has no single .dist-info".to_owned()) };
    let metadata = text_of(info, "METADATA")?;
    let values = |key: &'static str| {
        let headers = metadata.lines().take_while(|it| !it.is_empty());
        let headers = headers.filter_map(|line| line.split_once(':'));
        headers.filter(move |it| it.0.eq_ignore_ascii_case(key)).map(|it| it.1.trim())
    };
    let link = |label: &str| {
        let mut links = values("Project-URL").filter_map(|it| it.split_once(','));
        links.find(|it| it.0.to_lowercase().contains(label)).map(|it| it.1.trim())
    };
    let repository = ["repository", "source", "github", "homepage"].into_iter().find_map(link);
    let name = values("Name").next().unwrap_or_default().to_lowercase();
    // An installer would start a path in its place.
    let is_range = |it: &&str| {
        it.starts_with(['<', '>', '=', '!', '~'])
            && it.bytes().all(|byte| byte.is_ascii_digit() || b"<>=!~.,* ".contains(&byte))
    };
    let entry_points = text_of(info, "entry_points.txt").unwrap_or_default();
    let lines = entry_points.lines().map(str::trim).skip_while(|it| *it != "[console_scripts]");
    let scripts = lines.skip(1).take_while(|it| !it.starts_with('['));
    Ok(Manifest {
        name: normal_pypi_name(&name),
        version: values("Version").next().unwrap_or_default().to_owned(),
        repository: repository.or_else(|| values("Home-page").next()).map(str::to_owned),
        python: values("Requires-Python").find(is_range).map(str::to_owned),
        commands: scripts.filter_map(|it| Some(it.split_once('=')?.0.trim().to_owned())).collect(),
    })
}
