"""Time to the first tool list, and what the check of the store adds to a start."""

import time
from functools import partial
from statistics import median

from .harness.bench import Bench, need
from .harness.home import Home, download_settings
from .harness.mcp import Stdio
from .harness.packages import FILESYSTEM, TIME
from .harness.process import Place, Words, expect, figures_in
from .harness.tables import Table, at_most, duration, times
from .harness.timing import paired_ratio, take_turns


def first_tool_list(place: Place, command: Words) -> float:
    started = time.perf_counter()
    with place.running(*command) as server:
        client = Stdio(server)
        client.greet()
        # A gate that refuses lists one tool of its own.
        expect(len(client.ask("tools/list")["tools"]) > 1, "the server's tools were not listed")
        # npx hands no signal on, but its server ends with its input.
        client.requests.close()
        server.wait(60)
        return client.arrived - started


def first_list(bench: Bench) -> list[Table]:
    # All three ways use the Node on PATH, as npx does.
    _, script = FILESYSTEM.command("mcp-server-filesystem")
    servers: dict[str, tuple[Words, Words, float]] = {
        "filesystem": (["node", script, "."], ["npx", "-y", FILESYSTEM.requirement, "."], 0.1),
        "time": (TIME.command("mcp-server-time"), ["uvx", TIME.requirement], 1.15),
    }
    need("need_uv")
    home = Home(bench, **download_settings())
    table = Table(["Official server", "Directly", "`vetgate run`", "`npx -y` or `uvx`"])
    for name, (direct, usual, target) in servers.items():
        home.attach(name, *usual)
        launcher = ["uv", "tool", "run", *usual[1:]] if usual[0] == "uvx" else usual
        commands: dict[str, Words] = {
            "direct": direct,
            "gate": [bench.binary, "run", name],
            "usual": launcher,
        }
        ways = {way: partial(first_tool_list, home.place, it) for way, it in commands.items()}
        base, gated, launched = take_turns(ways, bench.size(11)).values()
        ratio = at_most(paired_ratio(gated, base), target, times)
        table.add(name, duration(median(base)), ratio, times(paired_ratio(launched, base)))
    node, uv = map(home.place.version, ("node", "uv"))
    table.note = f"{FILESYSTEM} on Node {node}, and {TIME} with uv {uv}."
    return [table]


def store_check(bench: Bench) -> list[Table]:
    example = bench.example("source", "measure")
    need("need_node")
    home = Home(bench, **download_settings())
    package = ("npm", FILESYSTEM.name, FILESYSTEM.version)
    printed = home.place.output(example, home.state / "store", *package)
    full, unit, ratio = figures_in(printed, r"full hash ([\d.]+)(\S+), ratio (\S+)")
    table = Table(["Official server", "Hashing every file", "The check at each start"])
    table.add("filesystem", f"{full} {unit}", times(float(ratio)))
    return [table]
