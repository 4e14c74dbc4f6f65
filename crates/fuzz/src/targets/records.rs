//! Files that others may have written: signers, signatures, attestations, locks, logs and advisories.

use serde_json::{Map, Value};
use vetgate_advisory::{Database, Listed, Service, findings};
use vetgate_attest::{Attestation, Fault, SecretKey, seal};
use vetgate_model::Ecosystem;
use vetgate_sign::{AllowedSigners, PublicKey, verify};
use vetgate_source::{Lock, dependency_changes, is_later};
use vetgate_state::audit::read_chain;

use crate::check::{inert, or_inert};
use crate::input::{Folder, NOW, halves, parts, text};

pub(super) fn allowed_signers(bytes: &[u8]) -> Option<()> {
    let folder = Folder::new();
    let signers = or_inert(AllowedSigners::read(&folder.put("signers", bytes)))?;
    signers.problems.iter().for_each(inert);
    for entry in &signers.entries {
        inert(&entry.principals);
        inert(entry.key.comment());
        assert_eq!(PublicKey::parse(&entry.key.to_string()).ok().as_ref(), Some(&entry.key));
        assert!(entry.valid_after.zip(entry.valid_before).is_none_or(|(from, to)| from < to));
    }
    signers.entries.first().map(drop)
}

/// A key as `ssh-add -L` prints it, a message, and what `ssh-keygen -Y sign` makes of them.
pub(super) fn ssh_signature(bytes: &[u8]) -> Option<()> {
    let [key, message, armoured] = parts(bytes)?;
    if let Some(key) = or_inert(PublicKey::parse(key)) {
        inert(key.comment());
        assert_eq!(PublicKey::parse(&key.to_string()).ok(), Some(key));
    }
    let signer = or_inert(verify(message.as_bytes(), armoured))?;
    assert!(verify(format!("{message} ").as_bytes(), armoured).is_err());
    let pasted = armoured.replace('\n', " \r\n\r\n  ");
    assert_eq!(verify(message.as_bytes(), &pasted).ok(), Some(signer));
    Some(())
}

/// A record's body. It is sealed here, since no changed record would get past its hash.
pub(super) fn attestation(bytes: &[u8]) -> Option<()> {
    let text = text(bytes)?;
    or_inert(Attestation::parse(text));
    let key = SecretKey::from_bytes(&[7; 32]);
    let body: Map<_, _> = serde_json::from_str(text).ok()?;
    let mut sealed = seal(body, &key, NOW).ok()?;
    let read =
        |record: &Map<String, Value>| Attestation::parse(&Value::from(record.clone()).to_string());
    let record = read(&sealed);
    assert_ne!(record.as_ref().err(), Some(&Fault::Altered));
    let record = or_inert(record)?;
    let public = PublicKey::from_ed25519(key.verifying_key().to_bytes()).expect("a key");
    assert!(record.signer(&[((), public)]).is_ok());
    record.date_faults(NOW).iter().for_each(inert);
    sealed.insert("added later".to_owned(), text.into());
    assert_eq!(read(&sealed).err(), Some(Fault::Altered));
    Some(())
}

pub(super) fn lock(bytes: &[u8]) -> Option<()> {
    let folder = Folder::new();
    let lock = or_inert(Lock::read(&folder.put("lock.json", bytes)))??;
    lock.write(&folder.path("again.json")).expect("it can be written");
    assert_eq!(Lock::read(&folder.path("again.json")).ok().flatten().as_ref(), Some(&lock));
    assert_eq!(dependency_changes(&lock, &lock), []);
    for Listed { name, version, .. } in lock.packages() {
        assert!(!name.split('/').any(|part| part == ".." || part.is_empty()), "{name:?}");
        inert(name + &version);
    }
    lock.build_needs().iter().for_each(|it| inert(&it.package));
    Some(())
}

pub(super) fn audit(bytes: &[u8]) -> Option<()> {
    let folder = Folder::new();
    let read = |content: &[u8]| {
        let mut records = 0;
        let broken = read_chain(&folder.put("log.jsonl", content), |_| records += 1);
        (records, broken.expect("a damaged file is still read"))
    };
    let ((records, broken), lines) = (read(bytes), bytes.split(|it| *it == b'\n').count());
    assert!(records < lines && broken.is_none_or(|line| line <= lines));
    let first = bytes.split_inclusive(|it| *it == b'\n').next().filter(|it| it.ends_with(b"\n"))?;
    assert!(read(&[first, bytes].concat()).1.is_some(), "a repeated line passes");
    (records > 0).then_some(())
}

/// A version, and a record. Both ecosystems are asked about that version of `notes`.
pub(super) fn osv(bytes: &[u8]) -> Option<()> {
    let ((version, record), folder) = (halves(bytes)?, Folder::new());
    let database = Database::new(folder.path("database"));
    or_inert(database.import(&folder.put("record.json", record), NOW))?;
    for ecosystem in [Ecosystem::Npm, Ecosystem::Pypi] {
        let look_up = |version: &str| {
            database.look_up(&[Listed::new(ecosystem, "notes", version)], &Service::Off, NOW)
        };
        let report = look_up(version);
        assert_eq!(findings(&report).len(), report.matches.len());
        for found in &report.matches {
            inert(format!("{} {:?} {}", found.id, found.aliases, found.summary));
            let Some(fixed) = &found.fixed else { continue };
            assert!(!is_later(ecosystem, version, fixed));
            inert(fixed);
        }
    }
    Some(())
}
