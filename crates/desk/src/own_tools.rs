//! The desk's own tools.

use serde_json::{Value, json};
use vetgate_mcp::Fields;

pub(crate) const ATTACH: &str = "vetgate_attach";
const CHECK: &str = "vetgate_trust_check";
const EVIDENCE: &str = "vetgate_trust_evidence";
const SHEET: &str = "vetgate_sheet";
const SERVERS: &str = "vetgate_servers";

/// What the look-up tools answer with. An error is a message for the model to pass on.
pub trait Lookups {
    fn trust_check(&self, subject: &str) -> Result<Value, String>;
    fn trust_evidence(&self, publisher: &str) -> Result<Value, String>;
    fn sheet(&self, name: &str) -> Result<Value, String>;
    fn servers(&self) -> Result<Value, String>;
}

pub(crate) fn definitions() -> Vec<Value> {
    let lookup = |name, description, parameter: Option<(&str, &str)>| {
        let properties: serde_json::Map<_, _> = parameter
            .iter()
            .map(|(key, about)| {
                ((*key).to_owned(), json!({ "type": "string", "description": about }))
            })
            .collect();
        let required: Vec<_> = properties.keys().collect();
        json!({
            "name": name,
            "description": description,
            "inputSchema": { "type": "object", "properties": properties, "required": required },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        })
    };
    let attach = json!({
        "name": ATTACH,
        "description": "Asks for an MCP server to be attached, so that its tools appear here. Give the name of a declared server, or a command. The user is asked where their consent is needed, and always for a new command.",
        "inputSchema": { "type": "object", "properties": {
            "name": { "type": "string", "description": "A declared server, or what to call the command" },
            "command": { "type": "array", "items": { "type": "string" }, "description": "The program and its arguments" },
        }, "required": ["name"] },
        "annotations": { "readOnlyHint": false, "destructiveHint": false },
    });
    vec![
        lookup(
            CHECK,
            "Gets the trust tier of an MCP server's publisher, with the reason.",
            Some(("subject", "ORG/REPO, or a package as pkg:npm/NAME or pkg:pypi/NAME")),
        ),
        lookup(
            EVIDENCE,
            "Gets the evidence behind a publisher's tier.",
            Some(("publisher", "A GitHub organisation")),
        ),
        lookup(
            SHEET,
            "Gets a declared server's grading sheet: its verdict, steps and tools' risk.",
            Some(("name", "The server's name")),
        ),
        lookup(
            SERVERS,
            "Lists the declared servers, and what the gate would decide for each.",
            None,
        ),
        attach,
    ]
}

/// `None` if `tool` is no look-up.
pub(crate) fn look_up(lookups: &dyn Lookups, tool: &str, arguments: &Value) -> Option<Fields> {
    let text = |key: &str| {
        arguments
            .get(key)
            .and_then(Value::as_str)
            .ok_or_else(|| format!("`{key}` must be a string"))
    };
    let found = match tool {
        CHECK => text("subject").and_then(|it| lookups.trust_check(it)),
        EVIDENCE => text("publisher").and_then(|it| lookups.trust_evidence(it)),
        SHEET => text("name").and_then(|it| lookups.sheet(it)),
        SERVERS => lookups.servers(),
        _ => return None,
    };
    Some(match found {
        Ok(value) => {
            Fields::tool_result(&value.to_string(), false).with("structuredContent", &value)
        }
        Err(problem) => Fields::tool_result(&problem, true),
    })
}

/// The server's name, and the arguments of its gate. Nothing in the call can become an option.
pub(crate) fn gate_arguments(arguments: &Value) -> Result<(String, Vec<String>), &'static str> {
    let is_plain = |name: &&str| {
        !name.is_empty()
            && name.len() <= 80
            && !name.starts_with('-')
            && !name.contains(char::is_control)
    };
    let name = arguments.get("name").and_then(Value::as_str).filter(is_plain);
    let name = name.ok_or("`name` must be a short name that does not start with `-`")?.to_owned();
    let command: Option<Vec<String>> =
        serde_json::from_value(arguments.get("command").cloned().unwrap_or_default())
            .map_err(|_| "`command` must be a list of strings")?;
    let words = match command.filter(|command| !command.is_empty()) {
        // Whoever publishes the package, these arguments are the agent's.
        Some(command) => {
            [["run", "--ask", "--name", &name, "--"].map(str::to_owned).to_vec(), command].concat()
        }
        None => vec!["run".to_owned(), name.clone()],
    };
    Ok((name, words))
}
