//! One client and the gates that it has asked for: messages in, actions out.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use vetgate_gate::{Action, Legacy, STATUS_TOOL};
use vetgate_mcp::protocol::{LEGACY, NEWEST_LEGACY, code};
use vetgate_mcp::{Fields, Id, ListKind, Message, Notification, Request, Response, RpcError};
use vetgate_model::text::{count, some_of};

use crate::own_tools::{self, ATTACH, Lookups};

const MOST_GATES: usize = 32;
const MOST_OPEN: usize = 10_000;
const CANCELLED: &str = "notifications/cancelled";

pub(crate) enum Errand {
    Start(u64, Vec<String>),
    Send(u64, Message),
    Stop(u64),
}

struct Gate {
    name: String,
    /// Each under the name that the client knows it by, with its own name.
    tools: BTreeMap<String, (String, Fields)>,
    /// Until it is settled: the client's call, and what the gate's status tool said.
    attaching: Option<(Id, String)>,
}

enum Awaited {
    Greeting,
    Status,
    Tools,
    Call(Id),
}

pub(crate) struct Desk<'a> {
    lookups: &'a dyn Lookups,
    hello: Fields,
    gates: BTreeMap<u64, Gate>,
    last_id: u64,
    awaited: BTreeMap<u64, (u64, Awaited)>,
    /// Gates' requests to the client, under new ids.
    asked: BTreeMap<u64, (u64, Id)>,
    actions: Vec<Action>,
    pub errands: Vec<Errand>,
}

impl Legacy for Desk<'_> {
    fn hear_client(&mut self, message: Message) {
        match message {
            Message::Request(request) => self.serve(request),
            Message::Response(Response { id, outcome }) => {
                if let Some((gate, theirs)) = id.as_number().and_then(|id| self.asked.remove(&id)) {
                    self.errands.push(Errand::Send(gate, Message::response(theirs, outcome)));
                }
            }
            Message::Notification(notice) if notice.method == CANCELLED => {
                self.cancel(notice.params)
            }
            Message::Notification(notice)
                if notice.method == "notifications/roots/list_changed" =>
            {
                let copy = |gate: &u64| Errand::Send(*gate, Message::Notification(notice.clone()));
                self.errands.extend(self.gates.keys().map(copy));
            }
            Message::Notification(_) => {}
        }
    }

    fn take_actions(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.actions)
    }

    fn owes_client(&self) -> bool {
        !self.awaited.is_empty() && self.asked.is_empty()
    }
}

impl<'a> Desk<'a> {
    pub(crate) fn new(lookups: &'a dyn Lookups) -> Self {
        let hello = Fields::of(
            &json!({ "protocolVersion": NEWEST_LEGACY, "capabilities": {}, "clientInfo": own_info() }),
        );
        let (gates, awaited, asked, actions, errands) = Default::default();
        Self { lookups, hello, gates, last_id: 0, awaited, asked, actions, errands }
    }

    fn serve(&mut self, request: Request) {
        let Request { id, method, params } = request;
        let outcome = match method.as_str() {
            "initialize" => {
                let asked = params
                    .get::<String>("protocolVersion")
                    .filter(|it| LEGACY.contains(&it.as_str()));
                self.hello = params;
                let (version, capabilities) = (
                    asked.as_deref().unwrap_or(NEWEST_LEGACY),
                    json!({ "tools": { "listChanged": true } }),
                );
                Ok(Fields::of(
                    &json!({ "protocolVersion": version, "capabilities": capabilities, "serverInfo": own_info() }),
                ))
            }
            "ping" => Ok(Fields::default()),
            "tools/list" => {
                let attached =
                    self.gates.values().flat_map(|gate| gate.tools.values().map(|it| it.1.clone()));
                let tools: Vec<_> =
                    own_tools::definitions().iter().map(Fields::of).chain(attached).collect();
                Ok(Fields::default().with("tools", &tools))
            }
            "tools/call" => match self.call(&id, params) {
                Some(answer) => Ok(answer),
                None => return,
            },
            _ => Err(RpcError::new(code::METHOD_NOT_FOUND, "vetgate: only tools are offered here")),
        };
        self.tell(Message::response(id, outcome));
    }

