//! The rules that keep the command line one language, and the docs within it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Arg, CommandFactory, Parser};

use super::contents::{examples, groups};
use super::*;
use crate::Cli;

fn each_argument(mut check: impl FnMut(&str, &Arg) -> bool) {
    let grammar = grammar();
    let mut faults = Vec::new();
    for page in Page::root(&grammar).with_all_below() {
        let shown = page.command.get_arguments().filter(|it| !it.is_hide_set());
        let wrong = shown.filter(|arg| !check(arg.get_long().unwrap_or_default(), arg));
        faults.extend(wrong.map(|arg| format!("{} {arg}", page.title())));
    }
    assert_eq!(faults, [""; 0]);
}

/// The words that vetgate gets of a shell line.
fn words(line: &str) -> Vec<String> {
    let mut words = shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes: {line}"));
    let end = words.iter().position(|it| [">", "<", "|", "&&"].contains(&it.as_str()));
    words.truncate(end.unwrap_or(words.len()));
    words
}

#[test]
fn the_grammar_is_sound() {
    Cli::command().debug_assert();
}

#[test]
fn each_command_is_in_one_group() {
    let topics = groups().into_iter().flat_map(|group| group.topics);
    let mut grouped = Vec::from_iter(topics.map(|it| it.name.to_owned()));
    let mut all = Vec::from_iter(grammar().get_subcommands().map(|it| it.get_name().to_owned()));
    grouped.sort();
    all.sort();
    assert_eq!(grouped, all);
}

#[test]
fn each_command_has_an_example_that_parses() {
    let grammar = grammar();
    for page in Page::root(&grammar).with_all_below() {
        let examples = examples(&page.path);
        assert!(!examples.is_empty(), "{} has no example", page.title());
        for example in examples {
            if let Err(error) = Cli::try_parse_from(words(example.line)) {
                panic!("{}\n{error}", example.line);
            }
        }
    }
}

#[test]
fn each_argument_is_explained() {
    each_argument(|_, arg| arg.get_help().is_some());
}

#[test]
fn every_format_option_takes_text_in_any_letter_case() {
    each_argument(|long, arg| {
        let takes = |word| arg.get_possible_values().iter().any(|it| it.matches(word, true));
        let is_for_results = !takes("roff");
        long != "format"
            || arg.is_ignore_case_set()
                && (!is_for_results || ["text", "table", "json"].into_iter().all(takes))
    });
}

#[test]
fn one_idea_answers_to_the_same_flags_everywhere() {
    const SYNONYMS: [[&str; 2]; 2] = [["reason", "evidence"], ["output", "out"]];
    let grammar = grammar();
    for page in Page::root(&grammar).with_all_below() {
        let names = page.command.get_arguments().flat_map(|arg| {
            arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default())
        });
        let names = BTreeSet::from_iter(names);
        // On a trust list, a reason is published and evidence is not.
        for [one, other] in SYNONYMS.into_iter().skip(page.path.starts_with(&["upkeep"]).into()) {
            assert_eq!(names.contains(one), names.contains(other), "{}: --{one}", page.title());
        }
    }
    each_argument(|long, arg| long != "yes" || arg.get_short() == Some('y'));
    each_argument(|_, arg| {
        let names = arg.get_value_names().unwrap_or_default();
        !arg.get_action().takes_values()
            || !names.iter().any(|it| it.contains('_') || it == "FOLDER")
    });
}

#[test]
fn a_command_is_found_among_options_and_names() {
    let grammar = grammar();
    for (line, path) in [
        ("help pending allow", "pending allow"),
        ("policy --config a.toml check --help", "policy check"),
        ("review status", "review"),
        ("add x -- vetgate status", "add"),
        ("nonsense status", ""),
    ] {
        let words = Vec::from_iter(line.split(' ').map(OsString::from));
        assert_eq!(Page::named(&grammar, &words).path.join(" "), path);
    }
}

fn pages_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { pages_under(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

/// Prose may leave out an argument or stand in for a value. It may not invent a command or a flag.
#[test]
fn the_docs_name_only_commands_and_flags_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut pages = pages_under(&root.join("docs"));
    pages.extend(["README.md", "CONTRIBUTING.md", "SECURITY.md"].map(|name| root.join(name)));
    let (grammar, mut checked, mut faults) = (grammar(), 0, Vec::new());
    for page in pages {
        let text = std::fs::read_to_string(&page).unwrap();
        for span in text.split("```").step_by(2).flat_map(|it| it.split('`').skip(1).step_by(2)) {
            let Some(rest) = span.strip_prefix("vetgate ") else { continue };
            let words = Vec::from_iter(rest.split_whitespace().take_while(|it| *it != "--"));
            let typed = Vec::from_iter(words.iter().map(OsString::from));
            let command = Page::named(&grammar, &typed).command;
            let is_flag = |name: &str| {
                let spellings = |it: &'_ Arg| it.get_long() == Some(name);
                command.get_arguments().any(spellings)
            };
            let mut flags = words.iter().filter_map(|it| it.strip_prefix("--")?.split('=').next());
            let plain = words.iter().take_while(|it| it.chars().all(|c| c.is_ascii_lowercase()));
            let parsed = Cli::try_parse_from(std::iter::once(&"vetgate").chain(plain));
            if !flags.all(is_flag)
                || parsed.is_err_and(|it| it.kind() == ErrorKind::InvalidSubcommand)
            {
                faults.push(format!("{}: {span}", page.display()));
            }
            checked += 1;
        }
    }
    assert_eq!(faults, [""; 0]);
    assert!(checked > 100, "only {checked} commands were found");
}
