//! Held calls, and the answers that people give them outside the client.
//!
//! A ticket is one file. It is bound to one call, lapses, and is removed as its answer is taken.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetgate_files::{Access, FileError, list_folder, read_versioned, remove_file, write_atomic};
use vetgate_model::risk::Risk;
use vetgate_model::{Digest, ServerId};

use crate::{Places, StateError};

const TICKET_VERSION: u32 = 1;
/// No person works through more, so more is an agent in a loop.
const MOST_TICKETS: usize = 200;
const ID_LENGTH: usize = 10;

/// What a person is asked about. All its text is without secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeldCall {
    /// Over the subject, the tool's definition and the exact arguments.
    pub digest: Digest,
    pub name: String,
    pub server: ServerId,
    pub subject: Digest,
    pub publisher: Option<String>,
    pub tier: String,
    pub tool: String,
    pub tool_digest: Digest,
    pub risk: Risk,
    pub reason: String,
    pub arguments: Value,
    /// Whether the tool may be allowed for a while.
    pub may_last: bool,
    /// How many people other than the caller must agree. Only a gateway asks for any.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub approvers: u32,
}

impl HeldCall {
    /// Whether it is what a server answered that is held. No tool's definition has a part in that.
    pub fn is_about_a_result(&self) -> bool {
        self.digest == self.tool_digest
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub version: u32,
    pub id: String,
    pub at: Timestamp,
    pub expires: Timestamp,
    #[serde(flatten)]
    pub call: HeldCall,
    pub answer: Option<Answer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub allowed: bool,
    pub by: String,
    /// For the audit log, such as "answered through the webhook".
    pub how: String,
}

impl Ticket {
    pub fn new(id: String, call: HeldCall, life: Duration, answer: Option<Answer>) -> Self {
        let at = Timestamp::now();
        let expires = at.checked_add(life).unwrap_or(Timestamp::MAX);
        Self { version: TICKET_VERSION, id, at, expires, call, answer }
    }

    pub fn is_good(&self, now: Timestamp) -> bool {
        is_within((self.at, self.expires), now)
    }

    /// For keeping many, since arguments can take far more memory than all the rest.
    #[must_use]
    pub fn without_arguments(mut self) -> Self {
        self.call.arguments = Value::Null;
        self
    }
}

/// When a ticket was made, and when it lapses.
type Life = (Timestamp, Timestamp);

/// A clock that was set back does not lengthen a life.
fn is_within((at, expires): Life, now: Timestamp) -> bool {
    now < expires && now.duration_until(at).as_secs() < 60
}

/// What finds a call's ticket. Reading it passes over the arguments.
#[derive(Deserialize)]
pub(crate) struct Stub {
    pub id: String,
    at: Timestamp,
    expires: Timestamp,
    pub digest: Digest,
    pub answer: Option<Answer>,
}

impl Places {
    fn ticket_folder(&self) -> PathBuf {
        self.state.join("pending")
    }

    fn ticket_path(&self, id: &str) -> Option<PathBuf> {
        let is_id = id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then(|| self.ticket_folder().join(id.to_lowercase() + ".json"))
    }

    /// `None` once it has lapsed, or its answer has been taken.
    pub fn ticket(&self, id: &str) -> Result<Option<Ticket>, StateError> {
        let Some(path) = self.ticket_path(id) else { return Ok(None) };
        let ticket = read_versioned::<Ticket>(&path, TICKET_VERSION)?;
        Ok(ticket.filter(|ticket| ticket.is_good(Timestamp::now())))
    }

    /// Of its file. An answer makes that longer, so one of the same length need not be read again.
    pub fn ticket_length(&self, id: &str) -> Option<u64> {
        Some(self.ticket_path(id)?.metadata().ok()?.len())
    }

    /// Oldest first. Files that have lapsed or cannot be read are cleared away.
    pub fn tickets(&self) -> Result<Vec<Ticket>, StateError> {
        self.tickets_as(|ticket| ticket)
    }

    /// What `keep` makes of each of [`Self::tickets`], with only one in memory at a time.
    pub fn tickets_as<T>(&self, keep: impl Fn(Ticket) -> T) -> Result<Vec<T>, StateError> {
        self.read_tickets(|it: &Ticket| (it.at, it.expires), keep)
    }

    pub(crate) fn ticket_stubs(&self) -> Result<Vec<Stub>, StateError> {
        self.read_tickets(|it: &Stub| (it.at, it.expires), |stub| stub)
    }

    fn read_tickets<R: DeserializeOwned, T>(
        &self,
        life: impl Fn(&R) -> Life,
        keep: impl Fn(R) -> T,
    ) -> Result<Vec<T>, StateError> {
        let mut tickets = Vec::new();
        for path in list_folder(&self.ticket_folder(), ".json")? {
            match read_versioned::<R>(&path, TICKET_VERSION) {
                Ok(Some(read)) if is_within(life(&read), Timestamp::now()) => {
                    tickets.push((life(&read).0, keep(read)));
                }
                Err(FileError::TooNew { .. }) => {}
                _ => drop(remove_file(&path)?),
            }
        }
        tickets.sort_by_key(|it| it.0);
        Ok(tickets.into_iter().map(|it| it.1).collect())
    }

    /// The ticket that exactly this call has already, or else a new one.
    pub fn open_ticket(&self, call: &HeldCall, life: Duration) -> Result<Ticket, StateError> {
        let _lock = self.lock("pending")?;
        let tickets = self.ticket_stubs()?;
        let mut own = tickets.iter().filter(|it| it.digest == call.digest);
        if let Some(earlier) = own.find_map(|it| self.ticket(&it.id).ok()?) {
            return Ok(earlier);
        }
        let mut random = [0; ID_LENGTH / 2];
        if tickets.len() >= MOST_TICKETS || getrandom::fill(&mut random).is_err() {
            return Err(StateError::TooManyHeld(tickets.len()));
        }
        let ticket = Ticket::new(hex::encode(random), call.clone(), life, None);
        self.write_ticket(&ticket)?;
        Ok(ticket)
    }

    /// Says whether the answer counts. A denial can overturn an allowance that is not yet used.
    pub fn answer_ticket(&self, shown: &Ticket, answer: Answer) -> Result<bool, StateError> {
        let _lock = self.lock("pending")?;
        let is_open =
            |it: &Ticket| it.answer.as_ref().is_none_or(|it| it.allowed && !answer.allowed);
        match self
            .ticket(&shown.id)?
            .filter(|it| it.call.digest == shown.call.digest && is_open(it))
        {
            Some(ticket) => {
                self.write_ticket(&Ticket { answer: Some(answer), ..ticket }).map(|()| true)
            }
            None => Ok(false),
        }
    }

    /// Removes the ticket. Of all who try, only one gets its answer.
    pub fn close_ticket(&self, id: &str) -> Result<Option<Answer>, StateError> {
        let _lock = self.lock("pending")?;
        let ticket = self.ticket(id)?;
        self.ticket_path(id).map(|path| remove_file(&path)).transpose()?;
        Ok(ticket.and_then(|ticket| ticket.answer))
    }

    fn write_ticket(&self, ticket: &Ticket) -> Result<(), StateError> {
        let Some(path) = self.ticket_path(&ticket.id) else { return Ok(()) };
        // Indented, deep arguments would take a hundred times their length.
        let json = serde_json::to_vec(ticket).map_err(|it| FileError::malformed(&path, it))?;
        Ok(write_atomic(&path, &json, Access::Private)?)
    }
}
