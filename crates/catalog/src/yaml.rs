//! YAML, in one document or several.

use serde_json::Value;
use serde_saphyr::{Location, Options, Spanned};
use vetgate_model::text::{one_line, slip_in_line};

use crate::shape::Found;
use crate::{Catalog, CatalogError, Entry, MOST_VALUES, Place};

const A_LIST: &str = "a list of tools in JSON or YAML";
const DEEPEST: usize = 128;
const MOST_ANCHORED: usize = 1_000_000;
const MOST_DOCUMENTS: usize = 1024;

pub(crate) fn parse(text: &str) -> Result<Catalog<'_>, CatalogError> {
    let documents =
        serde_saphyr::from_multiple_with_options::<Found<Spanned<Value>>>(text, options());
    let mut all = Found::default();
    for found in documents.map_err(|error| located(text, &error, A_LIST))? {
        all.add(match found.is_one_tool() {
            true => Found::of_one_tool(
                serde_saphyr::from_str_with_options(text, options())
                    .map_err(|it| located(text, &it, A_LIST))?,
            ),
            false => found,
        });
    }
    let all = all.checked()?;
    let entry = |(kind, entry): (_, Spanned<Value>)| Entry {
        kind,
        json: entry.value.to_string().into(),
        place: place(entry.referenced),
        range: None,
    };
    Ok(Catalog {
        is_partial: all.is_partial,
        has_list: all.has_list,
        is_yaml: true,
        ..Catalog::of(all.entries.into_iter().map(entry))
    })
}

/// Each document whole, for writing the file back.
pub fn yaml_documents(text: &str) -> Result<Vec<Value>, CatalogError> {
    serde_saphyr::from_multiple_with_options(text, options())
        .map_err(|error| located(text, &error, "JSON or YAML"))
}

fn options() -> Options {
    serde_saphyr::options! {
        // `on` and `no` are common values of an enum.
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MOST_VALUES,
            max_events: 2 * MOST_VALUES,
            max_depth: DEEPEST,
            max_recorded_anchor_events: MOST_ANCHORED,
            max_documents: MOST_DOCUMENTS,
            max_total_scalar_bytes: 256 << 20,
            enforce_alias_anchor_ratio: false,
        },
    }
}

fn place(location: Location) -> Place {
    let count = |number: u64| usize::try_from(number).unwrap_or(usize::MAX).max(1);
    Place { line: count(location.line()), column: count(location.column()) }
}

/// `wanted` completes "it is not …".
fn located(text: &str, error: &serde_saphyr::Error, wanted: &str) -> CatalogError {
    let message = error.without_snippet().to_string();
    let cause = one_line(message.rsplit_once(" at line ").map_or(message.as_str(), |it| it.0), 200);
    let place = error.location().map_or(Place::START, place);
    let problem = match slip_in_line(text, place.line) {
        _ if error.budget_breach().is_some() || cause.contains("recursion limit") => format!(
            "with its aliases written out, it is past a limit for YAML: {MOST_VALUES} values, {MOST_ANCHORED} of them under anchors, 256 MiB, {DEEPEST} levels or {MOST_DOCUMENTS} documents; split it"
        ),
        Some(slip) => format!("not {wanted} ({cause}); {slip}"),
        None => format!("not {wanted} ({cause}); correct it there, or save it again"),
    };
    CatalogError { place, problem }
}
