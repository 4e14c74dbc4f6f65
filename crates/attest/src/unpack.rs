//! Unpacking within bounds. Only regular files come out, so no entry can lead elsewhere.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use vetgate_files::{HeaderMeter, inside, zip_claims_more, zip_lists_just};

/// No more than the search for keys reads of one file, so that it misses none.
const MOST_BYTES: u64 = 512 << 20;
const MOST_ENTRIES: usize = 100_000;
const DEEPEST: usize = 64;

struct Output<'a> {
    folder: &'a Path,
    bytes_left: u64,
    files: usize,
}

impl Output<'_> {
    /// `skipped` leading parts of `name` are left off.
    fn write(&mut self, name: &Path, skipped: usize, content: impl Read) -> io::Result<()> {
        let place = inside(name).ok_or_else(|| io::Error::other("a path leads out of it"))?;
        if place.components().count() > DEEPEST {
            return Err(io::Error::other(format!("a path is over {DEEPEST} folders deep")));
        }
        let inside: PathBuf = place.components().skip(skipped).collect();
        let Some(parent) = inside.parent() else { return Ok(()) };
        fs::create_dir_all(self.folder.join(parent))?;
        let path = self.folder.join(inside);
        let (earlier, mut file) = (fs::read(&path).ok(), File::create(&path)?);
        let written = io::copy(&mut content.take(self.bytes_left + 1), &mut file)?;
        self.bytes_left = self.bytes_left.checked_sub(written).ok_or_else(too_large)?;
        match earlier {
            None => self.files += 1,
            // npm has been known to pack a file twice.
            Some(earlier) if earlier == fs::read(&path)? => {}
            Some(_) => return Err(io::Error::other("it holds two different files of one name")),
        }
        Ok(())
    }
}

fn too_large() -> io::Error {
    io::Error::other("it holds more than 512 MiB or 100,000 files")
}

/// Writes what is under the tarball's top folder, as npm does. Counts the files.
pub(crate) fn tarball(archive: &Path, folder: &Path) -> io::Result<usize> {
    let mut output = Output { folder, bytes_left: MOST_BYTES, files: 0 };
    // Entries that are passed over, and their headers, are bounded too.
    let mut stream = MultiGzDecoder::new(BufReader::new(File::open(archive)?)).take(2 * MOST_BYTES);
    let meter = HeaderMeter::default();
    for (count, entry) in tar::Archive::new(meter.around(&mut stream)).entries()?.enumerate() {
        let entry = entry?;
        if count >= MOST_ENTRIES || entry.size() > output.bytes_left {
            return Err(too_large());
        }
        meter.entry(entry, |entry| {
            let kind = entry.header().entry_type();
            if !(kind.is_file() || kind.is_contiguous()) || entry.path_bytes().ends_with(b"/") {
                // The holes of a sparse entry take nothing from the stream.
                output.bytes_left -= entry.size();
                return Ok(());
            }
            let name = entry.path()?.into_owned();
            output.write(&name, 1, entry)
        })?;
    }
    if stream.limit() == 0 { Err(too_large()) } else { Ok(output.files) }
}

pub(crate) fn wheel(archive: &Path, folder: &Path) -> io::Result<usize> {
    let mut output = Output { folder, bytes_left: MOST_BYTES, files: 0 };
    let file = File::open(archive)?;
    if zip_claims_more(&file, MOST_ENTRIES)? {
        return Err(too_large());
    }
    let mut zip = zip::ZipArchive::new(BufReader::new(file))?;
    if !zip_lists_just(File::open(archive)?, zip.central_directory_start(), zip.len())? {
        return Err(io::Error::other("it holds two entries of one name, or miscounts its entries"));
    }
    for index in 0..zip.len() {
        let entry = zip.by_index(index)?;
        if entry.size() > output.bytes_left {
            return Err(too_large());
        }
        // The zip reader also takes a name that ends in a backslash for a folder's, and pip does not.
        if !entry.name_raw().ends_with(b"/") {
            let name = PathBuf::from(String::from_utf8_lossy(entry.name_raw()).into_owned());
            output.write(&name, 0, entry)?;
        }
    }
    Ok(output.files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_file_of_one_name_cannot_hide_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let mut output = Output { folder: folder.path(), bytes_left: 100, files: 0 };
        let mut write = |content: &str| output.write(Path::new("a"), 0, content.as_bytes()).is_ok();
        assert_eq!(["key", "key", "other"].map(&mut write), [true, true, false]);
        assert_eq!(output.files, 1);
    }
}
