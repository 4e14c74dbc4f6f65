"""The least of an MCP client, over stdio and over Streamable HTTP with a session."""

import http.client
import json
import subprocess
import time
from abc import ABC, abstractmethod

from .process import Failed, Json, expect

LEGACY, MODERN = "2025-11-25", "2026-07-28"
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Client(ABC):
    last_id = 0
    # When the last message had come whole, before it was parsed.
    arrived = 0.0

    @abstractmethod
    def write(self, message: bytes) -> None: ...

    @abstractmethod
    def read(self) -> bytes: ...

    def send(self, method: str, **params: object) -> None:
        self.last_id += 1
        request = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        self.write(json.dumps(request).encode())

    def result(self) -> Json:
        """A refusal would be quick too, so it is a failure."""
        while "method" in (message := json.loads(self.read())):
            pass
        result: Json | None = message.get("result")
        if result is None or result.get("isError"):
            raise Failed(f"the request was refused: {str(message)[:300]}")
        return result

    def ask(self, method: str, **params: object) -> Json:
        self.send(method, **params)
        return self.result()

    def greet(self) -> None:
        client = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion=LEGACY, capabilities={}, clientInfo=client)
        self.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')


class Stdio(Client):
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin is not None and process.stdout is not None
        self.requests, self.answers = process.stdin, process.stdout

    def write(self, message: bytes) -> None:
        self.requests.write(message + b"\n")
        self.requests.flush()

    def read(self) -> bytes:
        line, self.arrived = self.answers.readline(), time.perf_counter()
        expect(bool(line), "it ended before it answered")
        return line


class Http(Client):
    def __init__(self, port: int, path: str, key: str = "") -> None:
        self.connection, self.path = connect(port), path
        self.headers = HEADERS | {"MCP-Protocol-Version": LEGACY} | (bearer(key) if key else {})
        self.unread: list[bytes] = []

    def write(self, message: bytes) -> None:
        self.connection.request("POST", self.path, message, self.headers)
        reply = self.connection.getresponse()
        body, self.arrived = reply.read(), time.perf_counter()
        expect(reply.status in (200, 202), f"HTTP {reply.status}: {body[:300]!r}")
        if session := reply.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        if reply.getheader("Content-Type", "").startswith("text/event-stream"):
            events = (it[5:].strip() for it in body.splitlines() if it.startswith(b"data:"))
            self.unread = list(filter(None, events))
        else:
            self.unread = [body]

    def read(self) -> bytes:
        expect(bool(self.unread), "the reply held no answer")
        return self.unread.pop(0)


def connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection("127.0.0.1", port, timeout=60)


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def modern(method: str, **params: object) -> tuple[str, dict[str, str]]:
    """The body and headers of a request that needs no session."""
    stamp = {"protocolVersion": MODERN, "clientCapabilities": {}}
    params["_meta"] = {f"io.modelcontextprotocol/{key}": it for key, it in stamp.items()}
    headers = HEADERS | {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
    headers |= {"Mcp-Name": str(params["name"])} if "name" in params else {}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), headers
