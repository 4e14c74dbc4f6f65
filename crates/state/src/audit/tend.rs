//! Closing the files of writers that are gone, and removing what is too old or too much.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use vetgate_files::{FileError, list_folder, remove_file};
use vetgate_model::text::count;

use super::batch::{Batch, Source};
use super::chain::cut;
use super::file::{ROUTINE_SUFFIX, Writer, marker_of, name_of, start_of, writer_of};
use super::read::Cursor;
use super::record::{ABANDONED, About, BOOKKEEPING, Details, Event};
use crate::Places;

/// The user in the records that upkeep writes.
const USER: &str = "vetgate";
/// A writer makes its marker a moment before it locks it and writes a line.
const GRACE: SignedDuration = SignedDuration::from_mins(10);
const NAMES_IN_A_RECORD: usize = 500;

/// What one round of upkeep did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tended {
    /// Destructive calls that were recorded as outcome unknown.
    pub unknown: usize,
    pub removed_files: usize,
    /// The log is still larger than its limit, with records that may not go yet.
    pub is_over_limit: bool,
}

struct Stored {
    path: PathBuf,
    bytes: u64,
    changed: Timestamp,
}

impl Stored {
    fn at(path: PathBuf) -> Option<Self> {
        let metadata = fs::metadata(&path).ok()?;
        let changed = Timestamp::try_from(metadata.modified().ok()?).ok()?;
        Some(Self { path, bytes: metadata.len(), changed })
    }

    /// A file that was written while the clock was far behind is kept as one of today.
    fn redate_if_before(&mut self, cleared: Option<Timestamp>) {
        let start = start_of(&name_of(&self.path));
        if start.is_some_and(|start| Some(start.max(self.changed)) < cleared) {
            self.changed = Timestamp::now();
            let file = OpenOptions::new().append(true).open(&self.path);
            let _ = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
        }
    }
}

impl Places {
    /// Records the outcomes that killed writers left unknown. Then removes files that are older
    /// than `days`, and the oldest files of routine calls while the log exceeds `megabytes`. Zero
    /// means no limit. It reads no file unless its writer was killed, and yields to another process
    /// that is at it.
    pub fn tend_audit(&self, days: u16, megabytes: u32) -> Result<Tended, FileError> {
        let (folder, mut tended) = (self.audit_folder(), Tended::default());
        let lock = folder.join("tend.lock");
        if !folder.is_dir() {
            return Ok(tended);
        }
        let turn = File::create(&lock).map_err(FileError::during("create", &lock))?;
        if matches!(turn.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Ok(tended);
        }
        // One file that cannot be closed, as on a full disk, must not hold up the removals.
        let mut closed = Ok(());
        for marker in list_folder(&folder, ".open")? {
            let path = marker.with_extension("jsonl");
            if writer_of(&path) == Writer::Gone {
                closed = closed.and(close_abandoned(&path).map(|it| tended.unknown += it));
            }
        }
        let retention = self.retention("audit", days.into(), Timestamp::now());
        let cutoff = retention.cutoff;
        let mut files: Vec<_> = self.audit_files()?.into_iter().filter_map(Stored::at).collect();
        files.iter_mut().for_each(|file| file.redate_if_before(retention.cleared));
        files.sort_by_key(|file| file.changed);
        let is_idle = |file: &Stored| writer_of(&file.path) != Writer::Running;
        let (old, kept): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| Some(file.changed) < cutoff && is_idle(file));

        let limit = if megabytes == 0 { u64::MAX } else { u64::from(megabytes) << 20 };
        let mut total: u64 = kept.iter().map(|file| file.bytes).sum();
        let mut surplus = Vec::new();
        for file in kept {
            if total > limit && name_of(&file.path).ends_with(ROUTINE_SUFFIX) && is_idle(&file) {
                total -= file.bytes;
                surplus.push(file);
            }
        }
        self.remove(&old, &format!("older than {}", count(days.into(), "day")), cutoff)?;
        retention.finish();
        self.remove(&surplus, &format!("of routine calls, to stay within {megabytes} MiB"), None)?;
        (tended.removed_files, tended.is_over_limit) = (old.len() + surplus.len(), total > limit);
        closed.map(|()| tended)
    }

    /// What cannot be recorded is not removed.
    fn remove(
        &self,
        files: &[Stored],
        why: &str,
        until: Option<Timestamp>,
    ) -> Result<(), FileError> {
        let mut log = self.audit_log(USER);
        for files in files.chunks(NAMES_IN_A_RECORD) {
            let bytes: u64 = files.iter().map(|file| file.bytes).sum();
            let reason = format!("{} ({} KiB) {why}", count(files.len(), "file"), bytes >> 10);
            let names = files.iter().map(|file| name_of(&file.path)).collect();
            let details = Details { files: names, until, ..Details::default() };
            let event = Event::new("retention", "removed").because(&reason);
            log.write_durably_with(&About::default(), event, Some(&details))?;
            for file in files {
                remove_file(&file.path)?;
                remove_file(&marker_of(&file.path))?;
            }
        }
        Ok(())
    }
}

/// Ends a file as its writer would have, and returns how many outcomes are unknown.
fn close_abandoned(path: &Path) -> Result<usize, FileError> {
    let marker = marker_of(path);
    let mut cursor = Cursor::new(path);
    if path.exists() {
        while cursor.next()?.is_some() {}
    }
    if cursor.offset == 0 {
        let is_old = |it: Stored| Timestamp::now().duration_since(it.changed) > GRACE;
        if Stored::at(marker.clone()).is_some_and(is_old) {
            remove_file(path)?;
            remove_file(&marker)?;
        }
        return Ok(0);
    }
    let owed = cursor.unknown_results();
    if !cursor.is_closed {
        let mut batch = Batch::default();
        for record in &owed {
            batch.push(record.at, &Source::new(&record.user, &record.about), &record.event, None);
        }
        let (closing, source) =
            (Event::new(BOOKKEEPING, ABANDONED), Source::new(USER, &About::default()));
        batch.push(Timestamp::now(), &source, &closing, None);
        let mut append = || {
            // Half a line is no record.
            cut(path, cursor.offset)?;
            let mut file = OpenOptions::new().append(true).open(path)?;
            file.write_all(batch.chained(cursor.previous).0)?;
            file.sync_data()
        };
        append().map_err(FileError::during("write", path))?;
    }
    remove_file(&marker)?;
    Ok(owed.len())
}
