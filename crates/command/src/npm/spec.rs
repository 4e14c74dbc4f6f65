//! npm's package specifiers.

use vetgate_model::{Ecosystem, Requirement};

use crate::CommandError;
use crate::git::Notation;
use crate::package::{Spec, holds_variable, invalid, is_path};

const LONGEST_NAME: usize = 214;
const FORGES: [(&str, &str); 4] = [
    ("github", "github.com"),
    ("gitlab", "gitlab.com"),
    ("bitbucket", "bitbucket.org"),
    ("gist", "gist.github.com"),
];

pub(crate) fn parse(spec: &str) -> Result<Spec, CommandError> {
    let (name, version) = split(spec);
    let parsed = if !is_name(name) || spec.starts_with("git@") && spec.contains(':') {
        elsewhere(spec)
    } else if let Some(real) = version.strip_prefix("npm:") {
        let (name, version) = split(real);
        is_name(name).then(|| from_registry(name, version)).flatten()
    } else {
        elsewhere(version).or_else(|| from_registry(name, version))
    };
    parsed.ok_or_else(|| invalid(Ecosystem::Npm, spec))
}

fn split(spec: &str) -> (&str, &str) {
    let at = spec.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
    let parts = at.and_then(|at| Some((spec.get(..at)?, spec.get(at + 1..)?)));
    parts.unwrap_or((spec, ""))
}

/// Letter case is kept: old npm packages differ by it.
fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with(['.', '-'])
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    };
    name.len() <= LONGEST_NAME
        && match name.strip_prefix('@') {
            Some(scoped) => scoped.split_once('/').is_some_and(|(a, b)| is_part(a) && is_part(b)),
            None => is_part(name) && !name.starts_with('_') && !is_archive(name),
        }
}

fn is_archive(spec: &str) -> bool {
    let lower = spec.to_ascii_lowercase();
    [".tgz", ".tar.gz", ".tar"].iter().any(|ending| lower.ends_with(ending))
}

fn from_registry(name: &str, version: &str) -> Option<Spec> {
    if holds_variable(version) {
        return Some(Spec::variable_version(Ecosystem::Npm, name));
    }
    let version = version.trim();
    let bare = version.trim_start_matches(['=', 'v']);
    let version = if bare.starts_with(|c: char| c.is_ascii_digit()) { bare } else { version };
    let is_version = !version.starts_with(['-', '.'])
        && !version.starts_with("~/")
        && !is_archive(version)
        && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-_+^~<>=|* ".contains(c));
    let version = (!matches!(version, "" | "latest" | "*")).then(|| version.to_owned());
    is_version
        .then(|| Spec::Registry(Requirement { name: name.to_owned(), version, extras: Vec::new() }))
}

fn elsewhere(spec: &str) -> Option<Spec> {
    let repository = |url: &str| Spec::repository(Notation::Fragment, url);
    if is_path(spec) {
        return Some(Spec::on_disk(spec));
    }
    if spec.starts_with(['-', '@']) || spec.contains(char::is_whitespace) {
        return None;
    }
    if let Some((scheme, rest)) = spec.split_once("://") {
        let place = rest.split('#').next().unwrap_or(rest).trim_end_matches('/');
        let is_forge = FORGES.iter().any(|(_, host)| place.starts_with(&format!("{host}/")));
        let is_repository = !scheme.starts_with("http")
            || place.ends_with(".git")
            || (is_forge && place.matches('/').count() == 2);
        return if is_repository { repository(spec) } else { Spec::download(spec) };
    }
    match spec.split_once(':') {
        Some((user, _)) if user.contains('@') => repository(&format!("ssh://{spec}")),
        Some((forge, path)) => {
            let (_, host) = FORGES.iter().find(|(name, _)| *name == forge)?;
            repository(&format!("https://{host}/{path}"))
        }
        None => match spec.split('#').next()?.matches('/').count() {
            0 => is_archive(spec).then(|| Spec::on_disk(spec)),
            1 => repository(&format!("https://github.com/{spec}")),
            _ => Some(Spec::on_disk(spec)),
        },
    }
}
