//! Judging one call of a pinned tool, and sending it on.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use vetgate_mcp::{Fields, ListKind, Request, exact_value, nearest_value};
use vetgate_model::json::has_more_values;
use vetgate_model::risk::{Risk, side_effect};
use vetgate_model::{ArtifactKind, Digest, ItemKey};
use vetgate_risk::{Habits, Roles};
use vetgate_sign::digest_list;
use vetgate_state::HeldCall;
use vetgate_state::audit::{Event, redacted_arguments, shown_arguments};

use super::{Caller, Session};
use crate::baseline::Vetted;
use crate::call::{Call, Concern, Ruling, Tool, Wider};
use crate::sieve::Content;

/// The tools that have been called since the list or the baseline last changed.
#[derive(Default)]
pub(super) struct Tools {
    known: HashMap<String, Arc<Tool>>,
    habits: Option<Habits>,
}

/// A call that is with the server.
pub(super) struct Sent {
    pub tool: Arc<Tool>,
    /// Its record, if it is destructive, and so has its outcome recorded too.
    pub record: Option<Box<Event>>,
    /// What was approved, so that a further round of it does not ask again.
    pub approved: Option<Digest>,
    /// What its result is kept under, should that be held.
    pub call: Option<Digest>,
}

/// A call that has been read, and its record so far.
pub(super) struct Judged {
    pub request: Request,
    pub tool: Arc<Tool>,
    pub event: Event,
    roles: Roles,
    call: Option<Digest>,
}

impl Session {
    pub(super) fn judge(&mut self, mut request: Request, key: &ItemKey) {
        // First, so that what is judged is what is forwarded.
        let sieve = self.baseline().and_then(|it| it.sieve());
        let caught =
            sieve.map(|it| it.sift(&mut request.params, Content::Arguments)).unwrap_or_default();
        let approval = self.approvals.take(&request.id);
        self.last_call += u64::from(approval.is_none());
        let mut event = Event {
            call: Some(approval.as_ref().map_or(self.last_call, |it| it.call)),
            client: self.handshake.client_name.clone(),
            ..Event::new("call", "allowed").on(&key.to_string())
        };
        let (tool, arguments) = match (self.tool(key), arguments_of(&request.params)) {
            (Some(tool), Ok(arguments)) => (tool, arguments),
            (None, _) => return self.refuse(request.id, event, "Its definition cannot be read."),
            (_, Err(problem)) => return self.refuse(request.id, event, problem),
        };
        let call = self.call_digest(&tool.name, &arguments);
        if call.as_ref().is_some_and(|call| self.answer_from_kept(&request.id, call)) {
            return;
        }
        let (limit, risk) = (self.rates.exceeded(&tool.rules, self.now), tool.risk(&arguments));
        let roles = tool.conduit.roles(&risk.assessment.risk);
        let flow = roles.sends_out.then(|| self.flow_concern()).flatten();
        let secret = (!caught.secrets.is_empty()).then(|| caught.what());
        if let Some(secret) = secret.as_ref().filter(|_| approval.is_none()) {
            let found = Event::new("scan", "found")
                .on(&tool.name)
                .because(&format!("its arguments hold {secret}"));
            self.log(Event { call: event.call, ..found });
        }
        let Some(baseline) = self.baseline() else { return };
        let terms = &baseline.terms;
        // A remote server knows its own key already.
        let is_remote = matches!(baseline.subject.artifact.kind, ArtifactKind::Remote { .. });
        let leaves_machine =
            is_remote && caught.secrets.iter().any(|kind| kind != vetgate_secrets::OWN_SECRET);
        let effects = &risk.assessment.risk.side_effects;
        let ruling = terms.rule_on(&Call {
            tool: &tool.name,
            risk: &risk,
            rules: &tool.rules,
            touch: terms.guarded.touch(&arguments, effects.contains(side_effect::RUNS_CODE)),
            mismatch: tool.argument_mismatch(&arguments),
            limit,
            secret,
            sends_out: roles.sends_out || leaves_machine,
            flow,
            now: if tool.rules.is_empty() { Default::default() } else { self.books.now() },
        });
        event.risk = Some(risk.assessment.risk.risk_level);
        event.destructive = risk.assessment.risk.destructive;
        if !terms.policy.omit_arguments {
            event.arguments = shown_arguments(&arguments, baseline.redactor());
        }
        let objection = self.books.objection_to(&tool.name, &risk.assessment.risk, &arguments);
        let (ruling, approvers) = ruling.tightened_by(objection);
        let mut judged = Judged { request, tool: Arc::clone(&tool), event, roles, call };
        match ruling {
            Ruling::Pass if judged.event.destructive => {
                judged.event =
                    judged.event.because("its publisher's tier runs destructive calls unasked");
                self.forward(judged, None);
            }
            Ruling::Pass => self.forward(judged, None),
            Ruling::Observe(reason) => {
                judged.event.decision = "observed".to_owned();
                self.forward(Judged { event: judged.event.because(&reason), ..judged }, None);
            }
            Ruling::Refuse(reason) => self.refuse(judged.request.id, judged.event, &reason),
            Ruling::Ask(concern) => {
                let Some(call) =
                    self.held_call(&judged, &arguments, &risk.assessment.risk, &concern)
                else {
                    return self.refuse(judged.request.id, judged.event, UNREADABLE);
                };
                let call = HeldCall { approvers, ..call };
                let answer = approval
                    .filter(|it| it.digest == call.digest && it.approvers >= approvers)
                    .map(|it| it.answer);
                let answer =
                    answer.or_else(|| self.approvals.continued(&call.digest, &judged.request));
                let answer = answer.or_else(|| {
                    let now = self.books.now();
                    let mut standing = Vec::from_iter(&tool.rules);
                    standing.retain(|it| it.rule.is_grant() && !it.rule.has_lapsed(now));
                    standing.retain(|it| it.rule.admits(&arguments));
                    (concern.wider > Wider::None).then(|| self.books.use_grant(&call, &standing))?
                });
                match answer {
                    Some(answer) => {
                        let event = Event { by: answer.by, ..judged.event.because(&answer.how) };
                        self.forward(Judged { event, ..judged }, Some(call.digest));
                    }
                    None => {
                        drop(arguments);
                        self.hold(judged, call);
                    }
                }
            }
        }
    }

