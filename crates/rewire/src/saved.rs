//! A client's file as it is on disk: its encoding, its link, and whether it is still as it was read.

use std::fs;
use std::path::{Path, PathBuf};

use vetgate_clients::LARGEST_CONFIG;
use vetgate_files::{Access, FileError, RealPath, read_bytes, write_for_owner};

pub struct Saved {
    /// Without a byte-order mark, and with its own line ends.
    pub text: String,
    /// Behind any link.
    path: PathBuf,
    bytes: Vec<u8>,
    has_mark: bool,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16Little,
    Utf16Big,
}

impl Encoding {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => Self::Utf16Little,
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => Self::Utf16Big,
            _ => Self::Utf8,
        }
    }

    fn decode(self, bytes: &[u8]) -> Option<String> {
        let unit = match self {
            Self::Utf8 => return String::from_utf8(bytes.to_vec()).ok(),
            Self::Utf16Little => u16::from_le_bytes,
            Self::Utf16Big => u16::from_be_bytes,
        };
        let (pairs, []) = bytes.as_chunks::<2>() else { return None };
        char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
    }

    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

impl Saved {
    /// Fails for a file that could not be written back.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let real = path.real_path().map_err(FileError::during("read", path))?;
        let bytes = read_bytes(&real, LARGEST_CONFIG)?.unwrap_or_default();
        // Replacing a file needs only its folder's permission, so its own is asked for here.
        let is_protected = fs::metadata(&real).is_ok_and(|it| it.permissions().readonly());
        if is_protected || fs::OpenOptions::new().append(true).open(&real).is_err() {
            return Err(FileError::malformed(
                path,
                "it is read-only; make it writable, and run this again",
            ));
        }
        let encoding = Encoding::of(&bytes);
        let whole = encoding.decode(&bytes).ok_or_else(|| {
            FileError::malformed(path, "it is not UTF-8 or UTF-16 text; save it as UTF-8")
        })?;
        let text = whole.strip_prefix('\u{FEFF}').unwrap_or(&whole).to_owned();
        Ok(Self { has_mark: text.len() < whole.len(), text, path: real, bytes, encoding })
    }

    /// Replaces the file, and says so, unless somebody has changed it since it was read.
    pub fn replace(&self, text: &str) -> Result<bool, FileError> {
        let mark = if self.has_mark { "\u{FEFF}" } else { "" };
        let bytes = self.encoding.encode(&format!("{mark}{text}"));
        fs::metadata(&self.path).map_err(FileError::during("read", &self.path))?;
        if read_bytes(&self.path, LARGEST_CONFIG)?.as_ref() != Some(&self.bytes) {
            return Ok(false);
        }
        if bytes != self.bytes {
            write_for_owner(&self.path, &bytes, Access::Private)?;
        }
        Ok(true)
    }
}
