use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::FileError;

/// Whether `error` says only that nothing is at the path.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The content of the regular file at `path`, or `None` if there is none.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Option<Vec<u8>>, FileError> {
    let metadata = match fs::metadata(path) {
        Err(error) if is_absent(&error) => return Ok(None),
        other => other.map_err(FileError::during("read", path))?,
    };
    // Opening a pipe or a device could block for ever.
    if !metadata.is_file() {
        return Err(FileError::malformed(path, "not a regular file"));
    }
    let too_large = || FileError::TooLarge { path: path.to_owned(), limit };
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or(0) + 1);
    match File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)) {
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(FileError::during("read", path)(error)),
        Ok(length) if length as u64 > limit => Err(too_large()),
        Ok(_) => Ok(Some(bytes)),
    }
}

/// Refuses `content` for `path` if its readers, whose limit is `limit`, would refuse the file.
pub fn check_size(path: &Path, content: &str, limit: u64) -> Result<(), FileError> {
    let problem = || {
        format!(
            "it would grow past the limit of {} MiB, so it was left alone; remove what it no longer needs",
            limit >> 20
        )
    };
    match content.len() as u64 > limit {
        true => Err(FileError::malformed(path, problem())),
        false => Ok(()),
    }
}

/// The text of the file at `path`, decoded as [`decode`] does, or `None` if there is none.
pub fn read_text(path: &Path, limit: u64) -> Result<Option<String>, FileError> {
    let decode = |bytes| decode(bytes).map_err(|problem| FileError::malformed(path, problem));
    read_bytes(path, limit)?.map(decode).transpose()
}

/// UTF-8 or UTF-16, with or without a byte-order mark. Every line ends in `\n`.
pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = match bytes.as_slice() {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => decode_utf16(&bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => decode_utf16(&bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
            let line = valid.filter(|byte| **byte == b'\n').count() + 1;
            format!("line {line} is not UTF-8 or UTF-16 text; save the file as UTF-8")
        })?,
    };
    if !text.starts_with('\u{FEFF}') && !text.contains('\r') {
        return Ok(text);
    }
    Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, rest) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok()
        .filter(|_| rest.is_empty())
        .ok_or_else(|| "broken UTF-16 text; save the file as UTF-8".to_owned())
}

/// The files in `folder` whose names end in `suffix`, sorted. A missing folder has none.
pub fn list_folder(folder: &Path, suffix: &str) -> Result<Vec<PathBuf>, FileError> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        other => other.map_err(FileError::during("list", folder))?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry.map_err(FileError::during("list", folder))?;
        if entry.file_name().to_string_lossy().ends_with(suffix) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let clean = "a = \"größe 🍐\"\nb = 1\n";
        for saved in [clean.to_owned(), format!("\u{FEFF}{clean}"), clean.replace('\n', "\r\n")] {
            let little = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [saved.into_bytes(), little, big] {
                assert_eq!(decode(bytes).unwrap(), clean);
            }
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_line() {
        assert!(decode(b"a\nb\xF6\n".to_vec()).unwrap_err().starts_with("line 2 "));
        assert!(decode(vec![0xFF, 0xFE, b'a']).is_err());
    }

    #[test]
    fn absent_large_and_irregular_files_are_told_apart() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        assert!(read_bytes(&path, 4).unwrap().is_none());
        fs::write(&path, "12345").unwrap();
        assert!(matches!(read_bytes(&path, 4), Err(FileError::TooLarge { .. })));
        assert_eq!(read_bytes(&path, 5).unwrap().unwrap(), b"12345");
        assert!(matches!(read_bytes(folder.path(), 4), Err(FileError::Malformed { .. })));
    }
}
