//! Archives that unpack to a thousand times their size.

use std::fs::File;
use std::io::{Cursor, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha512};
use tar::EntryType;

use super::{MIB, capped};
use crate::harness::{Outcome, Says, World, finish};

pub(super) fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(super) fn header(path: &str, kind: EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_path(path).unwrap();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

/// A tar file whose first entry claims `size` bytes, of which it has two MiB.
fn tarball(kind: EntryType, size: u64) -> Vec<u8> {
    gzipped(&[header("package/large", kind, size).as_bytes(), &vec![b'a'; 2 * MIB][..]].concat())
}

pub(super) fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
        zip.start_file(*name, options).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Writes a sparse ZIP64 file, with room for the directory of so many entries that its end claims.
pub(super) fn zip_claiming(path: &Path, entries: u64) {
    let (start, size) = (entries, entries * 46);
    let [count, start_at, length, end_at, rest] =
        [entries, start, size, start + size, 44].map(u64::to_le_bytes);
    let versions = [45, 0, 45, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let end = [&b"PK\x06\x06"[..], &rest, &versions, &count, &count, &length, &start_at].concat();
    let locator = [&b"PK\x06\x07\0\0\0\0"[..], &end_at, &[1, 0, 0, 0]].concat();
    let old_end = [&b"PK\x05\x06\0\0\0\0"[..], &[0xff; 12], &[0; 2]].concat();
    let file = File::create(path).unwrap();
    file.write_all_at(b"PK\x03\x04", 0).unwrap();
    file.write_all_at(&[end, locator, old_end].concat(), start + size).unwrap();
}

/// A tar file of so many folders. Python packs it far faster than a debug build does.
fn folders(world: &World, count: usize) -> Vec<u8> {
    let code = "import gzip, sys, tarfile
folder = tarfile.TarInfo('package/a')
folder.type = tarfile.DIRTYPE
with gzip.open('folders.tgz', 'wb', 1) as file:
    file.write(folder.tobuf() * int(sys.argv[1]))";
    finish(world.program("python3").args(["-c", code, &count.to_string()])).exits(0);
    std::fs::read(world.project.join("folders.tgz")).unwrap()
}

const BOMBS: [(EntryType, u64); 3] = [
    (EntryType::GNULongName, 4 << 30),
    (EntryType::XHeader, 4 << 30),
    (EntryType::Regular, 64 << 30),
];

#[test]
fn an_archive_to_attest_is_bounded_in_its_content_and_its_headers() {
    let world = World::new();
    for ((kind, size), limit) in BOMBS.into_iter().zip(["1 MiB", "1 MiB", "512 MiB"]) {
        std::fs::write(world.project.join("a.tgz"), tarball(kind, size)).unwrap();
        capped(&world, 96, "attest --archive a.tgz --no-install").exits(2).says(limit);
    }
}

#[test]
fn an_archive_to_attest_is_bounded_in_its_files() {
    let world = World::new();
    folders(&world, 100_001);
    zip_claiming(&world.project.join("a-1-py3-none-any.whl"), 1_000_000);
    for name in ["folders.tgz", "a-1-py3-none-any.whl"] {
        capped(&world, 96, &format!("attest --archive {name} --no-install"))
            .exits(2)
            .says("100,000 files");
    }
}

#[track_caller]
fn attach_package(archive: Vec<u8>) -> Outcome {
    let world = World::new();
    let manifest = json!({ "name": "large", "version": "1.0.0", "bin": "large" });
    let path = world.registry.publish_npm(manifest, &[]);
    let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&archive)));
    world.registry.put(&path, "application/octet-stream", archive);
    world.registry.edit_packument("large", |packument| {
        packument["versions"]["1.0.0"]["dist"]["integrity"] = integrity.into();
    });
    capped(&world, 256, "attach --yes -- npx -y large").exits(2)
}

#[test]
fn a_package_is_bounded_in_its_content_and_its_headers() {
    for ((kind, size), limit) in BOMBS.into_iter().zip(["1 MiB", "1 MiB", "16 GiB"]) {
        attach_package(tarball(kind, size)).says(limit);
    }
}

#[test]
#[ignore = "costly"]
fn a_package_is_bounded_in_its_files() {
    attach_package(folders(&World::new(), 500_001)).says("500,000 files");
}

#[test]
fn a_bundle_and_an_advisory_export_are_bounded() {
    let (world, blanks) = (World::new(), vec![b' '; 33 * MIB]);
    let archive = zipped(&[("large.json", &blanks), ("manifest.json", b"{}")]);
    for name in ["a.mcpb", "a.zip"] {
        std::fs::write(world.project.join(name), &archive).unwrap();
    }
    capped(&world, 96, "add a --from a.mcpb").exits(2).says("100 times its size");
    capped(&world, 96, "advisories import a.zip").says("16 MiB");
}
