//! `classify`: how dangerous each tool is, or one call of a tool.

mod annotate;
mod opinions;
mod sarif;
mod text;
mod yaml;

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use serde::Serialize;
use vetgate_catalog::Entry;
use vetgate_model::json::parse_unambiguous;
use vetgate_model::risk::{Confidence, RiskLevel};
use vetgate_model::text::{one_line, some_of};
use vetgate_model::{Finding, ItemKind, Level};
use vetgate_risk::{Assessment, Definition, Habits, MISMATCH_RULE, Override, Profile, Rated};

use crate::context::Context;
use crate::offers::{Offers, Source};
use crate::{Answer, console};

/// Below this, another thread costs more than it saves.
const ENTRIES_PER_THREAD: usize = 200;

#[derive(Args)]
pub(crate) struct Classify {
    /// A saved tools/list, `-` for standard input, or a server's name
    #[arg(value_name = "FILE|NAME")]
    target: Option<String>,
    /// Show what inference alone says, without the server's declarations or any override
    #[arg(long)]
    ignore_declared: bool,
    /// Print the list back, with the seven fields filled in under `annotations`
    #[arg(long, conflicts_with_all = ["call", "format"])]
    annotate: bool,
    /// With --annotate: write to this file, which may be the one that was read
    #[arg(long, short, alias = "out", value_name = "FILE", requires = "annotate")]
    output: Option<PathBuf>,
    /// Judge one call of this tool. Exit status 1 says that it is destructive
    #[arg(long, value_name = "TOOL")]
    call: Option<String>,
    /// The call's arguments
    #[arg(long, value_name = "JSON", requires = "call", default_value = "{}")]
    arguments: String,
    /// Give the reason for every value in the table
    #[arg(long)]
    explain: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// What gives exit status 1
    #[arg(
        long,
        value_enum,
        value_name = "WHAT",
        default_value = "irreversible",
        value_delimiter = ',',
        ignore_case = true
    )]
    fail_on: Vec<FailOn>,
    #[command(flatten)]
    levels: sarif::Levels,
    #[command(flatten)]
    model: crate::endpoint::Model,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Table,
    Json,
    Yaml,
    Sarif,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    /// A tool that is critical and cannot be undone
    Irreversible,
    Critical,
    High,
    Medium,
    /// A declaration below the inference
    Mismatch,
    /// A SARIF result at this level or above
    Error,
    Warning,
    #[value(alias = "none")]
    Never,
}

/// One entry with all that is known of its risk.
struct Row<'a> {
    entry: &'a Entry<'a>,
    profile: &'a Profile,
    context: vetgate_risk::Context,
    rated: Rated,
}

#[derive(Serialize)]
struct Shown<'a> {
    name: &'a str,
    #[serde(flatten)]
    assessment: &'a Assessment,
    confidence: Confidence,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    accepted: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    tools: Vec<Shown<'a>>,
    prompts: Vec<Shown<'a>>,
    resources: Vec<Shown<'a>>,
    findings: Vec<ShownFinding<'a>>,
}

#[derive(Serialize)]
struct ShownFinding<'a> {
    rule: &'a str,
    level: Level,
    tool: &'a str,
    pointer: &'a str,
    message: &'a str,
}

