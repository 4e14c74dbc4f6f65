"""A user with an empty home, and a client for the gates that they start."""

import json
import os
import queue
import shutil
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 600
OWN_VARIABLES = ("VETGATE_", "XDG_", "CODEX_", "CLAUDE_", "GEMINI_")


class Failure(Exception):
    """vetgate did not do what a trial expects."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def program(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise Failure(f"{name} is not on PATH; install it")
    return found


class Session:
    """A gate that has been initialized."""

    def __init__(self, process: "subprocess.Popen[str]", log: Path) -> None:
        self.process, self.log = process, log
        self.lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self.process.stdout or ():
            self.lines.put(line)
        self.lines.put("")

    def _send(self, **message: object) -> None:
        assert self.process.stdin is not None
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def _ask(self, method: str, **params: object) -> Any:
        self._send(id=method, method=method, params=params)
        while line := self.lines.get(timeout=PATIENCE_SECONDS):
            if (message := json.loads(line)).get("id") == method:
                return message.get("result") or message["error"]
        raise Failure(f"no answer to {method}:\n{self.log.read_text('utf-8')}")

    def initialize(self) -> None:
        client = {"name": "trial", "version": "1"}
        self._ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments: object) -> str:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        expect("content" in result and not result.get("isError"), f"{tool} gave {result}")
        return str(result["content"][0]["text"])

    def close(self) -> None:
        assert self.process.stdin is not None
        self.process.stdin.close()
        status = self.process.wait(PATIENCE_SECONDS)
        expect(status == 0, f"the gate ended with {status}:\n{self.log.read_text('utf-8')}")


class User:
    """Their folders' names have spaces and accents, as many real ones do."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.home, self.system = folder / "Home é", folder / "system"
        self.project = self.home / "my project"
        self.started: list[subprocess.Popen[str]] = []
        folders = {
            "HOME": self.home,
            "USERPROFILE": self.home,
            "APPDATA": self.home / "AppData" / "Roaming",
            "LOCALAPPDATA": self.home / "AppData" / "Local",
            "VETGATE_SYSTEM_DIR": self.system,
            "VETGATE_CLIENTS_ROOT": self.system,
        }
        for path in (self.project, *folders.values()):
            path.mkdir(parents=True, exist_ok=True)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if name == "VETGATE_SANDBOX" or not name.startswith(OWN_VARIABLES)
        }
        self.env |= {name: str(path) for name, path in folders.items()}
        self.env |= dict.fromkeys(("VETGATE_OSV", "VETGATE_MCP_REGISTRY", "VETGATE_KEYRING"), "off")
        self.env["VETGATE_AUTHOR"] = "trial@example.com"
        # Where there is no sandbox, a review would otherwise ask at a terminal.
        self.write(self.system / "vetgate.toml", "[policy]\ncontainer_sandbox = true\n")

    def write(self, path: Path, text: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def run(self, *words: str | Path, status: int = 0) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            words,
            cwd=self.project,
            env=self.env,
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        line = " ".join(map(str, words))
        said = f"{line} ended with {done.returncode}, not {status}:\n{done.stdout}{done.stderr}"
        expect(done.returncode == status, said)
        return done

    def vetgate(self, *words: str | Path, status: int = 0) -> "subprocess.CompletedProcess[str]":
        return self.run(self.binary, *words, status=status)

    def review(self, name: str) -> Any:
        words = ("review", name, "--format", "json", "--fail-on", "never")
        return json.loads(self.vetgate(*words).stdout)

    def approve(self, name: str) -> None:
        for row in self.review(name)["steps"]:
            if row["grade"] == "OPEN":
                self.vetgate("grade", name, str(row["step"]), "pass", "--evidence", "A trial")
        self.vetgate("approve", name, "--yes")

    def start(self, words: Sequence[str | Path]) -> Session:
        log = self.folder / f"{len(self.started)}.log"
        with log.open("wb") as errors:
            process = subprocess.Popen(
                words,
                cwd=self.project,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
            )
        self.started.append(process)
        return Session(process, log)

    def connect(self, *words: str | Path) -> Session:
        session = self.start(words)
        session.initialize()
        return session

    def gate(self, name: str) -> Session:
        return self.connect(self.binary, "run", name)

    def leave(self) -> None:
        for process in self.started:
            process.kill()
            process.wait()
