//! All files as one stream in order of time. It holds one record for each writer that ran at once.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use vetgate_files::FileError;

use super::file::{Writer, files_in, name_of, start_of, writer_of};
use super::read::Cursor;
use super::record::Record;
use crate::Places;

/// File systems round the time of a change.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(5);

struct Source {
    cursor: Cursor,
    /// Once the writer is known to be gone: the results that it owes, last first.
    owed: Option<Vec<Record>>,
}

impl Source {
    fn next(&mut self) -> Result<Option<Record>, FileError> {
        if let Some(owed) = &mut self.owed {
            return Ok(owed.pop());
        }
        if let Some(record) = self.next_written()? {
            return Ok(Some(record));
        }
        if self.cursor.is_closed || writer_of(&self.cursor.path) == Writer::Running {
            return Ok(None);
        }
        // The writer may have added to the file before it went.
        if let Some(record) = self.next_written()? {
            return Ok(Some(record));
        }
        let owed = self.owed.insert(self.cursor.unknown_results());
        owed.reverse();
        Ok(owed.pop())
    }

    fn next_written(&mut self) -> Result<Option<Record>, FileError> {
        loop {
            match self.cursor.next() {
                Ok(Some(record)) if record.event.is_bookkeeping() => {}
                // Retention may take a file at any time.
                Err(_) if !self.cursor.path.exists() => return Ok(None),
                other => return other,
            }
        }
    }
}

/// The records of a span of time, oldest first, and the unknown outcomes that are not recorded yet.
pub struct Trail {
    folder: PathBuf,
    span: RangeInclusive<Timestamp>,
    known: HashSet<PathBuf>,
    /// Files that have not been begun, by the time before which they hold nothing, latest first.
    unread: Vec<(Timestamp, PathBuf)>,
    heads: BTreeMap<(Timestamp, u64), Box<(Record, Source)>>,
    turn: u64,
    /// Files that have been read to their end, and may grow.
    growing: Vec<Source>,
    broken: Vec<(PathBuf, usize)>,
}

impl Places {
    /// Files that can hold nothing from `span` are not read.
    pub fn read_audit(&self, span: RangeInclusive<Timestamp>) -> Result<Trail, FileError> {
        let mut trail = Trail {
            folder: self.audit_folder(),
            span,
            known: HashSet::new(),
            unread: Vec::new(),
            heads: BTreeMap::new(),
            turn: 0,
            growing: Vec::new(),
            broken: Vec::new(),
        };
        trail.refresh().map(|()| trail)
    }
}

impl Trail {
    /// `None` once all that has been written is read.
    pub fn next_record(&mut self) -> Result<Option<Record>, FileError> {
        loop {
            let next = self.heads.first_key_value().map_or(Timestamp::MAX, |(key, _)| key.0);
            if let Some((_, path)) = self.unread.pop_if(|(start, _)| *start <= next) {
                self.advance(Source { cursor: Cursor::new(&path), owed: None })?;
                continue;
            }
            let Some((_, head)) = self.heads.pop_first() else { return Ok(None) };
            let (record, source) = *head;
            self.advance(source)?;
            if self.span.contains(&record.at) {
                return Ok(Some(record));
            }
        }
    }

    /// Takes up what has been written since, in old files and in new ones.
    pub fn refresh(&mut self) -> Result<(), FileError> {
        let paths = files_in(&self.folder)?;
        for path in paths.iter().filter(|path| !self.known.contains(*path)) {
            let start = start_of(&name_of(path)).unwrap_or(Timestamp::MIN);
            if start <= *self.span.end() && !ended_before(path, *self.span.start()) {
                self.unread.push((start, path.clone()));
            }
        }
        self.unread.sort_by(|a, b| b.cmp(a));
        self.known = paths.into_iter().collect();
        std::mem::take(&mut self.growing).into_iter().try_for_each(|source| self.advance(source))
    }

    /// The first line that breaks the chain, in each file read so far that has one.
    pub fn broken(&self) -> &[(PathBuf, usize)] {
        &self.broken
    }

    fn advance(&mut self, mut source: Source) -> Result<(), FileError> {
        let was_whole = source.cursor.broken.is_none();
        let record = source.next()?;
        let line = source.cursor.broken.filter(|_| was_whole);
        self.broken.extend(line.map(|line| (source.cursor.path.clone(), line)));
        self.turn += 1;
        match record {
            Some(record) => {
                drop(self.heads.insert((record.at, self.turn), Box::new((record, source))))
            }
            None if source.cursor.is_closed || source.owed.is_some() => {}
            None => self.growing.push(source),
        }
        Ok(())
    }
}

fn ended_before(path: &Path, time: Timestamp) -> bool {
    let changed = path.metadata().and_then(|it| it.modified()).ok();
    let changed = changed.and_then(|it| Timestamp::try_from(it).ok());
    changed.is_some_and(|it| time.duration_since(it) > CLOCK_SLACK)
        && writer_of(path) != Writer::Running
}
