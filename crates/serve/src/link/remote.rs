//! A remote server, reached with the operator's headers or with a token that is this user's own.

use std::io::{self, Write};
use std::sync::Arc;

use tokio::runtime::Handle;
use vetgate_gate::Given;
use vetgate_identity::Upstream;
use vetgate_mcp::{Message, Output};
use vetgate_remote::{BridgeError, Carrier, Endpoint, Login};

use super::ledger::Ledger;
use super::wire::{Heard, Wire};
use crate::{Gateway, lock, note};

type Told = tokio::sync::mpsc::Sender<Heard>;

pub(super) fn start(gateway: Arc<Gateway>, ledger: Ledger, told: Told) -> Result<(), String> {
    let server = Arc::clone(&lock(&ledger.pages).server);
    let (located, upstream) = server
        .located
        .as_ref()
        .zip(gateway.upstream_of(&server))
        .ok_or("its URL cannot be filled in")?;
    let invocation =
        located.candidate.invocation(&gateway.view().rules.workspace.host, "".as_ref());
    let invocation = invocation.map_err(|error| error.to_string())?;
    let redactor = invocation.redactor();
    let plan = invocation.bridge.ok_or("it is no remote server")?;
    let endpoint = Endpoint {
        address: plan.url.parse().map_err(|error: vetgate_net::NetError| error.to_string())?,
        headers: plan.headers,
        login_advice: "It wants credentials; the gateway's operator can set how it gets them, under `[upstream]`".to_owned(),
        login: Box::new(UsersOwn { gateway, ledger, upstream, runtime: Handle::current() }),
        redactor: redactor.clone(),
    };
    let failing = told.clone();
    let failed =
        move |error: BridgeError| drop(failing.blocking_send(Heard::Ended(error.to_string())));
    let carrier = Carrier::new(endpoint, Teller(told.clone()), note, failed);
    let started = Heard::Started(Box::new(carrier), Given { redactor, paths: Vec::new() });
    told.try_send(started).map_err(|_| "its link has no room for it".to_owned())
}

impl Wire for Carrier {
    fn send(&mut self, message: &Message) -> bool {
        let mut line = message.to_line();
        line.pop();
        String::from_utf8(line).is_ok_and(|line| Carrier::send(self, line))
    }
}

/// The bridge writes a whole line at a time.
struct Teller(Told);

impl Write for Teller {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let output = Output::of_line(&String::from_utf8_lossy(line));
        self.0
            .blocking_send(Heard::Output(output))
            .map(|()| line.len())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct UsersOwn {
    gateway: Arc<Gateway>,
    ledger: Ledger,
    upstream: Upstream,
    runtime: Handle,
}

impl UsersOwn {
    fn token(&self, rejected: Option<&str>) -> Result<Option<String>, String> {
        let caller = lock(&self.ledger.pages).caller.clone();
        let asked = self.gateway.identity.upstream_token(&caller, &self.upstream, rejected);
        self.runtime.block_on(asked).map_err(|error| error.to_string())
    }
}

impl Login for UsersOwn {
    fn bearer(&self) -> Result<Option<String>, String> {
        self.token(None)
    }

    fn after_challenge(
        &self,
        status: u16,
        _: Option<&str>,
        used: Option<&str>,
    ) -> Result<Option<String>, String> {
        let Some(used) = used.filter(|_| status == 401) else { return Ok(None) };
        Ok(self.token(Some(used))?.filter(|token| token != used))
    }
}
