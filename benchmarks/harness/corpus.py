"""Reading the outside data."""

import csv
import json
from pathlib import Path

from .bench import Bench
from .process import Json, NotRun


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def list_files(bench: Bench) -> list[Path]:
    if files := sorted(bench.outside("servers").glob("*.json")):
        return files
    raise NotRun("the corpus has no `servers/*.json`")


def tool_lists(bench: Bench) -> dict[str, list[Json]]:
    """Each server's tools, by the name of its file."""
    return {path.stem: json.loads(path.read_bytes())["tools"] for path in list_files(bench)}


def save(tools: list[Json], path: Path) -> Path:
    path.write_text(json.dumps({"tools": tools}))
    return path
