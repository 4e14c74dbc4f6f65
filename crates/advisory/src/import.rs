//! Filling the local copy from OSV's exports, or from single records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use vetgate_files::FileError;
use vetgate_model::Ecosystem;
use vetgate_model::text::one_line;

use crate::database::{Kind, is_past};
use crate::osv::{self, Parsed};
use crate::record::Record;
use crate::report::day_of;
use crate::table::{Content, LARGEST_TABLE, Row, Table};
use crate::unpack::{Packing, unpack};
use crate::{AdvisoryError, Database, Severity};

/// An export does not say what it is of. A whole one has thousands each of `MAL-` reports and of
/// other records; a single database has one kind, and another ecosystem's export has few of either.
const FEWEST_OF_EACH_KIND: usize = 1000;
const MOST_PROBLEMS_SHOWN: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    /// Read, in force, and about npm or PyPI.
    pub records: usize,
    pub withdrawn: usize,
    /// About neither npm nor PyPI.
    pub foreign: usize,
    pub unreadable: usize,
    /// File and cause, for the first few that were unreadable.
    pub problems: Vec<String>,
    pub ecosystems: Vec<ImportedEcosystem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ImportedEcosystem {
    pub ecosystem: Ecosystem,
    pub records: usize,
    /// When its newest record was changed.
    pub date: Date,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    /// A whole export. It replaced the last one, and covers every package.
    Whole,
    /// Its records are matched from now on, but no package counts as looked up for them.
    Partial,
    /// A whole export that was not kept, because the local copy has a newer one.
    Outdated,
}

/// What an import holds for one ecosystem.
#[derive(Default)]
struct Haul {
    rows: Vec<Row>,
    malware: usize,
    others: usize,
    newest: Timestamp,
}

impl Haul {
    fn looks_whole(&self, unreadable: usize) -> bool {
        self.malware.min(self.others) >= FEWEST_OF_EACH_KIND
            && unreadable * 100 <= self.malware + self.others
    }
}

#[derive(Default)]
struct Reading {
    tally: Imported,
    hauls: BTreeMap<Ecosystem, Haul>,
    /// Of records that no longer name a package, and so have no row to overrule an earlier one.
    emptied: BTreeMap<String, Timestamp>,
    bytes: u64,
}

impl Database {
    /// Reads OSV's `all.zip` for npm or PyPI, a folder of OSV records, or one record.
    pub fn import(&self, path: &Path, now: Timestamp) -> Result<Imported, AdvisoryError> {
        let mut reading = Reading::default();
        let packing = unpack(path, &mut |name, bytes| reading.take(name, bytes, now))?;
        let Reading { mut tally, mut hauls, emptied, .. } = reading;
        if tally.records + tally.withdrawn == 0 {
            let problem = tally.problems.into_iter().next().unwrap_or_else(|| {
                "it holds no OSV record, as a .json file, about an npm or PyPI package".to_owned()
            });
            return Err(AdvisoryError::Import { path: path.to_owned(), problem });
        }
        let unreadable = tally.unreadable;
        let is_whole = |haul: &Haul| packing == Packing::Zip && haul.looks_whole(unreadable);
        let is_export = hauls.values().any(is_whole);
        // The strays in another ecosystem's export would only grow stale.
        hauls.retain(|_, haul| is_whole(haul) || !is_export);
        let _lock = self.lock()?;
        for ecosystem in Ecosystem::ALL {
            let Some(haul) = hauls.remove(&ecosystem) else {
                self.add(ecosystem, Vec::new(), &emptied, now)?;
                continue;
            };
            let (records, date) = (haul.malware + haul.others, haul.newest);
            let extent = if is_export {
                let content = Content { date, count: records, unreadable };
                self.replace_export(ecosystem, content, haul.rows, now)?
            } else {
                self.add(ecosystem, haul.rows, &emptied, now)?;
                Extent::Partial
            };
            let date = day_of(date);
            tally.ecosystems.push(ImportedEcosystem { ecosystem, records, date, extent });
        }
        Ok(tally)
    }

