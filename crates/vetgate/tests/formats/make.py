#!/usr/bin/env python3
"""Makes a sample of each stored format by using a release: make.py VETGATE NEW_FOLDER

The samples of a released generation are never made again. See docs/formats.md.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing
from pathlib import Path
from typing import Any

from fetched import fetched
from machine import (
    HOME,
    LIST,
    LOOSE,
    PROJECT,
    ROOT,
    SERVER,
    SITE,
    STATE,
    approve,
    call,
    program,
    run,
    setting,
    start,
    write,
)
from services import keyring, postgres

META = "io.modelcontextprotocol/"
DUMMY_KEY = "only for samples, and long enough for a key"
# Files that are only held or touched, a private key, and what is not in a format of vetgate's.
LEFT_OUT = ["guards", "lock", "*.lock", "*.turn", "changed", "signing_key*"]
LEFT_OUT += ["bin", "system", ".npm", ".git*", "data", "tree"]


def written_by_people() -> None:
    rule = {"id": "blue-heron", "summary": "Names the project", "phrases": ["blue heron"]}
    write(PROJECT / ".vetgate/scan-rules/team.json", {"version": 1, "rules": [rule]})
    calls = [{"tool": "echo", "arguments": {"text": "${folder}/notes.csv"}}]
    files = {"notes.csv": "id,text\n1,hello\n"}
    write(LOOSE / "scenario.json", {"version": 1, "calls": calls, "files": files})
    tool = {"name": "timber", "description": "", "inputSchema": {}}
    write(LOOSE / "tools.json", {"tools": [tool]})
    write(
        STATE / "gateway.toml",
        'version = 1\naudit_days = 36500\n\n[limits]\nper_user = "600/minute"\n\n'
        "[identity]\napi_keys = true\n",
    )
    write(
        STATE / "policies/team.cedar",
        '@id("interns-delete-nothing")\n'
        'forbid (principal in Group::"interns", action == Action::"call", resource)\n'
        "when { context.risk.destructive };\n",
    )


def project() -> None:
    SITE.publish("orchard-notes", "1.0.0", SERVER)
    run("add orchard --project -- npx -y orchard-notes@1.0.0")
    approve("orchard")
    run("export ../loose/export.json")
    run("import ../loose/export.json")
    for name in ["retired", "notes"]:
        write(PROJECT / name / "server.js", f"// {name}\n{SERVER}")
        run(f"add {name} --project -- node {name}/server.js")
    write(PROJECT / "vetgate.toml", "\n[servers.notes.sandbox]\n", "a")
    approve("notes", "--scenario ../loose/scenario.json")
    call("notes", [("read_file", {"path": str(LOOSE / "tools.json")})])
    approve("retired")
    run("revoke retired --reason 'It is no longer kept up.' --yes")
    run("attest orchard --publisher maintainer --out ../loose/attestations")


def user() -> None:
    SITE.publish("ledger-notes", "1.0.0", SERVER)
    run("add ledger --user -- npx -y ledger-notes")
    write(STATE / "vetgate.toml", "\n[gate]\nnotify = false\n", "a")
    run("attach ledger --yes")
    SITE.publish("ledger-notes", "1.1.0", SERVER)
    run("upgrade ledger --yes")
    call("ledger", [("read_file", {}), ("delete_note", {"id": "first"})])
    call("ledger", [("echo", {"text": "hello"}), ("delete_note", {"id": "second"})])
    first = json.loads(run("pending --format json"))["pending"][0]["id"]
    run(f"pending allow {first} --for 1h --yes")
    call("ledger", [("read_file", {})], SAMPLE_DRIFT="1")
    run("override ledger echo --risk-level high --reason 'It repeats anything.' --yes")


def secrets(home: Path = HOME) -> None:
    run("secret set notes-key", home, given="dummy-secret")
    site = f'\n[servers.site]\nurl = "{SITE.url}/mcp"\n'
    client = 'oauth_client_id = "sample"\noauth_client_secret = "${CLIENT_SECRET}"\n'
    write(home / "vetgate/vetgate.toml", site + client, "a")
    run("login site --client-credentials", home)
    entry = {"command": "npx", "args": ["-y", "ledger-notes"], "env": {"API_KEY": "dummy-key-7Hq2"}}
    write(home / ".cursor/mcp.json", {"mcpServers": {"wrapped": entry}})
    run("protect --move-secrets --no-attach --yes", home)


def sealed_secrets() -> None:
    home = ROOT / "sealed"
    home.mkdir()
    with keyring() as items:
        with setting(HOME=home, VETGATE_HOME=home / "vetgate", VETGATE_KEYRING="on"):
            secrets(home)
        write(home / "keyring-items.json", items())
    shutil.rmtree(home / "vetgate/audit")


def knowledge() -> None:
    model = f"--model small --model-url {SITE.url}/v1"
    run(f"classify tools.json {model} --fail-on never", LOOSE)
    reason = "--reason 'Notes are kept in git.' --yes"
    run(f"override tools.json timber --risk-level low --decisions decisions.json {reason}", LOOSE)
    affected = {"package": {"ecosystem": "npm", "name": "ledger-notes"}, "versions": ["1.1.0"]}
    record = {"id": "SAMPLE-1", "modified": "2026-01-01T00:00:00Z", "affected": [affected]}
    write(ROOT / "system/advisory.json", record | {"summary": "It loses notes."})
    run("advisories import ../system/advisory.json")


def trust() -> None:
    program("git", "init", "--quiet", LIST)
    run("upkeep init acme --first-party Acme --owner acme", LIST)
    settings = (LIST / "list.toml").read_text()
    write(LIST / "list.toml", settings.replace("https://api.github.com", SITE.url))
    server = "pear-labs --server pear-labs/pear-mcp --reason 'Its source was read.'"
    run(f"upkeep request {server}", LIST)
    run(f"upkeep promote {server} --organization 'Pear Labs' --signal code-review", LIST)
    run("upkeep publish --yes", LIST)
    run("trust update --yes dist/acme.json", LIST)
    run("trust set plum-labs untrusted --yes")


def use_gateway(key_file: Path) -> None:
    config = f"--config {STATE}/gateway.toml"
    key = run(f"gateway {config} key issue nightly --role admin --days 366").strip()
    write(key_file, key + "\n")
    replica = start(f"serve --listen 127.0.0.1:0 {config}")
    assert replica.stdout
    address = next(filter(None, (re.search(r"http://[\d.:]+", it) for it in replica.stdout)))[0]

    def post(path: str, body: Any, headers: dict[str, str]) -> None:
        headers |= {"authorization": f"Bearer {key}", "content-type": "application/json"}
        request = urllib.request.Request(address + path, json.dumps(body).encode(), headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=30
        ).read()

    try:
        era = "2026-07-28"
        meta = {f"{META}protocolVersion": era, f"{META}clientCapabilities": {}}
        for tool in ["echo", "delete_note"]:
            params = {"name": tool, "arguments": {}, "_meta": meta}
            headers = {"mcp-protocol-version": era, "mcp-method": "tools/call", "mcp-name": tool}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            post("/mcp/notes", message, headers | {"accept": "application/json, text/event-stream"})
        shadow = {"name": "stray", "client": "cursor"}
        post("/api/v1/discoveries", {"machine": "laptop", "servers": [shadow]}, {})
        wish = {"name": "atlas", "server": "npx -y atlas-notes", "reason": "For maps."}
        post("/api/v1/submissions", wish, {})
        post("/api/v1/servers/notes/revocation", {"reason": "Paused for the sample."}, {})
    finally:
        replica.terminate()
        replica.wait()


def gateway_on_postgres() -> None:
    with postgres() as (url, dump):
        with setting(VETGATE_DATABASE=url, VETGATE_SECRET_KEY=DUMMY_KEY):
            use_gateway(ROOT / "postgres/api-key.txt")
        write(ROOT / "postgres/gateway.sql", dump())


def gateway_on_sqlite() -> None:
    use_gateway(LOOSE / "api-key.txt")
    run(f"gateway --config {STATE}/gateway.toml backup ../loose/backup.jsonl")
    # The last connection to close folds the write-ahead log into the file.
    with closing(sqlite3.connect(STATE / "gateway.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def main(vetgate: str, samples: str) -> None:
    for folder in [ROOT, ROOT / "bin", ROOT / "system", HOME, PROJECT]:
        folder.mkdir()
    try:
        shutil.copy(vetgate, ROOT / "bin/vetgate")
        steps = [written_by_people, project, user, secrets, knowledge, trust]
        for step in [*steps, gateway_on_postgres, gateway_on_sqlite, sealed_secrets, fetched]:
            step()
        run("stop --reason 'The sample is complete.'")
        proof = json.loads((STATE / "sandbox.json").read_text())
        write(STATE / "sandbox.json", proof | {"boot": "an earlier start of the machine"})
        ignore = shutil.ignore_patterns(*LEFT_OUT)
        shutil.copytree(ROOT, samples, ignore=ignore, copy_function=shutil.copyfile)
    finally:
        subprocess.run(["chmod", "-R", "u+w", ROOT], check=True)
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(*sys.argv[1:])
