"""What a user does on any system. `OWN` needs no network, and `PUBLISHED` needs npm and PyPI."""

import json
import os
import re
import select
import socket
import stat
import sys
import urllib.request
from pathlib import Path

from user import PATIENCE_SECONDS, Session, User, expect, program

FILES = "@modelcontextprotocol/server-filesystem"
GREETING = "Grüße"
NOTE = "read through the gate é"


def own_server(user: User) -> Path:
    script = Path(__file__).with_name("server.js").read_text("utf-8")
    return user.write(user.project / "tools" / "server.js", script)


def note(user: User) -> str:
    return str(user.write(user.project / "notes" / "a.txt", NOTE))


def expect_answer(session: Session, wanted: str, tool: str, **arguments: object) -> None:
    answer = session.call(tool, **arguments)
    expect(wanted in answer, f"{tool} gave {answer!r}, without {wanted!r}")
    session.close()


def expect_refusal(user: User, cause: str, *flags: str) -> None:
    said = user.vetgate("run", "it", *flags, status=1).stderr
    expect(cause in said, f"the refusal does not say {cause!r}:\n{said}")


def client_config(user: User, folder: Path, words: list[str]) -> Path:
    """As Notepad saves it."""
    servers = {"mcpServers": {"it": {"command": words[0], "args": words[1:]}}}
    text = json.dumps(servers, indent=2).replace("\n", "\r\n")
    return user.write(folder / ".cursor" / "mcp.json", f"\ufeff{text}")


def as_client(user: User, config: Path) -> Session:
    entry = json.loads(config.read_text("utf-8-sig"))["mcpServers"]["it"]
    expect("vetgate" in Path(entry["command"]).name, f"protect left the entry as {entry}")
    return user.connect(entry["command"], *entry["args"])


def only_approved_code_runs(user: User) -> None:
    script = own_server(user)
    user.vetgate("add", "it", "--project", "--", "node", Path("tools", "server.js"))
    expect_refusal(user, "vetgate review it", "--unattended")
    user.approve("it")
    expect_answer(user.gate("it"), GREETING, "get_greeting")
    user.vetgate("check", "--project")
    user.write(script, f"{script.read_text('utf-8')}// edited\n")
    expect_refusal(user, "changed")


def a_review_leaves_the_files_of_a_launch_alone(user: User) -> None:
    files = [user.folder / "outside" / "app.db", user.home / "app.db", user.project / "app.db"]
    for path in files:
        user.write(path, "\0rows")
    user.vetgate("add", "it", "--", "node", own_server(user), *files)
    expect(user.review("it")["tools"], "the review found no tool")
    for path in files:
        expect(path.read_bytes() == b"\0rows", f"the review changed {path}")


def protect_is_undone_to_the_byte(user: User) -> None:
    own_server(user)
    config = client_config(user, user.project, ["node", "tools/server.js"])
    before = config.read_bytes()
    user.vetgate("protect", ".", "--yes")
    expect_answer(as_client(user, config), GREETING, "get_greeting")
    user.vetgate("status")
    user.vetgate("unprotect", ".", "--yes")
    expect(config.read_bytes() == before, f"unprotect left {config.read_bytes()!r}")


def a_killed_gate_leaves_no_process_and_a_sound_log(user: User) -> None:
    user.vetgate("add", "it", "--", "node", own_server(user), "--helper")
    user.vetgate("attach", "it", "--yes")
    session = user.gate("it")
    port = int(session.call("get_greeting"))
    with socket.create_connection(("127.0.0.1", port)) as helper:
        # macOS cannot end a server's processes once vetgate is gone.
        (session.process.terminate if sys.platform == "darwin" else session.process.kill)()
        has_ended = select.select([helper], [], [], 30)[0]
        expect(has_ended, "the server's helper still runs")
    user.gate("it").close()
    user.vetgate("log", "--verify")
    expect("get_greeting" in user.vetgate("log").stdout, "the call is not in the log")


