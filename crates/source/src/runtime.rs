//! The real Node or Python behind whatever is on `PATH`.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vetgate_files::RealPath;

use crate::{SourceError, tool};

/// The interpreter that an install was made for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Runtime {
    /// Such as `node 24.16.0`.
    pub(crate) label: String,
    pub(crate) program: PathBuf,
    /// What it reads to start, its own file included.
    pub(crate) reads: Vec<PathBuf>,
    /// Size and whole seconds of modification, which an image layer keeps.
    stamp: Option<(u64, u64)>,
}

impl Runtime {
    pub(crate) fn new(label: String, program: &Path, mut reads: Vec<PathBuf>) -> Self {
        let program = program.real_path().unwrap_or_else(|_| program.to_owned());
        reads.extend(files_beside(&program));
        reads.retain(|path| path.is_absolute() && path.exists());
        reads.sort();
        reads.dedup();
        Self { label, stamp: stamp_of(&program), program, reads }
    }

    pub(crate) fn is_unchanged(&self) -> bool {
        self.stamp.is_some() && stamp_of(&self.program) == self.stamp
    }

    /// The folder above its `bin`.
    pub(crate) fn prefix(&self) -> &Path {
        self.program.ancestors().nth(2).unwrap_or(&self.program)
    }
}

fn stamp_of(program: &Path) -> Option<(u64, u64)> {
    let metadata = program.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs()))
}

/// An interpreter's own file and the libraries installed with it, found without starting it.
pub(crate) fn files_beside(program: &Path) -> Vec<PathBuf> {
    let mut files = vec![program.to_owned()];
    let bin = program.parent().filter(|folder| folder.ends_with("bin"));
    let Some(prefix) = bin.and_then(Path::parent) else { return files };
    if ["/", "/usr"].iter().any(|system| prefix == Path::new(system)) {
        // The system's folders are shared, so take only what is named after the interpreter.
        let family = family_of(program);
        let shared = ["/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share"];
        let entries = shared.iter().flat_map(std::fs::read_dir).flatten().flatten();
        files.extend(entries.map(|it| it.path()).filter(|path| family_of(path) == family));
    } else if vetgate_sandbox::is_framework(prefix) {
        files.push(prefix.to_owned());
    } else if std::env::home_dir().is_none_or(|home| home != prefix) {
        files.extend(["lib", "lib64", "ssl/openssl.cnf", "ssl/cert.pem"].map(|it| prefix.join(it)));
    }
    files.retain(|path| path.exists());
    files
}

/// `python` for `/usr/bin/python3.12`.
pub(crate) fn family_of(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".exe");
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned()
}

fn ask<T: DeserializeOwned>(
    program: &Path,
    args: &[&str],
    folder: &Path,
) -> Result<T, SourceError> {
    let action = format!("ask {} about itself", program.display());
    let said = tool::run(tool::command(program, folder).args(args))?.or_fail(&action)?;
    let last = said.lines().next_back().unwrap_or_default();
    serde_json::from_str(last).map_err(|_| tool::failed(&action, &said))
}

pub(crate) struct Node {
    pub(crate) runtime: Runtime,
    pub(crate) version: String,
    pub(crate) platform: Platform,
}

/// In npm's words.
pub(crate) struct Platform {
    pub(crate) os: String,
    pub(crate) cpu: String,
    pub(crate) libc: String,
}

impl Node {
    /// `folder` is outside any project, so that a version manager gives the user's own choice.
    pub(crate) fn behind(program: &Path, folder: &Path) -> Result<Self, SourceError> {
        const SCRIPT: &str = "JSON.stringify([process.execPath, process.versions.node, \
            process.platform, process.arch, \
            process.report.getReport().header.glibcVersionRuntime ? 'glibc' : 'musl'])";
        let (program, version, os, cpu, libc): (PathBuf, String, _, _, _) =
            ask(program, &["-p", SCRIPT], folder)?;
        let runtime = Runtime::new(format!("node {version}"), &program, Vec::new());
        Ok(Self { runtime, version, platform: Platform { os, cpu, libc } })
    }
}

pub(crate) struct Python {
    pub(crate) runtime: Runtime,
    pub(crate) version: String,
    /// Pythons with the same text take the same wheels.
    pub(crate) abi: String,
    /// A virtual environment's `site-packages`, relative to it.
    pub(crate) site: PathBuf,
}

impl Python {
    pub(crate) fn behind(program: &Path, folder: &Path) -> Result<Self, SourceError> {
        const SCRIPT: &str = "import json, os, platform, sys, sysconfig as c; \
            scheme = 'nt' if os.name == 'nt' else 'posix_prefix'; \
            print(json.dumps([sys.executable, '%d.%d.%d' % sys.version_info[:3], \
            ' '.join([sys.implementation.cache_tag, c.get_platform(), \
            str(c.get_config_var('SOABI')), *platform.libc_ver()]), \
            c.get_path('purelib', scheme, {'base': '.'}), \
            [c.get_path('stdlib'), c.get_path('platstdlib')]]))";
        let (program, version, abi, site, reads): (PathBuf, String, _, _, _) =
            ask(program, &["-I", "-S", "-B", "-c", SCRIPT], folder)?;
        let runtime = Runtime::new(format!("python {version}"), &program, reads);
        Ok(Self { runtime, version, abi, site })
    }
}
