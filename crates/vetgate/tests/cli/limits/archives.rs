//! Archives that unpack to a thousand times their size.

use std::io::{Cursor, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha512};
use tar::EntryType;

use super::{MIB, capped};
use crate::harness::{Says, World};

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A tar file whose first entry claims `size` bytes, of which it has two MiB.
fn tarball(kind: EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path("package/large").unwrap();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    gzipped(&[header.as_bytes(), &vec![b'a'; 2 * MIB][..]].concat())
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
        zip.start_file(*name, options).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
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
fn a_package_is_bounded_in_its_content_and_its_headers() {
    for ((kind, size), limit) in BOMBS.into_iter().zip(["1 MiB", "1 MiB", "16 GiB"]) {
        let world = World::new();
        let manifest = json!({ "name": "large", "version": "1.0.0", "bin": "large" });
        let (path, archive) = (world.registry.publish_npm(manifest, &[]), tarball(kind, size));
        let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&archive)));
        world.registry.put(&path, "application/octet-stream", archive);
        world.registry.edit_packument("large", |packument| {
            packument["versions"]["1.0.0"]["dist"]["integrity"] = integrity.into();
        });
        world.run("attach --yes -- npx -y large").exits(2).says(limit);
    }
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
