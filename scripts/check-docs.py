#!/usr/bin/env python3
"""Checks the Markdown files' relative links and anchors, and what two pages say of the code.

Those are the tests that docs/standards.md names, and the order of crates in docs/architecture.md.
It reads only files: nothing is built, and no link to another site is followed.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[1]
STANDARDS = ROOT / "docs/standards.md"
ARCHITECTURE = ROOT / "docs/architecture.md"

FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
CODE_SPAN = re.compile(r"(`+).+?\1")
HEADING = re.compile(r"#{1,6} +(.+?)[ #]*")
# Inline links and images, link definitions, and HTML attributes.
LINK = re.compile(
    r"""\]\(\s*(?:<([^>]+)>|((?:[^()\s]|\([^()\s]*\))+))"""
    r"""|^ {0,3}\[[^\]^]+\]:\s+<?([^\s>]+)"""
    r"""|\b(?:href|src)="([^"]+)\""""
)
NAMED_TEST = re.compile(r"`([^`\s]*?)::([^`\s]*)`")
CRATE_ROW = re.compile(r"^\|[^|]*\| `(\w+)` \|", re.MULTILINE)
DEV_DEPENDENCIES = re.compile(r"^\[.*dev-dependencies\]\n(?:[^\[\n].*\n|\n)*", re.MULTILINE)
OWN_DEPENDENCY = re.compile(r"^vetgate-(\w+)", re.MULTILINE)


@cache
def project_files() -> frozenset[Path]:
    """Tracked files, and new ones that are not ignored: what a reader's checkout will hold."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return frozenset(path for name in names.split("\0") if (path := ROOT / name).is_file())


@cache
def project_paths() -> frozenset[Path]:
    folders = {folder for file in project_files() for folder in file.parents}
    return project_files() | {folder for folder in folders if folder.is_relative_to(ROOT)}


def prose(page: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines outside code blocks."""
    opening = ""
    for number, line in enumerate(page.read_text(encoding="utf-8").splitlines(), start=1):
        fence = FENCE.fullmatch(line)
        if opening:
            if fence and fence[1].startswith(opening) and not fence[2].strip():
                opening = ""
        elif fence and "`" not in fence[2]:
            opening = fence[1]
        else:
            yield number, line


@cache
def anchors(page: Path) -> frozenset[str]:
    """The page's headings, as GitHub turns them into anchors."""
    seen: Counter[str] = Counter()
    found = set()
    for _, line in prose(page):
        if heading := HEADING.fullmatch(line):
            text = re.sub(r"\]\([^)]*\)", "", heading[1]).lower()
            anchor = re.sub(r"[^\w\- ]", "", text).replace(" ", "-")
            found.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return frozenset(found)


def link_fault(page: Path, link: str) -> str | None:
    parts = urlsplit(link)
    if parts.scheme or parts.netloc:
        return None
    base = ROOT if parts.path.startswith("/") else page.parent
    target = (base / unquote(parts.path).lstrip("/")).resolve() if parts.path else page
    if target not in project_paths():
        return "the project has no such file"
    if parts.fragment and target.suffix == ".md" and unquote(parts.fragment) not in anchors(target):
        return "that page has no such heading"
    return None


def test_fault(path: str, function: str) -> str | None:
    if ROOT / path not in project_files():
        return "the project has no such file"
    source = (ROOT / path).read_text(encoding="utf-8")
    with_attributes = rf"((?:^ *#\[.*\n)+) *(?:async )?fn {re.escape(function)}\("
    found = re.search(with_attributes, source, re.MULTILINE)
    if not found or not re.search(r"#\[(tokio::)?test\b", found[1]):
        return "that file has no such test"
    return "that test is ignored" if "#[ignore" in found[1] else None


def layer_faults() -> Iterator[str]:
    """The table has every crate, each below all that it uses."""
    listed = CRATE_ROW.findall(ARCHITECTURE.read_text(encoding="utf-8"))
    manifests = {path.parent.name: path for path in ROOT.glob("crates/*/Cargo.toml")}
    for name in sorted(manifests.keys() ^ set(listed)):
        yield f"{name} is not both a row of the table and a crate"
    for place, name in enumerate(listed):
        manifest = manifests[name].read_text(encoding="utf-8") if name in manifests else ""
        for used in OWN_DEPENDENCY.findall(DEV_DEPENDENCIES.sub("", manifest)):
            if used not in listed[:place]:
                yield f"{name} uses {used}, which is not above it"


def main() -> int:
    links = [
        (page, number, next(filter(None, groups)))
        for page in sorted(project_files())
        if page.suffix == ".md"
        for number, line in prose(page)
        for groups in LINK.findall(CODE_SPAN.sub("", line))
    ]
    tests = [
        (number, path, function)
        for number, line in prose(STANDARDS)
        for path, function in NAMED_TEST.findall(line)
    ]
    faults = [
        f"{page.relative_to(ROOT)}:{number}: {link}: {fault}"
        for page, number, link in links
        if (fault := link_fault(page, link))
    ] + [
        f"{STANDARDS.relative_to(ROOT)}:{number}: {path}::{function}: {fault}"
        for number, path, function in tests
        if (fault := test_fault(path, function))
    ]
    faults += [f"{ARCHITECTURE.relative_to(ROOT)}: {fault}" for fault in layer_faults()]
    if not tests:
        faults.append(f"{STANDARDS.relative_to(ROOT)}: it names no test")
    for fault in faults:
        print(fault)
    print(f"Links: {len(links)}. Named tests: {len(tests)}. Broken: {len(faults)}.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
