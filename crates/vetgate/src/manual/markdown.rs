//! The reference of commands, `docs/commands.md`.

use clap::Arg;

use super::contents::{Topic, examples, groups};
use super::{EXIT_STATUS, Page, STREAMS, grammar};

/// It takes every option that stands under a heading, so its wording is the shared one.
const FULLEST: &str = "review";

#[derive(PartialEq)]
struct Row {
    heading: Option<String>,
    cells: String,
}

pub(crate) fn reference() -> String {
    let grammar = grammar();
    let root = Page::root(&grammar);
    let mut shared = grammar.find_subcommand(FULLEST).map(rows).unwrap_or_default();
    shared.retain(|row| row.heading.is_some());

    let mut text = format!(
        "# Commands\n\n`vetgate man --format markdown` prints this page. `vetgate help COMMAND` gives one part of it.\n\nExit status: {EXIT_STATUS} {STREAMS}\n\n| To | Commands |\n|---|---|\n"
    );
    let groups = groups();
    for group in &groups {
        let link = |it: &Topic| format!("[{0}](#vetgate-{0})", it.name);
        let links = Vec::from_iter(group.topics.iter().map(link));
        text += &format!("| {} | {} |\n", group.title, links.join(", "));
    }
    text += "\n## Options that commands share\n";
    for heading in headings(&shared) {
        let under = shared.iter().filter(|row| row.heading.as_deref() == Some(heading));
        text += &format!("\n### {heading}\n{}", table(under));
    }
    for group in &groups {
        text += &format!("\n## {}\n", group.title);
        for topic in &group.topics {
            let page = grammar.find_subcommand(topic.name).map(|it| root.below(it));
            for page in page.into_iter().flat_map(Page::with_all_below) {
                text += &section(&page, topic, &shared);
            }
        }
    }
    text
}

fn section(page: &Page<'_>, topic: &Topic, shared: &[Row]) -> String {
    let mut text = format!("\n### {}\n\n{}.", page.title(), prose(&page.about()));
    if page.path.len() == 1 {
        text += &format!(" See [{0}]({0}).", topic.page);
    }
    text += &format!("\n\n```text\n{}\n", page.usage().join("\n"));
    // A subcommand's examples stand with it.
    let is_own = |line: &str| {
        let next = line.split(' ').nth(page.path.len() + 1);
        next.is_none_or(|word| page.command.find_subcommand(word).is_none())
    };
    for example in examples(&page.path).iter().filter(|it| is_own(it.line)) {
        text += &format!("{}    # {}\n", example.line, example.why);
    }
    text += "```\n";
    let (common, own): (Vec<_>, Vec<_>) =
        rows(page.command).into_iter().partition(|row| shared.contains(row));
    text += &table(own.iter());
    let link =
        |it: &str| format!("[{}](#{})", it.to_lowercase(), it.to_lowercase().replace(' ', "-"));
    let links = Vec::from_iter(headings(&common).into_iter().map(link));
    if !links.is_empty() {
        text += &format!("\nIt also takes the {}.\n", links.join(", "));
    }
    text
}

fn headings(rows: &[Row]) -> Vec<&str> {
    let mut all = Vec::from_iter(rows.iter().filter_map(|row| row.heading.as_deref()));
    all.dedup();
    all
}

fn table<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    let body: String = rows.map(|row| row.cells.as_str()).collect();
    if body.is_empty() { body } else { format!("\n| Argument | Meaning |\n|---|---|\n{body}") }
}

fn rows(command: &clap::Command) -> Vec<Row> {
    let shown = command.get_arguments().filter(|it| !it.is_hide_set() && it.get_id() != "help");
    let row = |arg: &Arg| Row {
        heading: arg.get_help_heading().map(str::to_owned),
        cells: format!("| `{}` | {} |\n", cell(&spelling(arg)), cell(&meaning(arg))),
    };
    shown.map(row).collect()
}

fn spelling(arg: &Arg) -> String {
    match arg.get_short() {
        Some(letter) => format!("-{letter}, {arg}"),
        None => arg.to_string(),
    }
}

fn meaning(arg: &Arg) -> String {
    let mut parts = Vec::from_iter(arg.get_help().map(|it| prose(&it.to_string())));
    if arg.get_action().takes_values() {
        let values = arg.get_possible_values();
        let names = values.iter().filter(|it| !it.is_hide_set());
        let names = Vec::from_iter(names.map(|it| format!("`{}`", it.get_name())));
        parts.extend((!names.is_empty()).then(|| format!("One of {}", names.join(", "))));
        let usual = arg.get_default_values().first().filter(|it| !it.is_empty());
        parts.extend(usual.map(|it| format!("Default: `{}`", it.to_string_lossy())));
    }
    parts.join(". ")
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

fn prose(text: &str) -> String {
    text.replace(" [default: ", ". Default: ").trim_end_matches(']').replace('$', "\\$")
}
