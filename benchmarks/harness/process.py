"""Running other programs, and reading how much memory they hold."""

import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Words = Sequence[str | Path]
Json = dict[str, Any]


class NotRun(Exception):
    """Something that a measurement needs is not to be had."""


class Failed(Exception):
    """A program failed or gave a wrong answer, so its time means nothing."""


def expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def cause(printed: str) -> str:
    """What follows a program's last `error:`, or else its last line."""
    _, marked, error = f"\n{printed}".rpartition("\nerror: ")
    return (error if marked else printed.strip().rpartition("\n")[2]).strip()[:400]


@dataclass(frozen=True)
class Place:
    """Where a program runs, and with which environment."""

    folder: Path
    environment: Mapping[str, str]

    def finish(self, words: Words, **options: Any) -> "subprocess.CompletedProcess[str]":
        usual: Json = {"input": "", "stdout": subprocess.PIPE, "timeout": 600}
        return subprocess.run(
            words,
            cwd=self.folder,
            env=self.environment,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
            **(usual | options),
        )

    def output(self, *words: str | Path, worst: int = 0, **options: Any) -> str:
        """What it prints. An exit status above `worst` is a failure."""
        done = self.finish(words, **options)
        why = cause(done.stderr) or cause(done.stdout or "") or f"status {done.returncode}"
        expect(0 <= done.returncode <= worst, f"{Path(words[0]).name} failed: {why}")
        return done.stdout

    def version(self, program: str | Path, option: str = "--version") -> str:
        done = self.finish([program, option])
        return figures_in(done.stdout + done.stderr, r"(\d+(?:\.\d+)+)")[0]

    def seconds(self, *words: str | Path, worst: int = 0) -> float:
        """From start to exit."""
        started = time.perf_counter()
        # With a timeout, Python would poll for the exit, and the time would come in steps.
        self.output(*words, worst=worst, stdout=subprocess.DEVNULL, timeout=None)
        return time.perf_counter() - started

    @contextmanager
    def running(self, *words: str | Path) -> Iterator["subprocess.Popen[bytes]"]:
        """On leaving, its input is closed, and it is told to end."""
        pipe = subprocess.PIPE
        with subprocess.Popen(
            words,
            cwd=self.folder,
            env=self.environment,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            bufsize=1 << 16,
        ) as process:
            try:
                yield process
            finally:
                process.terminate()


def bare_place(folder: Path, **variables: str) -> Place:
    """With that folder for a home, and none of the user's settings or keys."""
    folder.mkdir(parents=True, exist_ok=True)
    basics = {"HOME": str(folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    return Place(folder, basics | variables)


def first_line(process: "subprocess.Popen[bytes]") -> str:
    line = process.stdout.readline() if process.stdout else b""
    expect(bool(line), f"{process.args!s} ended without a word")
    return line.decode().strip()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def figures_in(printed: str, pattern: str) -> tuple[str, ...]:
    if found := re.search(pattern, printed):
        return found.groups()
    raise Failed(f"nothing that it printed matches {pattern}")


def memory(pid: int, field: str) -> int:
    """`VmRSS` or `VmHWM`, in bytes. A process that has ended holds none."""
    _, _, rest = Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")
    return int(rest.split()[0]) * 1024 if rest else 0


def family(pid: int) -> list[int]:
    """The process and its descendants."""
    pids = [pid]
    for member in pids:
        for children in Path(f"/proc/{member}").glob("task/*/children"):
            pids += map(int, children.read_text().split())
    return pids
