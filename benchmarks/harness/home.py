"""A vetgate with config and state of its own."""

import json
import os
from pathlib import Path

from .bench import Bench
from .process import Json, Place, bare_place


def download_settings() -> dict[str, str]:
    """What leads npm and uv to the user's registries and caches from another home folder."""
    home = Path.home()
    usual = {
        "npm_config_userconfig": home / ".npmrc",
        "npm_config_cache": home / ".npm",
        "XDG_CONFIG_HOME": home / ".config",
        "XDG_CACHE_HOME": home / ".cache",
    }
    starts = ("npm_config_", "uv_", "pip_", "ssl_cert_", "node_extra_ca_", "xdg_c")
    given = {
        name: value
        for name, value in os.environ.items()
        if name.lower().startswith(starts) or name.lower().endswith("_proxy")
    }
    return {name: str(path) for name, path in usual.items()} | given


class Home:
    def __init__(self, bench: Bench, **variables: str) -> None:
        scratch = bench.scratch()
        self.binary, self.state = bench.binary, scratch / "state"
        self.state.mkdir()
        settings = {
            "VETGATE_HOME": str(self.state),
            "VETGATE_SYSTEM_DIR": str(scratch / "system"),
            "VETGATE_AUTHOR": "benchmark",
            "VETGATE_OSV": "off",
            "VETGATE_MCP_REGISTRY": "off",
        }
        home = bare_place(scratch / "home", **settings, **variables)
        # A server is not given a working folder that is, or holds, the home folder.
        self.place = Place(scratch / "work", home.environment)
        self.folder = self.place.folder
        self.folder.mkdir()

    def run(self, *words: str | Path, worst: int = 0) -> str:
        return self.place.output(self.binary, *words, worst=worst).strip()

    def report(self, *words: str | Path) -> Json:
        """Status 1 only says that the answer is no."""
        report: Json = json.loads(self.run(*words, "--format", "json", worst=1))
        return report

    def seconds(self, *words: str | Path) -> float:
        return self.place.seconds(self.binary, *words, worst=1)

    def configure(self, text: str) -> None:
        with (self.state / "vetgate.toml").open("a") as config:
            config.write(f"\n{text}\n")

    def attach(self, name: str, *command: str | Path) -> None:
        self.run("add", name, "--", *command)
        self.run("attach", name, "--yes")

    def approve(self, name: str, *server: str | Path) -> None:
        """Signs a CONNECT sheet for a benchmark's own server, given as `add` takes it."""
        self.run("add", name, *server)
        for step in self.report("review", name)["steps"]:
            if step["grade"] == "OPEN":
                self.run("grade", name, str(step["step"]), "pass", "--evidence", "a benchmark")
        self.run("approve", name, "--yes")
