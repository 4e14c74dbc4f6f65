//! A launcher that is read from its registry's row alone: `PROGRAM WORDS… NAME@VERSION ARGS…`.
//!
//! Any option that the row does not name costs the pin.

use vetgate_model::{Ecosystem, Launcher, Requirement};

use crate::options::{Grammar, Role, is_option, unknown};
use crate::package::{Draft, Spec, holds_variable, invalid, is_path};
use crate::reading::Read;
use crate::{CommandError, runners};

pub(crate) fn ecosystem_of(program: &str) -> Option<Ecosystem> {
    Ecosystem::find(|it| it.launcher.program == program)
}

pub(crate) fn read(program: &str, words: &[String]) -> Read {
    match ecosystem_of(program) {
        Some(ecosystem) => read_as(ecosystem, &ecosystem.registry().launcher, words),
        None => Ok(runners::read(program, words)),
    }
}

fn read_as(ecosystem: Ecosystem, launcher: &Launcher, words: &[String]) -> Read {
    let (switches, subcommands): (Vec<&str>, Vec<&str>) =
        launcher.words.iter().copied().partition(|word| is_option(word));
    let indexes = ecosystem.registry().indexes.iter().map(|it| (Role::Index, it.option));
    let roles: Vec<_> = indexes.chain(switches.iter().map(|it| (Role::Harmless, *it))).collect();
    let grammar = Grammar { roles: &roles, otherwise: unknown, clusters: false };
    let (mut given, mut rest) = grammar.read(launcher.program, words)?;
    for subcommand in subcommands {
        let Some((_, after)) = rest.split_first().filter(|it| it.0 == subcommand) else {
            return Ok(runners::read(launcher.program, words));
        };
        let (more, operands) = grammar.read(launcher.program, after)?;
        given.extend(more);
        rest = operands;
    }
    let (first, args) = rest
        .split_first()
        .ok_or_else(|| CommandError::nothing_to_start(launcher.program, "the package"))?;
    let main = spec(ecosystem, launcher, first).ok_or_else(|| invalid(ecosystem, first))?;
    Draft { ecosystem, main, extra: Vec::new(), command: None, python: None, given: &given, args }
        .finish()
}

fn spec(ecosystem: Ecosystem, launcher: &Launcher, word: &str) -> Option<Spec> {
    let is_word = |text: &str, others: &str| {
        text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
    };
    if is_path(word) {
        return Some(Spec::on_disk(word));
    }
    let (name, version) = word.split_once(launcher.version_mark).unwrap_or((word, "latest"));
    let name = is_word(name, "-_.").then(|| ecosystem.normal_name(name))?;
    if holds_variable(version) {
        return Some(Spec::variable_version(ecosystem, &name));
    }
    is_word(version, "-_.+").then(|| {
        let version = (version != "latest").then(|| version.to_owned());
        Spec::Registry(Requirement { name, version, extras: Vec::new() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn a_row_alone_reads_a_simple_line_as_the_full_grammar_does() {
        let parts = |read: Read| read.ok().map(|it| (it.server, it.code, it.args));
        for ecosystem in Ecosystem::ALL {
            let launcher = ecosystem.registry().launcher;
            let Launcher { program, version_mark: at, index_option: index, .. } = launcher;
            for (rest, is_pinned) in [
                ("Pear_Orchard --port 1".to_owned(), true),
                (format!("orchard{at}1.2.3 {index}=x"), true),
                (format!("{index} https://index.example orchard"), true),
                (format!("{index}=./here orchard"), false),
                ("--unheard-of orchard".to_owned(), false),
                (format!("orchard{at}${{VERSION}}"), false),
                (format!("orchard{at}1;x"), false),
                ("./orchard".to_owned(), false),
                ("${NAME}".to_owned(), false),
                ("bash -c x".to_owned(), false),
                (String::new(), false),
            ] {
                let line: Vec<_> =
                    launcher.start().map(str::to_owned).chain(words(&rest)).collect();
                let plain = parts(read(program, &line[1..]));
                assert_eq!(plain.as_ref().is_some_and(|it| it.1.is_ok()), is_pinned, "{line:?}");
                assert_eq!(plain, parts(crate::read(&line, 0)), "{line:?}");
            }
        }
    }

    #[test]
    fn only_the_rows_subcommand_starts_a_package() {
        let usual = Ecosystem::Npm.registry().launcher;
        let launcher = Launcher { program: "pear", words: &["exec", "-y"], ..usual };
        for (line, is_pinned) in [
            ("exec orchard@1.0.0", true),
            ("-y exec -y orchard", true),
            ("exec --unheard-of orchard", false),
            ("build orchard", false),
            ("", false),
        ] {
            let reading = read_as(Ecosystem::Npm, &launcher, &words(line)).unwrap();
            assert_eq!(reading.code.is_ok(), is_pinned, "{line}");
        }
    }
}
