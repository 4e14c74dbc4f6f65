//! Gzipped tar files. Only regular files go in or come out, so no entry can lead elsewhere.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use vetgate_files::{FileError, HeaderMeter, inside};

use crate::error::shown;
use crate::store::walk::{Kind, walk};

const MOST_BYTES: u64 = 16 << 30;
const MOST_ENTRIES: usize = 500_000;

/// Writes what is under the archive's top folder, whatever that is called, into `folder`.
pub(crate) fn unpack(archive: &Path, folder: &Path) -> Result<(), FileError> {
    let unpack = || -> io::Result<()> {
        let stream = MultiGzDecoder::new(BufReader::new(File::open(archive)?));
        let (meter, mut bytes, mut made) = (HeaderMeter::default(), 0_u64, PathBuf::new());
        for (count, entry) in tar::Archive::new(meter.around(stream)).entries()?.enumerate() {
            let entry = entry?;
            bytes = bytes.saturating_add(entry.size());
            if bytes > MOST_BYTES || count >= MOST_ENTRIES {
                return Err(io::Error::other("it holds more than 16 GiB or 500,000 files"));
            }
            meter.entry(entry, |entry| write(entry, folder, &mut made))?;
        }
        Ok(())
    };
    // The tar reader's errors quote an entry's name.
    let inert = |error: io::Error| match error.kind() {
        io::ErrorKind::Other => io::Error::other(shown(&error.to_string())),
        _ => error,
    };
    unpack().map_err(inert).map_err(FileError::during("unpack", archive))
}

/// `made` is the folder of the entry before.
fn write(
    entry: &mut tar::Entry<'_, impl Read>,
    folder: &Path,
    made: &mut PathBuf,
) -> io::Result<()> {
    let kind = entry.header().entry_type();
    if !(kind.is_file() || kind.is_contiguous()) || entry.path_bytes().ends_with(b"/") {
        return Ok(());
    }
    let name = entry.path()?;
    let inside = inside(&name).ok_or_else(|| io::Error::other("a path leads out of it"))?;
    let inside: PathBuf = inside.components().skip(1).collect();
    let Some(parent) = inside.parent().map(|parent| folder.join(parent)) else { return Ok(()) };
    if parent != *made {
        fs::create_dir_all(&parent)?;
        *made = parent;
    }
    let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0);
    let path = folder.join(inside);
    io::copy(entry, &mut File::create(&path)?)?;
    if is_executable {
        set_mode(&path, 0o755)?;
    }
    Ok(())
}

/// Packs the regular files under `folder` whose relative paths `is_wanted` accepts.
pub(crate) fn pack(
    folder: &Path,
    is_wanted: impl Fn(&str) -> bool,
    archive: &File,
) -> Result<(), FileError> {
    let files = walk(folder)?;
    let pack = || -> io::Result<()> {
        let compressed = GzEncoder::new(BufWriter::new(archive), Compression::fast());
        let mut builder = tar::Builder::new(compressed);
        builder.sparse(false);
        for file in files.iter().filter(|it| it.kind == Kind::File && is_wanted(&it.name)) {
            builder
                .append_path_with_name(folder.join(&file.name), format!("tree/{}", file.name))?;
        }
        builder.into_inner()?.finish()?.flush()
    };
    pack().map_err(FileError::during("pack", folder))
}

#[cfg(unix)]
pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// Makes `link`, and its folder, unless something is there. Only Unix has links for everyone.
pub(crate) fn link(target: &Path, link: &Path) -> Result<(), FileError> {
    #[cfg(unix)]
    if link.symlink_metadata().is_err() {
        let folder = link.parent().map_or(Ok(()), fs::create_dir_all);
        let made = folder.and_then(|()| std::os::unix::fs::symlink(target, link));
        made.map_err(FileError::during("create", link))?;
    }
    #[cfg(not(unix))]
    let _ = (target, link);
    Ok(())
}

#[cfg(test)]
mod tests {
    use tar::EntryType;

    use super::*;

    /// The names found under a folder after unpacking `entries` into its `out`.
    fn unpacked(entries: &[(&str, EntryType)]) -> Result<Vec<String>, FileError> {
        let (archive, folder) =
            (tempfile::NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
        let mut builder = tar::Builder::new(GzEncoder::new(&archive, Compression::fast()));
        for (name, kind) in entries {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_link_name(folder.path()).unwrap();
            header.set_entry_type(*kind);
            header.set_size(0);
            header.set_cksum();
            builder.append(&header, io::empty()).unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap();
        unpack(archive.path(), &folder.path().join("out"))?;
        Ok(walk(folder.path())?.into_iter().map(|file| file.name).collect())
    }

    #[test]
    fn only_regular_files_come_out_and_only_inside() {
        let entries = [
            ("any/link", EntryType::Symlink),
            ("any/link/file", EntryType::Regular),
            ("any/hard", EntryType::Link),
            ("any/pipe", EntryType::Fifo),
            ("./any/./plain", EntryType::Regular),
        ];
        assert_eq!(unpacked(&entries).unwrap(), ["out/link/file", "out/plain"]);
        let error = unpacked(&[("any/../file", EntryType::Regular)]).unwrap_err();
        assert!(error.to_string().contains("a path leads out of it"));
    }
}
