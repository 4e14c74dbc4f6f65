//! Link settings. Most keep a gate's resident memory small, where this machine's tools take them.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const FIRST_GLIBC: [u32; 2] = [2, 36];
const ORDER: &str = include_str!("gate.order");

fn glibc() -> Option<Vec<u32>> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    text.trim().strip_prefix("glibc ")?.split('.').map(|it| it.parse().ok()).collect()
}

/// A pattern for all copies of a generic function, of which `name` is one.
fn family_of(name: &str) -> Option<String> {
    let (stem, hash) = name.rsplit_once("17h")?;
    hash.get(..16)?.bytes().all(|it| it.is_ascii_hexdigit()).then(|| format!("{stem}17h*"))
}

fn sections(names: impl Iterator<Item = impl Display>) -> String {
    names.map(|it| format!(".text.{it} .text.unlikely.{it}\n")).collect()
}

/// Puts the functions that a gate runs side by side, so that few pages of code are ever mapped.
///
/// The hashes in their names hold only for a build in the checkout. Any other build finds those
/// functions in their families, which come next.
fn linker_script() -> String {
    let names = ORDER.lines().filter(|line| !line.starts_with('#'));
    let families = BTreeSet::from_iter(names.clone().filter_map(family_of));
    let (named, related) = (sections(names), sections(families.iter()));
    format!("SECTIONS {{ .text.gate : {{ *({named}) *({related}) }} }} INSERT BEFORE .text;")
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    if target.contains("-windows-") {
        // The limits on nesting assume Unix's 8 MiB for the main thread, and Windows gives one.
        let option = if target.ends_with("-msvc") { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={option}8388608");
    }
    if variable("HOST") != target || !target.ends_with("-linux-gnu") {
        return Ok(());
    }
    // Every process reads all relocations at its start, and unpacked they take over a megabyte.
    if glibc().is_some_and(|version| version.as_slice() >= FIRST_GLIBC.as_slice()) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    // A linker of the user's choosing may not read such a script.
    let has_own_linker = !variable("RUSTC_LINKER").is_empty()
        || variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("PROFILE") == "release" && target.starts_with("x86_64") && !has_own_linker {
        let script = PathBuf::from(variable("OUT_DIR")).join("gate.ld");
        fs::write(&script, linker_script())?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}
