"""Draws a report as one HTML page with no scripts and no outside assets."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from flowband.core.files import PathLike, write_text
from flowband.reports.drawing import DrawnPlot, lay_out
from flowband.reports.graph import CausalGraph
from flowband.reports.graph_layout import lay_out_graph
from flowband.reports.page import Part, Report, Table

_CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_RIGHT_TO_LEFT = r"[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT_NAME = re.compile(rf"{_RIGHT_TO_LEFT}(?:[ _\d-]*{_RIGHT_TO_LEFT}|[_-]?\d)*")
_COMMAND = re.compile(r"`((?:flowband |-)[^`]*)`")
_LONG_NAME = re.compile(r"[\w/]{25,}")
_UNBROKEN = re.compile(r"(?<![\w-])(--[a-z][a-z-]{1,20}|-&gt;|\d{4}-\d\d-\d\d)(?![\w-])")
_TABLE_WIDTHS = (21, 32, 44, 56)
"""In rem. Where the screen is narrower than a table needs, each row becomes a card."""
_LONGEST_WORD = 12


def render(report: Report) -> str:
    said = {*report.findings, *report.caveats}
    notes = [note for note in dict.fromkeys(report.notes) if note not in said]
    return _templates().get_template("report.html").render(report=report, notes=notes)


def write_page(report: Report, path: PathLike) -> None:
    write_text(path, render(report))


def part_html(part: Part) -> Markup:
    """One paragraph, table or chart."""
    return Markup(
        _templates().get_template("part.html").render(part=part() if callable(part) else part)
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("flowband.reports"), autoescape=True, trim_blocks=True
    )
    templates.tests["table"] = lambda part: isinstance(part, Table)
    templates.tests["graph"] = lambda part: isinstance(part, CausalGraph)
    templates.tests["plot"] = lambda drawn: isinstance(drawn, DrawnPlot)
    templates.tests["unwieldy"] = _has_long_word
    templates.filters["visible"] = _visible
    templates.filters["words"] = _words
    templates.globals.update(lay_out=lay_out, lay_out_graph=lay_out_graph)
    templates.globals.update(table_width=_table_width, part_html=part_html)
    return templates


def _visible(text: str) -> str:
    """Control characters as their escapes, so that they break nothing and names stay distinct."""
    return _CONTROLS.sub(lambda found: ascii(found[0]).strip("'"), str(text))


def _words(text: str) -> Markup:
    """Users' text, with each right-to-left name kept from reordering the sentence around it."""
    safe = _LONG_NAME.sub(_breakable, str(escape(_visible(text))))
    safe = _COMMAND.sub(r"<code>\1</code>", safe)
    safe = _UNBROKEN.sub(r'<span class="unbroken">\1</span>', safe)
    return Markup(_RIGHT_TO_LEFT_NAME.sub(r"<bdi>\g<0></bdi>", safe))


def _breakable(name: re.Match[str]) -> str:
    """A long name wraps between its parts, so that level10 is not read as level1."""
    return re.sub(r"[/_]+", r"\g<0><wbr>", name[0])


def _letters(word: str) -> float:
    """A word's width, in letters of the usual size."""
    return sum(1.8 if letter in "MWmw@" else 1.3 if letter.isupper() else 1 for letter in word)


def _has_long_word(text: str) -> bool:
    return any(_letters(word) > _LONGEST_WORD for word in text.split())


def _table_width(table: Table, cells: list[list[str]]) -> int | str:
    """The least of `_TABLE_WIDTHS` in which no number is clipped and no short word broken."""
    needed = 0.0
    for column, (heading, numeric) in enumerate(zip(table.columns, table.numeric(), strict=True)):
        texts = [row[column] for row in cells]
        words = " ".join([heading, *texts]).split()
        letters = min(max(map(_letters, words), default=0), _LONGEST_WORD)
        needed += 1 + 0.56 * max([letters, *(map(len, texts) if numeric else ())])
    return next((width for width in _TABLE_WIDTHS if needed <= width), "any")
