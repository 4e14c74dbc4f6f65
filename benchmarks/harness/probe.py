"""Starts one relay and measures it. It is a program, so that it can share the relay's namespaces.

Usage: python3 -m benchmarks.harness.probe REQUEST, where REQUEST is a `Request` as JSON.
"""

import json
import os
import socket
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from ..servers import text
from .mcp import Client, Http, Stdio
from .process import Place, expect, family, memory
from .timing import repeat

IN_FLIGHT, SMALL = 32, min(text.LENGTHS.values())


@dataclass(frozen=True)
class Request:
    command: list[str]
    folder: str
    # The longest that one kind of call is repeated.
    seconds: float
    # Where it listens. With no port, it speaks stdio.
    port: int = 0
    path: str = ""
    # Further calls, to see whether its memory grows.
    soak: int = 0


def call(client: Client, length: int) -> None:
    client.send("tools/call", name=text.TOOL["name"], arguments={"length": length})


def await_text(client: Client, length: int) -> None:
    expect(len(client.result()["content"][0]["text"]) == length, "the text was changed")


def round_trip(client: Client, length: int) -> float:
    started = time.perf_counter()
    call(client, length)
    await_text(client, length)
    return client.arrived - started


def rate(client: Client, most: int, seconds: float) -> float:
    def turn() -> None:
        await_text(client, SMALL)
        call(client, SMALL)

    started = time.perf_counter()
    for _ in range(IN_FLIGHT):
        call(client, SMALL)
    calls = IN_FLIGHT + len(repeat(turn, most, seconds))
    for _ in range(IN_FLIGHT):
        await_text(client, SMALL)
    return calls / (time.perf_counter() - started)


def resident(pid: int) -> int:
    """The sum of the peaks of the relay's own processes."""

    def is_server(pid: int) -> bool:
        words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
        return any(Path(it).name == Path(text.__file__).name for it in words[1:2])

    return sum(memory(it, "VmHWM") for it in family(pid) if not is_server(it))


def await_port(port: int) -> None:
    deadline = time.perf_counter() + 60
    while True:
        with socket.socket() as attempt:
            if attempt.connect_ex(("127.0.0.1", port)) == 0:
                return
        expect(time.perf_counter() < deadline, "it did not listen within a minute")
        time.sleep(0.002)


def measure(request: Request) -> dict[str, float]:
    started = time.perf_counter()
    with Place(Path(request.folder), os.environ).running(*request.command) as relay:
        if request.port:
            await_port(request.port)
        client = Http(request.port, request.path) if request.port else Stdio(relay)
        client.greet()
        # vetgate lists from its pin, but nothing can answer a call before the server runs.
        round_trip(client, SMALL)
        figures = {"start": client.arrived - started}
        if not request.port:
            figures["rate"] = rate(client, 5000, request.seconds)
        for name, length in text.LENGTHS.items():
            trips = repeat(partial(round_trip, client, length), 1000, request.seconds)
            figures[name] = median(trips)
            if length == SMALL:
                figures["memory"] = resident(relay.pid)
                if request.soak:
                    rate(client, request.soak, 60)
                    figures["growth"] = resident(relay.pid) - figures["memory"]
    return figures


if __name__ == "__main__":
    print(json.dumps(measure(Request(**json.loads(sys.argv[1])))))
