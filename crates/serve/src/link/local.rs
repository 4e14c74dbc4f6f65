//! A local server: a process for this user alone, with a data folder of their own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use tokio::sync::mpsc::Sender;
use vetgate_confine::{Cell, Plan, Report, Sighting};
use vetgate_gate::Given;
use vetgate_gate::relay::{ServerInput, sighting_event};
use vetgate_mcp::{Message, Output, ServerOutput};
use vetgate_sandbox::Child;
use vetgate_source::SourceError;
use vetgate_subject::{StartFailure, StderrTail};

use super::ledger::Ledger;
use super::sightings::Sightings;
use super::wire::{Heard, Wire};
use crate::{Gateway, Server, lock, note};

const GRACE: Duration = Duration::from_secs(1);

/// One of the processes that a replica may run.
struct Seat(Arc<AtomicUsize>);

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

struct Process {
    input: ServerInput,
    /// `None` once it is being stopped.
    running: Option<(Child, Option<Cell>, Seat)>,
}

impl Wire for Process {
    fn send(&mut self, message: &Message) -> bool {
        self.input.send_soon(message)
    }

    fn hear(&mut self, output: &Output) {
        self.input.hear_soon(output);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.input.close();
        let Some((mut child, cell, seat)) = self.running.take() else { return };
        // Its hosts and keys go at once. If no thread can be had, it is killed as the closure drops.
        drop(cell);
        let _ = std::thread::Builder::new().spawn(move || (child.stop(GRACE), drop(seat)));
    }
}

pub(super) fn start(
    gateway: Arc<Gateway>,
    ledger: Ledger,
    told: Sender<Heard>,
) -> Result<(), String> {
    let (most, processes) =
        (gateway.view().rules.settings.limits.processes, &gateway.links.processes);
    let (taken, seat) = (processes.fetch_add(1, Ordering::Relaxed), Seat(Arc::clone(processes)));
    if taken >= most {
        return Err(format!(
            "this replica runs {most} servers already, which is its limit; try again later"
        ));
    }
    let (server, user) = {
        let pages = lock(&ledger.pages);
        (Arc::clone(&pages.server), pages.caller.principal.id.clone())
    };
    let report = reporter(ledger.sightings, told.clone());
    let work = move || {
        let why = run(&gateway, &server, &user, seat, &told, report).unwrap_or_else(|why| why);
        let _ = told.blocking_send(Heard::Ended(why));
    };
    std::thread::Builder::new().spawn(work).map(drop).map_err(|error| error.to_string())
}

/// The proxy's thread must not wait for the link. A link with no room for the news is busy, and
/// will look anyway.
fn reporter(sightings: Arc<Sightings>, told: Sender<Heard>) -> Report {
    Arc::new(move |sighting: Sighting| {
        sightings.add(sighting_event(&sighting));
        drop(told.try_send(Heard::Sighted));
    })
}

/// Starts the server, and reads from it until it ends. Either way, gives the reason.
fn run(
    gateway: &Gateway,
    server: &Server,
    user: &str,
    seat: Seat,
    told: &Sender<Heard>,
    report: Report,
) -> Result<String, String> {
    let (mut child, cell, given) = spawn(gateway, server, user, report)?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((stdin, stdout), stderr) = pipes.ok_or("it was started without pipes")?;
    cell.iter().flat_map(|it| &it.warnings).for_each(|it| note(&format!("{}: {it}", server.name)));
    let denials = cell.as_ref().map(|it| Arc::clone(&it.denials));
    let complain = move |line: &str| denials.iter().for_each(|it| it.hear_complaint(line));
    let tail = StderrTail::follow(stderr, given.redactor.clone(), complain);
    let input = ServerInput::of(stdin, cell.as_ref().and_then(Cell::broker));
    let process = Process { input, running: Some((child, cell, seat)) };
    let gone = |_| "its link has ended".to_owned();
    told.blocking_send(Heard::Started(Box::new(process), given)).map_err(gone)?;
    let mut problem = "closed its standard output".to_owned();
    for output in ServerOutput::new(stdout) {
        match output {
            Ok(output) => told.blocking_send(Heard::Output(output)).map_err(gone)?,
            Err(fault) => {
                problem = fault.to_string();
                break;
            }
        }
    }
    Ok(StartFailure { problem, stderr: tail.lines(), noise: Vec::new() }.to_string())
}

fn spawn(
    gateway: &Gateway,
    server: &Server,
    user: &str,
    report: Report,
) -> Result<(Child, Option<Cell>, Given), String> {
    let (view, name) = (gateway.view(), &server.name);
    let (located, sheet) =
        server.located.as_ref().zip(server.sheet()).ok_or("it is not approved")?;
    let (workspace, artifact) = (&view.rules.workspace, &sheet.content.subject.artifact);
    // Local code is digested again, since it may have changed since the catalog was read.
    let located = located.declared.as_ref().map_or(Ok(located.clone()), |it| workspace.located(it));
    let candidate = &located.map_err(|error| error.to_string())?.candidate;
    if !candidate.fits(artifact) || candidate.launch_digest != sheet.content.subject.launch_digest {
        return Err("its code is no longer what its sheet graded".to_owned());
    }
    let start = match workspace.open(candidate, artifact) {
        Err(SourceError::NotInstalled) => workspace
            .install(candidate, artifact, &|step| note(&format!("{name}: {step}")))
            .map_err(|it| it.to_string())?,
        other => other.map_err(|error| error.to_string())?,
    };
    let standing = workspace
        .publisher_of(candidate, start.repository.as_deref())
        .map_err(|it| it.to_string())?;
    if standing.is_blocked() {
        return Err(format!("its publisher is untrusted: {}", standing.reason));
    }
    let mut data = workspace.places.data(candidate);
    if !gateway.identity.is_open() {
        data.add_extension(vetgate_sign::digest_json("user", &json!(user)).hex());
    }
    let plan = Plan::with_data(workspace, candidate, data).map_err(|error| error.to_string())?;
    let (child, cell) = plan
        .start(&start, None, &sheet.content.conditions.relies_on, report)
        .map_err(|it| it.to_string())?;
    Ok((
        child,
        cell,
        Given { redactor: plan.redactor(), paths: plan.invocation.paths(&start, &candidate.cwd) },
    ))
}
