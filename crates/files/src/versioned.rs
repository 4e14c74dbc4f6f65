//! Stored JSON. Every format carries a `version`, checked before anything else is believed.

use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::{FileError, read_text, without_comments};

/// Far above the largest sheet or lock of a real server.
const LIMIT: u64 = 128 << 20;

#[derive(Deserialize)]
struct Header {
    version: u64,
}

/// Reads a stored file whose format version is at most `known`, or `None` if there is none.
pub fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    known: u32,
) -> Result<Option<T>, FileError> {
    read_text(path, LIMIT)?.map(|text| parse_versioned(path, &text, known)).transpose()
}

/// Before a file is replaced unread: what a later release wrote must stay. A damaged file may go.
pub fn check_version(path: &Path, known: u32) -> Result<(), FileError> {
    match read_versioned::<IgnoredAny>(path, known) {
        Err(error @ FileError::TooNew { .. }) => Err(error),
        _ => Ok(()),
    }
}

/// As [`read_versioned`], for text already read from `path`.
pub fn parse_versioned<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    known: u32,
) -> Result<T, FileError> {
    let malformed = |error| FileError::malformed(path, error);
    let plain;
    let (header, text) = match serde_json::from_str(text) {
        Err(error) if error.is_syntax() => {
            plain = without_comments(text);
            (serde_json::from_str(&plain), plain.as_str())
        }
        header => (header, text),
    };
    let Header { version: found } = header.map_err(malformed)?;
    if found > u64::from(known) {
        return Err(FileError::TooNew { path: path.to_owned(), found, known });
    }
    serde_json::from_str(text).map_err(malformed)
}

/// JSON that diffs well: indented, with a final newline.
pub fn to_pretty_json<T: Serialize>(path: &Path, value: &T) -> Result<String, FileError> {
    let text = serde_json::to_string_pretty(value);
    text.map(|text| text + "\n").map_err(|error| FileError::malformed(path, error))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn a_newer_or_missing_version_is_refused() {
        let parse = |text| parse_versioned::<Value>(Path::new("f.json"), text, 1);
        assert!(parse(r#"{"version": 1}"#).is_ok());
        assert!(matches!(parse(r#"{"version": 2}"#), Err(FileError::TooNew { found: 2, .. })));
        assert!(
            parse("{}").unwrap_err().to_string().starts_with("f.json: missing field `version`")
        );
    }
}
