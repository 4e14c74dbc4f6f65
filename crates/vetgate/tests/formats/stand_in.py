"""One site on loopback: package and image registries, GitHub's API, an issuer and a model."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def tarball(top: str, files: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for file, text in files.items():
            member = tarfile.TarInfo(f"{top}/{file}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(packed.getvalue(), mtime=0)


class Handler(BaseHTTPRequestHandler):
    server: "StandIn"

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.split("?")[0]
        body = self.server.documents.get(path)
        self.send_response(401 if path == "/mcp" else 404 if body is None else 200)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        is_index = path.startswith("/simple/")
        self.send_header("content-type", "text/html" if is_index else "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_HEAD = do_POST = do_GET

    def log_message(self, *_: Any) -> None:
        pass


class StandIn(ThreadingHTTPServer):
    def __init__(self, today: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = url = f"http://127.0.0.1:{self.server_port}"
        opinion = {
            "reason": "It fells trees.",
            "riskLevel": "high",
            "category": "delete",
            "blastRadius": "item",
            "reversibility": "none",
            "sideEffects": [],
            "destructive": True,
        }
        answer = {"finish_reason": "stop", "message": {"content": json.dumps(opinion)}}
        self.documents: dict[str, Any] = {
            "/v1/chat/completions": {"choices": [answer]},
            "/.well-known/oauth-protected-resource/mcp": {
                "resource": f"{url}/mcp",
                "authorization_servers": [url],
            },
            "/.well-known/oauth-authorization-server": {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "response_types_supported": ["code"],
            },
            "/token": {"access_token": "dummy-token", "token_type": "Bearer", "scope": "read"},
            "/meta": {"verifiable_password_authentication": False},
            "/users/pear-labs": {"login": "pear-labs", "id": 1, "type": "Organization"},
            "/orgs/pear-labs": {"login": "pear-labs", "name": "Pear Labs", "is_verified": True},
            "/repos/pear-labs/pear-mcp": {"full_name": "pear-labs/pear-mcp"},
            "/repos/pear-labs/pear-mcp/pulls": [],
            "/repos/pear-labs/pear-mcp/releases": [
                {"draft": False, "published_at": f"{today}T00:00:00Z"}
            ],
        }
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def publish(self, name: str, version: str, source: str) -> None:
        manifest: dict[str, Any] = {"name": name, "version": version, "bin": {name: "server.js"}}
        files = {
            "package.json": json.dumps(manifest),
            "server.js": f"#!/usr/bin/env node\n{source}",
        }
        archive, path = tarball("package", files), f"/{name}/-/{name}-{version}.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(archive).digest()).decode()
        manifest["dist"] = {"tarball": self.url + path, "integrity": integrity}
        self.documents[path] = archive
        listing = self.documents.setdefault(f"/{name}", {"name": name, "versions": {}})
        listing["versions"][version] = manifest
        listing["dist-tags"] = {"latest": version}
