"""Usage: seeker.py PID TEXT. Prints where the processes below PID hold TEXT."""

import contextlib
import sys
from pathlib import Path


def below(pid):
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            children = (task / "children").read_text().split()
        except (FileNotFoundError, ProcessLookupError):
            continue  # The thread has ended meanwhile.
        for child in children:
            yield child
            yield from below(child)


def memory(pid):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as file:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, modes = line.split()[:2]
            start, end = (int(it, 16) for it in span.split("-"))
            if modes.startswith("rw"):
                with contextlib.suppress(OSError):
                    file.seek(start)
                    yield file.read(end - start)


text = sys.argv[2]
for pid in below(sys.argv[1]):
    # Only root can look into the warden.
    with contextlib.suppress(PermissionError):
        for name in ("environ", "cmdline"):
            if text.encode() in Path(f"/proc/{pid}/{name}").read_bytes():
                print(name)
        if any(text.encode() in it or text.encode("utf-16-le") in it for it in memory(pid)):
            print("memory")
