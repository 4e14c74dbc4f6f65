//! Bundles, images and commits, and the projects of local servers.

use std::fs::{self, File};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::EntryType;

use super::archives::{gzipped, header, zip_claiming, zipped};
use super::web::{Page, serve};
use super::{GIB, MIB, capped, lines};
use crate::harness::{Outcome, Says, World, finish, script};

const ONE_GIB: &str = "larger than 1073741824 bytes";

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// Reviews an image that has `layer` once for each of `sizes`, which its manifest declares.
#[track_caller]
fn review_image(layer: &[u8], sizes: &[u64], megabytes: usize) -> Outcome {
    let world = World::new();
    let put = |folder, bytes: &[u8]| {
        let path = format!("/v2/pear/{folder}/{}", digest(bytes));
        world.registry.put(&path, "application/json", bytes.to_vec());
        digest(bytes)
    };
    let (config, layer) = (put("blobs", b"{}"), put("blobs", layer));
    let layers = Value::from_iter(sizes.iter().map(|it| json!({ "digest": layer, "size": it })));
    let manifest = json!({ "config": { "digest": config, "size": 2 }, "layers": layers });
    let (host, image) = (
        world.registry.url.replace("http://", ""),
        put("manifests", manifest.to_string().as_bytes()),
    );
    capped(&world, megabytes, &format!("review --format json -- docker run {host}/pear@{image}"))
}

#[test]
fn an_image_is_refused_by_the_sizes_that_it_declares() {
    let file = |size| gzipped(header("large", EntryType::Regular, size).as_bytes());
    review_image(&file(0), &[100; 256], 192).never_says("256 layers");
    review_image(&file(0), &[100; 257], 192).says("256 layers");
    review_image(&file(0), &[2 * GIB, 2 * GIB + 1], 192).says("4 GiB");
    review_image(&file(8 * GIB), &[4 * GIB], 192).says("cannot be unpacked").never_says("8 GiB");
    review_image(&file(8 * GIB + 1), &[4 * GIB], 192).says("8 GiB");
    review_image(&file(100 * MIB as u64 + 1), &[MIB as u64], 192).says("100 times its size");
}

#[test]
#[ignore = "costly"]
fn an_image_is_bounded_in_entries_and_in_names() {
    let folder = header("a", EntryType::Directory, 0);
    let layer = gzipped(&folder.as_bytes().repeat(1000)).repeat(501);
    review_image(&layer, &[layer.len() as u64], 192).says("500,000 entries");

    let mut link = tar::Builder::new(Vec::new());
    link.append_link(&mut header("a", EntryType::Link, 0), "a", "b".repeat(4095)).unwrap();
    let layer = gzipped(&link.get_ref().repeat(1000)).repeat(33);
    review_image(&layer, &[layer.len() as u64], 192).says("128 MiB");
}

#[test]
fn a_bundle_is_refused_by_its_length_its_entries_and_its_depth() {
    let world = World::new();
    let path = world.project.join("a.mcpb");
    let add = |from: &str| capped(&world, 96, &format!("add a --from {from}")).exits(2);
    for length in [GIB + 1, 1 << 40] {
        File::create(&path).unwrap().set_len(length).unwrap();
        add("a.mcpb").says(ONE_GIB);
        let url = serve(move |_| Page::Declared(length));
        add(&format!("{url}/a.mcpb#sha256={}", "0".repeat(64))).says(ONE_GIB);
    }
    zip_claiming(&path, 500_001);
    add("a.mcpb").says("500,000 entries");
    for (levels, words) in [(64, "manifest.json"), (65, "64 folders deep")] {
        fs::write(&path, zipped(&[(&vec!["a"; levels].join("/"), b"")])).unwrap();
        add("a.mcpb").says(words);
    }
}

#[test]
#[ignore = "costly"]
fn a_download_that_never_ends_is_cut_off() {
    let url = format!("{}/a.mcpb#sha256={}", serve(|_| Page::Endless), "0".repeat(64));
    capped(&World::new(), 96, &format!("add a --from {url}")).exits(2).says(ONE_GIB);
}

#[track_caller]
fn shell(world: &World, script: &str) {
    let git = "git() { command git -c user.name=a -c user.email=a@example.com \"$@\"; }";
    finish(world.program("sh").args(["-ec", &format!("{git}\n{script}")])).exits(0);
}

#[test]
fn a_commit_is_bounded_in_its_files_and_its_tags() {
    let world = World::new();
    let manifest = json!({ "name": "orchard", "version": "1.0.0", "bin": "server.js" });
    world.write("orchard/package.json", &manifest.to_string());
    world.write("orchard/server.js", &script(json!({})));
    world.write("long", &"words\n".repeat(11_000));
    let tags = lines(17, |it| format!("git tag -m release v{it}"));
    shell(
        &world,
        &format!(
        "cd orchard; git init -q; git add .; git commit -qm first; {tags} git tag -F ../long a-long
        truncate -s 33M large; git add .; git commit -qm second; git tag large"
    ),
    );
    let attach = |tag| {
        let url = format!("git+file://{}/orchard#{tag}", world.project.display());
        capped(&world, 256, &format!("attach --yes -- npx -y {url}"))
    };
    attach("large").says("100 times its size");
    attach("v0").exits(0);
    let locks = crate::harness::files_under(&world.state.join("store/locks"));
    let lock = fs::read_to_string(&locks[0]).unwrap();
    // The long one is among the first sixteen.
    assert_eq!(lock.never_says("words").matches("type commit").count(), 15);
}

#[test]
fn a_project_with_too_many_files_is_not_pinned() {
    let world = World::new();
    world.add_local("demo", "", json!({}));
    shell(
        &world,
        "git init -q; blob=$(git hash-object -w demo/server.js)
        seq -f \"100644 $blob\t%06g\" 100000 | git update-index --index-info",
    );
    capped(&world, 128, "attach demo --yes").exits(2).says("100,000 files");
}
