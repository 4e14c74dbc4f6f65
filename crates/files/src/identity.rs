//! Telling a file from another that has taken its place.

use std::fs::Metadata;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity(u64, u64);

impl Identity {
    /// `metadata` is that of `path`.
    #[cfg(unix)]
    pub fn of(_path: &Path, metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self(metadata.dev(), metadata.ino()))
    }

    /// Windows tells only of a file that is open.
    #[cfg(not(unix))]
    pub fn of(path: &Path, _metadata: &Metadata) -> Option<Self> {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        let handle = same_file::Handle::from_path(path).ok()?;
        Some(Self(0, BuildHasherDefault::<DefaultHasher>::default().hash_one(handle)))
    }
}

#[test]
fn an_edit_keeps_it_and_a_replacement_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    let identity = || Identity::of(&path, &path.metadata().unwrap()).unwrap();
    std::fs::write(&path, "1").unwrap();
    let first = identity();
    std::fs::write(&path, "2").unwrap();
    assert_eq!(identity(), first);
    crate::write_atomic(&path, b"2", crate::Access::Private).unwrap();
    assert_ne!(identity(), first);
}
