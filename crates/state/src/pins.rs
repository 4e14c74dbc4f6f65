//! What the user has consented to run, and changes that wait for their consent.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vetgate_files::{
    Access, check_version, list_folder, read_versioned, remove_file, to_pretty_json, write_atomic,
};
use vetgate_model::{Change, Digest, Greeting, Subject};
use vetgate_subject::Candidate;

use crate::clock::{after, is_ahead};
use crate::places::{launch_stem, short_key};
use crate::{Places, StateError};

pub const PIN_VERSION: u32 = 1;
const CHANGES_VERSION: u32 = 1;
/// A folder among the pins, which a gate never reads.
const EARLIER: &str = "earlier";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pin {
    pub version: u32,
    /// The versions that the launch line asked for. Each wording has its own pin.
    pub asked: String,
    pub at: Timestamp,
    /// Findings that the user accepted as false alarms.
    pub cleared: Vec<Digest>,
    pub greeting: Greeting,
    pub subject: Subject,
}

#[derive(Serialize, Deserialize)]
struct Withheld {
    version: u32,
    /// The surface that `changes` are relative to.
    surface: Digest,
    changes: Vec<Change>,
}

impl Places {
    fn pin_folder(&self, candidate: &Candidate) -> PathBuf {
        self.state.join("pins").join(launch_stem(candidate))
    }

    /// The pins of this server and launch, newest first. One from the future counts as the oldest,
    /// or it would be consent to every start until then.
    pub fn pins(&self, candidate: &Candidate) -> Result<Vec<Pin>, StateError> {
        let (mut pins, now) = (read_pins(&self.pin_folder(candidate))?, Timestamp::now());
        let misdated = pins.iter_mut().filter(|pin| is_ahead(pin.at, now));
        misdated.for_each(|pin| pin.at = Timestamp::UNIX_EPOCH);
        pins.sort_by_key(|pin| std::cmp::Reverse(pin.at));
        Ok(pins)
    }

    /// The newest pin of this server under any launch, to show what differs.
    pub fn newest_pin_of_server(&self, candidate: &Candidate) -> Option<Pin> {
        let start = candidate.server.slug() + "-";
        let folders = list_folder(&self.state.join("pins"), "").ok()?.into_iter().filter(|path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&start))
        });
        let pins = folders.filter_map(|folder| read_pins(&folder).ok()).flatten();
        pins.filter(|pin| pin.subject.server == candidate.server).max_by_key(|pin| pin.at)
    }

    /// The newest pin of each server and launch. One that cannot be read is left out.
    pub fn all_pins(&self) -> Result<Vec<Pin>, StateError> {
        let folders = list_folder(&self.state.join("pins"), "")?.into_iter();
        Ok(folders.filter_map(|folder| read_pins(&folder).ok()?.into_iter().next()).collect())
    }

    /// The pins of packages that later pins replaced. Each is dated by that, and the last is first.
    pub fn earlier_pins(&self, candidate: &Candidate) -> Result<Vec<Pin>, StateError> {
        read_pins(&self.pin_folder(candidate).join(EARLIER))
    }

    /// A pin of other packages that this one replaces is kept, to roll back to.
    pub fn write_pin(&self, candidate: &Candidate, pin: &Pin) -> Result<(), StateError> {
        let _lock = self.lock("pins")?;
        let replaced = read_versioned::<Pin>(&self.pin_path(candidate, &pin.asked), PIN_VERSION);
        if let Some(old) =
            replaced.ok().flatten().filter(|it| it.subject.artifact.version().is_some())
            && old.subject.artifact.digest != pin.subject.artifact.digest
        {
            self.keep_earlier_pin(candidate, &old)?;
        }
        self.restore_pin(candidate, pin)
    }

    pub fn keep_earlier_pin(&self, candidate: &Candidate, pin: &Pin) -> Result<(), StateError> {
        let last = self.earlier_pins(candidate).unwrap_or_default().first().map(|it| it.at);
        let at = after(last, Timestamp::now());
        write(&self.earlier_path(candidate, pin), &Pin { at, ..pin.clone() })
    }

    /// As [`Self::write_pin`], but what it replaces is not kept: a second rollback goes further back.
    pub fn restore_pin(&self, candidate: &Candidate, pin: &Pin) -> Result<(), StateError> {
        self.restore_pin_with(candidate, pin, || Ok(()))
    }

    /// `follow` makes the entry mean the pin. Until it has, the rollback can be made again.
    pub fn restore_pin_with<E: From<StateError>>(
        &self,
        candidate: &Candidate,
        pin: &Pin,
        follow: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        write(&self.pin_path(candidate, &pin.asked), pin)?;
        follow()?;
        remove_file(&self.earlier_path(candidate, pin)).map_err(StateError::from)?;
        Ok(self.announce_change()?)
    }

    /// Removes the pin for exactly what `candidate` asks for, and those that it replaced.
    pub fn remove_pin(&self, candidate: &Candidate) -> Result<bool, StateError> {
        let (asked, earlier) = (candidate.asked(), self.earlier_pins(candidate));
        for pin in earlier.unwrap_or_default().iter().filter(|pin| pin.asked == asked) {
            remove_file(&self.earlier_path(candidate, pin))?;
        }
        Ok(remove_file(&self.pin_path(candidate, &asked))?)
    }

    fn pin_path(&self, candidate: &Candidate, asked: &str) -> PathBuf {
        self.pin_folder(candidate).join(short_key(&json!(asked)) + ".json")
    }

    fn earlier_path(&self, candidate: &Candidate, pin: &Pin) -> PathBuf {
        let name = short_key(&json!(pin.subject.artifact.digest)) + ".json";
        self.pin_folder(candidate).join(EARLIER).join(name)
    }

    fn withheld_path(&self, candidate: &Candidate) -> PathBuf {
        self.state.join("withheld").join(launch_stem(candidate) + ".json")
    }

    /// What a running server listed that differs from `surface`, as a gate last saw it.
    pub fn withheld(
        &self,
        candidate: &Candidate,
        surface: &Digest,
    ) -> Result<Vec<Change>, StateError> {
        let stored = read_versioned::<Withheld>(&self.withheld_path(candidate), CHANGES_VERSION)?;
        Ok(stored.filter(|it| it.surface == *surface).map(|it| it.changes).unwrap_or_default())
    }

    pub fn write_withheld(
        &self,
        candidate: &Candidate,
        surface: &Digest,
        changes: Vec<Change>,
    ) -> Result<(), StateError> {
        let path = self.withheld_path(candidate);
        check_version(&path, CHANGES_VERSION)?;
        if changes.is_empty() {
            return Ok(remove_file(&path).map(drop)?);
        }
        write(&path, &Withheld { version: CHANGES_VERSION, surface: surface.clone(), changes })
    }
}

fn write(path: &Path, value: &impl Serialize) -> Result<(), StateError> {
    Ok(write_atomic(path, to_pretty_json(path, value)?.as_bytes(), Access::Private)?)
}

fn read_pins(folder: &Path) -> Result<Vec<Pin>, StateError> {
    let mut pins: Vec<Pin> = Vec::new();
    for path in list_folder(folder, ".json")? {
        pins.extend(read_versioned(&path, PIN_VERSION)?);
    }
    pins.sort_by_key(|pin| std::cmp::Reverse(pin.at));
    Ok(pins)
}
