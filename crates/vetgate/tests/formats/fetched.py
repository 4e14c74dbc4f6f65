"""A project with an approved server from each of PyPI, git, an image and a bundle."""

import hashlib
import io
import json
import shutil
import zipfile
from pathlib import Path
from typing import Any

from machine import ROOT, SERVER, SITE, approve, program, run, setting, write
from stand_in import tarball

SAMPLE = ROOT / "fetched"
PROJECT = SAMPLE / "project"
# Only the signers and the archives are kept of this machine.
HOME = ROOT / "system/fetching"
OCI = "application/vnd.oci.image"


def zipped(files: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return packed.getvalue()


def publish_wheel(name: str, module: str, more: str = "") -> None:
    info = f"{name}-1.0.dist-info"
    files = {
        f"{name}.py": module,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{more}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{it},,\n" for it in [*files, f"{info}/RECORD"])
    wheel, file = zipped(files), f"{name}-1.0-py3-none-any.whl"
    (SAMPLE / "wheels" / file).write_bytes(wheel)
    link = f'<a href="/files/{file}#sha256={hashlib.sha256(wheel).hexdigest()}">{file}</a>'
    SITE.documents |= {f"/files/{file}": wheel, f"/simple/{name}/": link.encode()}


def from_pypi() -> str:
    (SAMPLE / "wheels").mkdir()
    uv = shutil.which("uv")
    assert uv, "uv is not on PATH"
    (ROOT / "bin/uv").symlink_to(uv)
    publish_wheel("leaf", "")
    module = (Path(__file__).parent / "server.py").read_text()
    publish_wheel("grove", module, "Requires-Dist: leaf\n")
    return "-- uvx grove==1.0"


def from_git() -> str:
    repository = HOME / "forge/copse"
    SITE.publish("twig", "1.0.0", "")
    manifest = {"name": "copse", "version": "1.0.0", "bin": "server.js"}
    write(repository / "package.json", manifest | {"dependencies": {"twig": "^1"}})
    write(repository / "server.js", f"#!/usr/bin/env node\n{SERVER}")
    write(
        HOME / ".gitconfig",
        f'[url "file://{repository}"]\ninsteadOf = https://github.com/pear-labs/copse\n'
        '[protocol "https"]\nallow = never\n'
        "[user]\nname = maintainer\nemail = maintainer@example.com\n",
    )
    for line in ["init -q -b main", "add -A", "commit -q -m first", "tag -a v1 -m one"]:
        program("git", *line.split(), cwd=repository)
    return "-- npx -y github:pear-labs/copse#v1"


def from_image() -> str:
    def put(folder: str, kind: str, content: Any) -> dict[str, Any]:
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        for reference in [digest, "1"]:
            SITE.documents[f"/v2/pear-labs/thicket/{folder}/{reference}"] = data
        return {"mediaType": f"{OCI}.{kind}", "digest": digest, "size": len(data)}

    start = {"WorkingDir": "/app", "Entrypoint": ["node", "server.js"]}
    config = {"os": "linux", "architecture": "amd64", "config": start}
    parts = {
        "config": put("blobs", "config.v1+json", config),
        "layers": [put("blobs", "layer.v1.tar+gzip", tarball("app", {"server.js": SERVER}))],
    }
    put("manifests", "manifest.v1+json", {"schemaVersion": 2} | parts)
    write(HOME / "engine.js", SERVER)
    write(ROOT / "bin/docker", f'#!/bin/sh\n[ "$1" = run ] && exec node {HOME}/engine.js\n')
    (ROOT / "bin/docker").chmod(0o755)
    return f"-- docker run -i --rm {SITE.url.removeprefix('http://')}/pear-labs/thicket:1"


def from_bundle() -> str:
    start = {"command": "node", "args": ["${__dirname}/server.js"]}
    server = {"type": "node", "entry_point": "server.js", "mcp_config": start}
    manifest = {"manifest_version": "0.3", "name": "hedge", "version": "1.0.0", "server": server}
    files = {"manifest.json": json.dumps(manifest), "server.js": SERVER}
    (PROJECT / "hedge.mcpb").write_bytes(zipped(files))
    return "--from hedge.mcpb"


def fetched() -> None:
    PROJECT.mkdir(parents=True)
    state = HOME / "vetgate"
    sources = {"pypi": from_pypi, "git": from_git, "image": from_image, "bundle": from_bundle}
    with setting(HOME=HOME, VETGATE_HOME=state, UV_DEFAULT_INDEX=f"{SITE.url}/simple"):
        for name, publish in sources.items():
            run(f"add {name} --project {publish()}", PROJECT)
            # A review learns an image's tools from its pin.
            run(f"attach {name} --yes", PROJECT)
            approve(name, cwd=PROJECT)
    # What is kept of wheels suits one Python only, so the wheels themselves are among the samples.
    kept = [state / "allowed_signers", *state.glob("store/archives/*.tgz")]
    for path in kept:
        copy = SAMPLE / "state" / path.relative_to(state)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
