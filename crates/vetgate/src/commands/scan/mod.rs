mod scanned;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use vetgate_model::Level;
use vetgate_model::text::{one_line, some_of};
use vetgate_report::{RuleCard, ScanReport, rule_text, scan_json, scan_sarif, scan_text, table};
use vetgate_scan::{OVERFLOW_RULE, Scanner, ServerTools};

use super::Reported;
use crate::context::Context;
use crate::endpoint::{Model, OPINION_RULE};
use crate::offers::{Offers, Source};
use crate::options::{FindingsFormat, Output};
use crate::{Answer, console};
pub(super) use scanned::Scanned;
use scanned::has_ending;

const DOCUMENT_ENDINGS: [&str; 7] = ["md", "mdc", "mdx", "markdown", "txt", "prompt", "prompty"];
const DOCUMENT_NAMES: [&str; 3] = [".cursorrules", ".windsurfrules", ".clinerules"];
const DEEPEST: usize = 32;

#[derive(Args)]
pub(crate) struct Scan {
    /// Saved lists, servers' names, skill or prompt files, or folders of those files
    #[arg(value_name = "FILE|NAME")]
    targets: Vec<String>,
    /// Every declared or protected server
    #[arg(long, conflicts_with = "targets")]
    all: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: FindingsFormat,
    /// The mildest finding that gives exit status 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value = "error", ignore_case = true)]
    fail_on: FailOn,
    /// Show every note
    #[arg(long)]
    notes: bool,
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Note,
    Never,
}

impl Scan {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let scanner = context.workspace.scanner()?;
        let mut report = ScanReport {
            ruleset: scanner.version(),
            rules: cards(&scanner),
            ..ScanReport::default()
        };
        let targets = self.targets(context)?;
        let mut loaded = Vec::new();
        for target in &targets {
            match self.source.load(context, target.as_ref()) {
                Ok(offers) => loaded.push(offers),
                Err(error) => report.problems.push(error.to_string()),
            }
        }
        let scanned = scan_all(&loaded, &scanner).into_iter();
        let mut scanned: Vec<_> = scanned
            .filter_map(|it| it.map_err(|error| report.problems.push(error.to_string())).ok())
            .collect();
        if let ([problem], true) = (report.problems.as_slice(), scanned.is_empty()) {
            bail!("{problem}");
        }
        let tools: Vec<_> = scanned
            .iter()
            .map(|it| ServerTools { server: &it.offers.label, tools: it.tool_names() })
            .collect();
        let collisions = if tools.len() > 1 { scanner.collisions(&tools) } else { Vec::new() };
        for one in &mut scanned {
            one.findings.extend(
                collisions
                    .iter()
                    .filter(|it| it.server == one.offers.label)
                    .map(|it| it.finding.clone()),
            );
            one.findings.extend(self.model.suspicions(
                &context.workspace,
                one.items.iter().map(|(key, it)| (key.as_ref(), it)),
            )?);
        }
        let mut in_force = Vec::new();
        for one in &scanned {
            let (own, stale) = one.sort_out(&self.source.decisions(context, one.offers)?);
            report.findings.extend(one.reported(context, &own));
            report.stale.extend(stale);
            in_force.extend(own);
        }
        if self.format == FindingsFormat::Sarif {
            scanned.iter().for_each(|it| it.offers.warn_if_in_no_file(context));
        }
        // One file of decisions serves every source.
        report.stale.retain(|it| !in_force.contains(it));
        report.stale.sort_by(|one, other| one.judged.cmp(&other.judged));
        report.stale.dedup();
        (report.sources, report.items) =
            (scanned.len(), scanned.iter().map(|it| it.items.len()).sum());
        // The process ends next, and freeing every definition would take a tenth of its time.
        std::mem::forget(scanned);
        self.conclude(&report)
    }

    fn targets(&self, context: &Context) -> Result<Vec<Option<String>>> {
        let mut all = Vec::from_iter(
            context.workspace.servers.iter().filter(|_| self.all).map(|it| it.name.clone()),
        );
        all.dedup();
        for target in &self.targets {
            match Path::new(target).is_dir() && context.workspace.named(target).next().is_none() {
                true => documents_in(target.as_ref(), 0, &mut all)?,
                false => all.push(target.clone()),
            }
        }
        match (all.is_empty(), self.all || !self.targets.is_empty()) {
            (true, true) => {
                bail!(
                    "there is no server, skill or prompt file there, so nothing was scanned; name a saved list, or a folder of skills"
                )
            }
            (true, false) => Ok(vec![None]),
            (false, _) if self.source.server.is_given() && all.len() > 1 => {
                bail!("give names and files, or a command, but not both")
            }
            (false, _) => Ok(all.into_iter().map(Some).collect()),
        }
    }

    fn conclude(&self, report: &ScanReport) -> Result<Answer> {
        match self.format {
            FindingsFormat::Text => {
                console::print(&scan_text(report, self.notes, console::look()))?
            }
            FindingsFormat::Json => console::print_json(&scan_json(report))?,
            FindingsFormat::Sarif => console::print_json(&scan_sarif(report))?,
        }
        if !report.problems.is_empty() {
            report
                .problems
                .iter()
                .filter(|_| self.format != FindingsFormat::Text)
                .for_each(|it| console::say(&format!("error: {it}")));
            return Err(Reported.into());
        }
        let limit = match self.fail_on {
            FailOn::Error => Level::Error,
            FailOn::Warning => Level::Warning,
            FailOn::Note => Level::Note,
            FailOn::Never => return Ok(Answer::Yes),
        };
        Ok(Answer::from_yes(report.findings.iter().all(|it| it.weight() < Some(limit))))
    }
}

