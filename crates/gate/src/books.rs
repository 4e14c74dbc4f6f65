use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use vetgate_model::risk::Risk;
use vetgate_state::audit::Event;
use vetgate_state::{Answer, DeclaredRule, HeldCall, Taint, TaintKind, Ticket, TimedGrant};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// A sentence for the model to pass on.
    Deny(String),
    /// So many people other than the caller must agree. The text completes "because …".
    Approvers(u32, String),
}

/// The clock and the storage that a session decides with. An error is a sentence for a person.
pub trait Books: Send {
    fn now(&self) -> Timestamp;

    /// Logs what stands whether or not it can be recorded.
    fn note(&mut self, event: Event);

    /// Returns once `event` is on disk.
    fn record(&mut self, event: Event) -> Result<(), String>;

    /// Uses the first of `standing` that has room in its rate, or else a timed grant. Says which.
    fn use_grant(&mut self, call: &HeldCall, standing: &[&DeclaredRule]) -> Option<Answer>;

    fn add_grant(&mut self, grant: TimedGrant) -> Result<(), String>;

    /// The ticket that exactly this call has already, or else a new one.
    fn open_ticket(&mut self, call: &HeldCall, life: Duration) -> Result<Ticket, String>;

    /// `None` once it has lapsed or been closed. Its arguments may be left out.
    fn ticket(&mut self, id: &str) -> Option<Ticket>;

    /// Of all who close a ticket, only one gets its answer.
    fn close_ticket(&mut self, id: &str) -> Option<Answer>;

    /// Notes for all of the user's gates that this has reached an agent.
    fn taint(&mut self, kind: TaintKind, source: &dyn Fn() -> String) -> Result<(), String>;

    fn taints(&mut self, life: Duration) -> Result<Vec<Taint>, String>;

    /// What a further policy says of a call that the gate has not refused. It can only be stricter.
    fn objection_to(&mut self, _tool: &str, _risk: &Risk, _arguments: &Value) -> Option<Objection> {
        None
    }

    /// Who is taken to sit at the client.
    fn user(&self) -> String;
}
