//! A round of work at a gateway, which a fault can cut short anywhere.

use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::Value;

use crate::gateway::harness::{Caller, Provider, Replica, Reply, free_port};
use crate::harness::World;

/// Runs a statement on the gateway's database.
pub(super) type Sql<'a> = &'a dyn Fn(&str);

/// When the fault struck, once it has.
pub(super) type Struck = Arc<OnceLock<Instant>>;

pub(super) trait Round {
    /// What the gateway has acknowledged.
    type Told: Default + Send + 'static;
    /// On SQLite, the files of the state folder that meet a fault start with this.
    const FILES: &str = "";

    /// Its gateway is not running yet.
    fn open(world: World) -> Self;

    fn world(&self) -> &World;

    fn serve(&self) -> Command {
        self.world().vetgate("serve --listen 127.0.0.1:0")
    }

    /// It goes on after a refusal, and ends when the gateway has gone.
    fn work(&self, replica: &Replica, struck: Struck) -> Box<dyn FnOnce() -> Self::Told + Send>;

    fn is_everything(told: &Self::Told) -> bool;

    /// Holds a running gateway against `told`, to which it adds what it is told now.
    fn check(&self, replica: &Replica, told: &mut Self::Told, sql: Sql<'_>);
}

/// Sets up a gateway with a provider, and gives its public URL. `settings` are whole tables.
pub(super) fn with_a_provider(world: &World, settings: &str) -> (Provider, String) {
    // Tokens name it, and so outlast each gateway. Nothing is sent there.
    let url = format!("http://127.0.0.1:{}", free_port());
    let provider = Provider::start(&url);
    world.set_gateway(&format!(
        "public_url = '{url}'\n{settings}\n[limits]\nper_user = '100000/minute'\n\
         [identity]\napi_keys = true\n{}",
        provider.settings()
    ));
    (provider, url)
}

/// `None` if the gateway has gone, and `Some(None)` if it refuses.
pub(super) fn post(caller: &Caller, path: &str, body: Value) -> Option<Option<Reply>> {
    let reply = caller.try_send("POST", &format!("/api/v1{path}"), &[], Some(&body)).ok()?;
    Some(Some(reply).filter(|it| it.status < 300))
}

/// Whether one audit record is of this kind of event, and holds `words`.
pub(super) fn is_recorded(admin: &Caller, event: &str, words: &str) -> bool {
    admin.records().iter().any(|it| it["event"]["event"] == event && it.to_string().contains(words))
}
