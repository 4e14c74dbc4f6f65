#!/usr/bin/python3
"""Stands in for a container engine: it records its arguments, and obeys them with namespaces.

STATE is its folder. QUIRKS lists what it gets wrong. IMAGE_HAS lists the image's programs.
"""

import csv
import ctypes
import fcntl
import os
import resource
import shutil
import signal
import socket
import struct
import sys
import time

STATE, QUIRKS = os.environ["STATE"], os.environ.get("QUIRKS", "").split()
USER, MOUNTS, PIDS, NET = 0x10000000, 0x20000, 0x20000000, 0x40000000
libc = ctypes.CDLL(None, use_errno=True)


def check(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def mount(source: str, target: str, kind: str = "") -> None:
    if kind or os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        write(target, "")
    flags = 0 if kind else 0x5000
    check(libc.mount(source.encode(), target.encode(), kind.encode(), flags, None))


def freeze(path: str) -> None:
    check(libc.syscall(442, -100, path.encode(), 0, struct.pack("4Q", 1, 0, 0, 0), 32))


def process_of(name: str) -> int:
    with open(f"{STATE}/running/{name}") as file:
        return int(file.read())


def remove(name: str) -> None:
    """A container keeps its record locked, so an id that was reused is never signalled."""
    if os.path.exists(record := f"{STATE}/running/{name}"):
        with open(record) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.kill(process_of(name), signal.SIGKILL)
                fcntl.flock(file, fcntl.LOCK_EX)
        os.remove(record)


def enter_network(network: str, user: str) -> None:
    if network.startswith("container:") and "no-joining" not in QUIRKS:
        for kind in ("user", "net"):
            path = f"/proc/{process_of(network.split(':')[1])}/ns/{kind}"
            check(libc.setns(os.open(path, os.O_RDONLY), 0))
        return
    outside = os.geteuid(), os.getegid()
    check(libc.unshare(USER))
    write("/proc/self/setgroups", "deny")
    for kind, inner, outer in zip(("uid", "gid"), user.split(":"), outside):
        write(f"/proc/self/{kind}_map", f"{inner} {outer} 1")
    if "host-network" not in QUIRKS:
        check(libc.unshare(NET))
        fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))


def build_root(root: str, options: dict[str, list[str]]) -> None:
    mount("tmpfs", root, "tmpfs")
    for name in os.environ.get("IMAGE_HAS", "").split():
        program = os.path.realpath(shutil.which(name) or name)
        libraries = os.path.dirname(os.path.dirname(program)) + "/lib"
        if libraries in ("/usr/lib", "//lib") or not os.path.isdir(libraries):
            mount(program, f"{root}/usr/bin/{name}")
        else:
            # A build that is not the system's finds its libraries beside itself.
            mount(program, f"{root}/opt/{name}/bin/{name}")
            mount(libraries, f"{root}/opt/{name}/lib")
            os.makedirs(f"{root}/usr/bin", exist_ok=True)
            os.symlink(f"/opt/{name}/bin/{name}", f"{root}/usr/bin/{name}")
    for path in ("/usr/lib", "/usr/share", "/lib", "/lib64"):
        if os.environ.get("IMAGE_HAS") and os.path.exists(path):
            mount(path, root + path)
    mount("/dev/null", root + "/dev/null")
    mount("/proc", root + "/proc", "" if "host-processes" in QUIRKS else "proc")
    if "routed" in QUIRKS:
        mount("tmpfs", root + "/proc", "tmpfs")
        write(root + "/proc/net/route", "Iface\tDestination\neth0\t00000000\n")
    for place in options.get("--tmpfs", []):
        mount("tmpfs", root + place.split(":")[0], "tmpfs")
    for record in csv.reader(options.get("--mount", [])):
        fields = dict(field.partition("=")[::2] for field in record)
        source, target = fields["source"], fields["target"]
        is_own = target.startswith("/.vetgate")
        is_stranger = "rootless" in QUIRKS and options["--user"] != ["0:0"]
        if ("foreign" in QUIRKS) if is_own else is_stranger:
            continue
        if "no-masks" in QUIRKS and "/mask-" in source:
            continue
        mount(source, root + target)
        if "readonly" in fields and "writable-mounts" not in QUIRKS:
            freeze(root + target)
    if "no-cgroups" not in QUIRKS:
        for size in options.get("--memory", []):
            write(root + "/sys/fs/cgroup/memory.max", f"{int(size[:-1]) << 20}\n")
        write(root + "/sys/fs/cgroup/pids.max", options["--pids-limit"][0] + "\n")
    if "--read-only" in options:
        freeze(root)


def become(command: list[str], options: dict[str, list[str]]) -> None:
    env = dict(os.environ) if "host-variables" in QUIRKS else {"PATH": "/usr/bin"}
    for name, is_set, value in (it.partition("=") for it in options.get("--env", [])):
        if is_set or name in os.environ:
            env[name] = value if is_set else os.environ[name]
    for name, _, values in (it.partition("=") for it in options.get("--ulimit", [])):
        soft, hard = map(int, values.split(":"))
        resource.setrlimit(getattr(resource, "RLIMIT_" + name.upper()), (soft, hard))
    if options.get("--cap-drop") == ["ALL"]:
        for capability in range(64):
            libc.prctl(24, capability, 0, 0, 0)
    if options.get("--security-opt") == ["no-new-privileges"]:
        check(libc.prctl(38, 1, 0, 0, 0))
    for folder in ("", "/usr/bin/"):
        if os.path.exists(folder + command[0]):
            os.execve(folder + command[0], command, env)
    sys.exit(f"{command[0]}: executable file not found")


def run(words: list[str]) -> None:
    options: dict[str, list[str]] = {}
    while words[0].startswith("-"):
        name, _, value = words.pop(0).partition("=")
        if name not in QUIRKS:
            options.setdefault(name, []).append(value)
    command = options.get("--entrypoint", []) + words[1:]
    if "down" in QUIRKS:
        sys.exit("Cannot connect to the daemon\nSee 'run --help'.")
    if "unconfined" in QUIRKS:
        os.chdir("/")
        become(command, {})
    enter_network(options.get("--network", [""])[0], options["--user"][0])
    check(libc.unshare(MOUNTS | PIDS))
    name = options["--name"][0]
    os.makedirs(f"{STATE}/running", exist_ok=True)
    with open(f"{STATE}/running/{name}", "w") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        first = os.fork()
        if not first:
            # As with a real engine, ending the client does not end the container.
            os.setsid()
            while not os.path.getsize(record.name):
                time.sleep(0.001)
            build_root(f"{STATE}/root", options)
            os.chroot(f"{STATE}/root")
            os.chdir("/")
            os.set_inheritable(record.fileno(), True)
            become(command, options)
        record.write(str(first))
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(first, 0)[1]))


with open(f"{STATE}/calls", "a") as calls:
    calls.write(" ".join(sys.argv[1:]).replace("\n", " ") + "\n")
if sys.argv[1] == "rm":
    remove(sys.argv[-1])
else:
    run(sys.argv[2:])
