"""What a relay costs: the gate on stdio, and the gateway from HTTP to stdio."""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from statistics import median

from .harness.bench import ROOT, Bench, as_peers_run, drop_from_page_cache, offline
from .harness.home import Home
from .harness.packages import FASTMCP, MCP_PROXY, NEEDS_ENGINE, SUPERGATEWAY, UNPACKAGED
from .harness.probe import IN_FLIGHT, Request
from .harness.process import Failed, NotRun, Place, Words, bare_place, free_port
from .harness.tables import Table, at_least, at_most, duration, mebibytes, rounded, times
from .harness.timing import paired_ratio, take_turns
from .servers import text

ROUNDS, SOAK = 5, 100_000
GATE, UNSCANNED = "vetgate", "vetgate, not scanning results"
# The most that a round trip of each size may take, in round trips through `cat`.
TARGETS = {GATE: (3, 6, 8), UNSCANNED: (3, 3, 3)}
FASTMCP_PROXY = """
import sys
from fastmcp.server import create_proxy
port, command, *words = sys.argv[1:]
http = {"transport": "http", "host": "127.0.0.1", "port": int(port), "log_level": "error"}
proxy = create_proxy({"mcpServers": {"text": {"command": command, "args": words}}})
proxy.run(show_banner=False, **(http if int(port) else {}))
"""
# mcp-proxy has no way from stdio to stdio.
PROXY_PAIR = """
"$0" --log-level ERROR --port "$1" -- "${@:2}" </dev/null >/dev/null &
until (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; do sleep 0.01; done
exec "$0" --log-level ERROR --transport streamablehttp "http://127.0.0.1:$1/mcp"
"""
Figures = dict[str, float]


@dataclass(frozen=True)
class Relay:
    command: Words
    place: Place
    port: int = 0
    path: str = "/mcp"

    def measure(self, seconds: float, soak: int = 0) -> Figures:
        words, folder = [str(it) for it in self.command], str(self.place.folder)
        request = json.dumps(asdict(Request(words, folder, seconds, self.port, self.path, soak)))
        probe = [*as_peers_run(), sys.executable, "-m", "benchmarks.harness.probe", request]
        printed = Place(ROOT, self.place.environment).output(*probe, timeout=180)
        figures: Figures = json.loads(printed)
        return figures


def text_server(bench: Bench) -> list[str]:
    """A copy, since a script in a repository is pinned with all of that repository."""
    copy = shutil.copyfile(text.__file__, bench.scratch() / "text.py")
    return [str(Path(sys.executable).resolve()), str(copy)]


def compare(
    bench: Bench,
    table: Table,
    own: Mapping[str, Relay],
    peers: Mapping[str, Callable[[], Words]],
    port: int = 0,
) -> dict[str, list[Figures]]:
    """The rounds of each relay. A peer that fails is noted in the table, and the rest go on."""
    seconds = 0.1 if bench.is_quick else 0.3
    quiet = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_TELEMETRY_MODE": "off"}

    def of_peer(name: str) -> Figures:
        try:
            if name not in table.absent:
                offline()
                return Relay(peers[name](), bare_place(bench.scratch(), **quiet), port).measure(
                    seconds
                )
        except (NotRun, Failed, subprocess.TimeoutExpired) as reason:
            table.absent[name] = reason if isinstance(reason, NotRun | Failed) else "it hung"
        return {}

    ways = {name: partial(it.measure, seconds) for name, it in own.items()}
    ways |= {name: partial(of_peer, name) for name in peers}
    rounds = take_turns(ways, bench.size(ROUNDS), warm_up=False)
    return {name: its for name, its in rounds.items() if name not in table.absent}


def column(rounds: list[Figures], key: str) -> list[float]:
    return [it[key] for it in rounds]


def start_and_memory(rounds: list[Figures], most_memory: int | None = None) -> list[str]:
    peak = at_most(max(column(rounds, "memory")), most_memory, mebibytes)
    return [duration(median(column(rounds, "start"))), peak]


