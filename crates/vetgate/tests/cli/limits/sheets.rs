//! Sources of other teams' sheets.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;

use super::web::{Page, serve};
use super::{MIB, capped};
use crate::harness::{Says, World};

fn sparse(world: &World, name: &str, length: usize) {
    File::create(world.write(name, "")).unwrap().set_len(length as u64).unwrap();
}

#[test]
fn a_large_sheet_is_skipped_and_a_large_source_is_refused() {
    let world = World::new();
    sparse(&world, "one/sheets/a.json", 32 * MIB + 1);
    sparse(&world, "one/locks/a.json", 1 << 40);
    capped(&world, 96, "import one").says("larger than 32 MiB");

    (0..9).for_each(|it| sparse(&world, &format!("large/sheets/{it}.json"), 32 * MIB));
    capped(&world, 384, "import large").exits(2).says("256 MiB");
    let url = serve(|_| Page::Endless);
    capped(&world, 640, &format!("import {url}/export.json")).exits(2).says("262144 KiB");

    (0..=20_000).for_each(|it| drop(world.write(format!("many/sheets/{it}.json"), "")));
    capped(&world, 96, "import many").exits(2).says("20000 files");
}

#[test]
fn a_fetch_that_fills_the_disk_is_ended() {
    let mut world = World::new();
    let script = "#!/bin/sh\ntruncate -s 1025M pack\nexec sleep 600\n";
    let git = world.write(world.home.join("bin/git"), script);
    std::fs::set_permissions(git, PermissionsExt::from_mode(0o755)).unwrap();
    world.set("PATH", format!("{}/bin:{}", world.home.display(), std::env::var("PATH").unwrap()));
    let line = format!("import file://{}", world.system.display());
    capped(&world, 96, &line).exits(2).says("1 GiB");
}
