//! The audit log, tickets and grants of one gate, shared by its threads.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use vetgate_model::text::one_line;
use vetgate_state::audit::{About, Event, Log};
use vetgate_state::{
    Answer, DeclaredRule, HeldCall, Places, Taint, TaintKind, Ticket, TimedGrant, Workspace,
};

use super::lock;
use crate::Books;

const NO_PLACE: &str = "the config that says where state lies cannot be read";

#[derive(Clone)]
pub(super) struct Journal(Arc<Mutex<Inner>>);

struct Inner {
    /// Known only once the config has been read.
    opened: Option<(Log, Places)>,
    about: About,
    user: String,
    is_failing: bool,
    /// More than a harmless call is queued.
    is_urgent: bool,
    /// When each mark was last seen to be there.
    tainted: BTreeMap<TaintKind, Instant>,
    /// Tickets with no answer, each with its file's length. They are asked for at every tick.
    unanswered: BTreeMap<String, (u64, Ticket)>,
}

impl Journal {
    pub(super) fn new(name: String) -> Self {
        let about = About { name, ..About::default() };
        let inner = Inner {
            opened: None,
            about,
            user: String::new(),
            is_failing: false,
            is_urgent: false,
            tainted: BTreeMap::new(),
            unanswered: BTreeMap::new(),
        };
        Self(Arc::new(Mutex::new(inner)))
    }

    pub(super) fn open(&self, workspace: &Workspace) {
        let (inner, places) = (&mut *lock(&self.0), &workspace.places);
        inner.user = one_line(workspace.host.user(), 120);
        inner.opened.get_or_insert_with(|| (places.audit_log(&inner.user), places.clone()));
    }

    pub(super) fn concern(&self, about: About) {
        lock(&self.0).about = about;
    }

    pub(super) fn queue(&self, event: Event) {
        if let Inner { opened: Some((log, _)), about, is_urgent, .. } = &mut *lock(&self.0) {
            *is_urgent |= event.event != "call" || event.decision != "allowed";
            log.queue(about, event);
        }
    }

    pub(super) fn write(&self, event: Event) -> Result<(), String> {
        match &mut *lock(&self.0) {
            Inner { opened: Some((log, _)), about, .. } => {
                log.write_durably(about, event).map_err(|error| error.to_string())
            }
            _ => Err(NO_PLACE.to_owned()),
        }
    }

    pub(super) fn take_urgency(&self) -> bool {
        std::mem::take(&mut lock(&self.0).is_urgent)
    }

    /// Writes what is queued. Gives a note for the user when a gap begins or ends.
    pub(super) fn flush(&self) -> Option<String> {
        let inner = &mut *lock(&self.0);
        let outcome = inner.opened.as_mut().filter(|(log, _)| log.has_queued())?.0.flush();
        match (std::mem::replace(&mut inner.is_failing, outcome.is_err()), outcome) {
            (false, Err(error)) => Some(format!(
                "the audit log has a gap, and destructive calls are refused until it can be written: {error}"
            )),
            (true, Ok(())) => Some("the audit log can be written again".to_owned()),
            _ => None,
        }
    }

    pub(super) fn close(&self) {
        if let Some((mut log, _)) = lock(&self.0).opened.take() {
            let _ = log.close();
        }
    }

    pub(super) fn places(&self) -> Result<Places, String> {
        lock(&self.0).opened.as_ref().map(|it| it.1.clone()).ok_or_else(|| NO_PLACE.to_owned())
    }
}

impl Books for Journal {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn note(&mut self, event: Event) {
        self.queue(event);
    }

    fn record(&mut self, event: Event) -> Result<(), String> {
        self.write(event)
    }

    fn use_grant(&mut self, call: &HeldCall, standing: &[&DeclaredRule]) -> Option<Answer> {
        self.places().ok()?.use_grant(call, standing).ok()?
    }

    fn add_grant(&mut self, grant: TimedGrant) -> Result<(), String> {
        self.places()?.update_grants(|it| it.timed.push(grant)).map_err(|it| it.to_string())
    }

    fn open_ticket(&mut self, call: &HeldCall, life: Duration) -> Result<Ticket, String> {
        self.places()?.open_ticket(call, life).map_err(|error| error.to_string())
    }

    fn ticket(&mut self, id: &str) -> Option<Ticket> {
        let (places, now) = (self.places().ok()?, Timestamp::now());
        let (known, length) = (lock(&self.0).unanswered.remove(id), places.ticket_length(id)?);
        let ticket = match known {
            Some((before, ticket)) if before == length && ticket.is_good(now) => ticket,
            _ => places.ticket(id).ok()??.without_arguments(),
        };
        let unanswered = &mut lock(&self.0).unanswered;
        unanswered.retain(|_, (_, it)| it.is_good(now));
        if ticket.answer.is_none() {
            unanswered.insert(id.to_owned(), (length, ticket.clone()));
        }
        Some(ticket)
    }

    fn close_ticket(&mut self, id: &str) -> Option<Answer> {
        lock(&self.0).unanswered.remove(id);
        self.places().ok()?.close_ticket(id).ok()?
    }

    fn taint(&mut self, kind: TaintKind, source: &dyn Fn() -> String) -> Result<(), String> {
        let (inner, now) = (&mut *lock(&self.0), Instant::now());
        // A command that clears the marks waits this long.
        if inner.tainted.get(&kind).is_none_or(|at| now - *at >= Places::NOTICE) {
            inner
                .opened
                .as_ref()
                .ok_or(NO_PLACE)?
                .1
                .taint(kind, source)
                .map_err(|it| it.to_string())?;
            inner.tainted.insert(kind, now);
        }
        Ok(())
    }

    fn taints(&mut self, life: Duration) -> Result<Vec<Taint>, String> {
        self.places()?.taints(life).map_err(|error| error.to_string())
    }

    fn user(&self) -> String {
        lock(&self.0).user.clone()
    }
}
