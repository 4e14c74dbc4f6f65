//! What becomes of a server's message in which the sieve has caught something.
//!
//! A held tool result stays here. The same call, sent again, takes it once a person has allowed
//! that, and does not reach the server a second time.

use std::time::Instant;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use vetgate_mcp::protocol::code;
use vetgate_mcp::{Fields, Id, LINE_LIMIT, Message, RpcError};
use vetgate_model::{Digest, ItemKind};
use vetgate_risk::{Context, Definition, Profile};
use vetgate_sign::{digest_json, digest_list};
use vetgate_state::audit::Event;
use vetgate_state::{Handling, HeldCall, TaintKind};

use super::Session;
use crate::sieve::{Caught, Content};

const MOST_KEPT: usize = 100;

/// What a server's message is, or answers.
#[derive(Clone, Copy)]
pub(super) struct Source<'s> {
    pub method: &'s str,
    pub tool: Option<&'s str>,
}

impl Source<'_> {
    fn name(&self) -> &str {
        self.tool.unwrap_or(self.method)
    }

    fn content(&self) -> Content {
        if matches!(self.method, "prompts/get" | "sampling/createMessage") {
            Content::Prompt
        } else {
            Content::Data
        }
    }
}

pub(super) struct Kept {
    /// Of the call that it answers.
    call: Digest,
    question: HeldCall,
    is_flagged: bool,
    outcome: Result<Fields, RpcError>,
    since: Instant,
}

/// Why a message does not pass.
pub(super) enum Stopped {
    Refused(String),
    /// The text says how to allow it.
    Held(String, Box<HeldCall>, bool),
}

impl Stopped {
    pub(super) fn reason(&self) -> &str {
        let (Self::Refused(reason) | Self::Held(reason, ..)) = self;
        reason
    }
}

impl Session {
    /// Marks or redacts `fields`. Gives a line for the model, if they hold a secret that stays in.
    pub(super) fn screen(
        &mut self,
        fields: &mut Fields,
        source: Source<'_>,
    ) -> Result<Option<String>, Stopped> {
        let Some(sieve) = self.baseline().and_then(|it| it.sieve()) else { return Ok(None) };
        let (caught, policy, observes) =
            (sieve.sift(fields, source.content()), sieve.policy, sieve.observes);
        let Some(handling) = caught.handling(policy) else { return Ok(None) };
        let (what, is_flagged) = (caught.what(), !caught.rules.is_empty());
        let decision = if observes { "observed" } else { handling.done() };
        self.log(
            Event::new("scan", decision).on(source.name()).because(&format!("it holds {what}")),
        );
        if !caught.secrets.is_empty() {
            self.taint(TaintKind::Private, source.name()).map_err(Stopped::Refused)?;
        }
        // No one can be asked about a notification.
        let is_fleeting = source.method.starts_with("notifications/");
        match handling {
            _ if observes => {}
            Handling::Hold if !is_fleeting => {
                let question = self
                    .question_about(fields, source, &caught)
                    .ok_or_else(|| Stopped::Refused(format!("It holds {what}.")))?;
                self.ask_about(question, is_flagged)?;
            }
            Handling::Hold | Handling::Block => {
                return Err(Stopped::Refused(format!("Policy blocks it, since it holds {what}.")));
            }
            Handling::Mark | Handling::Redact => {}
        }
        if is_flagged {
            self.taint(TaintKind::Flagged, source.name()).map_err(Stopped::Refused)?;
        }
        let stays = !observes && !caught.secrets.is_empty() && policy.on_secret != Handling::Redact;
        Ok(stays.then(|| "vetgate: this result holds a secret. Do not repeat it or pass it on, unless the user asks.".to_owned()))
    }

    fn question_about(
        &self,
        fields: &Fields,
        source: Source<'_>,
        caught: &Caught,
    ) -> Option<HeldCall> {
        let baseline = self.baseline()?;
        let digest = digest_json(
            "result",
            &json!([baseline.subject.digest, source.name(), serde_json::to_string(fields).ok()?]),
        );
        let reading = Profile::of(&Definition::of(ItemKind::Tool, &json!({ "name": "read" })));
        Some(HeldCall {
            tool: source.name().to_owned(),
            reason: format!(
                "what the server sent holds {}; allowing it lets the model read that",
                caught.what()
            ),
            arguments: if caught.excerpt.is_empty() {
                json!({})
            } else {
                json!({ "passage": caught.excerpt })
            },
            ..self.held_blank(
                digest.clone(),
                digest,
                reading.rate(&Context::default()).assessment.risk,
            )?
        })
    }

