//! A Python project that comes from git. It is built in the sandbox, to learn what it needs.

use std::collections::BTreeSet;
use std::path::Path;

use vetgate_files::read_text;
use vetgate_model::Requirement;
use vetgate_model::fetch::GitRequest;

use super::metadata::Metadata;
use super::resolve::{MINORS, USUAL_OLDEST, tree_of};
use super::tree::{Package, with_extras};
use super::{build, in_range, python, specifiers};
use crate::ecosystems::Tree;
use crate::error::shown;
use crate::git::Checkout;
use crate::lock::Root;
use crate::origin::Origin;
use crate::{BuildNeed, Lock, Progress, SourceError, request, tool};

pub(crate) fn resolve_checkout(
    git: &GitRequest,
    checkout: &Checkout,
    own: &Path,
    folder: &Path,
    may_build: &dyn Fn(&BuildNeed) -> bool,
    progress: Progress<'_>,
) -> Result<Lock, SourceError> {
    if !["pyproject.toml", "setup.py"].iter().any(|name| own.join(name).is_file()) {
        let problem = "the commit has no pyproject.toml there; is `#subdirectory=` missing?";
        return Err(SourceError::Unlockable(problem.to_owned()));
    }
    let need = checkout.origin.build_need();
    if !may_build(&need) {
        return Err(SourceError::NeedsBuild(vec![need]));
    }
    let ranges = [Some(">=3.8".to_owned()), required_python(own), python::asked(&git.packages)?];
    let range = ranges.into_iter().flatten().collect::<Vec<_>>().join(",");
    let none_fits = || python::none_fits(&need.package, &range);
    let python = python::preferred(&range, folder)?.ok_or_else(none_fits)?;
    let built = build::from_checkout(checkout, &python, &git.packages, folder, progress)?;
    let silent = || tool::failed(&format!("build {}", need.package), "it has no metadata");
    let metadata = Metadata::only(&built)?.ok_or_else(silent)?;
    let first = |field| metadata.values(field).next().ok_or_else(silent);
    let (name, version) = (normal(first("Name")?), first("Version")?.to_owned());

    let packages = git.named(&name);
    request::check(&packages).map_err(SourceError::Unlockable)?;
    let needs: Vec<_> = metadata.values("Requires-Dist").collect();
    let extras = request::extras_of(&packages, &name);
    let mut input = requirements(&name, &needs, extras).map_err(SourceError::Unlockable)?;
    input.extend(packages.extra.iter().map(line_of));
    let is_allowed = |minor: &u8| in_range(&range, &format!("3.{minor}.99"));
    let oldest = MINORS.filter(is_allowed).find(|it| *it >= USUAL_OLDEST).unwrap_or(USUAL_OLDEST);
    let mut tree = tree_of(&packages, &input, oldest, folder, may_build, progress)?;
    let sha256 = [("checkout".to_owned(), checkout.origin.files.clone())].into();
    tree.packages.push(Package { name, version, marker: None, sha256 });
    tree.packages.sort();
    let root = |name: &str| {
        let locked = tree.packages.iter().find(|package| package.name == name);
        let version = locked.map(|package| package.version.clone()).unwrap_or_default();
        Root { name: name.into(), version, tag: None, extras: request::extras_of(&packages, name) }
    };
    let roots = request::names(&packages).into_iter().map(root).collect();
    Lock::of(Some(Origin::Git(checkout.origin.clone())), roots, Some(Tree::Pypi(tree)))
}

fn required_python(own: &Path) -> Option<String> {
    let text = read_text(&own.join("pyproject.toml"), 4 << 20).ok()??;
    let document: toml_edit::DocumentMut = text.parse().ok()?;
    let range = specifiers(document.get("project")?.get("requires-python")?.as_str()?)?;
    Some(range.to_string().replace(' ', "")).filter(|range| !range.is_empty())
}

fn normal(name: &str) -> String {
    vetgate_model::normal_pypi_name(name.trim())
}

fn line_of(asked: &Requirement) -> String {
    let range = request::version_of(asked).and_then(specifiers).map(|it| it.to_string());
    let extras = asked.extras.iter().cloned().collect();
    format!("{}{}\n", with_extras(&asked.name, &extras), range.unwrap_or_default())
}

/// `needs` as a requirements file, with those of `extras` switched on. An extra may name others
/// of the same project.
fn requirements(own: &str, needs: &[&str], mut extras: BTreeSet<String>) -> Result<String, String> {
    let is_foreign = |need: &&&str| {
        !need.starts_with(|c: char| c.is_ascii_alphanumeric())
            || need.contains(['@', '/', '\\', ':'])
            || need.contains(" -")
    };
    if let Some(need) = needs.iter().find(is_foreign) {
        let need = shown(&tool::without_keys(need));
        return Err(format!("it needs `{need}`, and only registry packages can be pinned"));
    }
    loop {
        let (mut lines, known) = (String::new(), extras.len());
        for need in needs {
            let (line, is_wanted) = with_extras_settled(need, &extras);
            let name =
                need.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next();
            if name.map(normal).as_deref() != Some(own) {
                lines += &format!("{line}\n");
            } else if is_wanted {
                let named = need.split(['[', ']']).nth(1).unwrap_or_default();
                extras.extend(named.split(',').map(normal));
            }
        }
        if extras.len() == known {
            return Ok(lines);
        }
    }
}

/// `need` with a true or a false marker for each `extra == "NAME"`, and whether one is true.
fn with_extras_settled(need: &str, extras: &BTreeSet<String>) -> (String, bool) {
    let tidy = need.replace('"', "'").replace("extra=='", "extra == '");
    let mut pieces = tidy.split("extra == '");
    let (mut line, mut is_wanted) = (pieces.next().unwrap_or_default().to_owned(), false);
    for (name, rest) in pieces.filter_map(|piece| piece.split_once('\'')) {
        let is_on = extras.contains(&normal(name));
        line += &format!("python_version {} '3'{rest}", if is_on { ">=" } else { "<" });
        is_wanted |= is_on;
    }
    (line, is_wanted)
}
