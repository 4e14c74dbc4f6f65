//! What an operator writes.

#[allow(dead_code, reason = "borrowed")]
#[path = "../../../vetgate/src/commands/log/when.rs"]
mod period;

use clap::{Args, Command, FromArgMatches};
use serde_json::json;
use vetgate_model::Entry;
use vetgate_model::rule::Rate;
use vetgate_state::{CONFIG_FILE, Declared, Layer, Workspace};
use vetgate_subject::{Candidate, Host, Origin};

use self::period::Period;
use crate::check::{inert, or_inert};
use crate::input::{Folder, text};

pub(super) fn vetgate_toml(bytes: &[u8]) -> Option<()> {
    let folder = Folder::new();
    let variables =
        [("VETGATE_HOME", folder.path("")), ("VETGATE_SYSTEM_DIR", folder.path("none"))];
    let variables = variables.map(|(name, path)| (name.into(), path.into())).into();
    let host = Host { home: None, cwd: "/".into(), variables };
    let load = |content: &[u8]| {
        folder.put(CONFIG_FILE, content);
        Workspace::load(host.clone())
    };
    let workspace = or_inert(load(bytes))?;
    for rule in workspace.rules.iter().map(|it| &it.rule) {
        inert(rule.scope());
        rule.admits(&json!({"amount": 5, "path": "/srv/notes/a", "to": ["a@example.com"]}));
    }
    let Some(first) = workspace.servers.iter().find(|it| it.layer == Layer::User) else {
        return Some(());
    };
    if first.entry.remote.is_some() {
        or_inert(Candidate::new(&first.entry, &Origin::Config, &host));
    }
    // The last entry, written over the first and then afresh, reads back as it was.
    let entry = &workspace.servers.last()?.entry;
    let blank = Declared { entry: Entry::default(), ..first.clone() };
    for old in [first, &blank] {
        let revision = workspace.revision(old, entry).expect("a valid entry can be written");
        let again = load(revision.after.as_bytes()).expect("it reads back");
        assert!(again.named(&old.name).any(|it| it.entry == *entry), "{}", revision.after);
        folder.put(CONFIG_FILE, "");
    }
    Some(())
}

#[cfg(feature = "gateway")]
pub(super) fn gateway_toml(bytes: &[u8]) -> Option<()> {
    let folder = Folder::new();
    let settings = or_inert(vetgate_serve::Settings::read(&folder.put("gateway.toml", bytes)))?;
    assert!(settings.approvals.webhook.is_none() || settings.approvals.webhook_secret.is_some());
    assert!(settings.idle_seconds > 0 && (1..=64).contains(&settings.limits.request_megabytes));
    Some(())
}

/// A date, a length of time or a rate.
pub(super) fn when(bytes: &[u8]) -> Option<()> {
    let text = text(bytes)?;
    if let Ok(rate) = text.parse::<Rate>() {
        assert_eq!(rate.to_string().parse(), Ok(rate));
        return Some(());
    }
    let span = |text: &str| {
        let words = ["log", &format!("--since={text}"), &format!("--until={text}")];
        let matches = Period::augment_args(Command::new("log")).try_get_matches_from(words).ok()?;
        Some(Period::from_arg_matches(&matches).ok()?.bounds())
    };
    let end = span(text)?.into_iter().flatten().last()?;
    assert_eq!(span(&end.to_string()), Some([Some(end); 2]));
    Some(())
}
