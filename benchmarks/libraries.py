"""Figures from the crates' own examples: the scan of results, and schema checks."""

import random
import re

from .harness.bench import TOOLS, Bench, need
from .harness.corpus import list_files
from .harness.packages import FILESYSTEM, TIME
from .harness.process import bare_place, figures_in
from .harness.tables import Table, at_least, at_most, percent, times

TEXTS = 2400
TEXT_SUFFIXES = (".md", ".txt", ".log", ".js", ".ts", ".py")


def results(bench: Bench) -> list[Table]:
    example = bench.example("scan", "speed")
    need("need_conformance")
    folders = [FILESYSTEM.install(), TIME.install(), TOOLS / "conformance"]
    files = (it for folder in folders for it in folder.rglob("*") if it.suffix in TEXT_SUFFIXES)
    texts = sorted(str(it) for it in files if it.is_file() and it.stat().st_size > 1000)
    chosen = random.Random(1).sample(texts, min(bench.size(TEXTS, 50), len(texts)))
    printed = bare_place(bench.scratch()).output(example, input="\n".join(chosen))
    flagged, read, size = figures_in(printed, r"(\d+) of (\d+) texts flagged, in (\d+) MB")
    caught, planted = figures_in(printed, r"(\d+) of (\d+) planted orders")
    speed, ratio, words = figures_in(printed, r"(\d+) MB/s, ([\d.]+)x .* (\d+) words")
    (joined,) = figures_in(printed, r"they take ([\d.]+)x")
    share = at_most(int(flagged) / int(read), 0.005, percent)
    floor = f"Against a case-insensitive Aho-Corasick pass over {words} words"
    table = Table(["Measure", "Result"])
    table.add(f"Flagged, of {int(read):,} ordinary texts ({size} MB)", f"{flagged}, or {share}")
    table.add(f"Caught, of {planted} planted orders", caught)
    table.add("Speed on one core", f"{speed} MB/s")
    table.add(floor, at_least(float(ratio), 0.5, times))
    table.add("Time when the texts are joined into one", times(float(joined)))
    return [table]


def schemas(bench: Bench) -> list[Table]:
    files = list_files(bench)[: 8 if bench.is_quick else None]
    printed = bare_place(bench.scratch()).output(bench.example("schema", "survey"), *files)
    # Rust prints 23.941µs.
    printed = re.sub(r"([\d.]+)([nµm]?s)\b", lambda it: f"{float(it[1]):.3g} {it[2]}", printed)
    table = Table([f"The tool lists of {len(files)} servers", "Result"])
    for count, what in re.findall(
        r"^ *(\d+) ((?:schemas:|(?:null )?defaults) .*)", printed, re.MULTILINE
    ):
        table.add(what[0].upper() + what[1:], f"{int(count):,}")
    for title, pattern in {
        "Compiling a schema: median, slowest": r"median Some\((.*?)\), slowest Some\((.*?)\)",
        "Checking three arguments": r"three arguments: (.*) each",
        "The first compile and check in a process": r"first compile: (.*)",
        "The first mismatch, which builds the `jsonschema` validator": r"first refusal: (.*)",
    }.items():
        table.add(title, ", ".join(figures_in(printed, pattern)))
    return [table]
