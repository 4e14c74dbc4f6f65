"""How well and how quickly tools and calls are classified."""

import itertools
import json
import re
from functools import partial
from statistics import median

from .harness.bench import ROOT, Bench, need
from .harness.corpus import rows, save, tool_lists
from .harness.home import Home
from .harness.process import Json, expect
from .harness.tables import Table, at_least, at_most, duration, megabytes, percent, times
from .harness.timing import paired_ratio, take_turns

TOOLS = 3300
FORMATS = {"table": "Table", "json": "JSON", "sarif": "SARIF", "yaml": "YAML"}
UPDATES = re.compile(
    r"\b(change|configure|edit|modify|move|patch|put|rename|save|set|update|upsert)\b"
)
SAMPLES = ROOT / "crates/effect/tests/languages/cases"
# For each sample, a tool that takes its language, and the parameter.
RUNNERS = {
    "SQL": ("execute_sql", "Runs an SQL statement on the database.", "sql"),
    "Shell": ("run_command", "Runs a shell command.", "command"),
}


def speed(bench: Bench) -> list[Table]:
    real = [tool for tools in tool_lists(bench).values() for tool in tools]
    need("need_program", "jq", "jq")
    home, tools = Home(bench), list(itertools.islice(itertools.cycle(real), TOOLS))
    version = home.place.version("jq")
    table = Table(["Tools", f"`jq length` (jq {version})", *FORMATS.values()])
    for scale, rounds in [(1, 1)] if bench.is_quick else [(1, 11), (10, 3)]:
        file = save(tools * scale, home.folder / "tools.json")
        ways = {"jq": partial(home.place.seconds, "jq", "length", file)}
        ways |= {it: partial(home.seconds, "classify", file, "--format", it) for it in FORMATS}
        floor, *own = take_turns(ways, rounds, warm_up=False).values()
        ratios = (at_most(paired_ratio(it, floor), 1, times) for it in own)
        size = megabytes(file.stat().st_size)
        table.add(f"{TOOLS * scale:,} ({size})", duration(median(floor)), *ratios)
    return [table]


def kind_of(tool: Json) -> str:
    if tool["destructive"]:
        return "destructive"
    return "read" if tool["category"] in ("utility", "read", "observe") else "write"


def label_of(row: dict[str, str]) -> str:
    """Authors disagree on whether an update is destructive, so it counts as neither."""
    words = re.sub(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])", " ", row["tool"]).lower()
    return "update" if row["label"] != "read" and UPDATES.search(words) else row["label"]


def accuracy(bench: Bench) -> list[Table]:
    labelled, lists = rows(bench.outside("servers/labels.tsv")), tool_lists(bench)
    home, servers = Home(bench), {it["server"] for it in labelled}
    kinds: dict[tuple[str, str], str] = {}
    for server in servers:
        for tool in lists[server]:
            # The labels come from there.
            tool.pop("annotations", None)
            tool.pop("_meta", None)
        report = home.report("classify", save(lists[server], home.folder / "tools.json"))
        kinds |= {(server, it["name"]): kind_of(it) for it in report["tools"]}

    def share(labels: str, kind: str) -> float:
        chosen = [it for it in labelled if label_of(it) in labels.split()]
        expect(bool(chosen), f"no tool is labelled {labels}")
        return sum(kinds[it["server"], it["tool"]] == kind for it in chosen) / len(chosen)

    table = Table([f"{len(labelled):,} labelled tools of {len(servers)} servers", "Share"])
    for title, labels, kind, bound, target in [
        ("Writes called reads", "write update destructive", "read", at_most, 0.015),
        ("Reads found", "read", "read", at_least, 0.96),
        ("Reads called destructive", "read", "destructive", at_most, 0.015),
        ("Destructive tools caught", "destructive", "destructive", at_least, 0.8),
        ("Other writes called destructive", "write", "destructive", at_most, 0.3),
    ]:
        table.add(title, bound(share(labels, kind), target, percent))
    return [table]


def calls(bench: Bench) -> list[Table]:
    home, table = (
        Home(bench),
        Table(["Sample", "Destructive calls missed", "Harmless calls that ask"]),
    )
    for language, (name, description, parameter) in RUNNERS.items():
        schema = {"type": "object", "properties": {parameter: {"type": "string"}}}
        tool = {"name": name, "description": description, "inputSchema": schema}
        file = save([tool], home.folder / "tool.json")
        wrong: dict[str, list[bool]] = {"[asks]": [], "[passes]": []}
        label = ""
        sample = (SAMPLES / f"sample-{language.lower()}.txt").read_text(encoding="utf-8")
        for line in filter(None, sample.splitlines()):
            if line in wrong:
                label = line
                continue
            arguments = json.dumps({parameter: line.replace("⏎", "\n")})
            words = [bench.binary, "classify", file, "--call", name, "--arguments", arguments]
            status = home.place.finish(list(map(str, words))).returncode
            expect(status in (0, 1), f"classify could not judge {line}")
            wrong[label].append((status == 1) != (label == "[asks]"))
        table.add(language, *(f"{sum(it)} of {len(it)}" for it in wrong.values()))
    return [table]
