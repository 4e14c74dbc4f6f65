//! The local copy: a folder with up to three tables for each ecosystem.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vetgate_files::{FileError, FileLock};
use vetgate_model::Ecosystem;

use crate::AdvisoryError;
use crate::record::Record;
use crate::report::day_of;
use crate::table::{Content, Row, Table};

/// An answer that found nothing is forgotten after this.
const EMPTY_ANSWERS_LAST: SignedDuration = SignedDuration::from_hours(365 * 24);

#[derive(Clone, Debug)]
pub struct Database {
    folder: PathBuf,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// The records of the newest whole export.
    Export,
    /// The records of partial imports.
    Added,
    /// What a service said.
    Answers,
}

/// All that a service knew against one version of a package.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) version: String,
    pub(crate) at: Timestamp,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) records: Vec<Record>,
}

/// What the local copy holds for one ecosystem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Holding {
    pub ecosystem: Ecosystem,
    pub export: Option<Export>,
    /// Records from partial imports.
    pub added: usize,
    /// Versions of packages for which a service has answered.
    pub answers: usize,
    pub last_answer: Option<Date>,
}

/// A whole export, which covers every package of its ecosystem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Export {
    /// When its newest record was changed.
    pub date: Date,
    pub records: usize,
    pub unreadable: usize,
}

impl Database {
    /// Touches no file. The folder is made when there is something to keep.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// One for npm, and one for PyPI.
    pub fn status(&self) -> Result<Vec<Holding>, AdvisoryError> {
        let holding = |ecosystem| {
            let content =
                |kind| Table::open(&self.path(ecosystem, kind)).map(|it| Some(it?.header.content));
            let export = content(Kind::Export)?.map(|it| Export {
                date: day_of(it.date),
                records: it.count,
                unreadable: it.unreadable,
            });
            let answers = content(Kind::Answers)?;
            Ok(Holding {
                ecosystem,
                export,
                added: content(Kind::Added)?.map_or(0, |it| it.count),
                answers: answers.map_or(0, |it| it.count),
                last_answer: answers.map(|it| day_of(it.date)),
            })
        };
        Ecosystem::ALL.into_iter().map(holding).collect()
    }

    pub(crate) fn path(&self, ecosystem: Ecosystem, kind: Kind) -> PathBuf {
        let kind = match kind {
            Kind::Export => "export",
            Kind::Added => "added",
            Kind::Answers => "answers",
        };
        self.folder.join(format!("{}.{kind}", ecosystem.purl_type()))
    }

    /// Held by whoever replaces a table.
    pub(crate) fn lock(&self) -> Result<FileLock, FileError> {
        FileLock::acquire(&self.folder.join("lock"))
    }

    pub(crate) fn rows<T: DeserializeOwned>(
        &self,
        ecosystem: Ecosystem,
        kind: Kind,
    ) -> Result<Vec<(String, T)>, FileError> {
        Table::open(&self.path(ecosystem, kind))?.map_or(Ok(Vec::new()), |table| table.all())
    }

    /// Keeps `answers`, by normal name, in place of earlier ones for the same versions.
    pub(crate) fn remember(
        &self,
        ecosystem: Ecosystem,
        answers: Vec<(String, Answer)>,
        now: Timestamp,
    ) -> Result<(), FileError> {
        let _lock = self.lock()?;
        let earlier = match self.rows::<Answer>(ecosystem, Kind::Answers) {
            // Answers can be had again, so damage is no reason to stop keeping them.
            Err(FileError::Malformed { .. }) => Vec::new(),
            other => other?,
        };
        let mut kept = BTreeMap::new();
        for (name, answer) in earlier.into_iter().chain(answers) {
            if !answer.records.is_empty() || now.duration_since(answer.at) < EMPTY_ANSWERS_LAST {
                kept.insert((name, answer.version.clone()), answer);
            }
        }
        let rows = kept.iter().map(|((name, _), answer)| Row::new(name, answer)).collect();
        let content = Content { date: now, count: kept.len(), unreadable: 0 };
        Table::write(&self.path(ecosystem, Kind::Answers), content, rows)
    }
}

/// Whether `time` can have come. What a wrong clock wrote must not stay the newest for years.
pub(crate) fn is_past(time: Timestamp, now: Timestamp) -> bool {
    time.duration_since(now) <= SignedDuration::from_hours(24)
}
