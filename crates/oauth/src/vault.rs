//! Secrets that were taken out of a client's config. They are kept as logins are.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vetgate_files::{
    Access, check_version, create_folder, read_versioned, to_pretty_json, write_atomic,
};

use crate::Keeping;
use crate::keyring::Item;
use crate::seal::Key;

const VERSION: u32 = 1;
/// What stands in a config for a kept secret starts with this.
const MARK: &str = "vetgate-keyring:";
const ID_BYTES: usize = 16;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    keeping: Keeping,
    value: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vault {
    folder: PathBuf,
}

impl Vault {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    /// A text to stand for a secret. No one can guess it, so a cloned project cannot ask for one.
    pub fn new_reference() -> Result<String, String> {
        let mut id = [0; ID_BYTES];
        aws_lc_rs::rand::fill(&mut id).map_err(|_| "the system gave no random bytes")?;
        Ok(format!("{MARK}{}", hex::encode(id)))
    }

    /// The reference for a secret that is kept by name. Such secrets need a vault of their own.
    pub fn reference_for(name: &str) -> String {
        let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, name.as_bytes());
        format!("{MARK}{}", hex::encode(digest.as_ref().get(..ID_BYTES).unwrap_or_default()))
    }

    pub fn is_reference(text: &str) -> bool {
        id_of(text).is_some()
    }

    pub fn keep(&self, reference: &str, secret: &str) -> Result<Keeping, String> {
        let path = self.path_of(reference)?;
        check_version(&path, VERSION).map_err(|error| error.to_string())?;
        create_folder(&self.folder, Access::Private).map_err(|error| error.to_string())?;
        let (keeping, value) = match Key::create(&self.folder) {
            Ok(key) => {
                let sealed = key.seal(reference, secret.into()).ok_or("it cannot be encrypted")?;
                (Keeping::Keyring { item: key.name }, sealed)
            }
            Err(reason) => (Keeping::File { reason }, secret.to_owned()),
        };
        let stored = Stored { version: VERSION, keeping, value };
        to_pretty_json(&path, &stored)
            .and_then(|text| write_atomic(&path, text.as_bytes(), Access::Private))
            .map_err(|error| error.to_string())?;
        Ok(stored.keeping)
    }

    pub fn fetch(&self, reference: &str) -> Result<String, String> {
        let Stored { keeping, value, .. } = self.read(reference)?;
        let Keeping::Keyring { item } = keeping else { return Ok(value) };
        let key = Key::fetch(&Item { name: &item, folder: &self.folder })
            .map_err(|problem| format!("the keyring does not give its key: {problem}"))?;
        let plain = key.open(reference, &value).and_then(|bytes| String::from_utf8(bytes).ok());
        plain.ok_or_else(|| "its file is damaged".to_owned())
    }

    pub fn forget(&self, reference: &str) -> Result<(), String> {
        let (path, stored) = (self.path_of(reference)?, self.read(reference));
        // Where there is no file, a write that was cut short may hold the secret all the same.
        if stored.is_ok() || !path.exists() {
            vetgate_files::remove_file(&path).map_err(|it| it.to_string())?;
        }
        match stored?.keeping {
            Keeping::Keyring { item } => Item { name: &item, folder: &self.folder }.remove(),
            Keeping::File { .. } => Ok(()),
        }
    }

    fn read(&self, reference: &str) -> Result<Stored, String> {
        let stored = read_versioned(&self.path_of(reference)?, VERSION);
        let absent = || format!("it is not in {}", self.folder.display());
        stored.map_err(|error| error.to_string())?.ok_or_else(absent)
    }

    fn path_of(&self, reference: &str) -> Result<PathBuf, String> {
        let id = id_of(reference).ok_or("that is not the name of a kept secret")?;
        Ok(self.folder.join(format!("{id}.json")))
    }
}

fn id_of(text: &str) -> Option<&str> {
    let is_id = |id: &&str| id.len() == 2 * ID_BYTES && id.bytes().all(|it| it.is_ascii_hexdigit());
    text.strip_prefix(MARK).filter(is_id)
}
