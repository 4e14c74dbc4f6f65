//! A maintainer's signed record of a review, and its badge. See `docs/attest.md`.
//!
//! A [`Record`] is written in the published AOS attestation format, with vetgate's own facts under
//! one more signed key. [`Attestation`] reads and verifies either kind.

mod archive;
mod badge;
mod canonical;
mod key;
mod record;
mod seal;
mod subject;
mod unpack;
mod verify;

pub use archive::{Format, Packed, archive_digests};
pub use badge::badge;
pub use canonical::python_canonical;
pub use ed25519_dalek::SigningKey as SecretKey;
pub use key::{key_to_pem, read_key};
pub use record::{Check, Coverage, LIFETIME, Record, Summary};
pub use seal::seal;
pub use subject::{ArchiveDigest, Subject};
pub use verify::{Attestation, Fault};
