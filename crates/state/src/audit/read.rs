//! Reading one file, line by line, while it may still grow.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::IgnoredAny;
use vetgate_files::{FileError, parse_versioned};

use super::batch::{Hash, hash_of};
use super::calls::OpenCalls;
use super::record::{ABANDONED, AUDIT_VERSION, CLOSED, Record};

const RECORD_LIMIT: u64 = 1 << 20;

/// A place in a file, and what the lines before it have told.
pub(super) struct Cursor {
    pub(super) path: PathBuf,
    reader: Option<BufReader<File>>,
    line: Vec<u8>,
    lines: usize,
    /// The end of the last whole line.
    pub(super) offset: u64,
    pub(super) previous: Option<Hash>,
    /// The first line that does not follow from the one before.
    pub(super) broken: Option<usize>,
    pub(super) is_closed: bool,
    pub(super) open_calls: OpenCalls,
    /// The last record's time and user.
    pub(super) last: (Timestamp, String),
}

impl Cursor {
    pub(super) fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            reader: None,
            line: Vec::new(),
            lines: 0,
            offset: 0,
            previous: None,
            broken: None,
            is_closed: false,
            open_calls: OpenCalls::default(),
            last: Default::default(),
        }
    }

    /// `None` at the end, where the file is let go. Half a line is left for a later call.
    pub(super) fn next(&mut self) -> Result<Option<Record>, FileError> {
        while self.read_line().map_err(|it| FileError::during("read", &self.path)(it))? {
            let record = serde_json::from_slice::<Record>(&self.line).ok();
            if self.lines == 0 {
                self.check_version()?;
            }
            let expected = self.previous.as_ref().map_or(&[][..], |hash| hash);
            self.lines += 1;
            if self.is_closed || record.as_ref().is_none_or(|it| it.previous.as_bytes() != expected)
            {
                self.broken.get_or_insert(self.lines);
            }
            self.previous = Some(hash_of(&self.line));
            self.offset += self.line.len() as u64;
            if let Some(record) = record {
                self.note(&record);
                return Ok(Some(record));
            }
        }
        // No writer leaves this byte, so it is no torn line but a file with other line endings.
        if self.line.contains(&b'\r') {
            self.broken.get_or_insert(self.lines + 1);
        }
        (self.reader, self.line) = (None, Vec::new());
        Ok(None)
    }

    /// One process writes a file, so its first line speaks for all. Other damage breaks the chain.
    fn check_version(&self) -> Result<(), FileError> {
        let line = String::from_utf8_lossy(&self.line);
        match parse_versioned::<IgnoredAny>(&self.path, &line, AUDIT_VERSION) {
            Err(error @ FileError::TooNew { .. }) => Err(error),
            _ => Ok(()),
        }
    }

    fn read_line(&mut self) -> std::io::Result<bool> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            None => {
                let mut file = File::open(&self.path)?;
                file.seek(SeekFrom::Start(self.offset))?;
                self.reader.insert(BufReader::with_capacity(32 << 10, file))
            }
        };
        self.line.clear();
        let length = reader.take(RECORD_LIMIT).read_until(b'\n', &mut self.line)?;
        Ok(length as u64 == RECORD_LIMIT || self.line.ends_with(b"\n"))
    }

    fn note(&mut self, record: &Record) {
        if record.event.is_bookkeeping() {
            self.is_closed |= [CLOSED, ABANDONED].contains(&record.event.decision.as_str());
        }
        self.open_calls.see(&record.about, &record.event);
        self.last.0 = record.at;
        self.last.1.clone_from(&record.user);
    }

    /// The results that a writer which is gone still owes, dated at its last sign of life.
    pub(super) fn unknown_results(&self) -> Vec<Record> {
        let owed = self.open_calls.unknown().filter(|_| !self.is_closed);
        owed.map(|(about, event)| Record {
            version: AUDIT_VERSION,
            at: self.last.0,
            user: self.last.1.clone(),
            event,
            about: about.clone(),
            details: None,
            previous: String::new(),
        })
        .collect()
    }
}

/// Gives each record of one file to `each`, but for those that open and close it, and returns the
/// number of the first line that breaks the chain. A last line that was cut short breaks nothing.
pub fn read_chain(path: &Path, mut each: impl FnMut(Record)) -> Result<Option<usize>, FileError> {
    let mut cursor = Cursor::new(path);
    while let Some(record) = cursor.next()? {
        if !record.event.is_bookkeeping() {
            each(record);
        }
    }
    Ok(cursor.broken)
}
