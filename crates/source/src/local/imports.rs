//! The project's own files that a script imports, found without git and without running it.
//!
//! Lines are read loosely: a word too many costs one look at the disk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use vetgate_files::read_bytes;

/// A larger script is a bundle, which holds what it imports.
const SIZE_LIMIT: u64 = 1 << 20;
/// Each part of a module's name adds paths as long as the name.
const LONGEST_MODULE: usize = 256;
const SCRIPT_TYPES: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

/// What `entry` imports, at any depth, relative to `root` and inside it.
pub(super) fn imported_by(root: &Path, entry: &Path) -> BTreeSet<PathBuf> {
    let (mut found, mut unread) = (BTreeSet::new(), vec![entry.to_owned()]);
    while let Some(file) = unread.pop() {
        let kind = file.extension().and_then(|it| it.to_str()).unwrap_or_default();
        if kind != "py" && !SCRIPT_TYPES.contains(&kind) {
            continue;
        }
        let bytes = read_bytes(&root.join(&file), SIZE_LIMIT).ok().flatten().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let [own, top] = [&file, entry].map(|it| it.parent().unwrap_or(Path::new("")));
        let named = match kind {
            "py" => python_modules(&text, root, own, top),
            _ => node_modules(&text, own),
        };
        for path in named.iter().filter_map(|path| inside(path)) {
            if root.join(&path).is_file() && found.insert(path.clone()) {
                unread.push(path);
            }
        }
    }
    found
}

/// Each quoted relative path after `import`, `from` or `require`, with the endings that Node tries.
fn node_modules(text: &str, folder: &Path) -> Vec<PathBuf> {
    let pieces = || text.split(['"', '\'', '`']);
    let is_import = |before: &str| {
        let before = before.trim_end_matches(|c: char| c.is_whitespace() || c == '(');
        ["import", "from", "require"].iter().any(|word| before.ends_with(word))
    };
    let mut paths = Vec::new();
    for (before, name) in pieces().zip(pieces().skip(1)) {
        if name.starts_with('.') && is_import(before) {
            // TypeScript names its own files by the ending that they will get.
            paths
                .extend(["ts", "tsx", "mts", "cts"].map(|it| folder.join(name).with_extension(it)));
            for kind in SCRIPT_TYPES.iter().chain(&["json", "node"]) {
                let forms = [format!("{name}.{kind}"), format!("{name}/index.{kind}")];
                paths.extend(forms.map(|form| folder.join(form)));
            }
            paths.push(folder.join(name));
        }
    }
    paths
}

/// Each module on an `import` or `from` line. A package brings the modules directly in it.
fn python_modules(text: &str, root: &Path, own: &Path, top: &Path) -> Vec<PathBuf> {
    let (mut paths, mut listed) = (Vec::new(), BTreeSet::new());
    for statement in text.replace("\\\r\n", " ").replace("\\\n", " ").split(['\n', ';', ':']) {
        let statement = statement.split('#').next().unwrap_or_default().replace(',', " ");
        let mut words = statement.trim_start_matches('\u{FEFF}').split_whitespace();
        let modules = match words.next() {
            Some("from") => words.take(1),
            Some("import") => words.take(usize::MAX),
            _ => continue,
        };
        for module in modules.filter(|it| it.len() <= LONGEST_MODULE) {
            let name = module.trim_start_matches('.');
            let mut place = match module.len() - name.len() {
                0 => top.to_owned(),
                dots => own.join("../".repeat(dots - 1)),
            };
            for part in name.split_terminator('.') {
                place.push(part);
                paths.extend([place.with_extension("py"), place.join("__init__.py")]);
            }
            let Some(place) = inside(&place).filter(|it| listed.insert(it.clone())) else {
                continue;
            };
            let entries = fs::read_dir(root.join(&place)).into_iter().flatten().flatten();
            let files = entries.map(|entry| place.join(entry.file_name()));
            paths.extend(files.filter(|file| file.extension().is_some_and(|it| it == "py")));
        }
    }
    paths
}

/// `path` without dots, unless it leads out of the project or into installed dependencies.
fn inside(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) if name != "node_modules" => plain.push(name),
            Component::ParentDir => plain.pop().then_some(())?,
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_or_repeated_module_adds_few_paths() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("a")).unwrap();
        (0..20).for_each(|it| fs::write(root.path().join(format!("a/{it}.py")), "").unwrap());
        let count =
            |text: String| python_modules(&text, root.path(), "".as_ref(), "".as_ref()).len();
        assert_eq!(count(format!("import {}", "a.".repeat(1000))), 0);
        assert_eq!(count(format!("import {}", "a, ".repeat(100))), 20 + 2 * 100);
    }
}
