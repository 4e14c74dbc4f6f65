//! Launchers of PyPI packages.

mod grammar;
mod spec;

use vetgate_model::{Ecosystem, normal_pypi_name};

use crate::options::{Given, Role, values};
use crate::package::{Draft, Spec};
use crate::reading::Read;
use crate::{CommandError, runners};

pub(crate) fn read(launcher: &str, words: &[String]) -> Read {
    let (grammar, subcommands) = match launcher {
        "uvx" => (&grammar::UV, [].as_slice()),
        "uv" => (&grammar::UV, ["tool", "run"].as_slice()),
        _ => (&grammar::PIPX, ["run"].as_slice()),
    };
    let (mut given, mut rest) = grammar.read(launcher, words)?;
    for subcommand in subcommands {
        let Some((first, after)) = rest.split_first() else {
            return Err(CommandError::nothing_to_start(launcher, "a subcommand and the package"));
        };
        let (more, operands) = grammar.read(launcher, after)?;
        if first != subcommand && (first != "uvx" || *subcommand != "run") {
            return Ok(runners::environment(launcher, words, operands));
        }
        given.extend(more);
        rest = operands;
    }
    request(launcher, &given, rest)
}

fn request(launcher: &str, given: &[Given], operands: &[String]) -> Read {
    let (first, args) = operands
        .split_first()
        .ok_or_else(|| CommandError::nothing_to_start(launcher, "the package or its command"))?;
    let from = values(given, Role::Package).last();
    let main = spec::parse(from.unwrap_or(first))?;
    let is_default =
        |main: &Spec| spec::is_name(first) && main.name() == Some(&normal_pypi_name(first));
    let command = (from.is_some() && !is_default(&main)).then_some(first.as_str());
    let extra = values(given, Role::With).flat_map(spec::split_list).map(|with| spec::parse(&with));
    let extra = extra.collect::<Result<_, _>>()?;
    let asked = values(given, Role::Python).last();
    let python = asked.and_then(python_version);
    let doubt = (asked.is_some() && python.is_none()).then(|| {
        "`--python` names an interpreter rather than a version; give a version, such as `3.12`"
            .to_owned()
    });
    let draft = Draft { ecosystem: Ecosystem::Pypi, main, extra, command, python, given, args };
    Ok(draft.finish()?.doubted(doubt))
}

fn python_version(request: &str) -> Option<String> {
    let bare = ["python", "cpython"].iter().find_map(|name| request.strip_prefix(name));
    let bare = bare.map_or(request, |version| version.trim_start_matches(['@', '-']));
    let is_number = bare.starts_with(|c: char| c.is_ascii_digit())
        && bare.chars().all(|c| c.is_ascii_digit() || c == '.');
    if is_number { Some(bare.to_owned()) } else { spec::version(bare) }
}
