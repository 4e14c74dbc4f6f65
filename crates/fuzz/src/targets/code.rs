//! What a piece of code would do. `None` means that it was not understood.

use vetgate_capability::{Code, Own, analyse};
use vetgate_effect::{
    Effect, of_argv, of_cypher, of_graphql, of_http_method, of_redis, of_shell, of_sql,
};

use crate::check::inert;
use crate::input::{Folder, text, words};

fn sound(effect: Effect) -> Option<()> {
    inert(&effect.reason);
    assert!(effect.understood || effect.destructive, "{effect:?}");
    effect.understood.then_some(())
}

/// No text makes the destructive statement before it harmless.
fn judged(bytes: &[u8], judge: impl Fn(&str) -> Effect, destructive: &str) -> Option<()> {
    let text = text(bytes)?;
    assert!(judge(&format!("{destructive}\n{text}")).destructive);
    sound(judge(text))
}

pub(super) fn sql(bytes: &[u8]) -> Option<()> {
    judged(bytes, of_sql, "DROP TABLE orders;")
}

pub(super) fn shell(bytes: &[u8]) -> Option<()> {
    sound(of_argv(&words(text(bytes)?)));
    judged(bytes, of_shell, "rm -rf /srv/data;")
}

pub(super) fn cypher(bytes: &[u8]) -> Option<()> {
    judged(bytes, of_cypher, "MATCH (n) DETACH DELETE n;")
}

pub(super) fn graphql(bytes: &[u8]) -> Option<()> {
    let field = |name: &str| of_http_method(if name == "wipe" { "DELETE" } else { "GET" });
    judged(bytes, |text| of_graphql(text, &field), "mutation First { wipe }")
}

pub(super) fn redis(bytes: &[u8]) -> Option<()> {
    let text = text(bytes)?;
    let effect = of_redis(&words(text));
    assert_eq!(of_redis(&words(&text.to_ascii_lowercase())).destructive, effect.destructive);
    sound(effect)
}

pub(super) fn javascript(bytes: &[u8]) -> Option<()> {
    let name = if bytes.starts_with(b"//ts") { "server.ts" } else { "server.js" };
    capabilities(bytes, name, "require('child_process').execSync('id');\n")
}

pub(super) fn python(bytes: &[u8]) -> Option<()> {
    capabilities(bytes, "server.py", "__import__('subprocess').run('id')\n")
}

/// Code that starts with `telling` is never reported as able to do nothing.
fn capabilities(bytes: &[u8], name: &str, telling: &str) -> Option<()> {
    let folder = Folder::new();
    let source = [telling.as_bytes(), bytes].concat();
    let entries = vec![folder.put(name, &source)];
    let report = analyse(&Code { root: folder.path(""), own: Own::Project, entries });
    let is_shadowed = String::from_utf8_lossy(bytes).contains(telling.split('(').next()?);
    assert!(!report.uses.is_empty() || !report.unreadable.is_empty() || is_shadowed);
    for found in &report.uses {
        assert!((1..=source.len()).contains(&(found.line as usize)));
        inert(&found.what);
    }
    report.unreadable.is_empty().then_some(())
}
