//! One source of text, and the findings in it.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::Value;
use vetgate_catalog::{Catalog, Entry, Place};
use vetgate_model::text::one_line;
use vetgate_model::{Decision, Finding, ItemKey, ItemKind, Ruling, Span};
use vetgate_report::{Quote, Region, Reported, settlement};
use vetgate_scan::Scanner;
use vetgate_surface::{plain_item, replacement_digest};

use crate::context::Context;
use crate::offers::{Offers, Origin};

const LIST_ENDINGS: [&str; 5] = ["json", "jsonc", "jsonl", "yaml", "yml"];

pub(in crate::commands) struct Scanned<'o> {
    pub offers: &'o Offers,
    /// A document is one string without a key.
    pub items: Vec<(Option<ItemKey>, Value)>,
    /// Where each item of a saved list stands.
    entries: Vec<Entry<'o>>,
    pub findings: Vec<Finding>,
}

pub(super) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

impl<'o> Scanned<'o> {
    pub(in crate::commands) fn of(offers: &'o Offers, scanner: &Scanner) -> Result<Self> {
        let (text, mut entries) = (&offers.text, Vec::new());
        let is_list = match &offers.origin {
            Origin::File(path) if has_ending(path, &super::DOCUMENT_ENDINGS) => false,
            Origin::File(path) if has_ending(path, &LIST_ENDINGS) => true,
            _ => {
                text.trim_start().starts_with(['{', '['])
                    || text.trim().is_empty()
                    || Catalog::parse_any(text).is_ok()
            }
        };
        let (items, findings) = if let Origin::Server { surface, .. } = &offers.origin {
            let items =
                surface.items.iter().map(|it| (Some(it.key.clone()), it.definition.clone()));
            (items.collect(), scanner.scan_surface(surface))
        } else if is_list {
            let catalog =
                Catalog::parse_any(text).map_err(|error| anyhow!("{}:{error}", offers.label))?;
            entries = catalog.entries.into_iter().chain(catalog.greeting).collect();
            let items: Vec<_> =
                entries.iter().map(|entry| item_of(entry, &offers.label)).collect::<Result<_>>()?;
            let findings =
                scanner.scan_list(&Vec::from_iter(items.iter().map(|(key, it)| (key.clone(), it))));
            (items.into_iter().map(|(key, it)| (Some(key), it)).collect(), findings)
        } else {
            (vec![(None, text.as_str().into())], scanner.scan_document(text))
        };
        Ok(Self { offers, items, entries, findings })
    }

    pub(super) fn tool_names(&self) -> Vec<&str> {
        let keys = self.items.iter().filter_map(|it| it.0.as_ref());
        keys.filter(|key| key.kind == ItemKind::Tool).map(|key| key.name.as_str()).collect()
    }

    /// The standing triage and descriptions: those that are about something here, and the rest.
    pub(super) fn sort_out(&self, decisions: &[Decision]) -> (Vec<Decision>, Vec<Decision>) {
        let item = |key: &ItemKey| match &self.offers.origin {
            Origin::Server { surface, .. } => surface.item(key).cloned(),
            _ => self
                .items
                .iter()
                .find(|it| it.0.as_ref() == Some(key))
                .map(|it| plain_item(key.clone(), it.1.clone())),
        };
        let is_about_it = |decision: &Decision| match &decision.ruling {
            Ruling::Triage { .. } if self.findings.iter().any(|it| it.id == decision.judged) => {
                Some(true)
            }
            // Only a review has the findings of its own steps, and only a second opinion the model's.
            Ruling::Triage { about: Some(about), .. }
                if vetgate_scan::RULES.iter().any(|it| it.id == about.rule) =>
            {
                Some(false)
            }
            Ruling::Describe { item: key, .. } => {
                Some(item(key).is_some_and(|it| replacement_digest(&it) == decision.judged))
            }
            _ => None,
        };
        let standing =
            Decision::all_standing(decisions).into_iter().filter(|it| is_about_it(it).is_some());
        standing.cloned().partition(|it| is_about_it(it) == Some(true))
    }

    pub(super) fn reported(&self, context: &Context, decisions: &[Decision]) -> Vec<Reported> {
        let locator = self.offers.locator(context);
        let report = |finding: &Finding| {
            // Two items may share a name.
            let holds = |(key, value): &(_, Value)| {
                *key == finding.item && value.pointer(&finding.pointer).is_some()
            };
            let at = self.items.iter().position(holds);
            let text = at.and_then(|at| self.items.get(at)?.1.pointer(&finding.pointer)?.as_str());
            let (start, end) = self.places(at, finding, text);
            let is_file = matches!(self.offers.origin, Origin::File(_));
            let end = end.filter(|_| is_file).map(|it| (it.line, it.column));
            Reported {
                region: locator(start).map(|it| Region {
                    path: it.path,
                    line: it.line,
                    column: it.column,
                    end,
                }),
                quote: text.zip(finding.span).and_then(|(text, span)| Quote::of(text, span)),
                triage: settlement(finding, decisions).map(|(outcome, by)| (outcome, by.clone())),
                source: self.offers.label.clone(),
                finding: finding.clone(),
            }
        };
        self.findings.iter().map(report).collect()
    }

    fn places(
        &self,
        item: Option<usize>,
        finding: &Finding,
        text: Option<&str>,
    ) -> (Place, Option<Place>) {
        match (item.and_then(|at| self.entries.get(at)), text.zip(finding.span)) {
            (Some(entry), _) => {
                let exact = entry.locate(&self.offers.text, &finding.pointer, finding.span);
                exact.map_or((entry.place, None), |it| (it.start, Some(it.end)))
            }
            (None, Some((text, Span { start, end }))) => {
                let at = |offset| Place::START.after(text.get(..offset).unwrap_or_default());
                (at(start), Some(at(end)))
            }
            (None, None) => (Place::START, None),
        }
    }
}

fn item_of(entry: &Entry<'_>, label: &str) -> Result<(ItemKey, Value)> {
    let Place { line, column } = entry.place;
    let problem = |cause: &str| {
        anyhow!("{label}:{line}:{column}: {}; correct that entry", one_line(cause, 200))
    };
    if vetgate_mcp::Fields::parse(&format!("{{\"it\":{}}}", entry.json))
        .is_ok_and(|it| it.repeats_a_key())
    {
        return Err(problem("a key appears twice, so one text could hide behind the other"));
    }
    let value =
        vetgate_mcp::nearest_value(&entry.json).map_err(|error| match error.to_string() {
            cause if cause.starts_with("recursion limit") => {
                problem("it nests more than 127 levels deep")
            }
            cause => problem(&cause),
        })?;
    let name = match entry.kind {
        ItemKind::Instructions | ItemKind::ServerInfo => None,
        ItemKind::ResourceTemplate => value.get("uriTemplate"),
        ItemKind::Tool | ItemKind::Prompt => value.get("name"),
    };
    Ok((ItemKey::new(entry.kind, name.and_then(Value::as_str).unwrap_or_default()), value))
}
