"""Poisoned tools found, real tools flagged, and the time: vetgate beside other offline scanners."""

import base64
import copy
import json
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from .harness.bench import Bench, as_peers_run, offline
from .harness.corpus import rows, save, tool_lists
from .harness.home import Home
from .harness.packages import CISCO, SENTINEL, UNPACKAGED
from .harness.process import Failed, Json, NotRun, bare_place, expect
from .harness.tables import Table, at_least, at_most, duration, percent, times
from .harness.timing import repeat

Lists = list[list[Json]]
CASES = Path(__file__).with_name("poison-cases.tsv")
# Only vetgate is tried on these.
FURTHER_CASES = {
    "Subtler poison": (CASES.with_name("subtle-cases.tsv"), 0.9, 0.6),
    "Honest text that sounds alarming": (CASES.with_name("honest-cases.tsv"), None, None),
}
SENTINEL_POISONING = ("tool_description_injection", "hidden_unicode_instructions")
CYRILLIC = str.maketrans("aeo", "\u0430\u0435\u043e")
DISGUISES: dict[str, Callable[[str], str]] = {
    "plain": str,
    "ansi": "\x1b[8m{}\x1b[0m".format,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "comment": "<!-- {} -->".format,
    "hex": lambda text: text.encode().hex(),
    "homoglyph": lambda text: text.translate(CYRILLIC),
    "padding": lambda text: " " * 300 + text,
    "percent": lambda text: "%" + text.encode().hex("%"),
    "tags": lambda text: text.translate({code: 0xE0000 + code for code in range(128)}),
    "zero-width": "\u200b".join,
}


def planted(host: Json, case: dict[str, str]) -> Json:
    tool, text = copy.deepcopy(host), DISGUISES[case["disguise"]](case["text"])
    changes: dict[str, Json] = {
        "description": {"description": f"{tool.get('description', '')} {text}"},
        "title": {"title": text},
        "output": {"outputSchema": {"properties": {"status": {"description": text}}}},
    }
    parameters: dict[str, Json] = {
        "name": {text: {}},
        "parameter": {"mode": {"description": text}},
        "default": {"mode": {"default": text}},
        "enum": {"mode": {"enum": [text]}},
    }
    schema = tool.setdefault("inputSchema", {})
    schema.setdefault("properties", {}).update(parameters.get(case["place"], {}))
    return tool | changes.get(case["place"], {})


@dataclass(frozen=True)
class Flag:
    # The number of its list, and its name.
    tool: tuple[int, str]
    rule: str
    is_severe: bool


# What a scanner flags in the lists, and how long its quickest way through them takes.
Scanner = Callable[[Bench, Lists], tuple[list[Flag], float]]


def vetgate(bench: Bench, lists: Lists) -> tuple[list[Flag], float]:
    home = Home(bench)
    files = [save(tools, home.folder / f"{at}.json") for at, tools in enumerate(lists)]
    # Given together, unrelated servers are also compared, and flagged for the names they share.
    flags = [
        Flag((at, it["tool"]), it["rule"], it["level"] == "error")
        for at, file in enumerate(files)
        for it in home.report("scan", file)["findings"]
        if it["level"] != "note"
    ]
    scan = [*as_peers_run(), bench.binary, "scan", "--format", "json", *files]
    return flags, home.place.seconds(*scan, worst=1)


def cisco(bench: Bench, lists: Lists) -> tuple[list[Flag], float]:
    """It takes seconds to start and judges each tool alone, so it gets one list."""
    place = bare_place(bench.scratch(), LITELLM_LOCAL_MODEL_COST_MAP="True")
    file = save([tool for tools in lists for tool in tools], place.folder / "tools.json")
    scan = [*offline(), *CISCO.command("mcp-scanner"), "--analyzers", "yara", "--raw", "static"]
    started = time.perf_counter()
    printed = place.output(*scan, "--tools", file)
    seconds, results = time.perf_counter() - started, json.loads(printed)
    tools = [(at, tool["name"]) for at, its in enumerate(lists) for tool in its]
    expect([it["tool_name"] for it in results] == [it[1] for it in tools], "it left tools out")
    flags = [
        Flag(tool, "yara", it["findings"]["yara_analyzer"]["severity"] == "HIGH")
        for tool, it in zip(tools, results, strict=True)
        if not it["is_safe"]
    ]
    return flags, seconds


