//! `advisories`: the offline copy of OSV.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use jiff::Timestamp;
use serde_json::json;
use vetgate_advisory::{Extent, Holding, Imported, osv_name};
use vetgate_model::text::count;
use vetgate_report::table;

use crate::context::Context;
use crate::options::Output;
use crate::{Answer, console};

#[derive(Subcommand)]
pub(crate) enum Advisories {
    /// Read OSV's all.zip for npm or PyPI, a folder of OSV records, or one record
    Import {
        /// The archive, folder or record
        path: PathBuf,
        #[command(flatten)]
        output: Output,
    },
    /// Show what the offline copy covers, and as of when
    Status {
        #[command(flatten)]
        output: Output,
    },
}

impl Advisories {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let database = context.workspace.places.advisories();
        match self {
            Self::Import { path, output } => {
                let imported = database.import(&path, Timestamp::now())?;
                imported.problems.iter().for_each(|it| console::say(&format!("warning: {it}")));
                match output.is_json() {
                    true => console::print_json(&imported)?,
                    false => console::print_line(&imported_text(&imported))?,
                }
            }
            Self::Status { output } if output.is_json() => {
                console::print_json(&json!({ "ecosystems": database.status()? }))?;
            }
            Self::Status { .. } => {
                let rows: Vec<_> = database.status()?.iter().map(cells).collect();
                let header = ["ECOSYSTEM", "WHOLE EXPORT", "SINGLE RECORDS", "ANSWERS KEPT"];
                console::print(&table(&header, &rows, console::look()))?;
            }
        }
        Ok(Answer::Yes)
    }
}

fn imported_text(imported: &Imported) -> String {
    let lines = imported.ecosystems.iter().map(|it| {
        let fate = match it.extent {
            Extent::Whole => "It is a whole export, and covers every package.",
            Extent::Partial => "They are matched from now on, and cover no other package.",
            Extent::Outdated => "It was not kept, since the copy here is newer.",
        };
        format!(
            "{}: {} up to {}. {fate}",
            osv_name(it.ecosystem),
            count(it.records, "record"),
            it.date
        )
    });
    let Imported { withdrawn, foreign, unreadable, .. } = imported;
    let rest = format!(
        "Left out: {withdrawn} withdrawn, {foreign} of other ecosystems, {unreadable} unreadable."
    );
    let rest = (withdrawn + foreign + unreadable > 0).then_some(rest);
    lines.chain(rest).collect::<Vec<_>>().join("\n")
}

fn cells(holding: &Holding) -> Vec<String> {
    let export = holding
        .export
        .as_ref()
        .map(|it| format!("{} as of {}", count(it.records, "record"), it.date));
    let last = holding.last_answer.map(|date| format!(", the last on {date}")).unwrap_or_default();
    vec![
        osv_name(holding.ecosystem).to_owned(),
        export.unwrap_or_else(|| "none".to_owned()),
        holding.added.to_string(),
        format!("{}{last}", holding.answers),
    ]
}
