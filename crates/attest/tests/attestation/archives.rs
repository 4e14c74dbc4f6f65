use std::fs::{self, File};
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::EntryType;
use tempfile::TempDir;
use vetgate_attest::Packed;

const MANIFEST: &str = r#"{"name": "@pear/orchard", "version": "1.0.0", "bin": "a.js"}"#;

/// `size` is what each header claims, where that is not the truth.
fn tarball(
    entries: &[(&str, EntryType, &str)],
    size: Option<u64>,
) -> (TempDir, Result<Packed, String>) {
    let root = tempfile::tempdir().unwrap();
    let file = File::create(root.path().join("a.tgz")).unwrap();
    let mut builder = tar::Builder::new(GzEncoder::new(file, Compression::fast()));
    for (name, kind, text) in entries {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name(root.path()).unwrap();
        header.set_entry_type(*kind);
        header.set_size(size.unwrap_or(text.len() as u64));
        header.set_cksum();
        builder.append(&header, text.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap();
    open(root, "a.tgz")
}

fn wheel(entries: &[(&str, &str)]) -> (TempDir, Result<Packed, String>) {
    let root = tempfile::tempdir().unwrap();
    let mut zip = zip::ZipWriter::new(File::create(root.path().join("a.whl")).unwrap());
    for (name, text) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    open(root, "a.whl")
}

fn open(root: TempDir, name: &str) -> (TempDir, Result<Packed, String>) {
    fs::create_dir(root.path().join("work")).unwrap();
    let packed = Packed::open(&root.path().join(name), &root.path().join("work"));
    (root, packed.map_err(|error| error.to_string()))
}

#[test]
fn a_link_in_a_tarball_is_not_made() {
    let entries = [
        ("package/package.json", EntryType::Regular, MANIFEST),
        ("package/link", EntryType::Symlink, ""),
        ("package/link/file", EntryType::Regular, "text"),
    ];
    let (root, packed) = tarball(&entries, None);
    let packed = packed.unwrap();
    assert!(packed.folder.join("link/file").is_file() && !root.path().join("file").exists());
    assert_eq!(packed.subject().label(), "pkg:npm/@pear/orchard@1.0.0");
    assert_eq!(packed.commands, ["orchard"]);
}

#[test]
fn an_archive_that_climbs_or_swells_or_is_no_package_is_refused() {
    let file = |name, text, size| tarball(&[(name, EntryType::Regular, text)], size).1;
    let climbing = MANIFEST.replace("@pear", "@pear/..");
    let refusals = [
        (file("package/../../out", "", None), "leads out of it"),
        (wheel(&[("../out", "")]).1, "leads out of it"),
        (file("package/large", "", Some(2 << 30)), "more than 512 MiB"),
        (file("orchard-1.0/PKG-INFO", "", None), "no package.json"),
        (file("package/package.json", &climbing, None), "name or version"),
        (wheel(&[("a.py", "")]).1, ".dist-info"),
    ];
    for (result, words) in refusals {
        let error = result.err().unwrap();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_wheel_is_named_as_its_index_would_name_it() {
    let metadata = "Name: Pear_Orchard\r\nVersion: 1.0\r\nProject-URL: Source Code, https://forge.example/a\r\n\r\nName: other";
    let scripts = "[gui_scripts]\nwindow = a:b\n\n[console_scripts]\nserve = a:b\n[other]\nc = d";
    let entries = [("a.dist-info/METADATA", metadata), ("a.dist-info/entry_points.txt", scripts)];
    let packed = wheel(&entries).1.unwrap();
    assert_eq!(packed.subject().label(), "pkg:pypi/pear-orchard@1.0");
    assert_eq!(packed.repository.as_deref(), Some("https://forge.example/a"));
    assert_eq!(packed.commands, ["serve"]);
}

#[test]
fn a_wheel_that_would_hide_an_entry_is_refused() {
    let metadata = ("a.dist-info/METADATA", "Name: a\nVersion: 1");
    let (root, packed) = wheel(&[metadata, ("one.py", "key"), ("two.py", "")]);
    assert_eq!(packed.unwrap().file_count, 3);
    assert_eq!(wheel(&[metadata, ("one\\", "key")]).1.unwrap().file_count, 2);
    let sound = fs::read(root.path().join("a.whl")).unwrap();
    let (mut repeated, mut miscounted) = (sound.clone(), sound.clone());
    for at in (0..sound.len()).filter(|at| sound[*at..].starts_with(b"two.py")) {
        repeated[at..at + 3].copy_from_slice(b"one");
    }
    // Both counts of the closing record.
    miscounted[sound.len() - 14..][..4].copy_from_slice(&[2, 0, 2, 0]);
    for bytes in [repeated, miscounted] {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("a.whl"), bytes).unwrap();
        let error = open(root, "a.whl").1.err().unwrap();
        assert!(error.contains("two entries of one name, or miscounts"), "{error}");
    }
}
