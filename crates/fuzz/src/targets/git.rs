//! What git prints of a user's settings, and of a commit to import from.

#[allow(dead_code, reason = "borrowed")]
#[path = "../../../confine/src/git.rs"]
mod lent;
#[path = "../../../vetgate/src/commands/import/listing.rs"]
mod listing;

use vetgate_state::imports::Bundle;

use crate::check::or_inert;
use crate::input::{parts, text};

/// The user's name, address and ignore list.
pub(super) fn git_config(bytes: &[u8]) -> Option<()> {
    // It may not panic on what git would never print.
    lent::settings_in(text(bytes)?);
    let [name, email, ignored] = parts(bytes).filter(|_| !bytes.contains(&0))?;
    let listed = format!("user.name\n{name}\0core.excludesfile\n{ignored}\0user.email\n{email}\0");
    let (config, list) = lent::settings_in(&listed);
    assert_eq!(list.as_deref(), Some(ignored));
    let lines = <[&str; 5]>::try_from(Vec::from_iter(config.split('\n')));
    let [one, first, two, second, _] = lines.expect("two lines for each setting");
    assert_eq!([one, two], ["[user]"; 2]);
    assert_eq!(first.strip_prefix("\tname = ").and_then(as_git_reads).as_deref(), Some(name));
    assert_eq!(second.strip_prefix("\temail = ").and_then(as_git_reads).as_deref(), Some(email));
    Some(())
}

/// A value, by the syntax in git-config(1).
fn as_git_reads(written: &str) -> Option<String> {
    let (mut value, mut is_quoted, mut chars) = (String::new(), false, written.trim().chars());
    while let Some(c) = chars.next() {
        match (c, is_quoted) {
            ('"', _) => is_quoted = !is_quoted,
            ('#' | ';', false) => break,
            ('\t' | '\r', false) => value.push(' '),
            ('\\', _) => value.push(match chars.next()? {
                'n' => '\n',
                escaped @ ('"' | '\\') => escaped,
                _ => return None,
            }),
            _ => value.push(c),
        }
    }
    (!is_quoted).then_some(value)
}

/// A commit's entries. Each is its mode, its path and its content, with `|` for a line break.
pub(super) fn import_listing(bytes: &[u8]) -> Option<()> {
    let text = text(bytes)?;
    // It may not panic on what git would never print.
    or_inert(listing::files_in(&text.replace('\n', "\0"), |_| Ok(bytes.to_vec())));
    let entry = |line| <[&str; 3]>::try_from(Vec::from_iter(str::splitn(line, 3, ' '))).ok();
    let entries: Vec<_> = text.lines().map(entry).collect::<Option<_>>()?;
    let mut listed = String::new();
    for (id, [mode, path, content]) in entries.iter().enumerate() {
        let (kind, size) = match *mode {
            _ if path.contains('\0') => return None,
            "100644" | "100755" | "120000" => ("blob", content.len().to_string()),
            "040000" => ("tree", "-".to_owned()),
            "160000" => ("commit", "-".to_owned()),
            _ => return None,
        };
        listed += &format!("{mode} {kind} {id:040} {size:>7}\t{path}\0");
    }
    let object = |id: &str| {
        let entry = id.parse::<usize>().ok().and_then(|id| entries.get(id));
        let [.., content] = entry.expect("it was listed");
        format!("blob\n{}\n", content.replace('|', "\n"))
    };
    let contents_of = |ids: &str| Ok(String::from_iter(ids.lines().map(object)).into_bytes());
    let mut files = or_inert(listing::files_in(&listed, contents_of))?;
    for [mode, path, content] in entries.iter().filter(|[_, path, _]| Bundle::is_wanted(path)) {
        let expected = mode.starts_with("100").then(|| content.replace('|', "\n").into_bytes());
        assert_eq!(files.remove(*path).map(Result::ok), Some(expected), "{path}");
    }
    assert!(files.is_empty());
    Some(())
}
