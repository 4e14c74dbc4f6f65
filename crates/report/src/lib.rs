//! Sheets, findings and differences as text for people. Nothing here does I/O.
//!
//! Every function takes raw text and makes it inert. Every line returned ends in a line break.

pub mod briefing;
mod changes;
mod csv;
mod edit;
mod findings;
mod html;
mod inert;
mod page;
mod sarif;
mod scan;
mod sheet;
mod table;

pub use changes::{changes_json, changes_text};
pub use csv::csv_row;
pub use edit::{added_lines, edit_text, file_diff_text};
pub use findings::{findings_text, settlement};
pub use html::sheet_html;
pub use page::{Look, paragraph};
pub use sarif::{SarifPlace, SarifResult, SarifRule, sarif};
pub use scan::{
    Quote, Region, Reported, RuleCard, ScanReport, rule_text, scan_json, scan_sarif, scan_text,
};
pub use sheet::{sheet_markdown, sheet_text};
pub use table::table;

/// What is on a sheet, for those who lay it out themselves. These end in no line break.
pub mod parts {
    pub use crate::findings::{by_severity, place, triage};
    pub use crate::html::Inert;
    pub use crate::inert::{exact, sentence, with_tags_read};
    pub use crate::sheet::facts::{Fact, FactValue, conditions, identity, outcome, verdict_reason};
    pub use crate::sheet::steps::{details, reach};
}
