//! Clients' configs. An input is the file's path on one line, and then its content.

use vetgate_clients::{Config, ConfigFile, Inside, Launch, identify};
use vetgate_rewire::{Change, Passes, Wrapping};

use crate::check::apart;
use crate::input::text;

fn read(bytes: &[u8]) -> Option<(ConfigFile, &str, Config)> {
    let (path, text) = text(bytes)?.split_once('\n')?;
    let file = identify(path.as_ref()).filter(|_| !text.starts_with('\u{FEFF}'))?;
    let config = file.parse(text).ok()?;
    Some((file, text, config))
}

pub(super) fn client_config(bytes: &[u8]) -> Option<()> {
    let (file, text, config) = read(bytes)?;
    let lines = text.matches(['\n', '\r']).count() + 1;
    for entry in &config.entries {
        assert!((1..=lines).contains(&entry.line), "line {}", entry.line);
        entry.gated();
        if let Some(policy) = &config.policy {
            let (name, launch) = (&entry.name, &entry.launch);
            assert!(!policy.denies(name, launch) || !policy.admits(name, launch));
        }
        config.approvals.iter().for_each(|it| drop(it.tools_of(entry)));
    }
    let variables = file.client.variables_in(text);
    assert!(variables.iter().all(|it| text.get(it.range.clone()) == Some(&it.text)));
    apart(text, variables.into_iter().map(|it| it.range));
    config.entries.first().map(drop)
}

pub(super) fn rewire(bytes: &[u8]) -> Option<()> {
    let (file, text, config) = read(bytes)?;
    let entries: Vec<_> = config.entries.into_iter().filter(|it| it.gated().is_none()).collect();
    let passed = vec!["VETGATE_HOME".to_owned()];
    let wrapping =
        Wrapping { program: "/opt/vet gate/vetgate".into(), pins_local_code: false, passed };
    let mut wrapped = Passes::new(&file, text, entries.clone());
    wrapped.apply(|_, _| Ok(Some(Change::Wrap(wrapping.clone()))));

    let outcomes = entries.into_iter().zip(wrapped.outcomes);
    let (before, (after, undos)): (Vec<_>, (Vec<_>, Vec<_>)) =
        outcomes.filter_map(|(entry, outcome)| Some((entry, outcome.ok()?))).unzip();
    assert_eq!(before.is_empty(), wrapped.text == text);
    for (before, after) in before.iter().zip(&after) {
        match (&before.launch, after.gated().expect("it is wrapped").inside) {
            (Launch::Stdio(stdio), inside) => assert_eq!(inside, Inside::Command(stdio.words())),
            (_, inside) => assert!(matches!(inside, Inside::Url(_))),
        }
        assert_eq!((&before.name, before.disabled), (&after.name, after.disabled));
    }

    let unwrapped = |has_undo: bool| {
        let mut passes = Passes::new(&file, &wrapped.text, after.clone());
        let undo = |at: usize| undos.get(at).cloned().flatten().filter(|_| has_undo);
        passes.apply(|at, _| Ok(Some(Change::Unwrap(undo(at)))));
        passes
    };
    file.parse(&unwrapped(false).text).expect("it stays readable");
    let restored = unwrapped(true);
    assert!(restored.outcomes.iter().all(Result::is_ok), "stuck: {}", wrapped.text);
    // An undo is not kept if it would hold a secret, or what looks like its own marks.
    if vetgate_secrets::Redactor::default().redact(text) == text && !text.contains(['\0', '\u{1}'])
    {
        assert_eq!(restored.text, text);
    }
    for (before, (after, _)) in before.iter().zip(restored.outcomes.iter().flatten()) {
        if let (Launch::Remote(before), Launch::Remote(after)) = (&before.launch, &after.launch) {
            assert!(before.url == after.url && before.headers.len() == after.headers.len());
        }
    }
    before.first().map(drop)
}
