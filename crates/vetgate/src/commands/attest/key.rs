//! The key that signs a record.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use vetgate_attest::{SecretKey, key_to_pem};
use vetgate_sign::{PublicKey, Signer};

use crate::context::Context;
use crate::signing::own_key;
use crate::{Answer, console};

#[derive(Args)]
pub(super) struct SigningKey {
    /// Sign with this Ed25519 SSH key, which has no passphrase [default: vetgate's own]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

impl SigningKey {
    pub(super) fn load(&self, context: &Context) -> Result<(SecretKey, PublicKey)> {
        let signer = self.signer(context)?;
        Ok((signer.ed25519()?, signer.public_key().clone()))
    }

    pub(super) fn print(&self, context: &Context) -> Result<Answer> {
        console::print(&pem_of(self.signer(context)?.public_key())?).map(|()| Answer::Yes)
    }

    fn signer(&self, context: &Context) -> Result<Signer> {
        match &self.key {
            Some(path) => Ok(Signer::from_file(path)?),
            None => own_key(context),
        }
    }
}

pub(super) fn pem_of(key: &PublicKey) -> Result<String> {
    key_to_pem(key).ok_or_else(|| anyhow!("{} is not an Ed25519 key", key.fingerprint()))
}
