//! A look-up: read the local copy, ask the service, keep its answers, and report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use vetgate_files::FileError;
use vetgate_model::Ecosystem;
use vetgate_model::text::{count, some_of};

use crate::database::{Answer, Kind};
use crate::known::Known;
use crate::osv::{Parsed, normal_name, osv_name};
use crate::record::Record;
use crate::report::day_of;
use crate::service::{Exchange, Hits};
use crate::table::Table;
use crate::{Database, Listed, Match, Report, Service, Source};

type Problems = BTreeSet<String>;

impl Database {
    /// What is known against `packages`. Whatever goes wrong is told in the report.
    ///
    /// With [`Service::Off`] it writes nothing, takes no lock, and reads only the packages' own rows.
    pub fn look_up(&self, packages: &[Listed], service: &Service, now: Timestamp) -> Report {
        let mut report = Report { total: packages.len(), ..Report::default() };
        let mut problems = Problems::new();
        let mut known = self.read(packages, &mut problems);
        let has_local = known
            .iter()
            .any(|it| it.export.is_some() || !(it.added.is_empty() && it.answers.is_empty()));
        match service {
            Service::Off => report.why_offline = Some("the service was not asked".to_owned()),
            Service::Osv { base, time } => {
                report.why_offline = ask(&Exchange::new(base, *time), packages, &mut known, now);
                report.service = known.iter().any(|it| it.live.is_some()).then(|| base.origin());
                self.keep_answers(packages, &known, now, &mut problems);
            }
        }
        report.source = match (&report.service, &report.why_offline) {
            (Some(_), None) => Source::Online,
            (None, _) if !has_local => Source::BuiltIn,
            _ => Source::LocalCopy,
        };
        let (mut dates, mut undecided) = (Vec::new(), Vec::new());
        for (package, known) in packages.iter().zip(&known) {
            let outcome = known.outcome(package, now);
            dates.extend(outcome.as_of);
            report.matches.extend(outcome.matches);
            undecided.extend(outcome.undecided.iter().map(|id| format!("{id} ({})", package.name)));
        }
        if !undecided.is_empty() {
            problems.insert(format!("the versions of {} have no order", some_of(&undecided, 3)));
        }
        let key =
            |it: &Match| (Reverse(it.severity), !it.is_root, it.package.clone(), it.id.clone());
        report.matches.sort_by_cached_key(key);
        let as_of = dates.iter().min().copied().map(day_of);
        Report { covered: dates.len(), as_of, problems: Vec::from_iter(problems), ..report }
    }

    fn read(&self, packages: &[Listed], problems: &mut Problems) -> Vec<Known> {
        let mut tables = BTreeMap::new();
        let read = |package: &Listed| {
            let ecosystem = package.ecosystem;
            let [export, added, answers] =
                &*tables.entry(ecosystem).or_insert_with(|| self.open(ecosystem, problems));
            let name = normal_name(ecosystem, &package.name);
            let date = export.as_ref().map(|table| table.header.content.date);
            Known {
                export: date.zip(rows(export, &name, problems)),
                added: rows(added, &name, problems).unwrap_or_default(),
                answers: rows(answers, &name, problems).unwrap_or_default(),
                ..Known::default()
            }
        };
        packages.iter().map(read).collect()
    }

    fn open(&self, ecosystem: Ecosystem, problems: &mut Problems) -> [Option<Table>; 3] {
        [Kind::Export, Kind::Added, Kind::Answers].map(|kind| {
            let table = noting(Table::open(&self.path(ecosystem, kind)), problems)??;
            if let lost @ 1.. = table.header.content.unreadable {
                let (lost, name) = (count(lost, "record"), osv_name(ecosystem));
                problems.insert(format!("{lost} of the {name} export could not be read"));
            }
            Some(table)
        })
    }

    fn keep_answers(
        &self,
        packages: &[Listed],
        known: &[Known],
        now: Timestamp,
        problems: &mut Problems,
    ) {
        for ecosystem in Ecosystem::ALL {
            let own = packages.iter().zip(known).filter(|it| it.0.ecosystem == ecosystem);
            let answers: Vec<_> = own
                .filter_map(|(it, known)| {
                    Some((normal_name(ecosystem, &it.name), known.live.clone()?))
                })
                .collect();
            if !answers.is_empty() {
                noting(self.remember(ecosystem, answers, now), problems);
            }
        }
    }
}

fn rows<T: DeserializeOwned>(
    table: &Option<Table>,
    name: &str,
    problems: &mut Problems,
) -> Option<Vec<T>> {
    noting(table.as_ref()?.get(name), problems)
}

/// A report is signed and shared, so it names a file without its folder.
fn noting<T>(result: Result<T, FileError>, problems: &mut Problems) -> Option<T> {
    let note = |mut error: FileError| {
        let (FileError::Io { path, .. }
        | FileError::TooLarge { path, .. }
        | FileError::Malformed { path, .. }
        | FileError::TooNew { path, .. }) = &mut error;
        *path = path.file_name().unwrap_or_default().into();
        problems.insert(format!("in the local copy, {error}"));
    };
    result.map_err(note).ok()
}

/// Adds the service's word to `known`, and says why it has not answered for every package.
fn ask(
    exchange: &Exchange<'_>,
    packages: &[Listed],
    known: &mut [Known],
    now: Timestamp,
) -> Option<String> {
    let mut hits = vec![Hits::default(); packages.len()];
    let mut failure = exchange.query(packages, &mut hits).err();
    let mut wanted = BTreeSet::new();
    for (hits, known) in hits.iter().zip(&*known) {
        let stale = hits.ids.iter().filter(|(id, modified)| {
            let held = known.revision(id).filter(|it| !it.affected.is_empty());
            held.zip(**modified).is_none_or(|(held, modified)| held.modified < modified)
        });
        wanted.extend(stale.map(|it| it.0.as_str()));
    }
    let mut fetched = BTreeMap::new();
    for result in exchange.records(&wanted) {
        match result {
            Ok(parsed) => drop(fetched.insert(parsed.id.clone(), parsed)),
            Err(why) => failure = failure.or(Some(why)),
        }
    }
    for ((package, known), hits) in packages.iter().zip(known).zip(&hits) {
        let (mut records, mut is_whole) = (Vec::new(), hits.is_whole);
        for (id, modified) in &hits.ids {
            let record = match fetched.get(id) {
                Some(parsed) if parsed.is_withdrawn => continue,
                Some(parsed) => part_for(parsed, package),
                None => {
                    is_whole &= !wanted.contains(id.as_str());
                    known.revision(id).cloned()
                }
            };
            // The id alone still shows that the package is affected.
            let record = record.unwrap_or_else(|| Record { id: id.clone(), ..Record::default() });
            // The two calls give a time to different precisions.
            let modified = record.modified.max(modified.unwrap_or_default());
            records.push(Record { modified, ..record });
        }
        if is_whole {
            known.live = Some(Answer { version: package.version.clone(), at: now, records });
        } else {
            known.fragments = records;
        }
    }
    failure
}

/// A service may know the package under a spelling that its record lacks. The rating still holds.
fn part_for(parsed: &Parsed, package: &Listed) -> Option<Record> {
    let key = (package.ecosystem, normal_name(package.ecosystem, &package.name));
    parsed.packages.get(&key).cloned().or_else(|| {
        let mut other = parsed.packages.values().next()?.clone();
        for affected in &mut other.affected {
            affected.ranges.clear();
            affected.versions.clear();
        }
        Some(other)
    })
}
