use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use ::zip::ZipArchive;
use vetgate_files::zip_claims_more;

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
    if count_records(archive, entries.central_directory_start(), &mut sink)? != entries.len() {
        return Err(io::Error::other("it holds two entries of one name"));
    }
    for index in 0..entries.len() {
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

/// The zip reader keeps one entry for each name, so duplicates show only in this count.
fn count_records(archive: &Path, start: u64, sink: &mut Sink) -> io::Result<usize> {
    let (mut file, mut head, mut count) = (BufReader::new(File::open(archive)?), [0; 46], 0);
    file.seek(SeekFrom::Start(start))?;
    while file.read_exact(&mut head).is_ok() && head.starts_with(b"PK\x01\x02") {
        let lengths = [[head[28], head[29]], [head[30], head[31]], [head[32], head[33]]];
        file.seek_relative(lengths.map(|it| i64::from(u16::from_le_bytes(it))).iter().sum())?;
        sink.count()?;
        count += 1;
    }
    Ok(count)
}
