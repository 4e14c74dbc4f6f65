//! MCP over HTTP, for a peer that speaks lines: Streamable HTTP in both eras, and HTTP+SSE.
//!
//! It only carries messages, and translates none. Each request gets one answer, and one that may
//! have had an effect is never sent twice.
//!
//! Start with [`bridge()`], which joins a stream of lines to an [`Endpoint`]. A [`Carrier`] does so
//! for the gateway.

mod bridge;
mod carrier;
mod crew;
mod events;
mod exchange;
mod fault;
mod ledger;
mod listen;
mod message;
mod mirror;
mod session;
mod wire;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use vetgate_net::Address;
use vetgate_secrets::Redactor;

pub use bridge::bridge;
pub use carrier::Carrier;
pub use mirror::mirrored_arguments;

/// Where messages go, and with what.
pub struct Endpoint {
    pub address: Address,
    /// Sent with every request. With `Authorization` among them, `login` is not asked.
    pub headers: BTreeMap<String, String>,
    pub login: Box<dyn Login>,
    /// What to tell a user whose request was refused for want of a login.
    pub login_advice: String,
    /// Applied to all that the bridge says by itself.
    pub redactor: Redactor,
}

/// The source of OAuth tokens. An error is a sentence for the user.
pub trait Login: Send + Sync {
    fn bearer(&self) -> Result<Option<String>, String>;

    /// A token to repeat a request with that got this 401 or 403, if there is a better one.
    fn after_challenge(
        &self,
        status: u16,
        www_authenticate: Option<&str>,
        used: Option<&str>,
    ) -> Result<Option<String>, String>;
}

/// Why the server could not be used at all.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BridgeError(String);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
