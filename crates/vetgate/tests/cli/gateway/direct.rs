//! MCP requests as plain HTTP, with no client in between to retry them or to hide a status.

use serde_json::{Value, json};

use super::harness::{Caller, Reply, try_send};
use crate::conformance::MODERN;

impl Reply {
    /// The body's one message, or each event of its stream.
    pub(super) fn messages(&self) -> Vec<Value> {
        let lines = self.text.lines().map(|line| line.strip_prefix("data:").unwrap_or(line));
        lines.filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Null if there is none.
    pub(crate) fn result(&self) -> Value {
        self.messages().pop().unwrap_or_default()["result"].clone()
    }

    pub(crate) fn is_success(&self) -> bool {
        self.result()["content"].is_array() && self.result()["isError"] != true
    }
}

impl Caller {
    /// A modern request. It declares no capabilities, unless its `_meta` does.
    pub(crate) fn try_ask(
        &self,
        path: &str,
        method: &str,
        mut params: Value,
    ) -> Result<Reply, ureq::Error> {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(MODERN);
        let capabilities = &mut params["_meta"]["io.modelcontextprotocol/clientCapabilities"];
        if capabilities.is_null() {
            *capabilities = json!({});
        }
        let bearer = self.token.as_ref().map(|it| format!("Bearer {it}"));
        let name = ["name", "uri", "taskId"].into_iter().find_map(|key| params[key].as_str());
        let mut headers = vec![("mcp-protocol-version", MODERN), ("mcp-method", method)];
        headers.extend(name.map(|it| ("mcp-name", it)));
        headers.extend(bearer.as_deref().map(|it| ("authorization", it)));
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        try_send("POST", &format!("{}{path}", self.url), &headers, Some(&request))
    }

    #[track_caller]
    pub(crate) fn ask(&self, path: &str, method: &str, params: Value) -> Reply {
        self.try_ask(path, method, params).unwrap()
    }

    #[track_caller]
    pub(crate) fn call(&self, path: &str, tool: &str, arguments: Value) -> Reply {
        self.ask(path, "tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// Opens a legacy session, and gives its id.
    #[track_caller]
    pub(crate) fn greet(&self, path: &str) -> String {
        let client = json!({ "name": "test", "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        let reply = self.send("POST", path, &[], Some(&hello)).is(200);
        let session = reply.headers["mcp-session-id"].to_str().unwrap().to_owned();
        self.in_session(path, &session, json!({ "method": "notifications/initialized" })).is(202);
        session
    }

    #[track_caller]
    pub(crate) fn in_session(&self, path: &str, session: &str, mut message: Value) -> Reply {
        message["jsonrpc"] = json!("2.0");
        self.send("POST", path, &[("mcp-session-id", session)], Some(&message))
    }

    /// All of the audit log that this caller may see, oldest first.
    #[track_caller]
    pub(crate) fn records(&self) -> Vec<Value> {
        self.get("/audit.jsonl").is(200).messages()
    }
}
