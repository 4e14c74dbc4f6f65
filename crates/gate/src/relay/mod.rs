//! The gate on standard input and output.

mod client;
mod hub;
mod journal;
mod keeper;
mod launchers;
mod link;
mod marks;
mod messenger;
mod outbox;
mod server;
mod sightings;
mod signals;

use std::io::IsTerminal;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use vetgate_state::{Layer, Wanted, Workspace};
use vetgate_subject::Host;

use crate::{Cause, Closure, Conversation, Session};
use hub::{Feeder, Hub};
use journal::Journal;
use keeper::{Keeper, Memo};
use launchers::Launchers;
pub use link::ServerInput;
pub use marks::Marks;
pub use messenger::Webhook;
use server::Server;
pub use sightings::sighting_event;
pub use signals::die_by;

const TICK: Duration = Duration::from_millis(200);
const LAST_TICK: Duration = Duration::from_millis(5);
/// After the client's input ends: how long the server may take over calls that are still open.
const LAST_ANSWERS: Duration = Duration::from_secs(5);
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Options {
    pub wanted: Wanted,
    /// Look for the entry in this layer alone.
    pub layer: Option<Layer>,
    /// Only a CONNECT sheet admits, and the gate exits where it would offer its status tool.
    pub unattended: bool,
    /// No tier attaches without a prompt.
    pub always_asks: bool,
    pub read_only: bool,
    pub observe: bool,
    pub lazy: bool,
    /// How long the server may take to greet or to list.
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Fine,
    Refused,
    Failed,
    /// The server's own exit status, as a shell would give it.
    Server(i32),
    /// This signal was sent to the gate, and ended its server too.
    Signal(i32),
}

enum Signal {
    InputEnded,
    End(Ending),
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has signals"))]
    Told {
        number: i32,
        ends: bool,
    },
}

impl Options {
    fn apply_to(&self, workspace: &mut Workspace) {
        workspace.policy.require_approval |= self.unattended;
        workspace.policy.prompt_every_attach |= self.always_asks;
        workspace.policy.read_only |= self.read_only;
        workspace.gate.observe |= self.observe;
        workspace.gate.lazy |= self.lazy;
    }
}

impl Ending {
    fn of(closure: Option<&Closure>) -> Self {
        match closure.map(|closure| &closure.cause) {
            None => Self::Fine,
            Some(Cause::Refused | Cause::Unattached { .. }) => Self::Refused,
            Some(Cause::Failed) => Self::Failed,
        }
    }

    fn like(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(number) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Server(128 + number);
        }
        status.code().map_or(Self::Failed, Self::Server)
    }
}

/// Serves one client until it leaves. No process of the server outlives the call.
pub fn run(host: Host, options: Options) -> Ending {
    let (name, now, timeout) = (options.wanted.label(), Instant::now(), options.timeout);
    let (journal, launchers) = (Journal::new(name.clone()), Launchers::find());
    let session = Session::new(&name, timeout, now, Box::new(journal.clone()));
    let ((job_sender, jobs), (signals, inbox)) = (mpsc::channel(), mpsc::channel());
    let hub = Arc::new(Hub::new(name, Conversation::new(session, now), journal, job_sender));
    let server = Arc::new(Mutex::new(None));
    // A person who types the command wants the reason, not a server that offers it as a tool.
    let exits_if_closed = options.unattended || std::io::stdin().is_terminal();
    let mut keeper = Keeper {
        host,
        options,
        hub: Arc::clone(&hub),
        server: Arc::clone(&server),
        signals: signals.clone(),
        started: Timestamp::now(),
        memo: Memo::default(),
    };
    keeper.evaluate();
    if exits_if_closed {
        keeper.start_if_due();
    }
    let mut ending = hub.look(|it| Ending::of(it.session.closure()));
    if ending == Ending::Fine || !exits_if_closed {
        let (reading, told) = (Arc::clone(&hub), signals.clone());
        std::thread::spawn(move || {
            told.send(client::read(&reading).map_or_else(
                |error| {
                    reading.note(&format!("the client's input cannot be read: {error}"));
                    Signal::End(Ending::Failed)
                },
                |()| Signal::InputEnded,
            ))
        });
        signals::listen(signals);
        std::thread::spawn(move || keeper.work(&jobs));
        ending = watch(&hub, &inbox, &server, &launchers, timeout);
    }
    // Held to the end, so that the keeper starts no other.
    let mut server = lock(&server);
    let own_end = server.take().and_then(|mut server| {
        if let Ending::Signal(number) = ending {
            server.signal(number);
            server.wait_for(2 * GRACE);
        }
        server.stop(&hub, GRACE, None).1
    });
    std::mem::forget(server);
    hub.feed(Feeder::Gate, |it| it.session.finish());
    hub.journal.close();
    hub.to_client.drain(LAST_ANSWERS);
    hub.notes.drain(GRACE);
    match (ending, own_end) {
        (Ending::Fine, Some(status)) => Ending::like(status),
        (Ending::Signal(_), Some(status)) if status.code().is_some() => Ending::like(status),
        _ => ending,
    }
}

/// Keeps time until the gate should end. What the client sent before it left is still answered.
fn watch(
    hub: &Hub,
    inbox: &Receiver<Signal>,
    server: &Mutex<Option<Server>>,
    launchers: &Launchers,
    timeout: Duration,
) -> Ending {
    let (mut left_at, mut last_owed): (Option<Instant>, _) = (None, Instant::now());
    loop {
        let heard = match inbox.recv_timeout(if left_at.is_some() { LAST_TICK } else { TICK }) {
            Err(_) if left_at.is_none() && launchers.is_one_gone() => {
                hub.note("the program that started the gate has ended, so the gate ends too");
                Ok(Signal::InputEnded)
            }
            other => other,
        };
        match heard {
            Ok(Signal::End(ending)) => return ending,
            Ok(Signal::Told { number, ends: true }) => return Ending::Signal(number),
            Ok(Signal::Told { number, .. }) => {
                lock(server).iter_mut().for_each(|it| it.signal(number))
            }
            Ok(Signal::InputEnded) => {
                (left_at, last_owed) = (Some(Instant::now()), Instant::now());
                hub.feed(Feeder::Gate, |it| it.session.client_left());
            }
            Err(_) => {
                hub.catch_up();
                hub.feed(Feeder::Gate, Conversation::tick);
            }
        }
        let (owes, awaits, ending) = hub.look(|it| {
            (it.owes_client(), it.session.awaits_server(), Ending::of(it.session.closure()))
        });
        if owes {
            last_owed = Instant::now();
        }
        let is_over = |left_at: Instant| match owes {
            true => left_at.elapsed() > timeout + LAST_ANSWERS,
            false => !awaits || last_owed.elapsed() > LAST_ANSWERS,
        };
        if left_at.is_some_and(is_over) || hub.to_client.is_broken() {
            let told = |it| if let Signal::End(ending) = it { Some(ending) } else { None };
            return inbox.try_iter().find_map(told).unwrap_or(ending);
        }
    }
}

/// A thread that panicked leaves values that are still sound to use.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
