"""Draws a report as one HTML page with no scripts and no outside assets."""

import base64
import io
import warnings
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from flowband.reports import palette
from flowband.reports.page import Chart, Report, Table

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=palette.SERIES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": palette.GREY,
    "axes.titlesize": 10,
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "flowband",
    "text.color": palette.INK,
    # A name such as "$5 pack" is text, not mathematics.
    "text.parse_math": False,
}


def render(report: Report) -> str:
    templates = Environment(
        loader=PackageLoader("flowband.reports"), autoescape=True, trim_blocks=True
    )
    templates.tests["table"] = lambda part: isinstance(part, Table)
    templates.tests["chart"] = lambda part: isinstance(part, Chart)
    templates.filters["data_url"] = _data_url
    return templates.get_template("report.html").render(report=report)


def picture(chart: Chart, file_format: str = "svg") -> bytes:
    """The chart as the bytes of an image file."""
    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The reader's browser sets the text, with fonts that Matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        figure.savefig(image, format=file_format, dpi=130, metadata={"Date": None})
    return image.getvalue()


def _data_url(chart: Chart) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture(chart)).decode()
