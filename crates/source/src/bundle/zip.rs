use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use ::zip::ZipArchive;
use vetgate_files::{zip_claims_more, zip_lists_just};

use crate::error::shown;
use crate::unpack::{MOST_ENTRIES, Sink, place_of, too_many};

const KIND_BITS: u32 = 0o170_000;
const REGULAR: u32 = 0o100_000;

/// Links and devices are left out. So is cached bytecode, which Python would prefer to the source
/// that a reviewer reads.
pub(crate) fn unpack(archive: &Path, folder: &Path) -> io::Result<()> {
    let unreadable = |error: ::zip::result::ZipError| io::Error::other(shown(&error.to_string()));
    let mut sink = Sink::new(folder, archive.metadata()?.len())?;
    let file = File::open(archive)?;
    if zip_claims_more(&file, MOST_ENTRIES)? {
        return Err(too_many());
    }
    let mut entries = ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
    if !zip_lists_just(File::open(archive)?, entries.central_directory_start(), entries.len())? {
        return Err(io::Error::other("it holds two entries of one name, or miscounts its entries"));
    }
    for index in 0..entries.len() {
        sink.count()?;
        let mut entry = entries.by_index(index).map_err(unreadable)?;
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        let (place, mode) = (place_of(&name)?, entry.unix_mode().unwrap_or_default());
        let is_file = !name.ends_with('/') && matches!(mode & KIND_BITS, 0 | REGULAR);
        if is_file && !place.iter().any(|part| part.eq_ignore_ascii_case("__pycache__")) {
            sink.check_room(entry.size())?;
            sink.file(&place, &mut entry, mode & 0o111 != 0)?;
        }
    }
    Ok(())
}
