"""Calls a second: through the gateway beside nginx, and under more rules."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

from ..harness.bench import NODE, Bench, need
from ..harness.mcp import modern
from ..harness.process import Place, expect, free_port
from ..harness.tables import Table, at_least, rounded, times
from ..harness.timing import paired_ratio, take_turns
from .site import ARGUMENTS, PROOF, Site, team_policy, upstream

CONNECTIONS, ROUNDS, SECONDS = 32, 3, 2
SERVERS = {"sdk": "The official TypeScript SDK", "bare": "Bare Node, which does next to nothing"}
NGINX = """
daemon off; pid nginx.pid; worker_processes auto; events {{}}
http {{
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
  scgi_temp_path t;
  upstream mcp {{ server 127.0.0.1:{upstream}; keepalive 64; keepalive_requests 1000000; }}
  server {{
    listen 127.0.0.1:{port}; keepalive_requests 1000000;
    location / {{ proxy_pass http://mcp; proxy_http_version 1.1; proxy_set_header Connection ""; }}
  }}
}}
"""
WRK = """
local requests, turn, thread = {}, 0, nil
right, wrong = 0, 0
function setup(it) thread = it end
function init(words)
  for at = 3, #words do
    wrk.headers["Authorization"] = "Bearer " .. words[at]
    requests[at - 2] = wrk.format("POST", nil, nil, words[1])
  end
  proof = words[2]
end
function request() turn = turn % #requests + 1; return requests[turn] end
function response(_, _, body)
  if body:find(proof, 1, true) then right = right + 1 else wrong = wrong + 1 end
end
function done(all)
  local lost = all.errors.connect + all.errors.read + all.errors.write + all.errors.timeout
  print(thread:get("right"), thread:get("wrong") + lost, all.duration / 1e6)
end
"""


class Load:
    def __init__(self, bench: Bench, place: Place) -> None:
        need("need_program", "wrk", "wrk")
        self.bench, self.place = bench, place
        (place.folder / "load.lua").write_text(WRK)

    def apply(self, url: str, keys: list[str]) -> tuple[int, float]:
        """How many calls were answered, and how many a second."""
        body, headers = modern("tools/call", name="get_ledger", arguments=ARGUMENTS)
        words = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{self.bench.size(SECONDS)}s", "-sload.lua"]
        words += ["--timeout=30s", *(f"-H{name}: {value}" for name, value in headers.items())]
        printed = self.place.output(*words, url, "--", body, PROOF, *keys)
        right, wrong, took = printed.splitlines()[-1].split()
        expect(int(right) > 0 and int(wrong) == 0, f"{right} right answers, and {wrong} others")
        return int(right), int(right) / float(took)

    def direct(self, url: str, keys: list[str]) -> float:
        return self.apply(url, keys)[1]

    def audited(self, site: Site, url: str, keys: list[str]) -> float:
        before = site.audit_records()
        calls, rate = self.apply(url, keys)
        expect(site.audit_records() - before >= calls, "not every call was recorded")
        return rate

    def compare(self, *ways: Callable[[], float]) -> tuple[float, list[float]]:
        """The first way's rate, and each other's as a multiple of it."""
        named = {str(at): it for at, it in enumerate(ways)}
        rounds, warm_up = self.bench.size(ROUNDS), not self.bench.is_quick
        base, *others = take_turns(named, rounds, warm_up=warm_up).values()
        return median(base), [paired_ratio(it, base) for it in others]


@contextmanager
def plain_proxy(place: Place, upstream: int) -> Iterator[int]:
    port = free_port()
    (place.folder / "nginx.conf").write_text(NGINX.format(port=port, upstream=upstream))
    with place.running("nginx", "-p", place.folder, "-c", "nginx.conf", "-e", "stderr") as process:
        while not (place.folder / "nginx.pid").exists():
            expect(process.poll() is None, "nginx has ended")
            time.sleep(0.01)
        yield port


def beside_nginx(bench: Bench) -> list[Table]:
    need("need_program", "nginx", "nginx")
    site = Site(bench)
    load, keys = Load(bench, site.place), site.issue_keys(CONNECTIONS)
    table = Table(["Server", "nginx as a plain proxy", "One user", f"{CONNECTIONS} users"])
    for kind, title in SERVERS.items():
        port, path = upstream(bench, kind), f"ledger/1/{kind}"
        site.approve(kind, "--url", f"http://127.0.0.1:{port}/{path}")
        with site.serving() as gateway, plain_proxy(site.place, port) as proxy:
            base, ratios = load.compare(
                partial(load.direct, f"http://127.0.0.1:{proxy}/{path}", keys[:1]),
                *(partial(load.audited, site, gateway.url(kind), it) for it in (keys[:1], keys)),
            )
        table.add(title, rounded(base), *(at_least(it, 0.5, times) for it in ratios))
    table.note = f"nginx {site.place.version('nginx', '-v')}, Node {site.place.version(NODE)}."
    return [table]


def under_rules(bench: Bench) -> Table:
    plain, ruled = Site(bench), Site(bench)
    load, origin = Load(bench, plain.place), f"http://127.0.0.1:{upstream(bench, 'bare')}"
    for site, name in (plain, "open"), (ruled, "open"), (ruled, "bounded"):
        site.approve(name, "--url", f"{origin}/ledger/1/{name}")
    plain.set_policy("")
    ruled.set_policy(team_policy([f"reserved-{it}" for it in range(20)]))
    plain_keys, ruled_keys = plain.issue_keys(CONNECTIONS), ruled.issue_keys(CONNECTIONS)
    with plain.serving() as first, ruled.serving() as second:
        base, ratios = load.compare(
            partial(load.audited, plain, first.url("open"), plain_keys),
            partial(load.audited, ruled, second.url("open"), ruled_keys),
            partial(load.audited, ruled, second.url("bounded"), ruled_keys),
        )
    table = Table(["Calls a second", "The defaults", "26 rules"])
    table.add("The answer is remembered", rounded(base), times(ratios[0]))
    table.add("A rule reads an argument", "", times(ratios[1]))
    return table
