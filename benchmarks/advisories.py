"""Importing an export of OSV's size, and looking a server's packages up in it."""

import json
import time
import zipfile
from functools import partial
from pathlib import Path
from statistics import median

from .harness.bench import Bench, need
from .harness.home import Home, download_settings
from .harness.packages import FILESYSTEM
from .harness.process import Json, expect, memory
from .harness.tables import Table, duration, megabytes, times
from .harness.timing import paired_ratio, take_turns

RECORDS, FLAWS = 220_000, 4000


def record(number: int, package: str) -> Json:
    """Most of npm's records are about malware."""
    affected = {
        "package": {"ecosystem": "npm", "name": package},
        "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}]}],
    }
    return {
        "id": f"{'BENCH' if number < FLAWS else 'MAL'}-2026-{number}",
        "modified": "2026-01-01T00:00:00Z",
        "summary": f"A generated record about {package}",
        "details": "It stands for a paragraph on what the flaw is, and on what to do. " * 10,
        "affected": [affected],
    }


def write_export(path: Path, records: int, in_use: str) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as export:
        for number in range(records):
            it = record(number, f"generated-{number}" if number else in_use)
            export.writestr(f"{it['id']}.json", json.dumps(it))


def time_and_peak(home: Home, *words: str | Path) -> tuple[float, int]:
    started, peak = time.perf_counter(), 0
    with home.place.running(home.binary, *words) as process:
        while process.poll() is None:
            peak = max(peak, memory(process.pid, "VmHWM"))
            time.sleep(0.005)
    expect(process.returncode == 0, f"vetgate {words[0]} failed")
    return time.perf_counter() - started, peak


def local_copy(bench: Bench) -> list[Table]:
    need("need_node")
    need("need_program", "unzip", "unzip")
    home, records = Home(bench, **download_settings()), bench.size(RECORDS, 2 * FLAWS)
    home.attach("files", "npx", "-y", FILESYSTEM.requirement, ".")
    write_export(home.folder / "all.zip", records, FILESYSTEM.name)
    floor = home.place.seconds("unzip", "-tq", "all.zip")
    seconds, peak = time_and_peak(home, "advisories", "import", "all.zip")
    sbom = json.loads(home.run("sbom", "files", "--advisories"))
    expect(len(sbom["vulnerabilities"]) == 1, "the one record about the server did not match")
    ways = {
        "plain": partial(home.seconds, "sbom", "files"),
        "looking up": partial(home.seconds, "sbom", "files", "--advisories"),
    }
    plain, looking = take_turns(ways, bench.size(21)).values()
    table = Table(["", "Baseline", "vetgate"])
    table.add(
        f"Import of {records:,} records, beside `unzip -t`", duration(floor), times(seconds / floor)
    )
    table.add(
        f"An SBOM of {len(sbom['components'])} components with advisories, beside one without",
        duration(median(plain)),
        times(paired_ratio(looking, plain)),
    )
    stored = sum(it.stat().st_size for it in (home.state / "advisories").rglob("*"))
    table.note = f"The import took {megabytes(peak)} of memory, and {megabytes(stored)} on disk."
    return [table]