    fn replace_export(
        &self,
        ecosystem: Ecosystem,
        content: Content,
        rows: Vec<Row>,
        now: Timestamp,
    ) -> Result<Extent, FileError> {
        let path = self.path(ecosystem, Kind::Export);
        let held = match Table::open(&path) {
            Err(FileError::Malformed { .. }) => None,
            other => other?.map(|table| table.header.content.date),
        };
        if held.is_some_and(|date| date > content.date && is_past(date, now)) {
            return Ok(Extent::Outdated);
        }
        Table::write(&path, content, rows).map(|()| Extent::Whole)
    }

    /// Of the revisions of a record, the newest stays; of two as new, the one imported last.
    fn add(
        &self,
        ecosystem: Ecosystem,
        rows: Vec<Row>,
        emptied: &BTreeMap<String, Timestamp>,
        now: Timestamp,
    ) -> Result<(), FileError> {
        if rows.is_empty() && emptied.is_empty() {
            return Ok(());
        }
        let new: Vec<(String, Record)> = rows.into_iter().filter_map(Row::into_value).collect();
        let mut newest = emptied.clone();
        for (_, record) in &new {
            let time = newest.entry(record.id.clone()).or_insert(record.modified);
            *time = record.modified.max(*time);
        }
        let mut all = self.rows::<Record>(ecosystem, Kind::Added)?;
        all.retain(|(_, old)| newest.get(&old.id).is_none_or(|time| *time < old.modified));
        let standing: BTreeSet<_> = all.iter().map(|it| it.1.id.clone()).collect();
        all.extend(new.into_iter().filter(|(_, record)| {
            !standing.contains(&record.id) && newest.get(&record.id) == Some(&record.modified)
        }));
        let in_force = all.iter().filter(|it| !it.1.affected.is_empty());
        let count = in_force.map(|it| &it.1.id).collect::<BTreeSet<_>>().len();
        let rows = all.into_iter().map(|(name, record)| Row::new(&name, &record)).collect();
        let content = Content { date: now, count, unreadable: 0 };
        Table::write(&self.path(ecosystem, Kind::Added), content, rows)
    }
}

impl Reading {
    fn take(
        &mut self,
        name: &str,
        bytes: Result<Vec<u8>, String>,
        now: Timestamp,
    ) -> Result<(), String> {
        match bytes.and_then(osv::parse) {
            Ok(parsed) => self.keep(parsed, now),
            Err(problem) => {
                self.tally.unreadable += 1;
                if self.tally.problems.len() < MOST_PROBLEMS_SHOWN {
                    self.tally.problems.push(one_line(&format!("{name}: {problem}"), 400));
                }
            }
        }
        if self.bytes > LARGEST_TABLE {
            return Err(format!("its records need more than {} MiB", LARGEST_TABLE >> 20));
        }
        Ok(())
    }

    fn keep(&mut self, parsed: Parsed, now: Timestamp) {
        let Parsed { id, modified, is_withdrawn, packages } = parsed;
        match (is_withdrawn, packages.is_empty()) {
            (true, _) => self.tally.withdrawn += 1,
            (false, true) => self.tally.foreign += 1,
            (false, false) => self.tally.records += 1,
        }
        let mut counted = BTreeSet::new();
        for ((ecosystem, name), record) in &packages {
            let (haul, row) = (self.hauls.entry(*ecosystem).or_default(), Row::new(name, record));
            self.bytes += row.size();
            haul.rows.push(row);
            if is_past(modified, now) {
                haul.newest = haul.newest.max(modified);
            }
            if !is_withdrawn && counted.insert(ecosystem) {
                match Severity::of_id(&id) {
                    Severity::Malicious => haul.malware += 1,
                    _ => haul.others += 1,
                }
            }
        }
        if is_withdrawn && packages.is_empty() {
            self.emptied.insert(id, modified);
        }
    }
}
