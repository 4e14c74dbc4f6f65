//! From what was typed to a source.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use vetgate_files::RealPath;
use vetgate_secrets::Redactor;
use vetgate_state::imports::{Bundle, Source, Transport};
use vetgate_state::{Layer, Workspace};

use super::fetch::fetch;

#[derive(Args)]
pub(super) struct Named {
    /// A git repository, a folder, or the URL or path of an export [default: every remembered source]
    source: Option<String>,
    /// The branch, tag or full commit id to read from git [default: HEAD]
    #[arg(long = "ref", value_name = "REF", requires = "source")]
    git_ref: Option<String>,
    /// The folder within SOURCE that holds `.vetgate` or `sheets`
    #[arg(long = "path", value_name = "DIR", requires = "source")]
    subfolder: Option<String>,
    /// Read SOURCE with git, so that only what is committed counts
    #[arg(long, requires = "source")]
    git: bool,
}

impl Named {
    pub(super) fn is_given(&self) -> bool {
        self.source.is_some()
    }

    pub(super) fn fetch(&self, workspace: &Workspace, layer: Layer) -> Result<(Source, Bundle)> {
        let (source, base) = (self.source(workspace, layer)?, base(workspace, layer));
        match fetch(&source, base) {
            Ok(bundle) => Ok((source, bundle)),
            // Forges serve a repository and its web page at one address.
            Err(as_file) if source.kind == Transport::Url && !source.location.contains(".json") => {
                let source = Source { kind: Transport::Git, ..source };
                let bundle = fetch(&source, base);
                Ok((
                    source,
                    bundle.map_err(|as_git| anyhow!("{as_file}\nNor is it git's: {as_git}"))?,
                ))
            }
            Err(error) => Err(error),
        }
    }

    fn source(&self, workspace: &Workspace, layer: Layer) -> Result<Source> {
        let typed = self.source.as_deref().unwrap_or_default().trim();
        let wants_git = self.git || self.git_ref.is_some() || typed.starts_with("git+");
        let subfolder = self.subfolder.as_deref().map(tidy_subfolder).transpose()?.flatten();
        let location = location_of(typed, workspace, layer)?;
        let kind = if is_web(&location) {
            let is_git = wants_git || subfolder.is_some() || location.ends_with(".git");
            if is_git { Transport::Git } else { Transport::Url }
        } else {
            let path = base(workspace, layer).join(&location);
            let is_bare = path.join("HEAD").is_file() && path.join("objects").is_dir();
            if wants_git || is_bare || is_remote(&location) {
                Transport::Git
            } else {
                Transport::Path
            }
        };
        Ok(Source { kind, location, git_ref: self.git_ref.clone(), subfolder })
    }
}

/// What a stored path is relative to.
pub(super) fn base(workspace: &Workspace, layer: Layer) -> &Path {
    let project = workspace.project.as_ref().filter(|_| layer == Layer::Project);
    project.unwrap_or(&workspace.host.cwd)
}

/// The spelling that is stored.
pub(super) fn location_of(typed: &str, workspace: &Workspace, layer: Layer) -> Result<String> {
    let typed = typed.strip_prefix("git+").unwrap_or(typed);
    if is_remote(typed) {
        let authority = typed.split('/').nth(2).unwrap_or_default();
        if (is_web(typed) && authority.contains('@')) || Redactor::new([]).redact(typed) != typed {
            bail!(
                "the URL holds a user name or a secret, and would be stored; let git's credential helper or SSH sign in"
            );
        }
        return Ok(typed.trim_end_matches('/').to_owned());
    }
    let path = workspace.host.cwd.join(typed).real_path();
    let path = path.map_err(|error| anyhow!("{typed}: {error}; give a URL, a folder or a file"))?;
    let path = if layer == Layer::Project { relative(&path, base(workspace, layer)) } else { path };
    path.into_os_string().into_string().map_err(|_| anyhow!("{typed}: the path is not UTF-8"))
}

fn is_web(location: &str) -> bool {
    let scheme = location.split_once("://").map(|it| it.0.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

/// A URL, or git's `host:path`. One letter before the colon is a drive.
pub(super) fn is_remote(location: &str) -> bool {
    location.split_once(':').is_some_and(|(start, _)| start.len() > 1 && !start.contains('/'))
}

/// A project's path must mean the same in a teammate's checkout.
fn relative(path: &Path, from: &Path) -> PathBuf {
    let shared = path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_owned();
    }
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(path.components().skip(shared)).collect();
    if relative.starts_with("..") { relative } else { Path::new(".").join(relative) }
}

/// `None` for the top.
pub(super) fn tidy_subfolder(typed: &str) -> Result<Option<String>> {
    let parts: Vec<_> = typed.split(['/', '\\']).filter(|it| !matches!(*it, "" | ".")).collect();
    if typed.starts_with(['/', '\\']) || parts.iter().any(|it| *it == ".." || it.contains(':')) {
        bail!("--path must stay within the source; give a relative path without `..`");
    }
    Ok(Some(parts.join("/")).filter(|it| !it.is_empty()))
}
