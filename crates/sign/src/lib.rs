//! Canonical JSON, digests and SSH signatures.
//!
//! [`digest_json`] names a value by its [`canonical_json`]. A [`Signer`] signs, [`verify`] says
//! which key did, and [`AllowedSigners`] says whether that key is trusted.

mod allowed;
mod digest;
mod error;
mod key;
mod lock;
mod openssh;
mod signature;
mod signer;

pub use allowed::{AllowedSigner, AllowedSigners};
pub use digest::{canonical_json, digest_json, digest_list};
pub use error::SignError;
pub use key::PublicKey;
pub use signature::{NAMESPACE, verify};
pub use signer::Signer;
