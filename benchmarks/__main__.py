"""Measures vetgate beside its baselines and peers, and prints Markdown tables."""

import argparse
import os
import platform
import re
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from . import (
    advisories,
    discover,
    guards,
    libraries,
    memory,
    relay,
    review,
    risk,
    scan,
    startup,
    trust,
)
from .gateway import catalog, load
from .harness.bench import ROOT, TARGET, Bench, build
from .harness.process import Failed, NotRun, bare_place
from .harness.tables import MISSED, NOT_RUN, Table, one_line, with_block

PAGE = ROOT / "docs/benchmarks.md"
# Each has a marked block of the same name on that page.
BENCHMARKS: dict[str, Callable[[Bench], list[Table]]] = {
    "relay": relay.over_stdio,
    "startup": startup.first_list,
    "store": startup.store_check,
    "guards": guards.overhead,
    "schemas": libraries.schemas,
    "scan": scan.poisoning,
    "results": libraries.results,
    "risk": risk.accuracy,
    "classify": risk.speed,
    "calls": risk.calls,
    "gateway": load.beside_nginx,
    "bridge": relay.over_http,
    "catalog": catalog.lists,
    "policy": catalog.policy,
    "discover": discover.search,
    "configs": discover.reading,
    "trust": trust.check,
    "advisories": advisories.local_copy,
    "review": review.public_servers,
    "memory": memory.peaks,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)} [default: all]")
    add("--skip", action="append", default=[], metavar="NAME", help="list this one as not run")
    add("--binary", type=Path, metavar="PATH", help="measure this one, and build nothing")
    add("--corpus", type=Path, metavar="FOLDER", help="outside data; see docs/benchmarks.md")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="only show that each one works")
    mode.add_argument("--write", action="store_true", help="put the tables in docs/benchmarks.md")
    options = parser.parse_intermixed_args()
    for name in {*options.names, *options.skip} - BENCHMARKS.keys():
        parser.error(f"no benchmark is called {name}; use one of: {' '.join(BENCHMARKS)}")
    if options.binary and not (options.binary.is_file() and os.access(options.binary, os.X_OK)):
        parser.error(f"{options.binary} is no program; leave --binary out to build one")
    if options.corpus and not options.corpus.is_dir():
        parser.error(f"{options.corpus} is no folder")
    if sys.platform != "linux":
        parser.error("the benchmarks read /proc and use namespaces, so they need Linux")
    return options


def stamp(bench: Bench) -> str:
    """What was measured, on what, and when."""
    version = bare_place(ROOT).output(bench.binary, "--version").strip()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    system = f"Linux {platform.release().partition('-')[0]}, Python {platform.python_version()}"
    quick = " A quick run: its figures mean nothing." if bench.is_quick else ""
    return f"*{version}, {time.strftime('%Y-%m-%d')}; {cores}; {system}.{quick}*"


def run(bench: Bench, options: argparse.Namespace, name: str) -> tuple[str, bool]:
    """Its block or why there is none, and whether it failed."""
    try:
        if name in options.skip:
            raise NotRun("it was skipped")
        block = "\n\n".join([*(it.markdown() for it in BENCHMARKS[name](bench)), stamp(bench)])
        if options.write:
            draft = PAGE.with_suffix(".new")
            draft.write_text(with_block(PAGE.read_text("utf-8"), name, block), "utf-8")
            draft.replace(PAGE)
        return block, False
    except NotRun as reason:
        return f"{NOT_RUN}: {one_line(reason)}", False
    except Exception as error:  # noqa: BLE001 - one failure must not stop the rest
        if not isinstance(error, Failed):
            traceback.print_exc()
        return f"{NOT_RUN}: it failed: {one_line(error) or type(error).__name__}", True


def main() -> int:
    options = parse_options()
    try:
        if not options.binary:
            build("-p", "vetgate")
    except NotRun as reason:
        print(f"error: {reason}", file=sys.stderr)
        return 2
    binary = (options.binary or TARGET / "release/vetgate").absolute()
    corpus = options.corpus and options.corpus.resolve()
    summary, has_failed = Table(["Benchmark", "Seconds", "Targets missed", "Peers not run"]), False
    with ExitStack() as lasting:
        bench = Bench(binary, bool(options.binary), options.quick, corpus, lasting)
        for name in options.names or BENCHMARKS:
            started = time.perf_counter()
            block, failed = run(bench, options, name)
            has_failed |= failed
            print(f"## {name}\n\n{block}\n", flush=True)
            if block.startswith(NOT_RUN):
                summary.absent[name] = block.removeprefix(f"{NOT_RUN}: ")
            else:
                counts = (str(block.count(it)) for it in (MISSED, NOT_RUN))
                summary.add(name, f"{time.perf_counter() - started:.0f}", *counts)
    print(f"## Summary\n\n{summary.markdown()}")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
