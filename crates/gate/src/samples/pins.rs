//! A package and its pin. `tests/decisions` reads this file too.

use jiff::Timestamp;
use serde_json::{Value, json};
use vetgate_model::{
    Artifact, ArtifactKind, Digest, Ecosystem, Entry, Greeting, ItemKey, ItemKind, LockedPackage,
};
use vetgate_state::{PIN_VERSION, Pin};
use vetgate_subject::{Candidate, Host, Origin, subject_of};
use vetgate_surface::{from_items, plain_item};

pub(crate) fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

/// The server of `npx LINE`.
pub(crate) fn candidate(line: &str) -> Candidate {
    let command = ["npx"].into_iter().chain(line.split(' ')).map(str::to_owned).collect();
    let entry = Entry { command, ..Entry::default() };
    Candidate::new(&entry, &Origin::Config, &Host::default()).unwrap()
}

/// Version `MAJOR.0.0` of the package `demo`.
pub(crate) fn release(major: u8) -> Artifact {
    let digest = Digest::from_sha256([major; 32]);
    let root = LockedPackage { name: "demo".into(), version: format!("{major}.0.0"), tag: None };
    let kind = ArtifactKind::Packages {
        ecosystem: Ecosystem::Npm,
        lock: digest.clone(),
        roots: vec![root],
        package_count: 1,
        builds: Vec::new(),
    };
    Artifact { digest, kind }
}

pub(crate) fn pin(line: &str, major: u8, tools: &[Value]) -> Pin {
    let key = |tool: &Value| ItemKey::new(ItemKind::Tool, tool["name"].as_str().unwrap());
    let surface = from_items(tools.iter().map(|it| plain_item(key(it), it.clone())).collect());
    let (candidate, capabilities) = (candidate(line), json!({ "tools": {} }));
    Pin {
        version: PIN_VERSION,
        asked: candidate.asked(),
        at: at(0),
        cleared: Vec::new(),
        greeting: Greeting {
            protocol_version: "2025-11-25".into(),
            capabilities,
            ..Greeting::default()
        },
        subject: subject_of(&candidate, release(major), surface),
    }
}
