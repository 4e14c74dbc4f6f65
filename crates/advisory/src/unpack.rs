//! The JSON files of a zip, a folder or a single path, one at a time. Nothing is written to disk.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;

use vetgate_files::{FileError, list_folder, read_bytes, zip_claims_more, zip_lists_just};
use vetgate_model::text::one_line;
use zip::ZipArchive;

use crate::AdvisoryError;
use crate::osv::LARGEST_RECORD;

const MOST_FILES: usize = 3_000_000;
const MOST_BYTES: u64 = 32 << 30;
/// Each may have been unpacked up to the limit for a record.
const MOST_REFUSED: usize = 1000;
const DEEPEST: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Zip,
    Loose,
}

/// Takes a file's name, and its bytes or why there are none. An error ends the reading.
type Take<'a> = &'a mut dyn FnMut(&str, Result<Vec<u8>, String>) -> Result<(), String>;

pub(crate) fn unpack(path: &Path, take: Take<'_>) -> Result<Packing, AdvisoryError> {
    let found = fs::metadata(path).map_err(FileError::during("read", path))?;
    let (mut files, mut bytes, mut refused) = (0, 0, 0);
    let take: Take<'_> = &mut |name, content| {
        files += 1;
        match &content {
            Ok(content) => bytes += content.len() as u64,
            Err(cause) if refused == MOST_REFUSED => {
                let last = one_line(&format!("{name}: {cause}"), 400);
                return Err(format!(
                    "more than {MOST_REFUSED} files cannot be read, such as {last}"
                ));
            }
            Err(_) => refused += 1,
        }
        if files > MOST_FILES || bytes > MOST_BYTES {
            return Err(too_much());
        }
        take(name, content)
    };
    let read = if found.is_dir() {
        walk(path, path, 0, take).map(|()| Packing::Loose)
    } else if found.is_file() && is_zip(path) {
        unzip(path, take).map(|()| Packing::Zip)
    } else {
        take(&path.file_name().unwrap_or_default().to_string_lossy(), read_file(path))
            .map(|()| Packing::Loose)
    };
    read.map_err(|problem| AdvisoryError::Import { path: path.to_owned(), problem })
}

fn is_zip(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"PK"
}

/// Hidden files, such as the `._` twins that macOS makes, are no records.
fn is_record(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    !file.starts_with('.') && file.to_ascii_lowercase().ends_with(".json")
}

fn too_much() -> String {
    format!("it holds more than {MOST_FILES} files or {} GiB", MOST_BYTES >> 30)
}

fn too_large() -> String {
    format!("larger than the limit of {} MiB", LARGEST_RECORD >> 20)
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    match read_bytes(path, LARGEST_RECORD) {
        Ok(bytes) => bytes.ok_or_else(|| "no such file".to_owned()),
        Err(FileError::TooLarge { .. }) => Err(too_large()),
        Err(FileError::Io { cause, .. }) => Err(cause.to_string()),
        Err(other) => Err(other.to_string()),
    }
}

fn walk(top: &Path, folder: &Path, depth: usize, take: Take<'_>) -> Result<(), String> {
    if depth > DEEPEST {
        return Err(format!("its folders are nested more than {DEEPEST} deep"));
    }
    for path in list_folder(folder, "").map_err(|error| error.to_string())? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A link to a folder is not followed, so there is no loop.
        if !name.starts_with('.') && fs::symlink_metadata(&path).is_ok_and(|it| it.is_dir()) {
            walk(top, &path, depth + 1, take)?;
        } else if is_record(&name) {
            take(&path.strip_prefix(top).unwrap_or(&path).to_string_lossy(), read_file(&path))?;
        }
    }
    Ok(())
}

fn unzip(path: &Path, take: Take<'_>) -> Result<(), String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let broken = |error| format!("the zip is broken or cut short ({error}); download it again");
    if zip_claims_more(&file, MOST_FILES).map_err(|error| error.to_string())? {
        return Err(too_much());
    }
    let mut zip = ZipArchive::new(BufReader::new(file)).map_err(broken)?;
    let is_all_seen = File::open(path)
        .and_then(|file| zip_lists_just(file, zip.central_directory_start(), zip.len()));
    if !is_all_seen.map_err(|error| error.to_string())? {
        let cause = "it holds two entries of one name, or miscounts its entries";
        return Err(format!("{cause}; download it again, or pack each file once"));
    }
    let sizes = (0..zip.len()).filter_map(|index| Some(zip.by_index_data(index).ok()?.size()));
    if sizes.fold(0, u64::saturating_add) > MOST_BYTES {
        return Err(too_much());
    }
    for index in 0..zip.len() {
        let name = zip.name_for_index(index).transpose().map_err(broken)?;
        let Some(name) = name.filter(|it| is_record(it)).map(String::from) else { continue };
        let mut read = || {
            let (entry, mut bytes) =
                (zip.by_index(index).map_err(|it| it.to_string())?, Vec::new());
            if entry.size() > LARGEST_RECORD {
                return Err(too_large());
            }
            // The size that a zip states can be false.
            entry.take(LARGEST_RECORD + 1).read_to_end(&mut bytes).map_err(|it| it.to_string())?;
            if bytes.len() as u64 > LARGEST_RECORD { Err(too_large()) } else { Ok(bytes) }
        };
        take(&name, read())?;
    }
    Ok(())
}