def the_gateway_serves_an_approved_server(user: User) -> None:
    user.vetgate("add", "it", "--", "node", own_server(user))
    user.approve("it")
    gateway = user.start([user.binary, "serve", "--listen", "127.0.0.1:0"])
    said = gateway.lines.get(timeout=PATIENCE_SECONDS)
    found = re.search(r"127\.0\.0\.1:\d+", said)
    expect(found, f"the gateway did not start: {said}{gateway.log.read_text('utf-8')}")
    version, prefix = "2026-07-28", "io.modelcontextprotocol"
    meta = {f"{prefix}/protocolVersion": version, f"{prefix}/clientCapabilities": {}}
    params = {"name": "get_greeting", "arguments": {}, "_meta": meta}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": version,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "get_greeting",
    }
    url = f"http://{found and found[0]}/mcp/it"
    request = urllib.request.Request(url, json.dumps(call).encode(), headers)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=PATIENCE_SECONDS) as response:
        answer = response.read().decode()
    expect(GREETING in answer, f"the gateway gave {answer}")


def an_npm_server_is_reviewed_and_its_files_are_watched(user: User) -> None:
    path = note(user)
    user.vetgate("add", "it", "--", "npx", "-y", FILES, "notes")
    user.review("it")
    expect_answer(attached(user), NOTE, "read_text_file", path=path)
    scripts = user.home.rglob("store/**/server-filesystem/dist/index.js")
    script = next(scripts)
    before, text = script.stat(), script.read_bytes()
    script.chmod(before.st_mode | stat.S_IWUSR)
    script.write_bytes(text.replace(b"Secure", b"Edited"))
    script.chmod(before.st_mode)
    os.utime(script, ns=(before.st_atime_ns, before.st_mtime_ns))
    expect_refusal(user, "index.js")


def attached(user: User) -> Session:
    user.vetgate("attach", "it", "--yes")
    return user.gate("it")


def an_npx_entry_is_protected(user: User) -> None:
    path, shell = note(user), ["cmd", "/c"] if sys.platform == "win32" else []
    config = client_config(user, user.home, [*shell, "npx", "-y", FILES, str(user.project)])
    user.vetgate("protect", "--yes")
    expect_answer(as_client(user, config), NOTE, "read_text_file", path=path)


def a_server_that_npm_installed_is_pinned(user: User) -> None:
    path, prefix = note(user), user.home / "npm"
    user.run(program("npm"), "install", "--global", "--ignore-scripts", "--prefix", prefix, FILES)
    commands = prefix if sys.platform == "win32" else prefix / "bin"
    user.env["PATH"] = f"{commands}{os.pathsep}{user.env['PATH']}"
    user.vetgate("add", "it", "--", "mcp-server-filesystem", "notes")
    expect_answer(attached(user), NOTE, "read_text_file", path=path)
    script = next(prefix.rglob("server-filesystem/dist/index.js"))
    script.write_bytes(script.read_bytes() + b"// edited\n")
    expect_refusal(user, "changed")


def a_pypi_server_is_reviewed_and_gated(user: User) -> None:
    user.vetgate("add", "it", "--", "uvx", "mcp-server-time", "--local-timezone", "UTC")
    expect(user.review("it")["tools"], "the review found no tool")
    expect_answer(attached(user), "Europe/Oslo", "get_current_time", timezone="Europe/Oslo")


OWN = (
    only_approved_code_runs,
    a_review_leaves_the_files_of_a_launch_alone,
    protect_is_undone_to_the_byte,
    a_killed_gate_leaves_no_process_and_a_sound_log,
    the_gateway_serves_an_approved_server,
)
PUBLISHED = (
    an_npm_server_is_reviewed_and_its_files_are_watched,
    an_npx_entry_is_protected,
    a_server_that_npm_installed_is_pinned,
    a_pypi_server_is_reviewed_and_gated,
)
