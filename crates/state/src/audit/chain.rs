//! One file while it is written.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use vetgate_files::{Access, FileError, Identity, create_folder};

use super::batch::{Batch, Hash};
use super::file::{marker_of, name_of};

pub(super) struct Chain {
    file: File,
    path: PathBuf,
    _marker: File,
    identity: Option<Identity>,
    previous: Option<Hash>,
    is_folder_synced: bool,
    pub(super) length: u64,
    /// When its first record and its last were made.
    pub(super) span: (Timestamp, Timestamp),
    /// Without those that open it.
    pub(super) records: u64,
}

impl Chain {
    pub(super) fn create(path: PathBuf, opening: &mut Batch) -> Result<Self, FileError> {
        create_folder(path.parent().unwrap_or(&path), Access::Private)?;
        let now = Timestamp::now();
        let mut open = || {
            let marker = create_private(&marker_of(&path))?;
            // Where locks do not work, readers cannot get one either, and take the writer for alive.
            let _ = marker.lock();
            let file = create_private(&path)?;
            let mut chain = Self {
                identity: Identity::of(&path, &file.metadata()?),
                file,
                path: path.clone(),
                _marker: marker,
                previous: None,
                is_folder_synced: false,
                length: 0,
                span: opening.span.unwrap_or((now, now)),
                records: 0,
            };
            chain.put(opening, false)?;
            Ok(Self { records: 0, ..chain })
        };
        open().map_err(|error| {
            // A full disk must not gain a file with every attempt.
            let _ = (fs::remove_file(&path), fs::remove_file(marker_of(&path)));
            FileError::during("create", &path)(error)
        })
    }

    /// Writes all of `batch`, or as far as that can be undone, none of it.
    pub(super) fn append(&mut self, batch: &mut Batch, durably: bool) -> Result<(), FileError> {
        self.put(batch, durably).map_err(|error| {
            if self.is_in_place_at_any_length() {
                let _ = self.file.set_len(self.length).or_else(|_| cut(&self.path, self.length));
            }
            FileError::during("write", &self.path)(error)
        })
    }

    fn put(&mut self, batch: &mut Batch, durably: bool) -> io::Result<()> {
        let (text, last) = batch.chained(self.previous);
        let length = self.length + text.len() as u64;
        self.file.write_all(text)?;
        if durably {
            self.file.sync_data()?;
            if !self.is_folder_synced {
                // The folder may be as new as the file.
                self.path.ancestors().skip(1).take(2).try_for_each(sync_folder)?;
                self.is_folder_synced = true;
            }
            if self.length_in_place() != Some(length) {
                return Err(displaced());
            }
        }
        (self.previous, self.length) = (last, length);
        self.records += batch.records();
        self.span.1 = batch.span.map_or(self.span.1, |span| span.1);
        Ok(())
    }

    /// The marker goes only once the closing record is on disk, or a crash would look like a cut.
    pub(super) fn close(&mut self, closing: &mut Batch) -> Result<(), FileError> {
        self.append(closing, false)?;
        self.file.sync_data().map_err(FileError::during("write", &self.path))?;
        self.disown();
        Ok(())
    }

    pub(super) fn disown(&self) {
        let _ = fs::remove_file(marker_of(&self.path));
    }

    /// Fails unless the path leads to this file, and it ends with the last record written.
    pub(super) fn check(&self) -> Result<(), FileError> {
        match self.length_in_place() == Some(self.length) {
            true => Ok(()),
            false => Err(FileError::during("write", &self.path)(displaced())),
        }
    }

    /// Whether all that was written is still there, be it with half a line after it.
    pub(super) fn is_in_place_at_any_length(&self) -> bool {
        self.length_in_place().is_some_and(|length| length >= self.length)
    }

    fn length_in_place(&self) -> Option<u64> {
        let found = fs::metadata(&self.path).ok()?;
        (Identity::of(&self.path, &found) == self.identity).then_some(found.len())
    }

    pub(super) fn name(&self) -> String {
        name_of(&self.path)
    }

    /// What the next file says of this one.
    pub(super) fn end(&self) -> (String, String) {
        let hash = self.previous.as_ref().map(|hash| String::from_utf8_lossy(hash).into_owned());
        (self.name(), hash.unwrap_or_default())
    }
}

/// Windows shortens no file that is open for appending.
pub(super) fn cut(path: &Path, length: u64) -> io::Result<()> {
    OpenOptions::new().write(true).open(path)?.set_len(length)
}

fn displaced() -> io::Error {
    io::Error::other("the file was deleted, replaced or changed while in use")
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create_new(true).open(path)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Not every system can sync a folder.
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        other => other,
    }
}
