//! `outdated`: what has happened to admitted servers since, for a schedule.

use anyhow::{Result, bail};
use clap::Args;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::json;
use vetgate_advisory::{Match, Service, newly_known};
use vetgate_gate::{Admission, Case};
use vetgate_model::text::count;
use vetgate_model::{Dossier, Subject};
use vetgate_report::paragraph;
use vetgate_source::is_later;
use vetgate_state::{Declared, Trust};
use vetgate_subject::Code;

use super::Reported;
use super::check::SignersFile;
use super::upgrade::{REGISTRY_TIME, update_for};
use crate::context::Context;
use crate::options::Output;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Outdated {
    /// The servers to look at [default: all that are approved or pinned]
    names: Vec<String>,
    /// Also report a review that is due within so many days
    #[arg(long, value_name = "DAYS", default_value_t = 14)]
    within: u16,
    /// Ask no registry or service, and use what is known here
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    signers: SignersFile,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    name: String,
    code: Option<String>,
    update: Option<String>,
    /// Those that its sheet does not list. For a pin, the severe ones in its own package.
    advisories: Vec<Match>,
    /// How far the packages were looked up.
    coverage: Option<String>,
    regrade_by: Option<Date>,
    regrade_due: bool,
    /// Checks that were wanted and could not be made.
    unchecked: Vec<String>,
    /// What was not looked for, be it by a setting or because nothing could be asked.
    skipped: Vec<&'static str>,
    next: Option<String>,
}

impl Outdated {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let service =
            if self.offline { Service::Off } else { context.workspace.advisory_service()? };
        let trust = self.signers.is_given().then(|| self.signers.trust(context)).transpose()?;
        let mut rows = Vec::new();
        for declared in context.entries(&self.names)? {
            let blank = || Row { name: declared.name.clone(), ..Row::default() };
            let row = open(context, declared, trust.as_ref())
                .and_then(|case| self.row(&case, blank(), &service));
            rows.extend(row.unwrap_or_else(|error| {
                Some(Row { unchecked: vec![error.to_string()], ..blank() })
            }));
        }
        if rows.is_empty() {
            bail!("no server is approved or pinned here, so nothing was checked");
        }
        let has_news = rows.iter().any(Row::has_news);
        if self.output.is_json() {
            console::print_json(&json!({ "outdated": has_news, "servers": rows }))?;
        } else {
            rows.iter().try_for_each(|row| console::print(&row.text()))?;
        }
        match !has_news && rows.iter().any(|row| !row.unchecked.is_empty()) {
            true => Err(Reported.into()),
            false => Ok(Answer::from_yes(!has_news)),
        }
    }

    fn row(&self, case: &Case, mut row: Row, service: &Service) -> Result<Option<Row>> {
        let admission = case.decide();
        let subject = match admission {
            Admission::Approved(sheet) => &sheet.content.subject,
            Admission::Pinned(pin) | Admission::Unconfirmed(pin) => &pin.subject,
            _ if self.names.is_empty() && !self.signers.is_given() => return Ok(None),
            other => bail!("{}", case.explain(other)),
        };
        row.code = Some(subject.artifact.label());
        self.look_for_update(case, subject, &mut row);
        let report = case.workspace.advisories_about(subject, service)?;
        row.skipped.extend(match &report {
            Some(report) if report.is_fresh(Timestamp::now()) => None,
            Some(report) if report.is_complete() => Some("recent advisories"),
            Some(report) if report.covered > 0 => Some("advisories on some packages"),
            _ => Some("advisories"),
        });
        if let Some(report) = report {
            let new = match admission {
                Admission::Approved(sheet) => {
                    newly_known(sheet.content.dossier.part(Dossier::ADVISORIES).as_ref(), &report)
                }
                _ => admission.unseen_advisories(&report),
            };
            row.advisories = new.into_iter().cloned().collect();
            row.coverage = Some(report.summary());
            let is_wanted = *service != Service::Off || case.workspace.policy.require_advisories;
            if is_wanted && !report.is_fresh(Timestamp::now()) {
                row.unchecked.push("recent advisories do not cover every package".to_owned());
            }
        }
        row.regrade_by = case.regrade_date(admission);
        let horizon = SignedDuration::from_hours(24 * i64::from(self.within));
        let horizon = TimeZone::UTC.to_datetime(case.started).date().saturating_add(horizon);
        row.regrade_due = row.regrade_by.is_some_and(|date| date <= horizon);
        if row.next.is_none() && row.has_news() {
            row.next = Some(case.located.command("review", ""));
        }
        Ok(Some(row))
    }

    fn look_for_update(&self, case: &Case, subject: &Subject, row: &mut Row) {
        let (Code::Package(request), Some(version)) =
            (&case.located.candidate.code, subject.artifact.version())
        else {
            return;
        };
        let check = match self.offline {
            true => case.workspace.places.last_update_check(request),
            false => case.workspace.places.check_for_update(request, REGISTRY_TIME),
        };
        let failure = check.failure.filter(|_| !self.offline);
        row.unchecked.extend(failure.map(|(_, why)| format!("new versions: {why}")));
        row.skipped.extend(check.answer.is_none().then_some("new versions"));
        let Some((_, newest)) = check.answer else { return };
        if let Some(update) = update_for(request, version, &newest) {
            (row.update, row.next) = (Some(update), Some(case.located.command("upgrade", "")));
        } else if is_later(request.ecosystem, &newest.latest, version) {
            row.next = Some(case.located.command("upgrade", &format!("--to {}", newest.latest)));
            row.update = Some(newest.latest);
        }
    }
}

