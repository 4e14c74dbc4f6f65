//! A JSON file with a detached SSH signature beside it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use vetgate_files::{Access, FileError, parse_versioned, read_text, to_pretty_json, write_atomic};
use vetgate_model::{Outcome, SHEET_VERSION, Sheet};
use vetgate_sign::{PublicKey, Signer};

use crate::{StateError, Trust};

const SIZE_LIMIT: u64 = 128 << 20;
const SIGNATURE_LIMIT: u64 = 64 << 10;
const NEW_SIGNATURE: &str = "sig.new";

/// Content that a trusted key signed. Only a passed check makes one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signed<T> {
    pub content: T,
    pub path: PathBuf,
    /// The signer's name in the list that trusts the key.
    pub signer: String,
    pub key: PublicKey,
}

/// Why a file counts for nothing. Each completes "the file …".
#[derive(Clone, Debug, thiserror::Error)]
pub enum Distrust {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("has no signature beside it")]
    Unsigned,
    #[error("does not match its signature: it was edited after it was signed")]
    Edited,
    #[error(
        "is signed by {fingerprint}, which is not a trusted signer. If its owner confirms that fingerprint: vetgate signers add NAME '{0}'",
        fingerprint = .0.fingerprint()
    )]
    Untrusted(Box<PublicKey>),
    #[error(
        "is signed by {}, which is not a trusted signer: it is listed only in {}, and {why}",
        key.fingerprint(),
        list.display()
    )]
    ListedInVain { key: Box<PublicKey>, list: PathBuf, why: &'static str },
}

pub(crate) fn write_signed<T: Serialize>(
    path: &Path,
    content: &T,
    signer: &Signer,
) -> Result<(), StateError> {
    let text = to_pretty_json(path, content)?;
    write_pair(path, &text, &signer.sign(text.as_bytes())?)
}

/// At every moment, one of the two signature files matches the content.
pub fn write_pair(path: &Path, text: &str, armoured: &str) -> Result<(), StateError> {
    finish_pair(path)?;
    write_atomic(&path.with_added_extension(NEW_SIGNATURE), armoured.as_bytes(), Access::Shared)?;
    write_atomic(path, text.as_bytes(), Access::Shared)?;
    put_signature_in_place(path)
}

/// Completes a [`write_pair`] that was cut short once its content was written.
pub(crate) fn finish_pair(path: &Path) -> Result<(), StateError> {
    let read = |path: &Path, limit| read_text(path, limit).ok().flatten();
    let is_due =
        read(&path.with_added_extension(NEW_SIGNATURE), SIGNATURE_LIMIT).is_some_and(|signature| {
            let text = read(path, SIZE_LIMIT);
            text.is_some_and(|text| vetgate_sign::verify(text.as_bytes(), &signature).is_ok())
        });
    if is_due { put_signature_in_place(path) } else { Ok(()) }
}

fn put_signature_in_place(path: &Path) -> Result<(), StateError> {
    let signature = path.with_added_extension("sig");
    let moved = vetgate_files::rename(&path.with_added_extension(NEW_SIGNATURE), &signature);
    Ok(moved.map_err(FileError::during("write", &signature))?)
}

/// A trusted file that cannot be understood is an error, not ignored: it may forbid something.
pub(crate) fn read_signed<T: DeserializeOwned>(
    path: &Path,
    version: u32,
    trust: &Trust,
) -> Result<Result<Signed<T>, Distrust>, StateError> {
    match verified_text(path) {
        Ok((text, key)) => parse_if_trusted(path, &text, key, version, trust),
        Err(distrust) => Ok(Err(distrust)),
    }
}

/// `key` is the one whose signature over `text` was verified.
pub(crate) fn parse_if_trusted<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    key: PublicKey,
    version: u32,
    trust: &Trust,
) -> Result<Result<Signed<T>, Distrust>, StateError> {
    let Some(signer) = trust.name_of(&key).map(str::to_owned) else {
        let key = Box::new(key);
        return Ok(Err(match trust.listed_in_vain(&key) {
            Some((list, why)) => Distrust::ListedInVain { key, list: list.to_owned(), why },
            None => Distrust::Untrusted(key),
        }));
    };
    let content = parse_versioned(path, text, version)?;
    Ok(Ok(Signed { content, path: path.to_owned(), signer, key }))
}

/// The text is checked as vetgate wrote it, so a checkout with CRLF endings still verifies.
fn verified_text(path: &Path) -> Result<(String, PublicKey), Distrust> {
    let read = |path: &Path, limit| {
        read_text(path, limit).map_err(|error| Distrust::Unreadable(error.to_string()))
    };
    let text = read(path, SIZE_LIMIT)?.ok_or(Distrust::Unreadable("no such file".into()))?;
    let mut distrust = Distrust::Unsigned;
    for ending in ["sig", NEW_SIGNATURE] {
        let Some(signature) = read(&path.with_added_extension(ending), SIGNATURE_LIMIT)? else {
            continue;
        };
        match vetgate_sign::verify(text.as_bytes(), &signature) {
            Ok(key) => return Ok((text, key)),
            Err(_) => distrust = Distrust::Edited,
        }
    }
    Err(distrust)
}

/// Reads a sheet, and checks that its verdict follows from its steps.
pub fn read_sheet(
    path: &Path,
    trust: &Trust,
) -> Result<Result<Signed<Sheet>, Distrust>, StateError> {
    let signed = read_signed::<Sheet>(path, SHEET_VERSION, trust)?;
    signed.iter().try_for_each(check_verdict)?;
    Ok(signed)
}

pub(crate) fn check_verdict(signed: &Signed<Sheet>) -> Result<(), StateError> {
    let Signed { content: sheet, path, .. } = signed;
    if sheet.outcome != Outcome::of(&sheet.steps) || sheet.sign_off.is_none() {
        let problem =
            "its verdict or sign-off does not follow from its steps; review and sign it again";
        return Err(FileError::malformed(path, problem).into());
    }
    Ok(())
}
