"""A stdio server that answers with text of a given length, as quickly as Python can."""

import json
import sys

LENGTHS = {"100 B": 100, "64 KiB": 64 << 10, "4 MiB": 4 << 20}
SENTENCE = 'Row 17 of the "spring" ledger lists nine barrels, and was checked twice.\n'
TOOL = {
    "name": "get_text",
    "description": "Returns text of the given length.",
    "inputSchema": {"type": "object", "properties": {"length": {"type": "integer"}}},
}


def serve() -> None:
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
    results: dict[str, object] = {
        "initialize": {**greeting, "serverInfo": {"name": "text", "version": "1"}},
        "tools/list": {"tools": [TOOL]},
    }
    for length in LENGTHS.values():
        text = (SENTENCE * (length // len(SENTENCE) + 1))[:length]
        results[str(length)] = {"content": [{"type": "text", "text": text}]}
    replies = {key: b'"result":' + json.dumps(value).encode() for key, value in results.items()}
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request:
            key = request["method"]
            if key == "tools/call":
                key = str(request["params"].get("arguments", {}).get("length"))
            reply = replies.get(key, b'"error":{"code":-32601,"message":"no such method"}')
            head = f'{{"jsonrpc":"2.0","id":{json.dumps(request["id"])},'.encode()
            sys.stdout.buffer.writelines([head, reply, b"}\n"])
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
