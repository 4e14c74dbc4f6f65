//! `vetgate usage`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use vetgate_report::table;
use vetgate_state::audit::{self, Record};

use super::log::filter::tool_of;
use super::log::when::Period;
use super::log::{broken_places, warn_of_breaks};
use crate::context::Context;
use crate::{Answer, console};

const COUNTS: [&str; 4] = ["calls", "destructive", "held", "refused"];
/// A client can ask for any number of tools that do not exist.
const MOST_ROWS: usize = 100_000;

#[derive(Args)]
pub(crate) struct Usage {
    /// Count only this server's calls
    name: Option<String>,
    /// What to count calls by
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    by: By,
    #[command(flatten)]
    period: Period,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum By {
    Meter,
    Publisher,
    #[default]
    Server,
    Tool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
}

type Key = Vec<Option<String>>;

impl By {
    /// The last is what the option is called.
    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Meter => &["meter"],
            Self::Publisher => &["publisher"],
            Self::Server => &["server"],
            Self::Tool => &["server", "tool"],
        }
    }

    fn key(self, Record { about, event, .. }: Record) -> Key {
        match self {
            Self::Meter => vec![about.meter],
            Self::Publisher => vec![about.publisher],
            Self::Server => vec![Some(about.name)],
            Self::Tool => vec![Some(about.name), Some(tool_of(&event.item).to_owned())],
        }
    }
}

impl Usage {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let mut trail = context.workspace.places.read_audit(self.period.span()?)?;
        let (mut rows, mut total) = (BTreeMap::<Key, audit::Usage>::new(), audit::Usage::default());
        let mut is_complete = true;
        while let Some(record) = trail.next_record()? {
            is_complete &= !leaves_out_calls(&record);
            let is_wanted = self.name.as_ref().is_none_or(|it| *it == record.about.name);
            let Some(usage) = audit::Usage::of(&record.event).filter(|_| is_wanted) else {
                continue;
            };
            let mut key = self.by.key(record);
            if rows.len() >= MOST_ROWS && !rows.contains_key(&key) {
                key.fill(Some("(others)".to_owned()));
            }
            rows.entry(key).or_default().add(usage);
            total.add(usage);
        }
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.1.calls));
        let titles = [self.by.columns(), &COUNTS].concat();
        match self.format {
            Format::Json => {
                let [since, until] = self.period.bounds();
                let rows: Vec<_> = rows.iter().map(|row| object(&titles, row)).collect();
                console::print_json(&json!({
                    "by": self.by.columns().last(), "since": since, "until": until, "rows": rows,
                    "total": total, "complete": is_complete, "broken": broken_places(&trail),
                }))?;
            }
            Format::Csv => {
                let lines = rows.iter().map(|row| vetgate_report::csv_row(cells(row, "")));
                console::print(&(vetgate_report::csv_row(&titles) + &lines.collect::<String>()))?;
            }
            Format::Text if rows.is_empty() => console::print_line("No calls are on record.")?,
            Format::Text => {
                let mut label = vec![Some(String::new()); self.by.columns().len() - 1];
                label.insert(0, Some("(total)".to_owned()));
                rows.push((label, total));
                let rows: Vec<_> = rows.iter().map(|row| cells(row, "(none)")).collect();
                let titles: Vec<_> = titles.iter().map(|it| it.to_uppercase()).collect();
                let titles: Vec<_> = titles.iter().map(String::as_str).collect();
                console::print(&table(&titles, &rows, console::look()))?;
            }
        }
        if !is_complete {
            console::say(
                "Records were lost or removed, so counts may be low; see: vetgate log --event gap,retention",
            );
        }
        Ok(warn_of_breaks(&trail, 0))
    }
}

fn leaves_out_calls(record: &Record) -> bool {
    let is_for_age = record.details.as_ref().is_some_and(|it| it.until.is_some());
    record.event.event == "gap" || (record.event.event == "retention" && !is_for_age)
}

fn counts(usage: audit::Usage) -> [u64; 4] {
    [usage.calls, usage.destructive, usage.held, usage.refused]
}

fn cells((key, usage): &(Key, audit::Usage), none: &str) -> Vec<String> {
    let names = key.iter().map(|it| it.as_deref().unwrap_or(none).to_owned());
    names.chain(counts(*usage).map(|it| it.to_string())).collect()
}

fn object(titles: &[&str], (key, usage): &(Key, audit::Usage)) -> Value {
    let values = key.iter().map(|it| json!(it)).chain(counts(*usage).map(Value::from));
    titles.iter().copied().zip(values).collect()
}