impl Classify {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let offers = self.source.load(context, self.target.as_ref())?;
        let catalog = offers.catalog()?;
        let profiles: Vec<_> = in_parallel(&catalog.entries, |entry| profile(&offers, entry))
            .into_iter()
            .collect::<Result<_>>()?;
        let decisions = if self.ignore_declared {
            Vec::new()
        } else {
            self.source.decisions(context, &offers)?
        };
        let habits = Habits::among(&profiles);
        let mut opinions = self.model.opinions(context, &catalog.entries, &profiles)?.into_iter();
        let mut subjects = Vec::new();
        for (entry, profile) in catalog.entries.iter().zip(&profiles) {
            let operator =
                Override::find(&decisions, &profile.key, || offers.digest(&profile.key, entry));
            let (ignore_declared, opinion) = (self.ignore_declared, opinions.next().flatten());
            subjects.push((
                entry,
                profile,
                vetgate_risk::Context { habits, ignore_declared, opinion, operator },
            ));
        }
        let rows = in_parallel(&subjects, |(entry, profile, context)| Row {
            entry,
            profile,
            rated: profile.rate(context),
            context: context.clone(),
        });
        if let Some(tool) = &self.call {
            return self.judge_call(tool, &rows);
        }
        match self.format {
            _ if self.annotate => {
                annotate::write(&offers, catalog.is_yaml, &rows, self.output.as_deref())?
            }
            Format::Table => console::print(&text::table_of(&rows, self.explain))?,
            Format::Json => console::print_json(&report(&rows))?,
            Format::Yaml => yaml::print(&report(&rows))?,
            Format::Sarif => {
                offers.warn_if_in_no_file(context);
                self.levels.print(&rows, &offers.locator(context))?
            }
        }
        let failing: Vec<_> =
            rows.iter().filter(|row| self.fails(row)).map(|row| one_line(row.name(), 80)).collect();
        if !failing.is_empty() {
            console::say(&format!("These give exit status 1: {}", some_of(&failing, 12)));
            console::say(
                "To record that one is accepted: vetgate override FILE|NAME TOOL --accept --reason TEXT",
            );
        }
        let answer = Answer::from_yes(failing.is_empty());
        // The process is about to end, and freeing each row would take a tenth of its time.
        std::mem::forget(rows);
        std::mem::forget(subjects);
        std::mem::forget(profiles);
        Ok(answer)
    }

    fn fails(&self, row: &Row<'_>) -> bool {
        let risk = &row.rated.assessment.risk;
        let has_finding = |wanted: &dyn Fn(&Finding) -> bool| row.rated.findings.iter().any(wanted);
        let reaches = |level| {
            (self.levels.of(row) >= level && !row.is_accepted())
                || has_finding(&|it| it.level >= level)
        };
        self.fail_on.iter().any(|fail_on| match fail_on {
            FailOn::Irreversible => risk.is_critical_and_irreversible() && !row.is_accepted(),
            FailOn::Critical => risk.risk_level >= RiskLevel::Critical && !row.is_accepted(),
            FailOn::High => risk.risk_level >= RiskLevel::High && !row.is_accepted(),
            FailOn::Medium => risk.risk_level >= RiskLevel::Medium && !row.is_accepted(),
            FailOn::Mismatch => {
                has_finding(&|it| it.rule == MISMATCH_RULE && it.level > Level::Note)
            }
            FailOn::Error => reaches(Level::Error),
            FailOn::Warning => reaches(Level::Warning),
            FailOn::Never => false,
        })
    }

    fn judge_call(&self, tool: &str, rows: &[Row<'_>]) -> Result<Answer> {
        let arguments = parse_unambiguous(&self.arguments)
            .map_err(|error| anyhow!("--arguments is not JSON: {error}"))?;
        if !arguments.is_object() {
            bail!("--arguments must be a JSON object, as in '{{\"query\": \"SELECT 1\"}}'");
        }
        let named =
            rows.iter().filter(|row| row.entry.kind == ItemKind::Tool && row.name() == tool);
        let calls = named.map(|row| row.profile.judge_call(&arguments, &row.context));
        let Some(call) =
            calls.max_by_key(|it| (it.assessment.risk.destructive, it.assessment.risk.risk_level))
        else {
            return Err(no_such_tool(tool, rows.iter().map(Row::name)));
        };
        match self.format {
            Format::Table => console::print(&text::call_of(tool, &call))?,
            Format::Json => console::print_json(&call)?,
            Format::Yaml => console::print_yaml(&call)?,
            Format::Sarif => {
                bail!("SARIF is for a whole list; with --call, use table, json or yaml")
            }
        }
        let is_ignored = self.fail_on.iter().all(|it| matches!(it, FailOn::Never));
        Ok(Answer::from_yes(is_ignored || !call.assessment.risk.destructive))
    }
}

impl Row<'_> {
    fn name(&self) -> &str {
        &self.profile.key.name
    }

    fn is_accepted(&self) -> bool {
        self.context.operator.as_ref().is_some_and(Override::accepts_critical)
    }
}

pub(super) fn no_such_tool<'a>(tool: &str, names: impl Iterator<Item = &'a str>) -> anyhow::Error {
    let names: Vec<_> = names.map(|name| one_line(name, 80)).collect();
    anyhow!("it has no tool called `{}`; choose from {}", one_line(tool, 80), some_of(&names, 20))
}

pub(super) fn profile(offers: &Offers, entry: &Entry<'_>) -> Result<Profile> {
    let definition = Definition::parse(entry.kind, &entry.json).map_err(|error| {
        let (message, place) = (error.to_string(), entry.place);
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |it| it.0);
        anyhow!(
            "{}:{}:{}: {}; correct that entry",
            offers.label,
            place.line,
            place.column,
            one_line(cause, 200)
        )
    })?;
    Ok(Profile::of(&definition))
}

fn report<'a>(rows: &'a [Row<'a>]) -> Report<'a> {
    let of_kind = |kind| {
        let shown = |row: &'a Row<'a>| Shown {
            name: row.name(),
            assessment: &row.rated.assessment,
            confidence: row.rated.confidence,
            accepted: row.is_accepted(),
        };
        rows.iter().filter(|row| row.entry.kind == kind).map(shown).collect()
    };
    let findings = rows.iter().flat_map(|row| {
        row.rated.findings.iter().map(|it| ShownFinding {
            rule: &it.rule,
            level: it.level,
            tool: row.name(),
            pointer: &it.pointer,
            message: &it.message,
        })
    });
    Report {
        tools: of_kind(ItemKind::Tool),
        prompts: of_kind(ItemKind::Prompt),
        resources: of_kind(ItemKind::ResourceTemplate),
        findings: findings.collect(),
    }
}

/// The results are in the order of `items`.
fn in_parallel<'a, T: Sync, U: Send>(items: &'a [T], each: impl Fn(&'a T) -> U + Sync) -> Vec<U> {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut shares = items.chunks(items.len().div_ceil(threads).max(ENTRIES_PER_THREAD));
    let (first, each) = (shares.next().unwrap_or_default(), &each);
    std::thread::scope(|scope| {
        let others: Vec<_> = shares
            .map(|share| scope.spawn(move || share.iter().map(each).collect::<Vec<_>>()))
            .collect();
        let mut all: Vec<_> = first.iter().map(each).collect();
        all.extend(
            others
                .into_iter()
                .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        all
    })
}
