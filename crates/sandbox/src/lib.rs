//! Confining a server, and ending every process that it starts.
//!
//! On Linux a server is the child of a *warden*: this same binary, started again, which sets the
//! sandbox up and outlives its parent for long enough to end the server's whole tree.
//!
//! Start with [`probe`], which finds the [`Strength`] that this machine offers, and [`spawn`],
//! which holds a [`Program`] to a [`Profile`].

mod child;
mod container;
mod error;
mod helpers;
#[cfg(windows)]
mod job;
mod limits;
#[cfg(target_os = "linux")]
mod linux;
mod open_files;
mod portable;
mod program;
mod reach;
mod seatbelt;
mod strength;
mod witness;

pub use child::{Attempt, Child, Dialer, Doors};
pub use container::{Engine, judge_witness, mounts_in};
pub use error::SandboxError;
pub use helpers::{helper_for, helper_names, helpers_grant};
pub use limits::unenforced_limits;
#[cfg(target_os = "linux")]
use linux as platform;
pub use open_files::allow_many_open_files;
#[cfg(not(target_os = "linux"))]
use portable as platform;
pub use program::{Network, Profile, Program, Watch};
pub use seatbelt::is_framework;
pub use strength::{Strength, probe, probe_engine};

/// Must be the first line of `main`, before any thread exists. Never returns in a process that
/// this crate started to do its own work.
pub fn run_helper_if_asked() {
    witness::run_if_asked();
    #[cfg(target_os = "linux")]
    container::keep_door_if_asked();
    #[cfg(target_os = "linux")]
    linux::run_helper_if_asked();
}

/// Starts `program` confined at exactly `strength`, or says which step failed.
pub fn spawn(
    strength: &Strength,
    program: &Program,
    profile: &Profile,
) -> Result<Child, SandboxError> {
    match strength {
        Strength::Unavailable { why } => Err(SandboxError::Unavailable { why: why.clone() }),
        Strength::Seatbelt => seatbelt::spawn(program, profile),
        Strength::Container(engine) => engine.spawn(program, profile),
        #[cfg(target_os = "linux")]
        Strength::Full => linux::spawn(linux::Walls::Namespaces, program, profile),
        #[cfg(target_os = "linux")]
        Strength::Reduced { .. } => linux::spawn(linux::Walls::Landlock, program, profile),
        #[cfg(not(target_os = "linux"))]
        _ => Err(SandboxError::Unavailable { why: portable::NO_SANDBOX.to_owned() }),
    }
}

/// Starts `program` unconfined, such that none of its processes outlives it or this process.
pub fn spawn_supervised(program: &Program) -> Result<Child, SandboxError> {
    platform::spawn_supervised(program)
}
