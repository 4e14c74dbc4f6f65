//! The docs, held against the product: their commands run, and their references are current.

mod config;
mod guides;
mod pages;
mod references;
mod walk;

use std::path::{Path, PathBuf};

use vetgate_files::RealPath;

use crate::harness::files_under;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").real_path().unwrap()
}

/// `page` is a path from the top of the project.
fn read(page: &str) -> String {
    std::fs::read_to_string(root().join(page)).unwrap()
}

fn all_pages() -> Vec<String> {
    let files = files_under(&root().join("docs"));
    let names =
        files.iter().map(|it| it.strip_prefix(root()).unwrap().to_str().unwrap().to_owned());
    names.filter(|it| it.ends_with(".md")).chain(["README.md".to_owned()]).collect()
}

/// The text of each fenced block in `language`.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let (text, opening) = (read(page), format!("{language}\n"));
    let inside = text.split("\n```").skip(1).step_by(2);
    inside.filter_map(|it| it.strip_prefix(&opening)).map(|it| format!("{it}\n")).collect()
}