    /// The answer, unless a gate is to give it.
    fn call(&mut self, id: &Id, params: Fields) -> Option<Fields> {
        let tool = params.get::<String>("name").unwrap_or_default();
        let owner = self
            .gates
            .iter()
            .find_map(|(serial, gate)| Some((*serial, gate.tools.get(&tool)?.0.clone())));
        if let Some((gate, own_name)) = owner {
            if self.awaited.len() >= MOST_OPEN {
                return Some(Fields::tool_result("Too many calls are open.", true));
            }
            self.ask(gate, Awaited::Call(id.clone()), "tools/call", params.with("name", &own_name));
            return None;
        }
        let arguments = params.get::<Value>("arguments").unwrap_or_default();
        if tool != ATTACH {
            return own_tools::look_up(self.lookups, &tool, &arguments)
                .or_else(|| Some(Fields::tool_result("There is no such tool.", true)));
        }
        match own_tools::gate_arguments(&arguments) {
            Err(problem) => Some(Fields::tool_result(problem, true)),
            Ok((name, _)) if self.gates.values().any(|gate| gate.name == name) => {
                Some(Fields::tool_result(
                    "A server of that name is attached, or being attached, already.",
                    true,
                ))
            }
            Ok(_) if self.gates.len() >= MOST_GATES => Some(Fields::tool_result(
                &format!("At most {MOST_GATES} servers can be attached."),
                true,
            )),
            Ok((name, words)) => {
                self.last_id += 1;
                let serial = self.last_id;
                self.gates.insert(
                    serial,
                    Gate {
                        name,
                        tools: BTreeMap::new(),
                        attaching: Some((id.clone(), String::new())),
                    },
                );
                self.errands.push(Errand::Start(serial, words));
                self.ask(serial, Awaited::Greeting, "initialize", self.hello.clone());
                None
            }
        }
    }

    pub(crate) fn hear_gate(&mut self, gate: u64, message: Message) {
        match message {
            _ if !self.gates.contains_key(&gate) => {}
            Message::Response(Response { id, outcome }) => {
                let own =
                    id.as_number().filter(|id| self.awaited.get(id).is_some_and(|it| it.0 == gate));
                if let Some((_, awaited)) = own.and_then(|id| self.awaited.remove(&id)) {
                    self.answered(gate, awaited, outcome);
                }
            }
            Message::Request(Request { id, method, params }) => {
                self.last_id += 1;
                self.asked.insert(self.last_id, (gate, id));
                self.tell(Message::request(self.last_id, &method, params));
            }
            Message::Notification(notice) => self.notice(gate, notice),
        }
    }

    fn answered(&mut self, serial: u64, awaited: Awaited, outcome: Result<Fields, RpcError>) {
        match awaited {
            Awaited::Call(id) => self.tell(Message::response(id, outcome)),
            Awaited::Greeting => {
                let ready = Message::notification("notifications/initialized", Fields::default());
                self.errands.push(Errand::Send(serial, ready));
                // The gate raises its prompt in this call, and answers once the server is there.
                self.ask(
                    serial,
                    Awaited::Status,
                    "tools/call",
                    Fields::default().with("name", STATUS_TOOL),
                );
            }
            Awaited::Status => {
                let content =
                    outcome.ok().and_then(|it| it.get::<Value>("content")).unwrap_or_default();
                if let Some((_, status)) =
                    self.gates.get_mut(&serial).and_then(|it| it.attaching.as_mut())
                {
                    *status = content
                        .pointer("/0/text")
                        .and_then(Value::as_str)
                        .unwrap_or_default()
                        .to_owned();
                }
                self.ask(serial, Awaited::Tools, "tools/list", Fields::default());
            }
            Awaited::Tools => {
                self.listed(serial, outcome.ok().and_then(|it| it.get("tools")).unwrap_or_default())
            }
        }
    }

