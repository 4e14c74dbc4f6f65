#!/usr/bin/env python3
"""Prints the licences of the crates in this platform's binary, which must go wherever it goes."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTICE = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.rs$)", re.IGNORECASE)


def output_of(command: str, *more: str) -> str:
    return subprocess.check_output([*command.split(), *more], cwd=ROOT, encoding="utf-8")


def notices() -> bytes:
    """Each distinct text stands once, under the names of the crates that carry it."""
    tree = output_of("cargo tree --quiet --locked -p vetgate -e normal,no-proc-macro --prefix none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = output_of("rustc --print host-tuple").strip()
    metadata = output_of(
        "cargo metadata --quiet --locked --format-version 1 --filter-platform", host
    )
    carriers: defaultdict[str, list[str]] = defaultdict(list)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] is None or (crate["name"], f"v{crate['version']}") not in linked:
            continue
        named = [
            it for it in Path(crate["manifest_path"]).parent.iterdir() if NOTICE.match(it.name)
        ]
        found = sorted(file for it in named for file in (it.iterdir() if it.is_dir() else [it]))
        texts = [it.read_text("utf-8", "replace").strip() for it in found]
        authors = ", ".join(crate["authors"]) or "its authors"
        for text in texts or [f"By {authors}, under {crate['license']}. It has no licence file."]:
            carriers[text].append(f"{crate['name']} {crate['version']}")
    parts = (f"==== {', '.join(names)}\n\n{text}\n" for text, names in carriers.items())
    return "\n".join(parts).encode()


if __name__ == "__main__":
    sys.stdout.buffer.write(notices())
