//! The allowlist proxy and credential broker through which a sandboxed server's traffic leaves.
//!
//! A connection comes in by one of the sandbox's doors (`doors`) and is checked against the host
//! rules (`policy`). It is then tunnelled as it is, or read as HTTP (`route`). Each request that is
//! read may have a placeholder swapped for a secret (`broker`), and the secrets are taken out of
//! the reply (`scrub`).

mod address;
mod authority;
mod broker;
mod dial;
mod doors;
mod egress;
mod event;
mod forward;
mod host;
mod names;
mod policy;
mod route;
mod rule;
mod scrub;
mod sniff;
mod stand_in;
mod surroundings;
mod web;

pub use address::is_guarded;
pub use broker::{
    Broker, Credential, Purse, SecretReader, check_grant, is_granted_to, is_in_a_secrets_place,
};
pub use egress::{Answer, Egress, EgressError, Outside, Settings};
pub use event::{Denial, Event, Report, Withholding};
pub use http;
pub use names::is_made_up;
pub use rule::{BadHostRule, HostRule, door_ports};
pub use stand_in::MOST_BODY_BYTES;
pub use surroundings::{Surroundings, system_roots_pem};

/// Nothing that is locked in this crate is left half changed by a panic.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(9);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
