//! The code's constants and the docs' tables, for holding one against the other.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::harness::files_under;

pub(crate) struct Constant {
    /// The crate's folder and the constant, as in `mcp LINE_LIMIT`.
    pub name: String,
    /// If it is a number, or a product or shift of numbers.
    pub value: Option<u64>,
}

fn crates() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn constants() -> &'static [Constant] {
    static ALL: LazyLock<Vec<Constant>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for folder in fs::read_dir(crates()).unwrap().flatten() {
            for file in files_under(&folder.path().join("src")) {
                let text = fs::read_to_string(file).unwrap_or_default();
                let own = text.lines().filter_map(|line| {
                    let (name, rest) = line.split_once("const ")?.1.split_once(": ")?;
                    let name = format!("{} {name}", folder.file_name().display());
                    Some(Constant { name, value: evaluate(rest.split_once(" = ")?.1) })
                });
                all.extend(own);
            }
        }
        all
    });
    &ALL
}

fn evaluate(expression: &str) -> Option<u64> {
    let number = |text: &str| text.trim().replace('_', "").parse::<u64>().ok();
    let expression = expression.strip_suffix(';')?;
    match expression.split_once("<<") {
        Some((base, shift)) => Some(number(base)? << number(shift)?),
        None => expression.split('*').map(number).product(),
    }
}

/// The cells of each row in those tables of a page whose first heading is `heading`.
pub(crate) fn table_rows(page: &str, heading: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(crates().join("../docs").join(page)).unwrap();
    let tables = text.split("\n\n").filter(|it| it.starts_with(&format!("| {heading} |")));
    let cells =
        |row: &str| row.trim_matches('|').split('|').map(|it| it.trim().to_owned()).collect();
    tables.flat_map(|table| table.lines().skip(2)).map(cells).collect()
}