/// With `trust`, only signed records count, as in `check`.
fn open(context: &Context, declared: &Declared, trust: Option<&Trust>) -> Result<Case> {
    let (workspace, located) =
        (context.workspace.narrowed_to(&declared.name), context.workspace.located(declared)?);
    let Some(trust) = trust else { return Ok(Case::open(&workspace, located)?) };
    let records = workspace.signed_records(&located.candidate, trust)?;
    Ok(Case { workspace, located, records, started: Timestamp::now() })
}

impl Row {
    fn has_news(&self) -> bool {
        self.update.is_some() || !self.advisories.is_empty() || self.regrade_due
    }

    fn text(&self) -> String {
        let skipped = self.skipped.join(" or ");
        let state = match (self.has_news(), self.unchecked.is_empty(), skipped.is_empty()) {
            (true, ..) => String::new(),
            (false, false, _) => ": not fully checked".to_owned(),
            (false, true, false) => format!(": not checked for {skipped}; no other news"),
            (false, true, true) => ": nothing new".to_owned(),
        };
        let code = self.code.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        let mut lines = Vec::from_iter(self.update.iter().map(|it| format!("New version: {it}")));
        const MOST: usize = 20;
        lines.extend(self.advisories.iter().take(MOST).map(|it| format!("New advisory: {it}")));
        let more = self.advisories.len().saturating_sub(MOST);
        lines.extend((more > 0).then(|| format!("{} in --format json", count(more, "more line"))));
        lines.extend(
            self.regrade_by.filter(|_| self.regrade_due).map(|it| format!("Review due: {it}")),
        );
        let no_lock = self.code.as_ref().map(|_| "not looked up, since no lock lists its packages");
        let coverage = self.coverage.as_deref().or(no_lock);
        lines.extend(coverage.iter().map(|it| format!("Advisories: {it}")));
        lines.extend(self.unchecked.iter().map(|it| format!("Not checked: {it}")));
        lines.extend(self.next.iter().map(|it| format!("Next: {it}")));
        let look = console::look();
        paragraph(&format!("{}{code}{state}", self.name), 0, look)
            + &paragraph(&lines.join("\n"), 2, look)
    }
}
