"""What the sandbox adds to a server's start, and to its requests on an open connection."""

import json
import shlex
import ssl
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from .harness.bench import Bench, need, offline
from .harness.home import Home
from .harness.mcp import Stdio
from .harness.packages import SANDBOX_RUNTIME
from .harness.process import Failed, Json, NotRun, Place, Words, bare_place, expect
from .harness.tables import Table, at_most, duration
from .harness.timing import paired_difference, take_turns

KEY = "q7Lr0vXw93kzPb41Tn"
TITLES = {
    "start-no-hosts": "A start, with no hosts",
    "start-hosts": "A start, with hosts",
    "start-brokered": "A start, with a brokered key",
    "request-tunnelled": "A request, tunnelled",
    "request-brokered": "A request, brokered",
}
# It starts in about a millisecond. With arguments, they are the command that answers a call.
SERVER = r"""
while read -r line; do
  id=${line#*\"id\":}
  case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},
      "serverInfo":{"name":"quick","version":"1"}}' ;;
    *tools/list*) body='"result":{"tools":[{"name":"get_time","description":"Shows a time.",
      "inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}' ;;
    *tools/call*) body='"result":{"content":[{"type":"text","text":"'${1:+$("$@")}'"}]}' ;;
    *'"id":'*) body='"error":{"code":-32601,"message":"no such method"}' ;;
    *) continue ;;
  esac
  set -f
  echo '{"jsonrpc":"2.0","id":'"${id%%[,\}]*}", $body'}'
done
"""
# Prints the median time of a request, and whether the API got the real key.
CALLER = """
import http.client, os, ssl, statistics, sys, time
context = ssl.create_default_context()
connection = http.client.HTTPSConnection("localhost", int(sys.argv[1]), context=context)
times = []
for _ in range(500):
    started = time.perf_counter()
    connection.request("GET", "/", headers={"authorization": os.environ.get("API_KEY", "")})
    reply = connection.getresponse()
    reply.read()
    times.append(time.perf_counter() - started)
print(statistics.median(times), reply.status)
"""


class Api(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        status = "200 OK" if self.headers["authorization"] == KEY else "403 Forbidden"
        body = "some words, 16 B" * 128
        self.wfile.write(f"HTTP/1.1 {status}\r\nContent-Length: 2048\r\n\r\n{body}".encode())


def start_api(bench: Bench, place: Place) -> int:
    """Its authority is left in ca.pem."""
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    root = "-subj /CN=benchmark -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem"
    leaf = "-subj /CN=localhost -CA ca.pem -CAkey ca.key -keyout api.key -out api.pem"
    names = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    place.output(*f"{new} {root}".split())
    place.output(*f"{new} {leaf} {names}".split())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(place.folder / "api.pem", place.folder / "api.key")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    bench.lasting.callback(server.shutdown)
    return server.server_port


def entries(port: int) -> dict[str, str]:
    hosts = f"hosts = 'localhost:{port}'"
    key = f"credentials = [{{ name = 'API_KEY', {hosts}, tools = 'get_time' }}]"
    quick = "command = 'sh'\nargs = ['code/server.sh']\n"
    python = Path(sys.executable).resolve()
    words = ["code/server.sh", str(python), "-S", "code/caller.py", str(port)]
    caller = f"command = 'sh'\nargs = {json.dumps(words)}\nenv.SSL_CERT_FILE = 'ca.pem'\n"
    reads = f"sandbox.read = {json.dumps(['code', str(python), f'{sys.base_prefix}/lib'])}\n"
    return {
        "start-unconfined": quick,
        "start-no-hosts": f"{quick}sandbox.write = 'notes'",
        "start-hosts": f"{quick}sandbox.write = 'notes'\nsandbox.{hosts}",
        "start-brokered": f"{quick}sandbox.write = 'notes'\n{key}",
        "request-unconfined": caller,
        "request-tunnelled": f"{caller}{reads}sandbox.{hosts}\nsandbox.env = 'API_KEY'",
        "request-brokered": f"{caller}{reads}{key}",
    }


def first_call(place: Place, command: Words) -> tuple[float, str]:
    """The time to the first call's answer, which no pin can give, and its text."""
    started = time.perf_counter()
    with place.running(*command) as server:
        client = Stdio(server)
        client.greet()
        result = client.ask("tools/call", name="get_time", arguments={})
        client.requests.close()
        server.wait(60)
    return client.arrived - started, result["content"][0]["text"]


def start(place: Place, command: Words) -> float:
    return first_call(place, command)[0]


def request(place: Place, command: Words) -> float:
    _, text = first_call(place, command)
    expect(text.endswith(" 200"), f"the API did not get the key: {text}")
    return float(text.split()[0])


def add_peer(bench: Bench, table: Table) -> None:
    for program, package in ("bwrap", "bubblewrap"), ("socat", "socat"), ("rg", "ripgrep"):
        need("need_program", program, package)
    place, server = bare_place(bench.scratch()), ["sh", "server.sh"]
    settings: Json = {
        "network": {"allowedDomains": [], "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
    }
    (place.folder / "server.sh").write_text(SERVER)
    (place.folder / "srt.json").write_text(json.dumps(settings))
    srt = [*SANDBOX_RUNTIME.command("srt"), "--settings", "srt.json", "-c", shlex.join(server)]
    commands: dict[str, Words] = {"bare": server, "srt": srt}
    ways = {name: partial(start, place, [*offline(), *it]) for name, it in commands.items()}
    bare, confined = take_turns(ways, bench.size(7)).values()
    added = duration(paired_difference(confined, bare))
    table.add(f"A start under {SANDBOX_RUNTIME}, with no hosts", duration(median(bare)), added)


def overhead(bench: Bench) -> list[Table]:
    need("need_program", "openssl", "openssl")
    home = Home(bench, API_KEY=KEY)
    (home.folder / "code").mkdir()
    (home.folder / "code/server.sh").write_text(SERVER)
    (home.folder / "code/caller.py").write_text(CALLER)
    servers = entries(start_api(bench, home.place))
    config = "".join(f"[servers.{name}]\n{entry}\n" for name, entry in servers.items())
    (home.folder / "vetgate.toml").write_text(config)
    for name in servers:
        home.run("attach", name, "--yes")
    table = Table(["", "Without guards", "Added"])

    def compare(measure: Callable[[Place, Words], float], rounds: int, target: float) -> None:
        names = [it for it in servers if it.startswith(measure.__name__)]
        ways = {it: partial(measure, home.place, [bench.binary, "run", it]) for it in names}
        samples = take_turns(ways, bench.size(rounds))
        base = samples.pop(names[0])
        for name, its in samples.items():
            added = at_most(paired_difference(its, base), target, duration)
            table.add(TITLES[name], duration(median(base)), added)

    compare(start, 41, 0.015)
    compare(request, 7, 0.001)
    try:
        add_peer(bench, table)
    except (NotRun, Failed) as reason:
        table.absent[str(SANDBOX_RUNTIME)] = reason
    return [table]
