"""Figures as Markdown, and the marked blocks of docs/benchmarks.md."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .process import expect

MISSED, NOT_RUN = "MISSED", "NOT RUN"
Show = Callable[[float], str]


def rounded(value: float) -> str:
    """Three digits from 1 up, and two below."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"


def times(ratio: float) -> str:
    return f"{rounded(ratio)}×"


def duration(seconds: float) -> str:
    if abs(seconds) >= 1:
        return f"{rounded(seconds)} s"
    return f"{rounded(seconds * 1e3)} ms" if abs(seconds) >= 1e-3 else f"{seconds * 1e6:.0f} µs"


def percent(share: float) -> str:
    return f"{rounded(share * 100)}%"


def mebibytes(size: float) -> str:
    return f"{rounded(size / 2**20)} MiB"


def megabytes(size: float) -> str:
    return f"{rounded(size / 1e6)} MB"


def against(figure: str, target: str, is_met: bool) -> str:
    return f"{figure} ({target}: {'met' if is_met else f'**{MISSED}**'})"


def at_most(value: float, limit: float | None, show: Show) -> str:
    """With no limit, the figure alone."""
    return against(show(value), f"≤ {show(limit)}", value <= limit) if limit else show(value)


def at_least(value: float, limit: float | None, show: Show) -> str:
    return against(show(value), f"≥ {show(limit)}", value >= limit) if limit else show(value)


@dataclass
class Table:
    header: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    # What the run found that fits no cell.
    note: str = ""
    # Each peer that was not run, with the reason.
    absent: dict[str, object] = field(default_factory=dict)

    def add(self, *cells: str) -> None:
        self.rows.append(cells)

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            padded = [*cells, *[""] * (len(self.header) - len(cells))]
            return "|" + "".join(f" {one_line(it)} |" if it else " |" for it in padded)

        rule = "|---|" + "--:|" * (len(self.header) - 1)
        grid = "\n".join([line(self.header), rule, *map(line, self.rows)])
        absent = (f"- {NOT_RUN}: {name}: {one_line(why)}" for name, why in self.absent.items())
        return "\n\n".join(filter(None, [grid, self.note, "\n".join(absent)]))


def one_line(text: object) -> str:
    return " ".join(str(text).split()).replace("|", "\\|").replace("<", "&lt;")


def with_block(page: str, name: str, block: str) -> str:
    """The page, with `block` between the two marks of that benchmark."""
    opening, closing = f"<!-- benchmark {name} -->\n", "<!-- end -->\n"
    # It stops at any mark, so that a lost closing one cannot swallow the next section.
    marked = re.escape(opening) + "(?:(?!<!--).)*" + re.escape(closing)
    page, count = re.subn(marked, lambda _: f"{opening}{block}\n{closing}", page, flags=re.DOTALL)
    expect(count == 1, f"the page needs one {opening.strip()}, closed by {closing.strip()}")
    return page
