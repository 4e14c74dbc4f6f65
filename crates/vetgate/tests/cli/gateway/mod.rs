//! `vetgate serve`, with real clients, a real OpenID provider and real databases.

mod approvals;
mod cluster;
mod commands;
mod conformance;
mod console;
mod direct;
pub(crate) mod harness;
mod isolation;
mod operations;
mod outages;
mod replicas;
mod routing;
mod sign_in;

pub(crate) use cluster::{POLICY, Postgres};
pub(crate) use replicas::{IT, NO_WAIT, approval_in, held, tags_at};
pub(crate) use sign_in::{MIRROR, declare_mirror, seen_as};

use crate::harness::World;

/// A gateway that serves nothing, its URL, and a member's key.
pub(crate) fn start_with_a_key(world: &World) -> (impl Sized + use<>, String, String) {
    world.set_gateway("[identity]\napi_keys = true");
    let key = world.ok("gateway key issue laptop").stdout.trim().to_owned();
    let replica = harness::Replica::start(world, 0);
    let url = replica.url.clone();
    (replica, url, key)
}
