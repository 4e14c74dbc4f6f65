//! Every target on its seeds, on what fuzzing once found, and on a fixed series of changed seeds.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use vetgate_fuzz::{Mutator, TARGETS, Target};

const CHANGED_INPUTS: u64 = 500;

#[cfg(test)]
fn listed(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Whether the parser accepted `input`.
#[cfg(test)]
fn run(target: &Target, input: &[u8]) -> bool {
    let outcome = catch_unwind(|| (target.run)(input));
    outcome.unwrap_or_else(|_| panic!("{}: \"{}\"", target.name, input.escape_ascii())).is_some()
}

#[cfg(target_os = "linux")]
#[test]
fn each_file_of_seeds_has_a_target() {
    let files = listed("seeds");
    let seeded: std::collections::BTreeSet<_> =
        files.iter().filter_map(|it| it.file_stem()?.to_str()).collect();
    assert_eq!(seeded, TARGETS.iter().map(|it| it.name).collect());
}

/// A seed that is refused would lead the fuzzer nowhere.
#[test]
fn each_seed_is_accepted() {
    for target in TARGETS {
        for seed in target.seeds() {
            assert!(run(target, seed.as_bytes()), "{} refuses {seed}", target.name);
        }
        let raw = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("seeds/{}.bin", target.name));
        assert!(fs::read(raw).ok().is_none_or(|it| run(target, &it)), "{}.bin", target.name);
    }
}

#[test]
fn what_was_found_stays_fixed() {
    for folder in listed("findings") {
        let target = TARGETS.iter().find(|it| folder.ends_with(it.name)).unwrap();
        for finding in listed(folder) {
            run(target, &fs::read(finding).unwrap());
        }
    }
}

/// `FUZZ_TARGET` names one target, and `FUZZ_INPUTS` makes the series longer.
#[test]
fn changed_seeds_break_no_property() {
    let only = std::env::var("FUZZ_TARGET").ok();
    let inputs = std::env::var("FUZZ_INPUTS").map_or(CHANGED_INPUTS, |it| it.parse().unwrap());
    let chosen = TARGETS.iter().filter(|it| only.as_ref().is_none_or(|only| only == it.name));
    assert!(chosen.clone().count() > 0, "no target is called {only:?}");
    for target in chosen {
        let mut mutator = Mutator::new(target, 1);
        for (round, seed) in (0..inputs).zip(target.seeds().cycle()) {
            run(target, &(0..=round % 3).fold(Vec::from(seed), |input, _| mutator.changed(&input)));
        }
    }
}
