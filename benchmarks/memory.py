"""Resident peaks for the costliest inputs that the limits let through."""

import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

from .gateway.site import Gateway, Site, upstream
from .harness.bench import ROOT, Bench
from .harness.home import Home
from .harness.mcp import Stdio, bearer, connect, modern
from .harness.process import expect, memory
from .harness.tables import Table, mebibytes

# Linux starts a process's peak at that of its parent, so a small one goes between.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.STDOUT)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
CONFIRM = '[[rules]]\naction = "confirm"'
USERS, CALLS_EACH = 4, 2


def digits(count: int) -> str:
    return f"[{'0,' * (count - 1)}0]"


def with_file(bench: Bench, name: str, text: str, command: str, proof: str) -> str:
    """`proof` is what the command says once it has read the whole file."""
    home = Home(bench)
    (home.folder / name).write_text(text)
    printed = home.place.output(sys.executable, "-c", PEAK, home.binary, *command.split())
    said, _, kibibytes = printed.strip().rpartition("\n")
    expect(proof in " ".join(said.split()), f"`{command}` said: {said[-300:]}")
    return mebibytes(int(kibibytes) * 1024)


def at_gate(bench: Bench, arguments: dict[str, int]) -> str:
    home = Home(bench)
    home.attach("text", sys.executable, ROOT / "benchmarks/servers/text.py")
    home.configure(f"[gate]\nnotify = false\n{CONFIRM}")
    with home.place.running(home.binary, "run", "text") as gate:
        client = Stdio(gate)
        client.greet()
        client.send("tools/call", name="get_text", arguments=arguments)
        while b'"method"' in (answer := client.read()):
            pass
        expect(b"vetgate pending allow" in answer, f"the call was not held: {answer[:300]!r}")
        return mebibytes(memory(gate.pid, "VmHWM"))


def status_of(gateway: Gateway, request: tuple[str, dict[str, str]], key: str) -> int:
    with closing(connect(gateway.port)) as connection:
        # A gateway that is busy may refuse a body before all of it is sent.
        with suppress(ConnectionError):
            connection.request("POST", "/mcp/ledger", request[0], request[1] | bearer(key))
        reply = connection.getresponse()
        body = reply.read()
    is_judged = reply.status == 200 and b"needs" in body and b"approval" in body
    expect(is_judged or reply.status in (429, 503), f"HTTP {reply.status}: {body[:300]!r}")
    return reply.status


def at_gateway(bench: Bench, arguments: dict[str, int], table: Table) -> None:
    site = Site(bench)
    site.approve("ledger", "--url", f"http://127.0.0.1:{upstream(bench, 'bare')}/ledger/4/ledger")
    site.configure(CONFIRM)
    keys = site.issue_keys(USERS)
    request = modern("tools/call", name="get_ledger", arguments={"label": "a", **arguments})
    for title, senders in (
        ("The same at a gateway", keys[:1]),
        (f"{USERS * CALLS_EACH} of them at once, from {USERS} users", keys * CALLS_EACH),
    ):
        with site.serving() as gateway, ThreadPoolExecutor(len(senders)) as pool:
            statuses = Counter(pool.map(partial(status_of, gateway, request), senders))
            expect(statuses[200] > 0, "no call was judged")
            table.add(title, mebibytes(memory(gateway.pid, "VmHWM")))
    table.note = f"Of those, {len(senders) - statuses[200]} were told to come again."


def peaks(bench: Bench) -> list[Table]:
    def scaled(count: int) -> int:
        return bench.size(count, count // 100)

    table = Table(["Input", "Peak"])
    settings = f"rules = {digits(scaled(2_097_000))}"
    table.add(
        "`vetgate.toml`, as one array of digits",
        with_file(bench, "vetgate.toml", settings, "status", "must be a list of tables"),
    )
    servers = json.dumps({"near": {"command": "a"}})
    config = f'{{"mcpServers": {servers}, "history": {digits(scaled(1_999_990))}}}'
    table.add(
        "A client's config in JSON, the same",
        with_file(bench, ".mcp.json", config, "discover .", "near"),
    )
    tools = f'[{{"name": "a", "inputSchema": {{"enum": {digits(scaled(19_999_990))}}}}}]'
    table.add(
        "A saved list, the same, in `scan`",
        with_file(bench, "list.json", tools, "scan list.json", "nothing found"),
    )
    arguments = {f"key {number:056}": 0 for number in range(scaled(245_000))}
    table.add("A held call of 16 MiB, with a key for each value", at_gate(bench, arguments))
    at_gateway(bench, arguments, table)
    return [table]
