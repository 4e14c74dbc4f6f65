//! A fixture with tools that need a person, and the ways in which one answers.

use serde_json::{Value, json};

use super::{Client, Era, World, script, text_of, tool};

fn taking(name: &str, description: &str, properties: Value) -> Value {
    let mut tool = tool(name, description);
    tool["inputSchema"]["properties"] = properties;
    tool
}

pub(crate) fn dangerous_plan() -> Value {
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    json!({ "tools": [
        tool("echo", "Returns its text."),
        tool("control", "Returns the state of the fixture."),
        taking("create_refund", "Refunds a payment.", json!({ "payment": text, "amount": number })),
        taking("execute_sql", "Runs a SQL statement on the database.", json!({ "sql": text })),
        taking("delete_note", "Deletes a note.", json!({ "id": text })),
        taking("delete_cluster", "Deletes a cluster and all its nodes.", json!({ "name": text })),
        taking("create_note", "Creates a new note.", json!({ "path": text })),
        taking("read_file", "Reads a file.", json!({ "path": text })),
    ] })
}

pub(crate) fn refund(amount: u64) -> Value {
    json!({ "payment": "pay_1", "amount": amount })
}

pub(crate) fn allow() -> Value {
    json!({ "action": "accept", "content": { "allow": true } })
}

/// The answer that attaches a server.
pub(crate) fn ticked() -> Value {
    json!({ "action": "accept", "content": { "attach": true } })
}

impl World {
    /// The dangerous fixture is attached as `demo`, and `config` is added to the user's file.
    #[track_caller]
    pub(crate) fn dangerous(config: &str) -> Self {
        let world = Self::attached(dangerous_plan());
        world.configure(&format!("[gate]\nnotify = false\n{config}"));
        world
    }

    /// The dangerous fixture is published as `package`, and declared as `demo`.
    #[track_caller]
    pub(crate) fn dangerous_package(package: &str) -> Self {
        let world = Self::new();
        let manifest =
            json!({ "name": package, "version": "1.0.0", "bin": { "server": "server.js" } });
        world.registry.publish_npm(manifest, &[("server.js", &script(dangerous_plan()))]);
        world.ok(&format!("add demo -- npx -y {package}"));
        world.configure("[gate]\nnotify = false");
        world
    }

    /// Adds to the user's config.
    pub(crate) fn configure(&self, text: &str) {
        let path = self.state.join("vetgate.toml");
        let before = std::fs::read_to_string(&path).unwrap_or_default();
        self.write(path, &format!("{before}\n{text}\n"));
        std::thread::sleep(vetgate_state::Places::NOTICE);
    }

    /// A client that gives `answer` to every form.
    #[track_caller]
    pub(crate) fn connect_answering(&self, target: &str, era: Era, answer: Value) -> Client {
        let client = Client::start(self.vetgate(&format!("run {target}")), era);
        client.answering("elicitation/create", answer).open()
    }

    #[track_caller]
    pub(crate) fn tickets(&self) -> Vec<Value> {
        serde_json::from_value(self.ok("pending --format json").json()["pending"].take()).unwrap()
    }

    /// The id of the one call that waits, once it does.
    #[track_caller]
    pub(crate) fn ticket(&self) -> String {
        let open =
            || Vec::from_iter(self.tickets().into_iter().filter(|it| it["answer"].is_null()));
        super::eventually("one call waits", || open().len() == 1);
        open()[0]["id"].as_str().unwrap().to_owned()
    }

    /// The audit records of this event, oldest first.
    #[track_caller]
    pub(crate) fn records(&self, event: &str) -> Vec<Value> {
        let log = self.ok("log --last 1000 --format json").json();
        log["records"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["event"] == event)
            .cloned()
            .collect()
    }
}

impl Client {
    /// The reason for a call that the gate does not let through.
    #[track_caller]
    pub(crate) fn turned_away(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{tool}: {result}");
        text_of(&result)
    }

    /// Whether the call raised a prompt. It must succeed.
    #[track_caller]
    pub(crate) fn asks(&mut self, tool: &str, arguments: Value) -> bool {
        let before = self.questions.len();
        self.call_text(tool, arguments);
        self.questions.len() > before
    }
}
