#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["wheel==0.48.0"]
# ///
"""Packs a built vetgate for PyPI and npm, and publishes nothing. Run it with `uv run --script`."""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from notices import notices

HERE = Path(__file__).resolve().parent
LICENCE_FILE = HERE.parent / "LICENSE"
# The binary embeds the trust list, which is CC0.
LICENCE = "Apache-2.0 AND CC0-1.0"
NOTICES_FILE = "THIRD-PARTY-LICENSES"
SUMMARY = "Admission control for MCP servers"
NODE_CPUS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}
# What a manylinux wheel may expect of the system.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|util|gcc_s)|ld-linux-[\w-]+)\.so\.\d+")
# Packed relocations need a newer loader than any symbol's version says.
GLIBC_FEATURES = {"ABI_DT_RELR": "2.36"}
OLDEST_MANYLINUX = (2, 17)


class Unpackable(Exception):
    """A package of this would claim what is not known to be true."""


def output_of(program: str, *arguments: str | Path) -> str:
    found = shutil.which(program)
    if found is None:
        raise Unpackable(f"cannot find a program {program}")
    return subprocess.check_output([found, *arguments], text=True)


def glibc_needed(dynamic_section: str) -> tuple[int, ...]:
    for library in re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic_section):
        if not SYSTEM_LIBRARY.fullmatch(library):
            raise Unpackable(f"it needs {library}, which not every Linux has")
    needs = [GLIBC_FEATURES.get(it, it) for it in re.findall(r"GLIBC_([\w.]+)", dynamic_section)]
    if not needs or not all(re.fullmatch(r"\d+(\.\d+)+", it) for it in needs):
        raise Unpackable(f"cannot tell which glibc it needs from {needs}")
    return max(OLDEST_MANYLINUX, *(tuple(map(int, it.split(".")[:2])) for it in needs))


def macos_needed(load_commands: str) -> int:
    found = re.search(r"minos (\d+)\.(\d+)", load_commands)
    if found is None:
        raise Unpackable("cannot tell which macOS it needs; set MACOSX_DEPLOYMENT_TARGET=11.0")
    # Installers know only whole versions, from 11 on.
    return max(11, int(found[1]) + (found[2] != "0"))


def platform_tag(binary: Path) -> str:
    system, machine = platform.system(), platform.machine().lower()
    if system == "Linux":
        needs = output_of("readelf", "--wide", "--dynamic", "--version-info", binary)
        major, minor = glibc_needed(needs)
        return f"manylinux_{major}_{minor}_{machine}"
    if system == "Darwin":
        machine = output_of("lipo", "-archs", binary).strip()
        return f"macosx_{macos_needed(output_of('otool', '-l', binary))}_0_{machine}"
    if system == "Windows":
        return f"win_{machine}"
    raise Unpackable(f"there is no package for {system}")


def version_of(binary: Path) -> str:
    said = output_of(str(binary), "--version").strip()
    # PyPI and npm spell a pre-release differently.
    found = re.fullmatch(r"vetgate (\d+\.\d+\.\d+)", said)
    if found is None:
        raise Unpackable(f"its version is {said!r}, and not `vetgate X.Y.Z`")
    return found[1]


def place(source: Path, target: Path, mode: int = 0o644) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def write_headers(path: Path, headers: dict[str, str]) -> None:
    path.write_bytes("".join(f"{name}: {value}\n" for name, value in headers.items()).encode())


def pack_wheel(binary: Path, version: str, others: bytes, out: Path) -> None:
    """The binary is the wheel's script, so no Python stands between a client and the gate."""
    tag = f"py3-none-{platform_tag(binary)}"
    with tempfile.TemporaryDirectory() as folder:
        info = Path(folder, f"vetgate-{version}.dist-info")
        place(binary, info.with_suffix(".data") / "scripts" / program_name(), 0o755)
        place(LICENCE_FILE, info / "licenses" / "LICENSE")
        (info / "licenses" / NOTICES_FILE).write_bytes(others)
        about = {"Metadata-Version": "2.4", "Name": "vetgate", "Version": version}
        about |= {"Summary": SUMMARY, "License-Expression": LICENCE, "License-File": "LICENSE"}
        write_headers(info / "METADATA", about)
        layout = {"Wheel-Version": "1.0", "Generator": "vetgate", "Root-Is-Purelib": "false"}
        write_headers(info / "WHEEL", layout | {"Tag": tag})
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", out, folder)


def program_name() -> str:
    return "vetgate.exe" if platform.system() == "Windows" else "vetgate"


def pack_npm(
    manifest: dict[str, object], program: Path, name: str, out: Path, others: bytes = b""
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        place(program, Path(folder, "bin", name), 0o755)
        place(LICENCE_FILE, Path(folder, "LICENSE"))
        if others:
            Path(folder, NOTICES_FILE).write_bytes(others)
        text = json.dumps(manifest | {"description": SUMMARY, "license": LICENCE}, indent=2)
        Path(folder, "package.json").write_bytes(f"{text}\n".encode())
        output_of("npm", "pack", "--loglevel=error", "--pack-destination", out, folder)


def pack_binary(binary: Path, out: Path) -> None:
    version, cpu = version_of(binary), NODE_CPUS.get(platform.machine().lower())
    if cpu is None:
        raise Unpackable(f"there is no package for {platform.machine()}")
    out.mkdir(parents=True, exist_ok=True)
    others = notices()
    pack_wheel(binary, version, others, out)
    manifest: dict[str, object] = {"name": f"vetgate-{sys.platform}-{cpu}", "version": version}
    manifest |= {"os": [sys.platform], "cpu": [cpu], "preferUnplugged": True}
    if platform.system() == "Linux":
        manifest["libc"] = ["glibc"]
    pack_npm(manifest, binary, program_name(), out, others)


def name_and_version(package: Path) -> tuple[str, str]:
    with tarfile.open(package) as archive:
        file = archive.extractfile("package/package.json")
        if file is None:
            raise Unpackable(f"{package} has no manifest")
        manifest = json.load(file)
    return manifest["name"], manifest["version"]


def pack_launcher(out: Path) -> None:
    """It names only the packages that were built: anybody could take another name on npm."""
    built = dict(name_and_version(it) for it in sorted(out.glob("vetgate-[a-z]*.tgz")))
    versions = set(built.values())
    if len(versions) != 1:
        raise Unpackable(f"{out} must hold platforms' packages of one version, and has {versions}")
    manifest: dict[str, object] = {
        "name": "vetgate",
        "version": versions.pop(),
        "bin": {"vetgate": "bin/vetgate.cjs"},
        "engines": {"node": ">=20"},
        "optionalDependencies": built,
    }
    pack_npm(manifest, HERE / "npm" / "vetgate.cjs", "vetgate.cjs", out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    binary = commands.add_parser("binary", help="the wheel and the npm package of this platform")
    binary.add_argument("binary", type=Path)
    launcher = commands.add_parser("launcher", help="npm's `vetgate`, for the platforms in OUT")
    for command in (binary, launcher):
        command.add_argument("out", type=Path)
    arguments = parser.parse_args()
    try:
        if arguments.command == "binary":
            pack_binary(arguments.binary.resolve(), arguments.out.resolve())
        else:
            pack_launcher(arguments.out.resolve())
    except (Unpackable, OSError, subprocess.CalledProcessError, tarfile.TarError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
