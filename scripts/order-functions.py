#!/usr/bin/env python3
"""Writes crates/vetgate/gate.order: the functions that a gate runs. x86-64 Linux only.

It puts a breakpoint on every function of a release build, and notes the first hit of each while
that build relays a few calls.
"""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / "target/release/vetgate"
SERVER = [sys.executable, str(ROOT / "benchmarks/servers/text.py")]
HEADER = "# Written by scripts/order-functions.py: the functions that a gate runs."
TRACE_ME, CONTINUE, GET_REGISTERS, SET_REGISTERS, DETACH, SET_OPTIONS = 0, 7, 12, 13, 17, 0x4200
FOLLOW_CHILDREN, EVENT_EXEC, ALL_THREADS, PROGRAM_COUNTER, BREAKPOINT = 30, 4, 1 << 30, 16, 0xCC
# A shared name with less code than this is listed without its hash, which a new compiler changes.
SMALL_FAMILY = 2048

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long] * 4


def functions() -> dict[int, tuple[str, int]]:
    """The name and size of each, by its address."""
    lines = subprocess.check_output(["nm", "--print-size", BINARY], text=True).splitlines()
    rows = (row for row in map(str.split, lines) if len(row) == 4 and row[2] in "tT")
    return {int(address, 16): (name, int(size, 16)) for address, size, _, name in rows}


def load_address(pid: int) -> int | None:
    own = (it for it in Path(f"/proc/{pid}/maps").read_text().splitlines() if str(BINARY) in it)
    return next((int(line.split("-")[0], 16) for line in own), None)


def talk(requests: int, answers: int) -> None:
    client = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "trace"}}
    call = {"name": "get_text", "arguments": {"length": 100}}
    turns = [("initialize", client), ("tools/list", {}), *[("tools/call", call)] * 100]
    with open(requests, "w", buffering=1) as out, open(answers) as back:
        for number, (method, params) in enumerate(turns):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=out)
            back.readline()
            if number == 0:
                print('{"jsonrpc":"2.0","method":"notifications/initialized"}', file=out)


def traced(words: list[str], addresses: list[int]) -> list[int]:
    """The addresses that `vetgate WORDS` and its children reach, in order."""
    (child_in, requests), (answers, child_out) = os.pipe(), os.pipe()
    if (first := os.fork()) == 0:
        os.dup2(child_in, 0)
        os.dup2(child_out, 1)
        ptrace(TRACE_ME, 0, 0, 0)
        os.execv(BINARY, [str(BINARY), *words])
    os.close(child_in)
    os.close(child_out)
    threading.Thread(target=talk, args=(requests, answers)).start()
    original: dict[int, bytes] = {}
    reached: dict[int, None] = {}
    registers = (ctypes.c_ulonglong * 27)()
    while True:
        try:
            pid, status = os.waitpid(-1, ALL_THREADS)
        except ChildProcessError:
            return list(reached)
        if not os.WIFSTOPPED(status):
            continue
        cause, event, base = os.WSTOPSIG(status), status >> 16, load_address(pid)
        if base is None:
            ptrace(DETACH, pid, 0, 0)
            continue
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            if event == EVENT_EXEC or not original:
                ptrace(SET_OPTIONS, first, 0, FOLLOW_CHILDREN)
                for address in addresses:
                    original[address] = os.pread(memory.fileno(), 1, base + address)
                    os.pwrite(memory.fileno(), bytes([BREAKPOINT]), base + address)
            elif cause == signal.SIGTRAP and not event:
                ptrace(GET_REGISTERS, pid, 0, ctypes.addressof(registers))
                registers[PROGRAM_COUNTER] -= 1
                address = registers[PROGRAM_COUNTER] - base
                reached[address] = None
                os.pwrite(memory.fileno(), original[address], base + address)
                ptrace(SET_REGISTERS, pid, 0, ctypes.addressof(registers))
        ptrace(CONTINUE, pid, 0, 0 if cause in (signal.SIGTRAP, signal.SIGSTOP) else cause)


def family(name: str) -> str:
    return re.sub(r"17h[0-9a-f]{16}E.*", "17h*", name)


def main() -> None:
    build = "cargo rustc --release --locked -p vetgate --bin vetgate -- -C strip=none"
    subprocess.run(build.split(), cwd=ROOT, check=True)
    known = functions()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["VETGATE_HOME"] = f"{scratch}/home"
        subprocess.run([BINARY, "attach", "--yes", "--", *SERVER], check=True)
        reached = [known[it] for it in traced(["run", "--", *SERVER], list(known))]
    spare: Counter[str] = Counter()
    for functions_of, sign in ((known.values(), 1), (reached, -1)):
        for name, size in functions_of:
            spare[family(name)] += sign * size
    patterns = {family(it) if spare[family(it)] < SMALL_FAMILY else it for it, _ in reached}
    # The number that tells copies of a function apart changes with any edit.
    patterns = {re.sub(r"\.\d+$", ".*", it) for it in patterns}
    (ROOT / "crates/vetgate/gate.order").write_text("\n".join([HEADER, *sorted(patterns), ""]))
    print(f"{len(reached)} of {len(known)} functions, {sum(it[1] for it in reached) >> 10} KiB")


if __name__ == "__main__":
    main()
