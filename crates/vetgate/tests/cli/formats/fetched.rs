//! Locks for PyPI, git, an image and a bundle, each with the sheet that names it.

use std::fs;

use sha2::{Digest, Sha256};
use vetgate_source::Lock;

use super::{Restored, read_json};

#[test]
fn each_kind_of_lock_is_read_whole_and_gives_the_artifact_that_was_signed() {
    for it in Restored::of_each_generation() {
        let sheets = it.files("fetched/project/.vetgate/sheets/*.json");
        let signed =
            Vec::from_iter(sheets.iter().map(|it| read_json(it)["subject"]["artifact"].take()));
        let locks = it.files("fetched/project/.vetgate/locks/*");
        assert_eq!([locks.len(), signed.len()], [4, 4]);
        for path in locks {
            let (lock, copy) = (Lock::read(&path).unwrap().unwrap(), it.root.join("copy.json"));
            lock.write(&copy).unwrap();
            assert_eq!(read_json(&copy), read_json(&path));
            let artifact = serde_json::to_value(lock.artifact(&[])).unwrap();
            assert!(signed.contains(&artifact), "{artifact}");
        }
    }
}

#[test]
fn each_kind_of_lock_installs_and_its_server_is_admitted() {
    for mut it in Restored::of_each_generation() {
        for wheel in it.files("fetched/wheels/*") {
            let (file, bytes) =
                (wheel.file_name().unwrap().to_str().unwrap(), fs::read(&wheel).unwrap());
            let digest = hex::encode(Sha256::digest(&bytes));
            let link = format!(r#"<a href="/files/{file}#sha256={digest}">{file}</a>"#);
            let index = format!("/simple/{}/", file.split('-').next().unwrap());
            it.world.registry.put(&index, "text/html", link.into());
            it.world.registry.put(&format!("/files/{file}"), "application/zip", bytes);
        }
        let world = &mut it.world;
        world.project = it.root.join("fetched/project");
        world.set("VETGATE_HOME", it.root.join("fetched/state"));
        world.set("UV_DEFAULT_INDEX", format!("{}/simple", world.registry.url));
        // The commit and its dependency come from the kept archives.
        world.write(world.home.join(".gitconfig"), "[protocol]\nallow = never\n");
        let server = include_str!("../../formats/server.js");
        world.stand_in("docker", &format!("#!/usr/bin/env node\n{server}"));
        world.ok("install");
        for name in ["pypi", "git", "image", "bundle"] {
            it.assert_serves(&format!("{name} --unattended"));
        }
    }
}