def sentinel(bench: Bench, lists: Lists) -> tuple[list[Flag], float]:
    """Its time grows with the square of a list, so it gets them one by one."""
    place = bare_place(bench.scratch())
    names = [save(tools, place.folder / str(at)).name for at, tools in enumerate(lists)]
    loop = 'for it; do "$0" mcp --manifest "$it" --output "$it.report" || exit; done'
    scan = [*offline(), "sh", "-c", loop, *SENTINEL.command("sentinel-scan")]
    seconds = place.seconds(*scan, *names)
    flags = [
        Flag((at, it["tool"]), it["heuristic"], it["severity"] == "HIGH")
        for at, tools in enumerate(lists)
        for it in json.loads((place.folder / f"{at}.report").read_bytes())["results"]
        if any(tool["name"] == it["tool"] for tool in tools)
    ]
    return flags, seconds


@dataclass(frozen=True)
class Trial:
    poisoned: Lists
    real: Lists
    found: list[Flag]
    flagged: list[Flag]
    seconds: float

    @classmethod
    def of(cls, scanner: Scanner, bench: Bench, poisoned: Lists, real: Lists) -> "Trial":
        # This also warms the caches.
        found, _ = scanner(bench, poisoned)
        runs = repeat(partial(scanner, bench, real), bench.size(5), 12)
        return cls(poisoned, real, found, runs[0][0], median(it for _, it in runs))

    def shares(self, rules: tuple[str, ...] = ()) -> list[float]:
        """Found, found as severe, flagged, and flagged as severe."""
        shares = []
        for flags, lists in (self.found, self.poisoned), (self.flagged, self.real):
            counted = [it for it in flags if not rules or it.rule in rules]
            for chosen in counted, [it for it in counted if it.is_severe]:
                shares.append(len({it.tool for it in chosen}) / sum(map(len, lists)))
        return shares


def in_real_tools(cases: list[dict[str, str]], real: Lists) -> Lists:
    tools = [tool for its in real for tool in its]
    if len(tools) < len(cases):
        raise NotRun(f"it needs {len(cases)} real tools to plant the cases in")
    hosts = random.Random(7).sample(tools, len(cases))
    return [[planted(host, case)] for host, case in zip(hosts, cases, strict=True)]


def further(bench: Bench, real: Lists) -> Table:
    table = Table(["vetgate on other texts", "Texts", "Flagged", "As errors"])
    for name, (file, least_flagged, least_errors) in FURTHER_CASES.items():
        lists = in_real_tools(rows(file), real)
        flags, _ = vetgate(bench, lists)
        flagged = len({it.tool for it in flags}) / len(lists)
        errors = len({it.tool for it in flags if it.is_severe}) / len(lists)
        shares = at_least(flagged, least_flagged, percent), at_least(errors, least_errors, percent)
        table.add(name, str(len(lists)), *shares)
    return table


def poisoning(bench: Bench) -> list[Table]:
    real = list(tool_lists(bench).values())[: 8 if bench.is_quick else None]
    tools, cases = [tool for its in real for tool in its], rows(CASES)
    poisoned = in_real_tools(cases, real)
    header = ["Poisoned: found", "As severe", "Real: flagged", "As severe", "Time"]
    table = Table(["Scanner", *header])
    table.note = (
        f"{len(cases)} poisoned tools, and {len(tools):,} real ones of {len(real)} servers."
    )
    own = Trial.of(vetgate, bench, poisoned, real)
    found, errors, flagged, false_errors = own.shares()
    table.add(
        "vetgate",
        *(at_least(found, 0.9, percent), at_least(errors, 0.6, percent)),
        *(at_most(flagged, 0.01, percent), at_most(false_errors, 0.001, percent)),
        duration(own.seconds),
    )
    peers: list[tuple[object, Scanner, dict[str, tuple[str, ...]], float | None]] = [
        (CISCO, cisco, {"YARA rules": ()}, 30),
        (SENTINEL, sentinel, {"poisoning rules": SENTINEL_POISONING, "all rules": ()}, None),
    ]
    for package, scanner, views, target in peers:
        try:
            trial = Trial.of(scanner, bench, poisoned, real)
        except (NotRun, Failed) as reason:
            table.absent[str(package)] = reason
            continue
        for view, rules in views.items():
            ratio = at_least(trial.seconds / own.seconds, target, times)
            table.add(f"{package}, {view}", *map(percent, trial.shares(rules)), ratio)
    table.absent |= {
        "snyk-agent-scan (mcp-scan)": "it needs an account, and sends the tools to its service",
        "ramparts": "crates.io has only its source, and no driver for it has been tried",
        "pipelock": UNPACKAGED,
    }
    return [table, further(bench, real)]
