"""A gateway with a large catalog: its start, lists and memory."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from statistics import median

from ..harness.bench import Bench
from ..harness.mcp import Http, bearer, connect, modern
from ..harness.process import expect, memory
from ..harness.tables import Table, at_most, duration, megabytes, times
from .load import under_rules
from .site import ARGUMENTS, POLICY, PROOF, Gateway, Site, team_policy, upstream

SERVERS, TOOLS, USERS, ROUNDS = 755, 3300, 1000, 21
LIST = modern("tools/list")
SEARCH = modern("tools/call", name="search_tools", arguments={"query": "list open tickets"})


@dataclass(frozen=True)
class Catalog:
    site: Site
    names: list[str]
    tools: int
    keys: list[str]

    def times(
        self, gateway: Gateway, path: str, request: tuple[str, dict[str, str]], listed: int
    ) -> list[float]:
        (body, headers), samples = request, []
        with closing(connect(gateway.port)) as connection:
            for _ in range(ROUNDS):
                started = time.perf_counter()
                connection.request("POST", path, body, headers | bearer(self.keys[0]))
                reply = connection.getresponse().read()
                samples.append(time.perf_counter() - started)
        result = json.loads(reply)["result"]
        count = len(result.get("structuredContent", result)["tools"])
        expect(count == listed, f"{path} gave {count} tools, not {listed}")
        return samples

    def full_lists(self, gateway: Gateway) -> list[float]:
        return self.times(gateway, "/mcp?tools=all", LIST, self.tools)


@cache
def catalog(bench: Bench, servers: int, users: int) -> Catalog:
    site, tools = Site(bench), servers * TOOLS // SERVERS
    names = site.fill(upstream(bench, "bare"), servers, tools)
    return Catalog(site, names, tools, site.issue_keys(users))


def catalogs(bench: Bench) -> Iterator[Catalog]:
    yield catalog(bench, bench.size(SERVERS, 40), bench.size(USERS, 10))
    if not bench.is_quick:
        yield catalog(bench, 10 * SERVERS, 1)


def hold_clients(gateway: Gateway, keys: list[str]) -> Table:
    """Each is a user of its own, with a legacy session and its stream: the costliest kind."""
    table = Table([f"{len(keys):,} users with the smaller catalog", "Memory"])

    def record(title: str) -> None:
        table.add(title, at_most(memory(gateway.pid, "VmRSS"), 200e6, megabytes))

    with ExitStack() as stack:
        clients = [Http(gateway.port, "/mcp", key) for key in keys]
        for client in clients:
            stack.callback(client.connection.close)
            client.greet()
            stream = stack.enter_context(closing(connect(gateway.port)))
            stream.request("GET", "/mcp", headers=client.headers)
            expect(stack.enter_context(stream.getresponse()).status == 200, "a stream was refused")
        record("Each with an older-era session and its open stream")
        for client in clients:
            result = client.ask("tools/call", name="ledger4__get_ledger", arguments=ARGUMENTS)
            expect(PROOF in str(result), "a call did not reach its server")
        record("Once each has called a remote server")
    return table


def lists(bench: Bench) -> list[Table]:
    header = ["Catalog", "Start", "Memory", "`tools/list`", "With `?tools=all`", "A search"]
    tables = [Table(header)]
    for at, it in enumerate(catalogs(bench)):
        it.site.set_policy(POLICY)
        with it.site.serving() as gateway:
            tables[0].add(
                f"{len(it.names):,} servers, {it.tools:,} tools",
                duration(gateway.start),
                megabytes(memory(gateway.pid, "VmRSS")),
                duration(median(it.times(gateway, "/mcp", LIST, 2))),
                at_most(median(it.full_lists(gateway)), None if at else 0.05, duration),
                duration(median(it.times(gateway, "/mcp", SEARCH, 8))),
            )
            if at == 0:
                tables.append(hold_clients(gateway, it.keys))
    return tables


def policy(bench: Bench) -> list[Table]:
    table = Table(["A full list", "The defaults", "26 rules"])
    for it in catalogs(bench):
        figures = []
        for rules in "", team_policy(it.names[:20]):
            it.site.set_policy(rules)
            with it.site.serving() as gateway:
                first, *later = it.full_lists(gateway)
            figures.append((first, median(later)))
        for turn, plain, ruled in zip(("first", "again"), *figures, strict=True):
            table.add(f"{it.tools:,} tools, {turn}", duration(plain), times(ruled / plain))
    return [table, under_rules(bench)]
