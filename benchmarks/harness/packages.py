"""Other people's programs, each from its own makers and at one version."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .bench import NODE, TOOLS, need
from .process import Words


@dataclass(frozen=True)
class Package:
    registry: Literal["npm", "pypi"]
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def requirement(self) -> str:
        return f"{self.name}{'@' if self.registry == 'npm' else '=='}{self.version}"

    def install(self) -> Path:
        folder = TOOLS / "benchmarks" / self.name.rpartition("/")[2]
        need(f"need_{self.registry}_folder", folder, self.requirement)
        return folder

    def command(self, program: str) -> Words:
        if self.registry == "npm":
            return [NODE, self.install() / "node_modules/.bin" / program]
        return [self.install() / "bin" / program]


FILESYSTEM = Package("npm", "@modelcontextprotocol/server-filesystem", "2026.8.31")
TIME = Package("pypi", "mcp-server-time", "2026.10.19")

CISCO = Package("pypi", "cisco-ai-mcp-scanner", "4.8.7")
SENTINEL = Package("pypi", "sentinel-scan-cli", "1.4.16")
FASTMCP = Package("pypi", "fastmcp", "4.2.10")
MCP_PROXY = Package("pypi", "mcp-proxy", "0.13.0")
SUPERGATEWAY = Package("npm", "supergateway", "4.0.0")
SANDBOX_RUNTIME = Package("npm", "@anthropic-ai/sandbox-runtime", "0.0.83")

# Why the other peers are not run, even from PATH.
UNPACKAGED = "no package of its makers was found on PyPI, npm, Debian or conda-forge"
NEEDS_ENGINE = f"{UNPACKAGED}, and it needs a container engine"