    fn listed(&mut self, serial: u64, tools: Vec<Fields>) {
        let Some(mut gate) = self.gates.remove(&serial) else { return };
        let is_taken = |name: &str| {
            name.starts_with("vetgate_")
                || self.gates.values().any(|it| it.tools.contains_key(name))
        };
        let prefix: String =
            gate.name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let before = std::mem::take(&mut gate.tools);
        for (own, tool) in
            tools.into_iter().filter_map(|tool| Some((tool.get::<String>("name")?, tool)))
        {
            // A tool keeps the name that it was given, and another server's is never taken over.
            let kept = before.iter().find(|it| it.1.0 == own).map(|it| it.0.clone());
            let free = [own.clone(), format!("{prefix}__{own}"), format!("s{serial}__{own}")]
                .into_iter()
                .find(|it| !is_taken(it) && !gate.tools.contains_key(it));
            if let Some(name) = kept.or(free) {
                gate.tools.insert(name.clone(), (own, tool.with("name", &name)));
            }
        }
        let names: Vec<_> =
            gate.tools.iter().filter(|it| it.1.0 != STATUS_TOOL).map(|it| it.0.clone()).collect();
        let attaching = gate.attaching.take();
        if let Some((id, status)) = attaching.clone().filter(|_| names.is_empty()) {
            self.errands.push(Errand::Stop(serial));
            return self.tell(Message::response(id, Ok(Fields::tool_result(&status, true))));
        }
        self.gates.insert(serial, gate);
        self.tell(Message::notification(ListKind::Tools.changed(), Fields::default()));
        if let Some((id, status)) = attaching {
            let text = format!(
                "{status}\n{} appeared: {}",
                count(names.len(), "tool"),
                some_of(&names, 50)
            );
            self.tell(Message::response(id, Ok(Fields::tool_result(&text, false))));
        }
    }

    fn notice(&mut self, gate: u64, mut notice: Notification) {
        if notice.method == ListKind::Tools.changed() {
            let is_asking = self
                .awaited
                .values()
                .any(|it| it.0 == gate && matches!(it.1, Awaited::Tools | Awaited::Status));
            if !is_asking {
                self.ask(gate, Awaited::Tools, "tools/list", Fields::default());
            }
        } else if notice.method == CANCELLED {
            let theirs = notice.params.get::<Id>("requestId");
            let found = self
                .asked
                .extract_if(.., |_, it| it.0 == gate && Some(&it.1) == theirs.as_ref())
                .next();
            if let Some((ours, _)) = found {
                notice.params.set("requestId", &ours);
                self.tell(Message::Notification(notice));
            }
        } else if notice.method == "notifications/progress" {
            self.tell(Message::Notification(notice));
        }
    }

    fn cancel(&mut self, params: Fields) {
        let Some(id) = params.get::<Id>("requestId") else { return };
        let open = self
            .awaited
            .extract_if(.., |_, it| matches!(&it.1, Awaited::Call(theirs) if *theirs == id))
            .next();
        if let Some((ours, (gate, _))) = open {
            self.errands.push(Errand::Send(
                gate,
                Message::notification(CANCELLED, params.with("requestId", &ours)),
            ));
        }
        let attaching = self
            .gates
            .iter_mut()
            .find_map(|(serial, gate)| gate.attaching.take_if(|it| it.0 == id).map(|_| *serial));
        attaching.into_iter().for_each(|serial| self.lose_gate(serial, ""));
    }

    /// The gate has ended, or could not be started.
    pub(crate) fn lose_gate(&mut self, serial: u64, why: &str) {
        let Some(gate) = self.gates.remove(&serial) else { return };
        self.errands.push(Errand::Stop(serial));
        self.asked.retain(|_, it| it.0 != serial);
        let open = self.awaited.extract_if(.., |_, it| it.0 == serial);
        let calls =
            open.filter_map(|(_, it)| if let Awaited::Call(id) = it.1 { Some(id) } else { None });
        for id in calls.chain(gate.attaching.map(|it| it.0)).collect::<Vec<_>>() {
            self.tell(Message::response(
                id,
                Ok(Fields::tool_result(&format!("{} {why}.", gate.name), true)),
            ));
        }
        if !gate.tools.is_empty() {
            self.tell(Message::notification(ListKind::Tools.changed(), Fields::default()));
        }
    }

    fn ask(&mut self, gate: u64, awaited: Awaited, method: &str, params: Fields) {
        self.last_id += 1;
        self.awaited.insert(self.last_id, (gate, awaited));
        self.errands.push(Errand::Send(gate, Message::request(self.last_id, method, params)));
    }

    fn tell(&mut self, message: Message) {
        self.actions.push(Action::ToClient(message));
    }
}

fn own_info() -> Value {
    json!({ "name": "vetgate", "version": env!("CARGO_PKG_VERSION") })
}
