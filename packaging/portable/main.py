#!/usr/bin/env python3
"""Uses a vetgate binary on Linux, macOS or Windows, each trial in an empty home. It needs Node.

Where there is no sandbox, the servers run unconfined, so use a machine that you can throw away.
"""

import argparse
import os
import shutil
import stat
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

from trials import OWN, PUBLISHED
from user import User


def remove(folder: Path) -> None:
    """vetgate's store is read-only."""
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            if not path.is_symlink():
                path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def passes(trial: Callable[[User], None], binary: Path) -> bool:
    """A failed trial's folder is kept."""
    folder = Path(tempfile.mkdtemp(prefix="vetgate-trial-")).resolve()
    user = User(binary, folder)
    try:
        trial(user)
    except Exception:  # noqa: BLE001 - one trial's failure must not hide the others'
        print(f"FAILED  {trial.__name__}, in {folder}\n{traceback.format_exc()}", flush=True)
        return False
    finally:
        user.leave()
    remove(folder)
    print(f"passed  {trial.__name__}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--offline", action="store_true", help="leave out npm's and PyPI's servers")
    parser.add_argument("--only", default="", metavar="TEXT", help="a part of a trial's name")
    given = parser.parse_args()
    trials = [it for it in (OWN if given.offline else OWN + PUBLISHED) if given.only in it.__name__]
    if not trials:
        parser.error(f"no trial has {given.only} in its name")
    passed = sum(passes(trial, given.binary.resolve()) for trial in trials)
    print(f"{passed} of {len(trials)} passed")
    return int(passed < len(trials))


if __name__ == "__main__":
    sys.exit(main())
