"""A report: findings in plain words, then sections of text, tables and charts.

Every command builds one. The terminal prints its findings and tables; `write` draws all of it as
one self-contained HTML page.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING

from flowband.core.files import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers. With `printed` off it stands on the page only."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    printed: bool = True

    def cells(self) -> list[list[str]]:
        return [[cell_text(value) for value in row] for row in self.rows]

    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so align to the right."""
        return [
            any(isinstance(row[column], Real) for row in self.rows)
            for column in range(len(self.columns))
        ]


@dataclass(frozen=True)
class Chart:
    """A picture. `draw` runs only when the page is written, so printing never loads Matplotlib."""

    draw: Callable[["Figure"], None]
    caption: str
    size: tuple[float, float] = (9.0, 3.6)


Part = str | Table | Chart


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Report:
    title: str
    findings: Sequence[str]
    sections: Sequence[Section] = ()

    def html(self) -> str:
        from flowband.reports.html import render

        return render(self)

    def write(self, path: PathLike) -> None:
        write_text(path, self.html())


def cell_text(value: object) -> str:
    """A value as a table shows it: four significant digits, and a dash for what is undefined."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        number = float(value)
        if math.isnan(number):
            return "-"
        return f"{number:,.0f}" if 1e3 <= abs(number) < 1e12 else f"{number:.4g}"
    return "-" if value is None else str(value)
