//! How many entries a zip claims, and how many it has.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

/// The end record, with the longest comment and the ZIP64 locator before it, lies within these.
const TAIL_BYTES: u64 = 66 << 10;
const LOCATOR: &[u8] = b"PK\x06\x07";
const ZIP64_END: &[u8] = b"PK\x06\x06";
/// Of a ZIP64 end record, up to its count of all entries.
const RECORD_BYTES: usize = 40;
const ENTRY: &[u8] = b"PK\x01\x02";
const CHUNK_BYTES: u64 = 64 << 10;

/// Whether any ZIP64 end record that a reader could settle on claims more than `most` entries.
/// A zip without one has at most 65,535.
pub fn zip_claims_more(mut zip: impl Read + Seek, most: usize) -> io::Result<bool> {
    let (length, mut bytes) = (zip.seek(SeekFrom::End(0))?, Vec::new());
    zip.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    zip.by_ref().take(TAIL_BYTES).read_to_end(&mut bytes)?;
    let locators = bytes.windows(16).filter(|it| it.starts_with(LOCATOR));
    let Some(first) = locators.map(|it| number_at(it, 8)).min() else { return Ok(false) };
    // With something in front of the archive, the record lies behind the place that is named.
    zip.seek(SeekFrom::Start(first.min(length)))?;
    bytes.clear();
    while zip.by_ref().take(CHUNK_BYTES).read_to_end(&mut bytes)? > 0 {
        let is_record = |it: &&[u8]| it.starts_with(ZIP64_END) && number_at(it, 4) < length;
        if bytes.windows(RECORD_BYTES).filter(is_record).any(|it| number_at(it, 32) > most as u64) {
            return Ok(true);
        }
        bytes.drain(..bytes.len().saturating_sub(RECORD_BYTES));
    }
    Ok(false)
}

/// Whether the directory at `start` has just so many `entries`. A reader keeps one entry for each
/// name, and no more than the zip claims, so any that it passed over show only here.
pub fn zip_lists_just(zip: impl Read + Seek, start: u64, entries: usize) -> io::Result<bool> {
    let (mut zip, mut head, mut count) = (BufReader::new(zip), [0; 46], 0);
    zip.seek(SeekFrom::Start(start))?;
    while count <= entries && zip.read_exact(&mut head).is_ok() && head.starts_with(ENTRY) {
        let lengths = [[head[28], head[29]], [head[30], head[31]], [head[32], head[33]]];
        zip.seek_relative(lengths.map(|it| i64::from(u16::from_le_bytes(it))).iter().sum())?;
        count += 1;
    }
    Ok(count == entries)
}

fn number_at(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |it| u64::from_le_bytes(*it))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(in_front: usize, entries: u64) -> io::Cursor<Vec<u8>> {
        let (size, count) = (44_u64.to_le_bytes(), entries.to_le_bytes());
        let record = [ZIP64_END, &size, &[0; 12], &count, &count, &[0; 16]].concat();
        io::Cursor::new([&vec![0; in_front], &record, LOCATOR, &[0; 16], b"PK\x05\x06"].concat())
    }

    #[test]
    fn the_count_is_found_wherever_the_archive_starts() {
        for in_front in [0, CHUNK_BYTES as usize - 20, 200_000] {
            assert!(zip_claims_more(ending(in_front, 70_001), 70_000).unwrap());
            assert!(!zip_claims_more(ending(in_front, 70_000), 70_000).unwrap());
        }
        assert!(!zip_claims_more(io::Cursor::new(b"PK\x05\x06"), 0).unwrap());
    }
}