fn documents_in(folder: &Path, depth: usize, found: &mut Vec<String>) -> Result<()> {
    for path in vetgate_files::list_folder(folder, "")? {
        let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
        if path.is_dir()
            && !path.is_symlink()
            && depth < DEEPEST
            && !is_named(&[".git", "node_modules"])
        {
            documents_in(&path, depth + 1, found)?;
        } else if path.is_file()
            && (has_ending(&path, &DOCUMENT_ENDINGS) || is_named(&DOCUMENT_NAMES))
        {
            found.push(path.display().to_string());
        }
    }
    Ok(())
}

/// In the order given. The largest are begun first, so that the threads end together.
fn scan_all<'o>(loaded: &'o [Offers], scanner: &Scanner) -> Vec<Result<Scanned<'o>>> {
    let mut queue: Vec<_> = loaded.iter().enumerate().collect();
    queue.sort_by_key(|(_, offers)| std::cmp::Reverse(offers.text.len()));
    let next = AtomicUsize::new(0);
    let work = || {
        let taken = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
        Vec::from_iter(taken.map(|(at, offers)| (*at, Scanned::of(offers, scanner))))
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(loaded.len());
    let mut done = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let joined = others
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Vec::from_iter(work().into_iter().chain(joined))
    });
    done.sort_by_key(|it| it.0);
    done.into_iter().map(|it| it.1).collect()
}

fn cards(scanner: &Scanner) -> Vec<RuleCard> {
    let card = |id: &str, level, [summary, explanation, advice]: [&str; 3]| RuleCard {
        id: id.to_owned(),
        level,
        summary: summary.to_owned(),
        explanation: explanation.to_owned(),
        advice: advice.to_owned(),
        examples: Vec::new(),
        owasp: vec![vetgate_scan::Owasp::ToolPoisoning.id().to_owned()],
    };
    let rules = scanner.rules().map(|rule| RuleCard {
        examples: Vec::from_iter((!rule.example.is_empty()).then(|| rule.example.to_owned())),
        owasp: vec![rule.owasp.id().to_owned()],
        ..card(
            rule.id,
            scanner.gravest_level(rule.id),
            [rule.summary, rule.explanation, rule.advice],
        )
    });
    let opinion = [
        "A language model takes the text for poisoned",
        "It comes only from the endpoint that you name. The text can sway the model, so its yes is a warning and its no clears nothing.",
        "Read the text, and the model's reason.",
    ];
    let overflow = [
        "More findings than are shown for one item",
        "An item shows eight findings of each level. This one stands for the rest, so that triage of the eight does not clear them.",
        "Read the whole item.",
    ];
    rules
        .chain([
            card(OPINION_RULE, Level::Warning, opinion),
            card(OVERFLOW_RULE, Level::Error, overflow),
        ])
        .collect()
}

#[derive(Args)]
pub(crate) struct Explain {
    /// A rule's id [default: list the rules]
    rule: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Explain {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (cards, look) = (cards(&context.workspace.scanner()?), console::look());
        let Some(typed) = &self.rule else {
            let rows =
                cards.iter().map(|it| vec![it.id.clone(), it.owasp.join(" "), it.summary.clone()]);
            return match self.output.is_json() {
                true => console::print_json(&serde_json::json!({ "rules": cards })),
                false => {
                    console::print(&table(&["RULE", "OWASP", "FINDS"], &Vec::from_iter(rows), look))
                }
            }
            .map(|()| Answer::Yes);
        };
        let known = || some_of(&Vec::from_iter(cards.iter().map(|it| &it.id)), 40);
        let card = cards.iter().find(|it| it.id.eq_ignore_ascii_case(&typed.replace('_', "-")));
        let card = card.ok_or_else(|| {
            anyhow!("no scan rule is called `{}`; choose from {}", one_line(typed, 80), known())
        })?;
        match self.output.is_json() {
            true => console::print_json(card),
            false => console::print(&rule_text(card, look)),
        }
        .map(|()| Answer::Yes)
    }
}
