//! Who is calling the gateway, and their tokens for upstream servers.
//!
//! A [`Caller`] comes from a bearer token, and a [`Session`] from the console's cookie. Replicas
//! that share a store and a secret key are interchangeable: memory holds only caches.

mod cache;
mod caller;
mod clock;
mod cookie;
mod error;
mod keys;
mod oidc;
mod post;
mod records;
mod routes;
mod secret;
mod session;
mod settings;
mod upstream;

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use vetgate_model::{Principal, PrincipalKind, Role};
use vetgate_net::Address;
use vetgate_store::Store;

pub use caller::Caller;
pub use error::{IdentityError, Refusal, UpstreamError};
pub use routes::{Upstreams, with_page_headers};
pub use session::Session;
pub use settings::{AuthMethod, Oidc, Roles, Settings, UpstreamAuth};
pub use upstream::{Connection, Upstream};

use cache::Cache;
use records::Records;
use secret::Sealer;

/// The id of the person at a gateway that has no identity provider.
pub const LOCAL_ID: &str = "local";
const MOST_CACHED: usize = 20_000;

#[derive(Clone)]
pub struct Identity(Arc<Inner>);

struct Inner {
    /// The public URL, with no final slash.
    origin: String,
    is_encrypted: bool,
    /// Who a request with no token is, if the gateway is open.
    anonymous: Option<Arc<Principal>>,
    provider: Option<oidc::Provider>,
    roles: RwLock<Roles>,
    keys: RwLock<HashMap<String, Arc<keys::Known>>>,
    verified: Cache<Result<Arc<oidc::Verified>, error::Denial>>,
    upstream_tokens: Cache<upstream::Slot>,
    sealer: Sealer,
    records: Records,
}

impl Identity {
    /// Does not wait for the provider. Until it has answered, its tokens get a 503.
    pub async fn new(
        settings: Settings,
        public_url: &str,
        store: Store,
        secret_key: &[u8],
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, IdentityError> {
        let address = safe_address("the public URL", public_url)?;
        let invalid = |problem: &str| Err(IdentityError::Invalid(problem.into()));
        if address.path() != "/" || public_url.contains(['?', '#']) {
            return invalid("the public URL must be an origin, with no path");
        }
        let is_open = settings.oidc.is_none() && !settings.api_keys;
        if is_open && !address.is_loopback() {
            return invalid("a gateway beyond loopback needs `oidc` or `api_keys`");
        }
        let provider = settings.oidc.map(|oidc| oidc::Provider::new(oidc, variable)).transpose()?;
        let identity = Self(Arc::new(Inner {
            origin: address.origin(),
            is_encrypted: address.is_encrypted(),
            anonymous: is_open.then(|| Arc::new(local_person(Role::Member))),
            provider,
            roles: RwLock::new(settings.roles),
            keys: RwLock::default(),
            verified: Cache::new(MOST_CACHED),
            upstream_tokens: Cache::new(MOST_CACHED),
            sealer: Sealer::new(secret_key)?,
            records: Records(store),
        }));
        let early = identity.clone();
        tokio::spawn(async move { early.check_provider().await });
        Ok(identity)
    }

    pub fn is_open(&self) -> bool {
        self.0.anonymous.is_some()
    }

    pub fn has_provider(&self) -> bool {
        self.0.provider.is_some()
    }

    /// Why the provider's tokens cannot be checked just now, for a log or a health check.
    pub async fn check_provider(&self) -> Result<(), IdentityError> {
        let Some(provider) = &self.0.provider else { return Ok(()) };
        provider.published().await.map(drop)
    }

    pub fn set_roles(&self, roles: Roles) {
        *self.0.roles.write().unwrap_or_else(PoisonError::into_inner) = roles;
    }

    /// Standard Base64. It opens only under the same `purpose` and secret key.
    pub fn seal(&self, purpose: &str, plain: &[u8]) -> String {
        self.0.sealer.seal(&format!("outer {purpose}"), plain)
    }

    pub fn unseal(&self, purpose: &str, sealed: &str) -> Option<Vec<u8>> {
        self.0.sealer.unseal(&format!("outer {purpose}"), sealed)
    }

    fn role_of(&self, who: &Principal) -> Role {
        self.0.roles.read().unwrap_or_else(PoisonError::into_inner).role_of(&who.id, &who.groups)
    }

    /// What is sealed for it ends with the provider, as the next may give a subject to another.
    fn purpose(&self, parts: &[&str]) -> String {
        let issuer = self.0.provider.as_ref().map_or("", |it| &it.settings.issuer);
        secret::hashed([issuer].into_iter().chain(parts.iter().copied()))
    }
}

fn local_person(role: Role) -> Principal {
    let (id, name) = (LOCAL_ID.into(), LOCAL_ID.into());
    Principal { id, name, groups: Vec::new(), role, kind: PrincipalKind::Person }
}

/// A URL that tokens may travel to.
fn safe_address(what: &str, url: &str) -> Result<Address, IdentityError> {
    match url.parse::<Address>() {
        Ok(address) if address.is_safe_for_secrets() => Ok(address),
        Ok(_) => Err(IdentityError::Invalid(format!("{what} must be https, or on loopback"))),
        Err(error) => Err(IdentityError::Invalid(format!("in {what}, {error}"))),
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, IdentityError> + Send + 'static,
) -> Result<T, IdentityError> {
    tokio::task::spawn_blocking(work).await.map_err(|_| STOPPED)?
}

const STOPPED: IdentityError = IdentityError::Internal("the gateway is stopping");
