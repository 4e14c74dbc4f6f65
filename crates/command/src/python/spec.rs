//! Python's requirement specifiers, with uv's `name@version`.

use vetgate_model::{Ecosystem, Requirement, normal_pypi_name};

use crate::CommandError;
use crate::git::Notation;
use crate::package::{Spec, holds_variable, invalid, is_path};

const OPERATORS: [&str; 8] = ["===", "==", "~=", "!=", "<=", ">=", "<", ">"];
const FILE_ENDINGS: [&str; 6] = [".whl", ".tar.gz", ".tgz", ".tar", ".zip", ".py"];

pub(super) fn parse(spec: &str) -> Result<Spec, CommandError> {
    let text = spec.trim();
    let (name, rest) = text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()));
    let is_file = FILE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_named = is_name(name) && !is_file && !rest.starts_with([':', '+', '/', '\\']);
    let parsed = if is_named { named(&normal_pypi_name(name), rest) } else { elsewhere(text) };
    parsed.ok_or_else(|| invalid(Ecosystem::Pypi, spec))
}

/// The requirements in one `--with`. A comma also parts extras, and the bounds of a range.
pub(super) fn split_list(list: &str) -> Vec<String> {
    let mut specs: Vec<String> = Vec::new();
    let mut in_extras = false;
    for piece in list.split(',') {
        let continues = in_extras || piece.trim_start().starts_with(['<', '>', '=', '!', '~']);
        match specs.last_mut().filter(|_| continues) {
            Some(last) => last.extend([",", piece]),
            None => specs.push(piece.to_owned()),
        }
        in_extras = (in_extras || piece.contains('[')) && !piece.contains(']');
    }
    specs
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

pub(super) fn is_name(name: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    name.starts_with(is_edge) && name.ends_with(is_edge) && name.chars().all(is_name_char)
}

fn named(name: &str, rest: &str) -> Option<Spec> {
    let (extras, rest) = match rest.trim_start().strip_prefix('[') {
        Some(opened) => opened.split_once(']')?,
        None => ("", rest),
    };
    let extras = extras.split(',').map(str::trim).filter(|extra| !extra.is_empty());
    let mut extras: Vec<String> = extras
        .map(|extra| is_name(extra).then(|| normal_pypi_name(extra)))
        .collect::<Option<_>>()?;
    extras.sort();
    extras.dedup();
    let rest = rest.trim();
    let after_at = rest.strip_prefix('@').map(str::trim);
    if let Some(mut source) = after_at.and_then(elsewhere) {
        if let Spec::Git(repository) = &mut source {
            repository.extras = extras;
        }
        return Some(source);
    }
    if holds_variable(rest) {
        return Some(Spec::variable_version(Ecosystem::Pypi, name));
    }
    let version = match after_at {
        Some("latest") => None,
        Some(exact) => Some(version(&format!("=={exact}"))?),
        None if rest.is_empty() => None,
        None => Some(version(rest)?),
    };
    Some(Spec::Registry(Requirement { name: name.to_owned(), version, extras }))
}

/// An exact version without its `==`, or a range with its operators.
pub(super) fn version(constraint: &str) -> Option<String> {
    let tight = constraint.split_whitespace().collect::<String>().to_ascii_lowercase();
    let is_clause = |clause: &str| {
        OPERATORS.iter().find_map(|operator| clause.strip_prefix(operator)).is_some_and(|number| {
            number.strip_prefix('v').unwrap_or(number).starts_with(|c: char| c.is_ascii_digit())
                && number.chars().all(|c| is_name_char(c) || "+!*".contains(c))
                && !FILE_ENDINGS.iter().any(|ending| number.ends_with(ending))
        })
    };
    let exact = tight.strip_prefix("==").filter(|number| !number.contains([',', '*', '=']));
    let version = exact.map_or(tight.as_str(), |number| number.trim_start_matches('v'));
    tight.split(',').all(is_clause).then(|| version.to_owned())
}

fn elsewhere(source: &str) -> Option<Spec> {
    let is_file = FILE_ENDINGS.iter().any(|ending| source.ends_with(ending));
    match source.split_once("://") {
        _ if source.starts_with('-') => None,
        _ if is_path(source) => Some(Spec::on_disk(source)),
        Some((scheme, _)) if scheme.starts_with("git") => Spec::repository(Notation::Pip, source),
        Some(_) => Spec::download(source),
        None => (is_file || source.contains(['/', '\\'])).then(|| Spec::on_disk(source)),
    }
}
