"""A keyring and a PostgreSQL that last for one step."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from machine import ENVIRONMENT, ROOT, program, setting, write

# PostgreSQL refuses to run as root.
NOBODY = 65534
POLICY = '<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>'


@contextmanager
def running(ready: list[Any], *words: Any, **options: Any) -> Iterator[None]:
    """Runs `words` in the background. It is ready once the command `ready` succeeds."""
    quiet = {"env": ENVIRONMENT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, **quiet, **options) as process:
        try:
            while subprocess.run(ready, stdin=subprocess.DEVNULL, check=False, **quiet).returncode:
                assert process.poll() is None, f"{words[0]} has ended"
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def keyring_items() -> dict[str, str]:
    """The key in each of vetgate's items, by the item's name."""
    found = program(
        "secret-tool", "search", "--all", "service", "vetgate", stderr=subprocess.STDOUT
    )
    look_up = ["secret-tool", "lookup", "service", "vetgate", "login"]
    names = sorted(re.findall(r"attribute\.login = (\w+)", found))
    return {name: program(*look_up, name) for name in names}


@contextmanager
def keyring() -> Iterator[Callable[[], dict[str, str]]]:
    folder = ROOT / "system/desktop"
    bus = f"unix:path={folder}/bus"
    policy = f'<policy context="default">{POLICY}</policy>'
    write(folder / "bus.conf", f"<busconfig><listen>{bus}</listen>{policy}</busconfig>")
    write(folder / "password", "dummy")
    daemon = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
    probe = ["secret-tool", "store", "--label=probe", "service", "probe"]
    with (
        setting(HOME=folder, XDG_RUNTIME_DIR=folder, DBUS_SESSION_BUS_ADDRESS=bus),
        running(
            ["test", "-S", folder / "bus"], "dbus-daemon", "--config-file", folder / "bus.conf"
        ),
        (folder / "password").open() as password,
        running(probe, *daemon, stdin=password),
    ):
        yield keyring_items


@contextmanager
def postgres() -> Iterator[tuple[str, Callable[[], str]]]:
    """Gives its URL, and a function that dumps it as plain statements."""
    # Debian keeps the server's programs off PATH.
    places = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    programs = Path(places[-1]).parent
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    url = f"postgres://vetgate@127.0.0.1:{port}/postgres"

    def dump() -> str:
        text = program(programs / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url)
        # Settings and psql's own commands differ between releases.
        kept = (it for it in text.splitlines() if it and not it.startswith(("--", "\\", "SET ")))
        return "\n".join(kept) + "\n"

    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        owner: dict[str, Any] = {"cwd": data}
        if os.getuid() == 0:
            os.chown(data, NOBODY, NOBODY)
            owner |= {"user": NOBODY, "group": NOBODY}
        options = ["-U", "vetgate", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        program(programs / "initdb", "-D", data, *options, **owner)
        server = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
        stack.enter_context(running([programs / "pg_isready", "-d", url], *server, **owner))
        yield url, dump
