//! Man pages: one for each command.

use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::contents::{examples, groups};
use super::{EXIT_STATUS, Page, STREAMS, grammar};

/// Each page's file name and text.
pub(crate) fn pages() -> std::io::Result<Vec<(String, Vec<u8>)>> {
    let grammar = grammar();
    Page::root(&grammar).with_all_below().iter().map(page).collect()
}

fn page(page: &Page<'_>) -> std::io::Result<(String, Vec<u8>)> {
    let source = concat!("vetgate ", env!("CARGO_PKG_VERSION"));
    let (man, mut text) = (Man::new(page.command.clone()).source(source), Vec::new());
    man.render_title(&mut text)?;
    man.render_name_section(&mut text)?;
    synopsis(page).to_writer(&mut text)?;
    if page.path.is_empty() {
        commands(page).to_writer(&mut text)?;
    } else if page.command.has_subcommands() {
        man.render_subcommands_section(&mut text)?;
    }
    man.render_options_section(&mut text)?;
    closing(page).to_writer(&mut text)?;
    Ok((man.get_filename(), text))
}

fn synopsis(page: &Page<'_>) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["SYNOPSIS"]);
    for line in page.usage() {
        roff.control("PP", []).text([bold(line)]);
    }
    roff
}

fn commands(root: &Page<'_>) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    for group in groups() {
        roff.control("SS", [group.title]);
        for command in group.topics.iter().filter_map(|it| root.command.find_subcommand(it.name)) {
            roff.control("TP", []);
            roff.text([bold(format!("vetgate-{}", command.get_name())), roman("(1)")]);
            roff.text([roman(root.below(command).about())]);
        }
    }
    roff
}

fn closing(page: &Page<'_>) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]);
    for example in examples(&page.path) {
        roff.control("TP", []).text([roman(example.why)]).text([bold(example.line)]);
    }
    roff.control("SH", ["EXIT STATUS"]).text([roman(format!("{EXIT_STATUS} {STREAMS}"))]);
    if !page.path.is_empty() {
        roff.control("SH", ["SEE ALSO"]).text([bold("vetgate"), roman("(1)")]);
    }
    roff
}
