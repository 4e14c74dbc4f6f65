//! The report as YAML, whose writing takes a third of a long run unless all cores share it.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use vetgate_model::text::is_hidden;

use super::{Report, in_parallel};
use crate::console;

/// How many entries are written in one go.
const BATCH: usize = 16;

pub(super) fn print(report: &Report<'_>) -> Result<()> {
    let Report { tools, prompts, resources, findings } = report;
    let lists = [
        list("tools", tools)?,
        list("prompts", prompts)?,
        list("resources", resources)?,
        list("findings", findings)?,
    ];
    if lists.iter().any(|it| it.contains(is_hidden)) {
        return console::print_yaml(report);
    }
    lists.iter().try_for_each(|it| console::print(it))
}

/// What a mapping of `key` to `items` is written as.
fn list<T: Serialize + Sync>(key: &str, items: &[T]) -> Result<String> {
    let written = |items: &[T]| serde_saphyr::to_string(&BTreeMap::from([(key, items)]));
    let mut batches = items.chunks(BATCH);
    let mut text = written(batches.next().unwrap_or_default())?;
    for batch in in_parallel(&Vec::from_iter(batches), |it| written(it)) {
        text.push_str(batch?.split_once('\n').unwrap_or_default().1);
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_that_is_written_in_batches_is_the_list_written_whole() {
        let texts =
            ["plain", "", "two\nlines", "ends in breaks\n\n", " - a: #b", &"long ".repeat(40)];
        let items = texts.iter().cycle().map(|it| json!({ "all": [it], "last": it }));
        for length in [0, 1, BATCH, BATCH + 1, 500 * BATCH] {
            let items = Vec::from_iter(items.clone().take(length));
            let whole = serde_saphyr::to_string(&json!({ "tools": items })).unwrap();
            assert!(list("tools", &items).unwrap() == whole, "{length}");
        }
    }
}
