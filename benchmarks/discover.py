"""Finding clients' configs in a large tree, and reading real ones."""

import json
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import unquote

from .harness.bench import Bench, need
from .harness.corpus import rows
from .harness.home import Home
from .harness.process import Json, expect
from .harness.tables import Table, against, at_most, duration, times
from .harness.timing import paired_ratio, take_turns

REPOSITORIES, FOLDERS, FILES = 50, 200, 10
CONFIG = json.dumps({"mcpServers": {"notes": {"command": "npx", "args": ["-y", "notes-server"]}}})


def plant(root: Path, repositories: int) -> None:
    for repository in (root / f"repository{number}" for number in range(repositories)):
        for folder in (repository / f"part{it % 10}" / f"module{it}" for it in range(FOLDERS)):
            folder.mkdir(parents=True)
            for number in range(FILES):
                (folder / f"file{number}.{'json' if number % 3 else 'ts'}").touch()
        (repository / ".git").mkdir()
        (repository / ".gitignore").write_text(".mcp.json\n")
        (repository / ".mcp.json").write_text(CONFIG)


def search(bench: Bench) -> list[Table]:
    need("need_program", "rg", "ripgrep")
    home, repositories = Home(bench), bench.size(REPOSITORIES, 2)
    plant(home.folder, repositories)
    expect(len(home.report("discover", ".")["servers"]) == repositories, "a config was missed")
    ways = {
        "rg": partial(home.place.seconds, "rg", "--files", "--hidden", "."),
        "vetgate": partial(home.seconds, "discover", ".", "--format", "json"),
    }
    floor, own = take_turns(ways, bench.size(21)).values()
    version = home.place.version("rg")
    table = Table(["Files", f"`rg --files --hidden` (ripgrep {version})", "`vetgate discover`"])
    ratio = at_most(paired_ratio(own, floor), 2, times)
    table.add(f"{repositories * FOLDERS * FILES:,}", duration(median(floor)), ratio)
    return [table]


def is_read_right(found: Json, expected: dict[str, str]) -> bool:
    checks = [
        found["name"] == expected["server"],
        (found["transport"] == "stdio") == (expected["transport"] == "stdio"),
        expected["pinned"] in ("n/a", "yes" if found["pinned"] else "no"),
    ]
    if expected["package"].startswith(("npm:", "pypi:")):
        purl = "pkg:" + expected["package"].replace(":", "/", 1)
        checks.append(unquote(found["package"] or "").lower() == purl.lower())
    return all(checks)


def reading(bench: Bench) -> list[Table]:
    labels, home = bench.outside("configs/expected.tsv"), Home(bench)
    expected = rows(labels)
    cases = {it["case"] for it in expected}
    found = {it: home.report("discover", labels.parent / it)["servers"] for it in cases}
    right = sum(any(is_read_right(it, row) for it in found[row["case"]]) for row in expected)
    table = Table(["Config files", "Servers", "Read right"])
    table.add(
        str(len(cases)), str(len(expected)), against(str(right), "all", right == len(expected))
    )
    return [table]
