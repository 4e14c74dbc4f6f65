//! A stored login: one file for each server URL and client settings.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use vetgate_files::{Access, FileError, list_folder, read_versioned, to_pretty_json, write_atomic};
use vetgate_net::Address;

use crate::keyring::Item;
use crate::lock::Lock;
use crate::scopes::{self, Scopes};
use crate::seal::Key;
use crate::token::{Account, Tokens};
use crate::web::{REQUEST_TIME, normalised};
use crate::{ClientSettings, OauthError};

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 8 << 20;

/// What may be shown of a login.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// The server's URL, with slots in place of its secrets.
    pub server: String,
    pub issuer: String,
    /// Those that were granted.
    pub scopes: Vec<String>,
    pub signed_in_at: Timestamp,
    pub keeping: Keeping,
    /// The issuer has refused to renew it.
    pub ended: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case")]
pub enum Keeping {
    /// Encrypted, under a key in this item of the system keyring.
    Keyring { item: String },
    /// In a file that only its owner can read, because of `reason`.
    File { reason: String },
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    /// The server's origin, which bounds where the account's endpoints may be.
    pub origin: String,
    pub account: Account,
    pub tokens: Tokens,
    /// What the client asks for in its own name, if no person signed in.
    pub client_scopes: Option<Scopes>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Secrets {
    Plain(Box<Session>),
    Sealed(String),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    pub login: Option<Summary>,
    /// The scopes of the last login, and those that the server has asked for since.
    pub asked: Scopes,
    /// From the server's last refusal.
    pub resource_metadata: Option<String>,
    secrets: Option<Secrets>,
}

/// The place of one record.
pub(crate) struct Shelf {
    pub path: PathBuf,
}

/// What the names of a server's records start with.
pub(crate) fn prefix_of(server: &Address) -> String {
    short_digest(&normalised(&server.in_full()).as_ref().unwrap_or(server).in_full())
}

fn short_digest(text: &str) -> String {
    hex::encode(Sha256::digest(text)).chars().take(32).collect()
}

impl Shelf {
    /// Entries with other scopes or another client never share a token.
    pub(crate) fn of(folder: &Path, server: &Address, settings: &ClientSettings) -> Self {
        let ClientSettings { client_id, client_secret_variable, client_metadata_url, .. } =
            settings;
        let ceiling = scopes::split(&settings.scopes);
        let client =
            serde_json::json!([ceiling, client_id, client_secret_variable, client_metadata_url]);
        let name = format!("{}-{}.json", prefix_of(server), short_digest(&client.to_string()));
        Self { path: folder.join(name) }
    }

    /// Those of `server`, whatever their settings, or with `None` of every server.
    pub(crate) fn all(folder: &Path, server: Option<&Address>) -> Result<Vec<Self>, OauthError> {
        Self::found_by(".json", folder, server)
    }

    /// As [`Self::all`], with those whose first write was cut short, which only their locks name.
    pub(crate) fn ever_written(
        folder: &Path,
        server: Option<&Address>,
    ) -> Result<Vec<Self>, OauthError> {
        let mut shelves = Self::found_by(".lock", folder, server)?;
        shelves.retain(|shelf| !shelf.path.exists());
        shelves.extend(Self::all(folder, server)?);
        Ok(shelves)
    }

    fn found_by(
        suffix: &str,
        folder: &Path,
        server: Option<&Address>,
    ) -> Result<Vec<Self>, OauthError> {
        let (prefix, files) =
            (server.map(prefix_of).unwrap_or_default(), list_folder(folder, suffix)?);
        let shelves = files.into_iter().map(|file| Self { path: file.with_extension("json") });
        Ok(shelves.filter(|shelf| shelf.name().starts_with(&prefix)).collect())
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Hold it from reading a record to writing it.
    pub(crate) fn lock(&self) -> Result<Lock, OauthError> {
        Lock::acquire(&self.path.with_extension("lock"), REQUEST_TIME * 2)?.ok_or(OauthError::Busy)
    }

    pub(crate) fn bytes(&self) -> Result<Option<Vec<u8>>, OauthError> {
        Ok(vetgate_files::read_bytes(&self.path, MOST_BYTES)?)
    }

    pub(crate) fn read(&self) -> Result<Record, OauthError> {
        match read_versioned(&self.path, VERSION) {
            // The parser's words could quote a token.
            Err(FileError::Malformed { .. }) => Err(self.damaged()),
            other => Ok(other?.unwrap_or_default()),
        }
    }

    /// For a new login, which replaces a damaged record.
    pub(crate) fn read_or_replace(&self) -> Result<Record, OauthError> {
        self.read().or_else(|error| {
            if error == self.damaged() { Ok(Record::default()) } else { Err(error) }
        })
    }

    pub(crate) fn write(&self, record: &Record) -> Result<(), OauthError> {
        let text = to_pretty_json(&self.path, &Record { version: VERSION, ..record.clone() })?;
        Ok(write_atomic(&self.path, text.as_bytes(), Access::Private)?)
    }

    /// `key` keeps the record's key between calls, so that the keyring is asked once.
    pub(crate) fn open(
        &self,
        record: &Record,
        key: &mut Option<Key>,
    ) -> Result<Option<Session>, OauthError> {
        key.take_if(|key| Some(key.name.as_str()) != record.key_name());
        let sealed = match &record.secrets {
            None => return Ok(None),
            Some(Secrets::Plain(session)) => return Ok(Some(Session::clone(session))),
            Some(Secrets::Sealed(sealed)) => sealed,
        };
        if key.is_none() {
            let item = self.item(record).ok_or_else(|| self.damaged())?;
            *key = Some(Key::fetch(&item).map_err(OauthError::Keyring)?);
        }
        let plain = key.as_ref().and_then(|key| key.open(self.name(), sealed));
        plain
            .and_then(|plain| serde_json::from_slice(&plain).ok())
            .map(Some)
            .ok_or_else(|| self.damaged())
    }

    pub(crate) fn write_with(
        &self,
        record: &mut Record,
        session: &Session,
        key: Option<&Key>,
    ) -> Result<(), OauthError> {
        record.secrets = Some(match key {
            None => Secrets::Plain(Box::new(session.clone())),
            Some(key) => {
                let sealed =
                    serde_json::to_vec(session).ok().and_then(|it| key.seal(self.name(), it));
                Secrets::Sealed(sealed.ok_or_else(|| self.damaged())?)
            }
        });
        self.write(record)
    }

    pub(crate) fn item<'a>(&'a self, record: &'a Record) -> Option<Item<'a>> {
        record.key_name().map(|name| Item { name, folder: self.folder() })
    }

    fn damaged(&self) -> OauthError {
        OauthError::Storage(format!(
            "{} is damaged; run `vetgate login` again",
            self.path.display()
        ))
    }
}

impl Record {
    fn key_name(&self) -> Option<&str> {
        match &self.login.as_ref()?.keeping {
            Keeping::Keyring { item } => Some(item),
            Keeping::File { .. } => None,
        }
    }

    /// Drops the tokens, and keeps what the next login builds on.
    pub(crate) fn end(&mut self) {
        self.secrets = None;
        self.login.iter_mut().for_each(|login| login.ended = true);
    }
}

/// Every login in `folder`, or why it cannot be read. The keyring is not asked.
pub fn list(folder: &Path) -> Result<Vec<Result<Summary, OauthError>>, OauthError> {
    let records = Shelf::all(folder, None)?.into_iter().map(|shelf| shelf.read());
    Ok(records.filter_map(|record| record.map(|record| record.login).transpose()).collect())
}
