"""Reviews of public servers: whether they repeat, how they grade, and how long they take."""

import json
import os
import re
import shlex
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from statistics import median

from .harness.bench import NODE, Bench, need
from .harness.corpus import rows
from .harness.home import Home, download_settings
from .harness.packages import Package
from .harness.process import Failed, Json, expect
from .harness.tables import Table, against, at_most, duration, one_line

STEPS = {2: "Provenance", 3: "Credentials", 6: "Updates"}
GRADES = ("PASS", "OPEN", "FAIL", "N/A")


@dataclass(frozen=True)
class Review:
    is_repeated: bool
    grades: dict[int, str]
    seconds: float
    inquiry: Json


def launch(row: dict[str, str]) -> list[str]:
    """The words after `vetgate add NAME`."""
    settings = [word for it in shlex.split(row["env"]) for word in ("--env", it)]
    is_npm = row["ecosystem"] == "npm"
    package = Package("npm" if is_npm else "pypi", row["package"], row["version"])
    launcher = ["npx", "-y"] if is_npm else ["uvx"]
    if row["command"]:
        launcher.append("-p" if is_npm else "--from")
    return [*settings, "--", *launcher, package.requirement, *shlex.split(row["command"])]


def review_twice(bench: Bench, row: dict[str, str]) -> Review:
    """The first installs the server, and the second is timed."""
    path = os.pathsep.join([str(NODE.parent), os.environ["PATH"]])
    home = Home(bench, **download_settings(), PATH=path)
    home.run("add", "server", *launch(row))
    first, started = home.report("review", "server"), time.perf_counter()
    second, seconds = home.report("review", "server"), time.perf_counter() - started
    (draft,) = home.state.glob("drafts/**/*.json")
    return Review(
        first["subject"]["digest"] == second["subject"]["digest"],
        {it["step"]: it["grade"] for it in second["steps"]},
        seconds,
        json.loads(draft.read_bytes())["evidence"]["inquiry"],
    )


def public_servers(bench: Bench) -> list[Table]:
    launches = rows(bench.outside("launch.tsv"))[: 1 if bench.is_quick else None]
    need("need_node")
    need("need_recent_node")
    need("need_uv")
    reviews, refusals = [], []
    for row in launches:
        try:
            # Together the stores would take gigabytes.
            with ExitStack() as briefly:
                reviews.append(review_twice(replace(bench, lasting=briefly), row))
        except Failed as reason:
            # What follows is the server's or the package manager's own text.
            first = re.split(r"\n|: npm error", str(reason))[0].removeprefix("vetgate failed: ")
            refusals.append(f"- No sheet for {row['server']}: {one_line(first)}")
    expect(bool(reviews), f"no server got a sheet: {' '.join(refusals[:1])}")

    grades = Table(["Step", *GRADES])
    for step, title in STEPS.items():
        counts = Counter(it.grades[step] for it in reviews)
        grades.add(f"{step} {title}", *(str(counts[it]) for it in GRADES))
    repeated = sum(it.is_repeated for it in reviews)
    summary = (
        f"Of {len(launches)} launch lines, {len(reviews)} got a sheet. With the same subject digest"
        f" twice: {against(str(repeated), 'all', repeated == len(reviews))}."
    )
    grades.note = "\n".join([summary, "", *refusals]).strip()

    costs = Table(["With the code in the store", "Median server", "Most"])
    static, whole = [it.inquiry["seconds"] for it in reviews], [it.seconds for it in reviews]
    costs.add(
        "Static checks", at_most(median(static), 2, duration), at_most(max(static), 10, duration)
    )
    costs.add("A whole review", duration(median(whole)), duration(max(whole)))
    return [grades, costs]
