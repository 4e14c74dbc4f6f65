use std::path::{Path, PathBuf};
use std::{fmt, path};

use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};
use vetgate_files::{Access, FileError, read_text, write_atomic};

use crate::error::quoted;
use crate::lock::lock_for;
use crate::signature::tidy_armour;
use crate::{NAMESPACE, PublicKey, SignError, openssh, verify};

const LARGEST_KEY_FILE: u64 = 64 * 1024;

/// A key that can sign.
pub struct Signer {
    key: PublicKey,
    secret: Secret,
}

/// Where the private half is.
enum Secret {
    Loaded(Box<PrivateKey>),
    /// Behind a passphrase or on hardware. vetgate never sees it.
    GuardedFile(PathBuf),
    Agent,
}

impl Signer {
    /// vetgate's own key at `path`, and whether this call created it.
    pub fn own(path: &Path, comment: &str) -> Result<(Self, bool), SignError> {
        // Only creating takes the lock, so that a key in a read-only folder still loads.
        let is_missing = || path.symlink_metadata().is_err();
        if is_missing() {
            let _lock = lock_for(path)?;
            if is_missing() {
                create_key(path, comment)?;
                return Ok((Self::from_file(path)?, true));
            }
        }
        Ok((Self::from_file(path)?, false))
    }

    /// A private key, or a `.pub` file whose key is in the agent.
    pub fn from_file(path: &Path) -> Result<Self, SignError> {
        let Some(text) = read_text(path, LARGEST_KEY_FILE)? else {
            return Err(SignError::key_file(path, "no such file; give the path of an SSH key"));
        };
        let signer = if text.contains("PRIVATE KEY-----") {
            Self::from_private_key(path, &text)
        } else {
            PublicKey::parse(&text).and_then(|key| Self::from_agent(Some(&key.fingerprint())))
        };
        signer.map_err(|error| match error {
            SignError::KeyFile { .. } | SignError::File(_) => error,
            SignError::NotAPublicKey => SignError::key_file(
                path,
                "not an SSH key; give a file that `ssh-keygen -t ed25519` made",
            ),
            other => SignError::key_file(path, other),
        })
    }

    fn from_private_key(path: &Path, text: &str) -> Result<Self, SignError> {
        if text.contains("BEGIN RSA PRIVATE KEY") {
            return Err(SignError::unsupported_key("RSA"));
        }
        let private = PrivateKey::from_openssh(tidy_armour(text)).map_err(|_| {
            let problem = "not a private key in OpenSSH's format; convert it with `ssh-keygen -p`";
            SignError::key_file(path, problem)
        })?;
        let key =
            PublicKey::new(private.public_key().key_data(), private.comment().as_str_lossy())?;
        #[cfg(unix)]
        refuse_exposed(path)?;
        let secret = if private.is_encrypted() || key.is_on_hardware() {
            Secret::GuardedFile(path::absolute(path).map_err(FileError::during("find", path))?)
        } else {
            Secret::Loaded(Box::new(private))
        };
        Ok(Self { key, secret })
    }

    /// The agent's key with this fingerprint or comment. `None` needs exactly one usable key.
    pub fn from_agent(choice: Option<&str>) -> Result<Self, SignError> {
        Ok(Self { key: choose(&openssh::agent_keys()?, choice)?, secret: Secret::Agent })
    }

    pub fn public_key(&self) -> &PublicKey {
        &self.key
    }

    /// For formats that want a bare Ed25519 signature, which `ssh-keygen` cannot make. Such a
    /// signature has no namespace, so its message must be one that nothing else would accept.
    pub fn ed25519(&self) -> Result<ed25519_dalek::SigningKey, SignError> {
        let pair = match &self.secret {
            Secret::Loaded(private) => private.key_data().ed25519(),
            Secret::GuardedFile(_) | Secret::Agent => None,
        };
        let key = pair.map(|pair| ed25519_dalek::SigningKey::from(&pair.private));
        key.ok_or_else(|| SignError::NoBareSignature { fingerprint: self.key.fingerprint() })
    }

    /// An armoured, detached signature over `message`, checked before it is returned.
    pub fn sign(&self, message: &[u8]) -> Result<String, SignError> {
        let failed = |cause| SignError::CannotSign { fingerprint: self.key.fingerprint(), cause };
        let armoured = match &self.secret {
            Secret::Loaded(private) => private
                .sign(NAMESPACE, HashAlg::Sha512, message)
                .and_then(|signature| signature.to_pem(LineEnding::LF))
                .map_err(|error| failed(error.to_string()))?,
            Secret::GuardedFile(path) => openssh::sign(&self.key, Some(path), message)?,
            Secret::Agent => openssh::sign(&self.key, None, message)?,
        };
        match verify(message, &armoured) {
            Ok(signer) if signer == self.key => Ok(armoured),
            Ok(other) => Err(failed(format!("{} signed in its place", other.fingerprint()))),
            Err(_) => Err(failed("its signature does not verify".to_owned())),
        }
    }
}

impl fmt::Debug for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Signer").field(&self.key.fingerprint()).finish()
    }
}

fn create_key(path: &Path, comment: &str) -> Result<(), SignError> {
    let failed = |cause: &dyn fmt::Display| SignError::CannotCreateKey(cause.to_string());
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| failed(&error))?;
    let (private, public) =
        PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), quoted(comment))
            .and_then(|key| Ok((key.to_openssh(LineEnding::LF)?, key.public_key().to_openssh()?)))
            .map_err(|error| failed(&error))?;
    // The private half goes last: whoever finds it also finds the public half that belongs to it.
    write_atomic(
        &path.with_added_extension("pub"),
        format!("{public}\n").as_bytes(),
        Access::Shared,
    )?;
    Ok(write_atomic(path, private.as_bytes(), Access::Private)?)
}

/// OpenSSH refuses such a key too.
#[cfg(unix)]
fn refuse_exposed(path: &Path) -> Result<(), SignError> {
    let metadata = path.metadata().map_err(FileError::during("read", path))?;
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 == 0 {
        return Ok(());
    }
    Err(SignError::key_file(path, "other users have access to this key; run `chmod 600` on it"))
}

fn choose(held: &[PublicKey], choice: Option<&str>) -> Result<PublicKey, SignError> {
    let fits = |key: &&PublicKey| {
        choice.is_none_or(|choice| key.has_fingerprint(choice) || key.comment() == choice)
    };
    let fitting: Vec<_> = held.iter().filter(fits).cloned().collect();
    match fitting.as_slice() {
        [only] => Ok(only.clone()),
        [] if held.is_empty() => Err(SignError::NoUsableAgentKey),
        [] => Err(SignError::NotInAgent {
            wanted: quoted(choice.unwrap_or_default()),
            held: listed(held),
        }),
        several => Err(SignError::AmbiguousAgentKey { fitting: listed(several) }),
    }
}

fn listed(keys: &[PublicKey]) -> String {
    let names = keys.iter().map(|key| match key.comment() {
        "" => key.fingerprint(),
        comment => format!("{} ({comment})", key.fingerprint()),
    });
    names.collect::<Vec<_>>().join(", ")
}