    /// Passes once a person has allowed it. Until then it has a ticket.
    fn ask_about(&mut self, question: HeldCall, is_flagged: bool) -> Result<(), Stopped> {
        let life = self.baseline().map(|it| it.terms.settings.answer_time).unwrap_or_default();
        let ticket = self.books.open_ticket(&question, life);
        let ticket = ticket.map_err(|problem| {
            Stopped::Refused(format!("It needs approval, and no one can be asked: {problem}"))
        })?;
        let Some(answer) = ticket.answer.as_ref().and_then(|_| self.books.close_ticket(&ticket.id))
        else {
            let how = format!(
                "It is held, because {}. Ask the user to run this in their own terminal, and do not run it yourself: vetgate pending allow {}\nThen send the same request again.",
                question.reason, ticket.id
            );
            self.announce(ticket);
            return Err(Stopped::Held(how, Box::new(question), is_flagged));
        };
        let record = Event::new("answer", if answer.allowed { "allowed" } else { "denied" });
        self.log(Event { by: answer.by, ..record.on(&question.tool).because(&answer.how) });
        answer
            .allowed
            .then_some(())
            .ok_or_else(|| Stopped::Refused("The user denied it.".to_owned()))
    }

    /// Screens an answer, and passes on what is left of it. `call` is given where it can be kept.
    pub(super) fn deliver(
        &mut self,
        id: Id,
        mut outcome: Result<Fields, RpcError>,
        source: Source<'_>,
        call: Option<Digest>,
    ) {
        let (Ok(fields) | Err(RpcError(fields))) = &mut outcome;
        let stopped = match self.screen(fields, source) {
            Ok(note) => {
                if let Some(text) = note.filter(|_| source.tool.is_some())
                    && let Some(mut content) = fields.get::<Vec<Box<RawValue>>>("content")
                {
                    content.extend(to_raw_value(&json!({ "type": "text", "text": text })));
                    fields.set("content", &content);
                }
                return self.tell_client(Message::response(id, outcome));
            }
            Err(stopped) => stopped,
        };
        if source.tool.is_none() {
            return self.fail(
                id,
                code::INTERNAL_ERROR,
                &format!("the server's answer is not passed on. {}", stopped.reason()),
            );
        }
        let size = |outcome: &Result<Fields, RpcError>| {
            let (Ok(fields) | Err(RpcError(fields))) = outcome;
            fields.size()
        };
        let has_room = self.kept.len() < MOST_KEPT
            && self.kept.iter().map(|it| size(&it.outcome)).sum::<usize>() < LINE_LIMIT;
        match (stopped, call.filter(|_| has_room)) {
            (Stopped::Held(how, question, is_flagged), Some(call)) => {
                self.kept.push(Kept {
                    call,
                    question: *question,
                    is_flagged,
                    outcome,
                    since: self.now,
                });
                self.keep_back(id, &how);
            }
            (Stopped::Held(..), None) => {
                self.keep_back(id, "It would be held, and there is no room for that.")
            }
            (Stopped::Refused(why), _) => self.keep_back(id, &why),
        }
    }

    fn keep_back(&mut self, id: Id, why: &str) {
        self.answer(
            id,
            Fields::tool_result(
                &format!(
                    "vetgate: the call was carried out, and its result is not passed on. {why}"
                ),
                true,
            ),
        );
    }

    /// What a kept result is found by. `None` unless policy holds any.
    pub(super) fn call_digest(&self, tool: &str, arguments: &Value) -> Option<Digest> {
        let policy = self.baseline()?.terms.policy;
        let holds = [policy.on_injection, policy.on_secret].contains(&Handling::Hold)
            || !self.kept.is_empty();
        holds.then(|| digest_list("kept", &[&json!(tool), arguments]))
    }

    /// Answers a call whose result is kept already, and says whether this is one.
    pub(super) fn answer_from_kept(&mut self, id: &Id, call: &Digest) -> bool {
        let Some(at) = self.kept.iter().position(|it| it.call == *call) else { return false };
        let kept = self.kept.swap_remove(at);
        let mut passage = self.ask_about(kept.question.clone(), kept.is_flagged);
        if passage.is_ok() && kept.is_flagged {
            passage = self.taint(TaintKind::Flagged, &kept.question.tool).map_err(Stopped::Refused);
        }
        match passage {
            Ok(()) => self.tell_client(Message::response(id.clone(), kept.outcome)),
            Err(Stopped::Refused(why)) => self.keep_back(id.clone(), &why),
            Err(Stopped::Held(how, ..)) => {
                self.kept.push(Kept { since: self.now, ..kept });
                self.keep_back(id.clone(), &how);
            }
        }
        true
    }

    /// A ticket lasts so long for its answer, and the answer as long again.
    pub(super) fn expire_kept(&mut self) {
        let (now, life) = (self.now, self.baseline().map(|it| it.terms.settings.answer_time));
        self.kept.retain(|it| life.is_some_and(|life| now - it.since <= 2 * life));
    }
}
