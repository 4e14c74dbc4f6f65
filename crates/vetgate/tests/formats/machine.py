"""The machine on which the samples are made, and a person's ways of using vetgate on it."""

import json
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from stand_in import StandIn

# The samples name this folder, and the tests put their own in its place.
ROOT = Path("/tmp/vetgate-sample")
HOME, PROJECT, LIST, LOOSE = (ROOT / name for name in ["home", "project", "list", "loose"])
STATE = HOME / "vetgate"
SERVER = (Path(__file__).parent / "server.js").read_text()
SITE = StandIn(str(datetime.now(UTC).date()))
ENVIRONMENT = {
    "PATH": f"{ROOT}/bin:/usr/bin:/bin",
    "HOME": str(HOME),
    "USER": "operator",
    "VETGATE_HOME": str(STATE),
    "VETGATE_SYSTEM_DIR": str(ROOT / "system"),
    "VETGATE_CLIENTS_ROOT": str(ROOT / "system"),
    "VETGATE_AUTHOR": "reviewer@example.com",
    "VETGATE_OSV": "off",
    "VETGATE_MCP_REGISTRY": "off",
    "VETGATE_KEYRING": "off",
    "npm_config_registry": SITE.url,
    "npm_config_update_notifier": "false",
    "CLIENT_SECRET": "dummy-secret",
}


@contextmanager
def setting(**variables: Path | str) -> Iterator[None]:
    before = dict(ENVIRONMENT)
    ENVIRONMENT.update({name: str(value) for name, value in variables.items()})
    try:
        yield
    finally:
        ENVIRONMENT.clear()
        ENVIRONMENT.update(before)


def program(*words: Path | str, **options: Any) -> str:
    """The output of a program other than vetgate."""
    done = subprocess.run(
        words, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE, text=True, **options
    )
    return str(done.stdout)


def start(line: str, cwd: Path = PROJECT, **variables: str) -> "subprocess.Popen[str]":
    pipe, command = subprocess.PIPE, ["vetgate", *shlex.split(line)]
    env = ENVIRONMENT | variables
    return subprocess.Popen(command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, text=True)


def run(line: str, cwd: Path = PROJECT, given: str = "", status: int = 0) -> str:
    process = start(line, cwd)
    output = process.communicate(given)[0]
    assert process.returncode == status, f"{line}: {process.returncode}\n{output}"
    return output


def write(path: Path, content: Any, mode: str = "w") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as file:
        file.write(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")


def approve(name: str, more: str = "", cwd: Path = PROJECT) -> None:
    sheet = json.loads(run(f"review {name} --format json --fail-on never {more}", cwd))
    for row in sheet["steps"]:
        if row["grade"] == "OPEN":
            run(f"grade {name} {row['step']} pass --evidence 'Checked for the sample.'", cwd)
    run(f"approve {name} --yes", cwd)


def call(name: str, calls: list[tuple[str, Any]], **variables: str) -> None:
    gate = start(f"run {name}", **variables)
    assert gate.stdin and gate.stdout
    client = {"name": "sample", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    requests = [("tools/call", {"name": tool, "arguments": given}) for tool, given in calls]
    for number, (method, params) in enumerate([("initialize", hello), *requests]):
        message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        print(json.dumps(message), file=gate.stdin, flush=True)
        while json.loads(gate.stdout.readline()).get("id") != number:
            pass
    gate.communicate()
