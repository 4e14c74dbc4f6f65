"""A gateway's config and state, and the servers behind it."""

import hashlib
import json
import os
import resource
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import cycle

from ..harness.bench import NODE, ROOT, TOOLS, Bench, need
from ..harness.home import Home
from ..harness.process import Json, Place, bare_place, expect, first_line

ARGUMENTS = {"label": "spring", "limit": 10}
# A refusal would be quick too, so every answer must have this in it.
PROOF = "nine barrels"
POLICY = """
@id("interns-only-read")
forbid (principal in Group::"interns", action == Action::"call", resource)
when { context.risk.destructive };
"""
TEAM_RULES = """
forbid (principal in Group::"team", action in [Action::"list", Action::"call"], resource)
when { resource.tierRank < 4 && context.rank.riskLevel >= 3 };
forbid (principal, action == Action::"call", resource) when { context.tool like "*_13" };
@approvers("2") forbid (principal, action == Action::"call", resource == Server::"bounded")
unless { Arg::"limit".number <= 1000 };
"""
# One server of each noun and size is reviewed. The others are copies at other URLs.
NOUNS, SIZES = ("ledger", "ticket", "invoice"), (4, 5)


def team_policy(reserved: list[str]) -> str:
    """Three rules, and one that keeps each of those servers to the group that all keys are in."""
    rule = 'forbid (principal, action, resource == Server::"{}") unless {{ principal in {} }};\n'
    return TEAM_RULES + "".join(rule.format(it, 'Group::"team"') for it in reserved)


@cache
def upstream(bench: Bench, kind: str) -> int:
    """The port of servers/records.cjs."""
    need("need_conformance")
    words = (ROOT / "benchmarks/servers/records.cjs", kind, TOOLS / "conformance/node_modules")
    server = bare_place(bench.scratch()).running(NODE, *words)
    return int(first_line(bench.lasting.enter_context(server)))


def digest(purpose: str, value: Json) -> str:
    text = f"vetgate/1/{purpose}\0" + json.dumps(value, sort_keys=True, separators=(",", ":"))
    return "vg1:sha256:" + hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class Gateway:
    pid: int
    port: int
    start: float

    def url(self, server: str) -> str:
        return f"http://127.0.0.1:{self.port}/mcp/{server}"


class Site(Home):
    def __init__(self, bench: Bench) -> None:
        need("need_program", "ssh-keygen", "openssh-client")
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        super().__init__(bench)
        (self.state / "policies").mkdir()
        (self.state / "gateway.toml").write_text("[identity]\napi_keys = true\n")
        self.set_policy(POLICY)
        self.run("gateway", "migrate")

    def set_policy(self, rules: str) -> None:
        (self.state / "policies/team.cedar").write_text(rules)

    def issue_keys(self, users: int) -> list[str]:
        def issue(user: int) -> str:
            return self.run("gateway", "key", "issue", f"user-{user}", "--group", "team")

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(issue, range(users)))

    def fill(self, port: int, servers: int, tools: int) -> list[str]:
        """Approves that many servers, with that many tools in all, and gives their names."""
        for name, noun, size in ((f"{it}{n}", it, n) for it in NOUNS for n in SIZES):
            self.approve(name, "--url", f"http://127.0.0.1:{port}/{noun}/{size}/{name}")
        sheets = (json.loads(it.read_text()) for it in self.state.glob("sheets/*.json"))
        originals = {it["name"]: it for it in sheets}
        more, (small, large) = servers - len(originals), SIZES
        larger = tools - sum(SIZES) * len(NOUNS) - small * more
        copies = {
            f"{noun}-{at}": originals[f"{noun}{large if at < larger else small}"]
            for at, noun in zip(range(more), cycle(NOUNS))
        }
        paths = [self.copy(sheet, name) for name, sheet in copies.items()]
        sign = ("ssh-keygen", "-q", "-Y", "sign", "-n", "vetgate", "-f", "signing_key")
        Place(self.state, self.place.environment).output(*sign, *paths)
        return [*originals, *copies]

    def copy(self, original: Json, name: str) -> str:
        """Declares a further server with that sheet, and gives the new sheet's path."""
        old = original["subject"]["server"]
        url = f"{old.rpartition('/')[0]}/{name}"
        sheet = json.loads(json.dumps(original).replace(old, url)) | {"name": name}
        subject = sheet["subject"]
        subject["artifact"]["digest"] = digest("artifact/remote", {"url": url, "scopes": []})
        parts = {key: subject[key]["digest"] for key in ("artifact", "surface")}
        parts |= {"server": url, "launch": subject["launchDigest"]}
        subject["digest"] = digest("subject", parts)
        self.configure(f'[servers.{name}]\nurl = "{url}"')
        path = f"sheets/{name}.local.copy.json"
        (self.state / path).write_text(json.dumps(sheet, indent=2))
        return path

    @contextmanager
    def serving(self) -> Iterator[Gateway]:
        started = time.perf_counter()
        with self.place.running(self.binary, "serve", "--listen", "127.0.0.1:0") as process:
            # Listening on ADDRESS:PORT. Serving N of M servers.
            _, _, address, _, served, _, declared, *_ = first_line(process).split()
            expect(served == declared, f"only {served} of {declared} servers are served")
            port = int(address.rstrip(".").partition(":")[2])
            yield Gateway(process.pid, port, time.perf_counter() - started)

    def audit_records(self) -> int:
        with closing(sqlite3.connect(self.state / "gateway.db")) as database:
            return int(database.execute("SELECT count(*) FROM audit").fetchone()[0])