    fn forward(&mut self, judged: Judged, approved: Option<Digest>) {
        let Judged { request, tool, event, roles, call } = judged;
        if let Err(reason) = self.taint_by(roles, &tool.name) {
            return self.refuse(request.id, event, &reason);
        }
        let record = (event.destructive || approved.is_some()).then(|| Box::new(event.clone()));
        match &record {
            None => self.log(event),
            Some(record) => {
                if let Err(problem) = self.books.record(event) {
                    let reason = format!(
                        "It must be in the audit log first, which cannot be written: {problem}"
                    );
                    return self.refuse(request.id, (**record).clone(), &reason);
                }
            }
        }
        self.rates.count(&tool.rules, self.now);
        let sent = Some(Sent { tool, record, approved, call });
        let caller = Caller::Client { id: request.id, sent, method: "tools/call" };
        self.ask_server(caller, &request.method, request.params);
    }

    fn tool(&mut self, key: &ItemKey) -> Option<Arc<Tool>> {
        if let Some(tool) = self.tools.known.get(&key.name) {
            return Some(Arc::clone(tool));
        }
        let (baseline, entries) = (self.baseline()?, &self.lists.get(&ListKind::Tools)?.entries);
        let live = entries.iter().find(|entry| entry.key == *key)?.definition.as_ref()?;
        let reviewed = match baseline.vet(key, Some(live)) {
            Vetted::Taken(taken) => vetgate_surface::plain_item(key.clone(), taken),
            _ => baseline.subject.surface.item(key)?.clone(),
        };
        let habits = self.tools.habits.unwrap_or_else(|| baseline.habits());
        let tool = Arc::new(Tool::new(&reviewed, live, habits, &baseline.terms));
        self.tools.habits = Some(habits);
        self.tools.known.insert(key.name.clone(), Arc::clone(&tool));
        Some(tool)
    }

    fn held_call(
        &self,
        judged: &Judged,
        arguments: &Value,
        risk: &Risk,
        concern: &Concern,
    ) -> Option<HeldCall> {
        let (baseline, tool) = (self.baseline()?, &judged.tool);
        let exact = exact_value(arguments_text(&judged.request.params)).ok()?;
        let (subject, definition) = (json!(baseline.subject.digest), json!(tool.digest));
        let digest = digest_list("call", &[&subject, &definition, arguments, &exact]);
        Some(HeldCall {
            tool: tool.name.clone(),
            reason: concern.reason.clone(),
            arguments: redacted_arguments(&exact, baseline.redactor()),
            may_last: concern.wider == Wider::StandingOrTimed,
            ..self.held_blank(digest, tool.digest.clone(), risk.clone())?
        })
    }

    /// A question about this server that says nothing else yet.
    pub(super) fn held_blank(
        &self,
        digest: Digest,
        tool_digest: Digest,
        risk: Risk,
    ) -> Option<HeldCall> {
        let baseline = self.baseline()?;
        let (subject, publisher) = (&baseline.subject, baseline.terms.publisher.as_ref());
        Some(HeldCall {
            digest,
            name: self.name.clone(),
            server: subject.server.clone(),
            subject: subject.digest.clone(),
            publisher: publisher.and_then(|it| it.publisher.clone()),
            tier: publisher.map_or_else(|| "unknown publisher".to_owned(), |it| it.tier_label()),
            tool: String::new(),
            tool_digest,
            risk,
            reason: String::new(),
            arguments: Value::Null,
            may_last: false,
            approvers: 0,
        })
    }
}

/// A held call's arguments are in memory several times over, for its digest and its ticket.
const MOST_ARGUMENT_VALUES: usize = 250_000;
const CROWDED: &str = "Its arguments are past the limit of 250000 values.";
const UNREADABLE: &str = "Its arguments cannot be read: they nest more than 127 levels deep, or hold half of a surrogate pair.";

fn arguments_text(params: &Fields) -> &str {
    params.raw("arguments").map(RawValue::get).filter(|text| *text != "null").unwrap_or("{}")
}

fn arguments_of(params: &Fields) -> Result<Value, &'static str> {
    if params.has_lookalike_of(&["arguments"]) {
        return Err("A key differs from `arguments` only in case.");
    }
    if has_more_values(arguments_text(params), MOST_ARGUMENT_VALUES) {
        return Err(CROWDED);
    }
    match nearest_value(arguments_text(params)) {
        Ok(arguments @ Value::Object(_)) => Ok(arguments),
        Ok(_) => Err("`arguments` must be an object."),
        Err(_) => Err(UNREADABLE),
    }
}