def fastmcp(server: list[str], port: int) -> Words:
    return [*FASTMCP.command("python"), "-c", FASTMCP_PROXY, str(port), *server]


def gate(bench: Bench, server: list[str], scans: bool) -> Relay:
    home = Home(bench)
    home.attach("text", *server)
    home.configure(f"[gate]\nscan_results = {json.dumps(scans)}")
    return Relay([bench.binary, "run", "text"], home.place)


def over_stdio(bench: Bench) -> list[Table]:
    drop_from_page_cache(bench.binary)
    server, port = text_server(bench), str(free_port())
    cat = Relay(["sh", "-c", f"cat | {shlex.join(server)} | cat"], bare_place(bench.scratch()))
    own = {"cat": cat, GATE: gate(bench, server, True), UNSCANNED: gate(bench, server, False)}
    peers: dict[str, Callable[[], Words]] = {
        f"{FASTMCP}, as a proxy": partial(fastmcp, server, 0),
        f"{MCP_PROXY}, to HTTP and back": lambda: [
            *("bash", "-c", PROXY_PAIR),
            *(*MCP_PROXY.command("mcp-proxy"), port, *server),
        ],
    }
    rates = f"Calls a second, {IN_FLIGHT} in flight"
    table = Table(["Relay", *text.LENGTHS, rates, "To the first answer", "Resident"])
    rounds = compare(bench, table, own, peers)
    table.absent |= {"pipelock": UNPACKAGED, "mcp-context-protector": UNPACKAGED}
    floor = rounds.pop("cat")
    trips = [duration(median(column(floor, size))) for size in text.LENGTHS]
    table.add("`cat`", *trips, rounded(median(column(floor, "rate"))), *start_and_memory(floor))
    for name, its in rounds.items():
        limits, is_own = TARGETS.get(name, (None, None, None)), name in TARGETS
        *ratios, rate = (
            paired_ratio(column(its, key), column(floor, key)) for key in [*text.LENGTHS, "rate"]
        )
        table.add(
            name,
            *(at_most(ratio, limit, times) for ratio, limit in zip(ratios, limits, strict=True)),
            at_least(rate, 0.5 if is_own else None, times),
            *start_and_memory(its, 15 << 20 if is_own else None),
        )
    soak = bench.size(SOAK, 2000)
    growth = own[GATE].measure(0.1, soak)["growth"]
    table.note = f"In {soak:,} more calls the gate grew by {mebibytes(growth)}."
    return [table]


def over_http(bench: Bench) -> list[Table]:
    server, port, home = text_server(bench), free_port(), Home(bench)
    home.approve("text", "--", *server)
    serve: Words = [bench.binary, "serve", "--listen", f"127.0.0.1:{port}"]
    peers: dict[str, Callable[[], Words]] = {
        str(SUPERGATEWAY): lambda: [
            *SUPERGATEWAY.command("supergateway"),
            *("--stdio", shlex.join(server), "--outputTransport", "streamableHttp", "--stateful"),
            *("--port", str(port), "--logLevel", "none"),
        ],
        str(MCP_PROXY): lambda: [
            *MCP_PROXY.command("mcp-proxy"),
            *("--log-level", "ERROR", "--port", str(port), "--", *server),
        ],
        f"{FASTMCP}, as a proxy": partial(fastmcp, server, port),
    }
    table = Table(["Bridge", *text.LENGTHS, "To the first answer", "Resident"])
    own = {"`vetgate serve`": Relay(serve, home.place, port, "/mcp/text")}
    rounds = compare(bench, table, own, peers, port)
    table.absent |= {"ToolHive": NEEDS_ENGINE, "Docker's MCP gateway": NEEDS_ENGINE}
    ours = next(iter(rounds.values()))
    for name, its in rounds.items():
        trips = [
            duration(median(column(its, size)))
            if its is ours
            else times(paired_ratio(column(its, size), column(ours, size)))
            for size in text.LENGTHS
        ]
        table.add(name, *trips, *start_and_memory(its))
    return [table]
