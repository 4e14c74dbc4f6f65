//! Python.

mod apis;
mod calls;
mod excerpt;
mod lines;
mod resolve;
mod sites;
mod values;
mod visit;

use tree_sitter::Parser;

pub(crate) use sites::{Sites, normalised};

use crate::Reason;
use crate::facts::Facts;

/// The syntax tree takes many times as much memory.
const FILE_BYTES: usize = 8 << 20;
/// In broken code and in runs of comments, the grammar reads far ahead from every token. It may
/// read a file this many times over, and so much more. That keeps its time linear.
const MOST_PASSES: usize = 16;
const SPARE_BYTES: usize = 32 << 20;
const CHUNK_BYTES: usize = 256;

/// `is_main` says whether `if __name__ == "__main__"` holds.
pub(crate) fn facts(source: &str, is_main: bool, is_own: bool) -> Facts {
    if source.len() > FILE_BYTES {
        return Facts::of_doubt(Reason::TooLarge);
    }
    let Some(lines) = lines::of(source) else { return Facts::of_doubt(Reason::TooDeep) };
    // Parsing takes nearly all the time, and few lines of a dependency can matter.
    let excerpt = if is_own { None } else { excerpt::of(source, &lines) };
    let parsed = excerpt.map(|it| parse(&it, is_main));
    // The name in a computed import may be spelled out on a line that was left out.
    let parsed =
        parsed.filter(|it| !it.doubts.contains(&Reason::Syntax) && !it.has_computed_import());
    let mut facts = parsed.unwrap_or_else(|| parse(source, is_main));
    facts.doubts.extend(lines.has_disguised_names.then_some(Reason::Obfuscated));
    facts
}

fn parse(source: &str, is_main: bool) -> Facts {
    let mut parser = Parser::new();
    let ready = parser.set_language(&tree_sitter_python::LANGUAGE.into()).ok();
    let mut chunks_left = Some((MOST_PASSES * source.len() + SPARE_BYTES) / CHUNK_BYTES);
    let mut read = |at: usize, _| {
        chunks_left = chunks_left.and_then(|left| left.checked_sub(1));
        let chunk = source.as_bytes().get(at..source.len().min(at + CHUNK_BYTES));
        chunks_left.and(chunk).unwrap_or_default()
    };
    let Some(tree) = ready.and_then(|()| parser.parse_with_options(&mut read, None, None)) else {
        return Facts::of_doubt(Reason::Syntax);
    };
    if chunks_left.is_none() {
        let shorter = without_plain_comments(source);
        let can_retry = shorter != source;
        return if can_retry {
            parse(&shorter, is_main)
        } else {
            Facts::of_doubt(Reason::TooLarge)
        };
    }
    let mut facts = visit::module(tree.root_node(), source, is_main);
    facts.doubts.extend(tree.root_node().has_error().then_some(Reason::Syntax));
    facts.number_lines(source)
}

/// The parser reads a run of comments again for each of its lines. Those that could end a string,
/// or be code within one, stay. Every other byte keeps its place.
fn without_plain_comments(source: &str) -> String {
    let blanked = |line: &str| {
        let text = line.trim_start_matches([' ', '\t']).trim_end_matches('\r');
        let is_plain = text.starts_with('#') && !text.contains(['"', '\'', '\\', '{', '}', '\r']);
        if is_plain { " ".repeat(line.len()) } else { line.to_owned() }
    };
    Vec::from_iter(source.split('\n').map(blanked)).join("\n")
}

/// The lines of a `.pth` file that Python runs, each in its place.
pub(crate) fn code_of_pth(text: &str) -> String {
    let lines = text.lines().map(|line| if sites::is_code(line) { line } else { "" });
    lines.collect::<Vec<_>>().join("\n")
}
