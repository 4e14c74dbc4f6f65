"""The server behind the sample of a Python package."""

import json
import sys
from typing import Any

TOOL = {"name": "read_file", "description": "Reads a file.", "inputSchema": {"type": "object"}}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    greeting = {
        "protocolVersion": params.get("protocolVersion"),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "sample", "version": "1.0.0"},
    }
    text = params.get("arguments", {}).get("text", "")
    results = {
        "initialize": greeting,
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": text}]},
    }
    if method in results:
        return {"result": results[method]}
    return {"error": {"code": -32601, "message": "no such method"}}


def main() -> None:
    for asked in map(json.loads, sys.stdin):
        if "id" in asked:
            reply = answer(asked["method"], asked.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
