//! What a crate needs in order to build once it is packaged, and no longer lies in the checkout.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use vetgate_files::RealPath;

use crate::harness::files_under;

fn published_crates() -> Vec<PathBuf> {
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().read_dir().unwrap();
    let is_published = |folder: &PathBuf| {
        read_to_string(folder.join("Cargo.toml")).is_ok_and(|it| !it.contains("publish = false"))
    };
    all.map(|it| it.unwrap().path().real_path().unwrap()).filter(is_published).collect()
}

#[test]
fn each_has_the_licence_and_includes_only_files_that_are_packed_with_it() {
    let mut included = 0;
    for folder in published_crates() {
        let licence = read_to_string(folder.join("LICENSE")).unwrap_or_default();
        assert!(licence.contains("Apache"), "in {}, run: ln -s ../../LICENSE", folder.display());
        for source in files_under(&folder.join("src")) {
            let text = read_to_string(&source).unwrap_or_default();
            let openings = ["include_str!(\"", "include_bytes!(\"", "#[path = \""];
            for rest in openings.iter().flat_map(|it| text.split(it).skip(1)) {
                let named = source.with_file_name(rest.split('"').next().unwrap());
                let file = named.real_path().unwrap();
                let is_packed = file.strip_prefix(&folder).is_ok_and(|inside| {
                    !["examples", "tests", "training"].iter().any(|it| inside.starts_with(it))
                });
                assert!(is_packed, "{} includes {}", source.display(), file.display());
                included += 1;
            }
        }
    }
    assert!(included > 0);
}
