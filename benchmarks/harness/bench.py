"""One run: the binary, the outside data, and the programs that scripts/setup provides."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .process import NotRun, Words, bare_place, cause

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
NODE = TOOLS / "node/bin/node"
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
# All that is started inside ends with it.
NAMESPACES = "unshare --map-root-user --net --pid --fork --mount-proc --kill-child"


@cache
def need(function: str, *arguments: str | Path) -> None:
    """Calls a need_* function of scripts/setup, and takes over the PATH that it leaves."""
    script = 'source "$1"; shift; "$@" >&2; printf %s "$PATH"'
    words: Words = ["bash", "-c", script, "-", ROOT / "scripts/setup", function, *arguments]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    sys.stderr.write(done.stderr)
    if done.returncode:
        raise NotRun(cause(done.stderr))
    os.environ["PATH"] = done.stdout


def build(*selection: str) -> None:
    need("need_cargo")
    words = ["cargo", "build", "--release", "--locked", *selection]
    if subprocess.run(words, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        raise NotRun(f"`{' '.join(words)}` failed")


def drop_from_page_cache(program: Path) -> None:
    """How much of a program counts as resident depends on how it came into the cache."""
    with program.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@cache
def offline() -> Words:
    """The words before a command that leave it no network but its own loopback."""
    need("need_program", "unshare", "util-linux")
    need("need_program", "ip", "iproute2")
    words = [*NAMESPACES.split(), "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    tried = bare_place(ROOT).finish([*words, "true"])
    if tried.returncode:
        raise NotRun(f"a peer runs only in a network namespace: {cause(tried.stderr)}")
    return words


def as_peers_run() -> Words:
    """The same for vetgate and the baselines, which can also do without."""
    try:
        return offline()
    except NotRun:
        return []


@dataclass(frozen=True, eq=False)
class Bench:
    binary: Path
    # Whether it was given, in which case nothing is built.
    is_prebuilt: bool
    is_quick: bool
    corpus: Path | None
    # What lasts until the run ends.
    lasting: ExitStack

    def size(self, full: int, quick: int = 1) -> int:
        return quick if self.is_quick else full

    def scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="vetgate-benchmark-")
        return Path(self.lasting.enter_context(folder)).resolve()

    def outside(self, name: str) -> Path:
        if self.corpus is None:
            raise NotRun(f"it needs --corpus with a folder that holds `{name}`")
        if not (self.corpus / name).exists():
            raise NotRun(f"the corpus has no `{name}`")
        return self.corpus / name

    def example(self, crate: str, name: str) -> Path:
        """A program of a crate, for what the binary cannot show apart."""
        selection = ["-p", f"vetgate-{crate}", "--example", name]
        if not self.is_prebuilt:
            build(*selection)
        path = self.binary.parent / "examples" / name
        if not path.exists():
            remedy = f"cargo build --release {' '.join(selection)}"
            raise NotRun(f"there is no examples/{name} beside the binary; run `{remedy}`")
        return path
