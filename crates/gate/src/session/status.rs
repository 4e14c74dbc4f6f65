//! The gate's own tool: it says why a server or tool is missing, and raises the attach prompt.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use vetgate_mcp::{Fields, Id, ListKind, Message, Request, RpcError};
use vetgate_model::text::count;
use vetgate_state::audit::Event;

use super::{Asker, Cause, Closure, Order, Session};
use crate::baseline::Withheld;

pub const STATUS_TOOL: &str = "vetgate_status";
/// Clients give up on a call after a minute, and an install can take longer.
const WORK_PATIENCE: Duration = Duration::from_secs(40);
const ANSWER_PATIENCE: Duration = Duration::from_secs(600);
const ITEMS_SHOWN: usize = 20;

/// A call of the status tool that is not answered yet.
pub(super) struct Inquiry {
    id: Id,
    stage: Stage,
    since: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Checking,
    Asking,
    Attaching,
    /// The gate has done its part, and the server's tools are awaited.
    Opening,
}

impl Inquiry {
    pub(super) fn is_with_gate(&self) -> bool {
        self.stage != Stage::Asking
    }
}

impl Session {
    /// Whether there is something that the user should be told.
    pub(super) fn has_news(&self) -> bool {
        self.baseline().is_none() || !self.withholding.withheld.is_empty()
    }

    /// It reaches the model unasked, so it quotes nothing from a server or a config.
    pub(super) fn status_summary(&self) -> String {
        let news = match self.closure().map(|closure| &closure.cause) {
            Some(Cause::Refused) => "vetgate refused to start this server",
            Some(Cause::Unattached { .. }) => "This server waits for the user's consent",
            Some(Cause::Failed) => "This server could not be started",
            None if self.baseline().is_none() => "This server is still being installed",
            None => "vetgate withholds part of what this server lists",
        };
        format!("{news}. Call {STATUS_TOOL} to learn why and what to do, and tell the user.")
    }

    pub(super) fn status_tool(&self) -> Value {
        json!({
            "name": STATUS_TOOL,
            "description": self.status_summary(),
            "inputSchema": { "type": "object", "properties": {} },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        })
    }

    /// One inquiry runs at a time, so that a person gets one prompt. Others are given back.
    pub(super) fn inquire(&mut self, request: Request) -> Option<Request> {
        if self.inquiry.is_some() {
            return Some(request);
        }
        self.inquiry = Some(Inquiry { id: request.id, stage: Stage::Checking, since: self.now });
        self.order(Order::Recheck);
        self.wake();
        None
    }

    /// The work of `order` is done.
    pub fn settled(&mut self, order: &Order) {
        let question = match self.closure() {
            Some(Closure { cause: Cause::Unattached { question }, .. }) => Some(question.clone()),
            _ => None,
        };
        match (self.inquiry.as_ref().map(|it| it.stage), order, question) {
            (Some(Stage::Checking), Order::Recheck, Some(question))
                if self.handshake.client_shows_forms() =>
            {
                self.enter(Stage::Asking);
                let prompt = attach_prompt(&question);
                self.ask_client(Asker::AttachPrompt { question }, "elicitation/create", prompt);
            }
            (Some(Stage::Checking), Order::Recheck, _)
            | (Some(Stage::Attaching), Order::Attach(_), _) => {
                self.enter(Stage::Opening);
                if self.is_open() {
                    self.fetch(ListKind::Tools);
                }
                self.advance_inquiry();
            }
            _ => {}
        }
    }

    pub(super) fn prompt_answered(&mut self, question: String, outcome: Result<Fields, RpcError>) {
        let is_yes = outcome.is_ok_and(|answer| {
            let content = answer.get::<Value>("content").unwrap_or_default();
            answer.get::<String>("action").as_deref() == Some("accept")
                && content.get("attach") == Some(&Value::Bool(true))
        });
        if is_yes {
            self.enter(Stage::Attaching);
            self.order(Order::Attach(question));
        } else {
            self.declined();
        }
    }

    fn declined(&mut self) {
        self.log(Event::new("attach", "declined").because("the prompt was not answered yes"));
        self.conclude("The user did not attach it.\n");
    }

    pub(super) fn advance_inquiry(&mut self) {
        if self.inquiry.as_ref().is_none_or(|it| it.stage != Stage::Opening) {
            return;
        }
        if self.closure().is_some() || self.list(ListKind::Tools).is_fetched() {
            self.conclude("");
        } else if self.is_open() {
            self.fetch(ListKind::Tools);
        }
    }

    pub(super) fn watch_inquiry(&mut self) {
        let Some(Inquiry { stage, since, .. }) = self.inquiry else { return };
        match (stage, self.now - since) {
            (Stage::Asking, waited) if waited > ANSWER_PATIENCE => {
                self.withdraw_prompt();
                self.declined();
            }
            (Stage::Asking, _) => {}
            (_, waited) if waited > WORK_PATIENCE => {
                let text = format!(
                    "{} is still being installed or started. Its tools appear when it is ready.",
                    self.name
                );
                self.reply(&text);
            }
            _ => self.advance_inquiry(),
        }
    }

    pub(super) fn cancel_inquiry(&mut self, id: &Id) {
        if self.inquiry.take_if(|inquiry| inquiry.id == *id).is_some() {
            self.withdraw_prompt();
        }
    }

    fn withdraw_prompt(&mut self) {
        let prompts = self.askers.extract_if(.., |_, it| matches!(it, Asker::AttachPrompt { .. }));
        for (id, _) in prompts.collect::<Vec<_>>() {
            let params = Fields::default().with("requestId", &id);
            self.tell_client(Message::notification("notifications/cancelled", params));
        }
    }

    fn enter(&mut self, stage: Stage) {
        if let Some(inquiry) = &mut self.inquiry {
            (inquiry.stage, inquiry.since) = (stage, self.now);
        }
    }

    fn conclude(&mut self, opening: &str) {
        self.reply(&format!("{opening}{}", self.status_text()));
    }

    fn reply(&mut self, text: &str) {
        if let Some(inquiry) = self.inquiry.take() {
            self.answer(inquiry.id, Fields::tool_result(text, false));
            self.retry_waiting();
        }
    }

    fn status_text(&self) -> String {
        let Some(baseline) = self.baseline() else {
            return self.closure().map(|closure| closure.message.clone()).unwrap_or_default();
        };
        let (name, withheld) = (&self.name, &self.withholding.withheld);
        if withheld.is_empty() {
            return format!("{name} is running, and nothing is withheld.");
        }
        let mut lines =
            vec![format!("{name} is running, with {} withheld:", count(withheld.len(), "item"))];
        for (key, (why, _)) in withheld.iter().take(ITEMS_SHOWN) {
            // Only a name that was reviewed is safe to show the model.
            let is_reviewed = *why == Withheld::Changed || matches!(why, Withheld::Poisoned { .. });
            let item = if is_reviewed { self.shown(key) } else { format!("a {}", key.kind.noun()) };
            lines.push(format!("- {item}, because {}", why.reason(baseline.authority)));
        }
        lines.push(format!(
            "The rest work as usual. The user can see the details with: {}",
            baseline.remedy
        ));
        lines.join("\n")
    }
}

/// The box must be ticked, so that a client that accepts every form consents to nothing.
fn attach_prompt(question: &str) -> Fields {
    let attach = json!({ "type": "boolean", "title": "Attach this server", "default": false });
    Fields::of(&json!({
        "message": format!("vetgate: {question}"),
        "requestedSchema": { "type": "object", "properties": { "attach": attach }, "required": ["attach"] },
    }))
}
