"""Time for `vetgate trust check` with the shipped list, and with 10,000 more publishers."""

import json
from functools import partial
from pathlib import Path
from statistics import median

from .harness.bench import Bench, need
from .harness.home import Home
from .harness.process import expect
from .harness.tables import Table, at_most, duration, times
from .harness.timing import paired_ratio, take_turns

NAMES = [f"publisher-{number:05}" for number in range(10_000)]
# Each with the verdict that it must get from the long list.
SUBJECTS = {
    "publisher-05000/server": "attach-allowed",
    "publisher-5000/server": "unknown-publisher",
    "pkg:npm/@publisher-09999/server": "attach-allowed",
    "pkg:npm/unlisted": "unknown-publisher",
}


def long_bundle() -> dict[str, object]:
    manifest = {
        "version": 1,
        "name": "long",
        "issued": "2026-01-01T00:00:00Z",
        "policies": {"verified-publisher": {"attachWithoutPrompt": True}},
        "knownPublishers": dict.fromkeys(NAMES, "verified-publisher"),
        "publishers": {
            name: {
                "lastReviewed": "2026-01-01",
                "servers": [f"{name}/server"],
                "packages": [f"pkg:npm/@{name}/server"],
            }
            for name in NAMES
        },
    }
    return {
        "version": 1,
        "kind": "trust-bundle",
        "signedOffBy": "benchmark",
        "manifest": manifest,
        "evidence": {},
        "changelog": "",
    }


def with_long_list(bench: Bench) -> Home:
    need("need_program", "ssh-keygen", "openssh-client")
    home = Home(bench)
    (home.folder / "long.json").write_text(json.dumps(long_bundle()))
    home.place.output("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "keeper")
    home.place.output("ssh-keygen", "-Y", "sign", "-n", "vetgate", "-f", "keeper", "long.json")
    home.run("signers", "add", "keeper", (home.folder / "keeper.pub").read_text().strip(), "--yes")
    home.run("trust", "update", home.folder / "long.json", "--yes")
    return home


def with_overrides(bench: Bench) -> Home:
    """As a teammate's file is adopted."""
    home = Home(bench)
    file = Path(home.place.environment["HOME"], ".frootai/trust.json")
    file.parent.mkdir()
    overrides = {"overrides": dict.fromkeys(NAMES, "verified-publisher")}
    file.write_text(json.dumps(overrides, indent=2))
    tier = home.report("trust", "check", f"{NAMES[0]}/server")["tier"]
    expect(tier == "verified-publisher", "the overrides were not read")
    return home


def check(bench: Bench) -> list[Table]:
    listed = with_long_list(bench)
    homes = {"shipped": Home(bench), "list": listed, "overrides": with_overrides(bench)}
    table = Table(["Subject", "The shipped list", "10,000 publishers", "10,000 overrides"])
    for subject, verdict in SUBJECTS.items():
        words = ("trust", "check", subject)
        expect(listed.report(*words)["verdict"] == verdict, f"{subject} should be {verdict}")
        ways = {name: partial(it.seconds, *words) for name, it in homes.items()}
        base, *others = take_turns(ways, bench.size(101)).values()
        cells = (
            f"{times(paired_ratio(it, base))}, {at_most(median(it), 0.02, duration)}"
            for it in others
        )
        table.add(f"`{subject}`", duration(median(base)), *cells)
    (index,) = listed.state.glob("lists/*/trust.index")
    index.unlink()
    table.note = f"Making a lost index anew took {duration(listed.seconds(*words))}."
    return [table]
