"""A game's causal graph, drawn in layers from the knobs on the left to their effects."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from flowband.core.arrays import Array
from flowband.core.words import shortened
from flowband.reports import palette
from flowband.reports.page import Chart
from flowband.tuning.description import Game

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Style = Literal["supported", "unsupported", "discovered"]
Stop = str | tuple[int, int]
"""A name, or the place (link, column) where a long link passes between a column's boxes."""

_BOX_WIDTH, _BOX_HEIGHT = 1.35, 0.38
_ROW, _LANE, _GAP = 0.62, 0.17, 1.25
_LETTERS = 20
_MOST_LABELS = 80
_FILLS = {
    "knob": "#d5e8f5",
    "given by the game": "#eceef1",
    "performance": "#d3f0e6",
    "metric": "#fdeccb",
    "rating": "#f5dfeb",
    "derived": "#ffffff",
}
_DASHES: dict[Style, Any] = {"supported": "-", "unsupported": (0, (1.5, 2)), "discovered": "--"}


@dataclass(frozen=True)
class Link:
    """One arrow. The size of `weight` sets its width (1 is strong), and the sign its colour."""

    cause: str
    effect: str
    label: str = ""
    weight: float | None = None
    style: Style = "supported"
    signed: bool = True
    """False where the weight has no direction, as with a choice."""


def causal_graph(
    game: Game,
    links: Iterable[Link] = (),
    caption: str = "",
    notes: Mapping[str, str] | None = None,
) -> Chart:
    """The graph of `game`, with each of `notes` as a second line in its box.

    A link of the game that `links` leaves out is drawn thin and grey.
    """
    given = {(link.cause, link.effect): link for link in links}
    stated = [(cause, name) for name in game.order() for cause in game.causes(name)]
    drawn = list(({pair: Link(*pair) for pair in stated} | given).values())
    columns = _columns(game)
    routes = [_route(index, link, columns) for index, link in enumerate(drawn)]
    places = _places(columns, routes)
    width = max(x for x, _ in places.values()) + _BOX_WIDTH + 0.5
    height = 2 * max(abs(y) for _, y in places.values()) + _ROW

    def draw(figure: "Figure") -> None:
        axes = figure.add_subplot()
        axes.set(xlim=(-_BOX_WIDTH / 2 - 0.1, width - _BOX_WIDTH / 2), aspect="equal")
        axes.set_ylim(height / 2, -height / 2)
        axes.set_axis_off()
        curves = [_curve(route, places) for route in routes]
        for link, curve in zip(drawn, curves, strict=True):
            _draw_link(axes, link, curve)
        _draw_labels(axes, drawn, curves)
        for name in columns:
            _draw_box(axes, game, name, places[name], (notes or {}).get(name))
        _draw_legend(figure, game, drawn)

    caption = caption or "Causes run from left to right. The target has a heavy border."
    return Chart(draw, caption, size=(max(width, 7.5), height + 0.7))


def _columns(game: Game) -> dict[str, int]:
    columns = dict.fromkeys([*game.knobs, *game.givens], 0)
    for name in game.order():
        columns[name] = 1 + max((columns[cause] for cause in game.causes(name)), default=0)
    for name in game.givens:
        effects = [columns[each] for each in game.order() if name in game.causes(each)]
        columns[name] = min(effects, default=1) - 1
    return columns


def _route(index: int, link: Link, columns: dict[str, int]) -> list[Stop]:
    start, end = columns[link.cause], columns[link.effect]
    between = range(start, end, 1 if end > start else -1)[1:]
    return [link.cause, *((index, column) for column in between), link.effect]


def _places(columns: dict[str, int], routes: list[list[Stop]]) -> dict[Stop, tuple[float, float]]:
    """Sweep back and forth, sorting each column by the mean height of its neighbours."""
    neighbours: dict[Stop, list[Stop]] = {name: [] for name in columns}
    for first, second in (pair for route in routes for pair in pairwise(route)):
        neighbours.setdefault(first, []).append(second)
        neighbours.setdefault(second, []).append(first)
    stacks: list[list[Stop]] = [[] for _ in range(max(columns.values()) + 1)]
    for stop in neighbours:
        stacks[columns[stop] if isinstance(stop, str) else stop[1]].append(stop)
    heights = {stop: y for stack in stacks for stop, y in _stacked(stack).items()}
    for stack in (stacks[1:] + stacks[-2::-1]) * 6:
        stack.sort(key=lambda stop: fmean(heights[each] for each in neighbours[stop] or [stop]))
        heights |= _stacked(stack)
    step = _BOX_WIDTH + _GAP
    return {stop: (x * step, heights[stop]) for x, stack in enumerate(stacks) for stop in stack}


def _stacked(stack: Sequence[Stop]) -> dict[Stop, float]:
    sizes = np.array([_ROW if isinstance(stop, str) else _LANE for stop in stack])
    return dict(zip(stack, (sizes.cumsum() - sizes / 2 - sizes.sum() / 2).tolist(), strict=True))


def _curve(route: list[Stop], places: dict[Stop, tuple[float, float]]) -> Array:
    """Level across each column, with a smooth step in each gap."""
    t = np.linspace(0.0, 1.0, 30)
    pieces: list[Array] = []
    for (x0, y0), (x1, y1) in pairwise(places[stop] for stop in route):
        edge = _BOX_WIDTH / 2 * (1 if x1 >= x0 else -1)
        # Links land a little apart, so that their heads do not pile up.
        y1 += 0.1 * np.tanh(y0 - y1) if (x1, y1) == places[route[-1]] else 0.0
        y0 = pieces[-1][-1, 1] if pieces else y0
        if x0 == x1:
            across = x0 + edge + 0.35 * np.sin(np.pi * t)
        else:
            across = x0 + edge + t * (x1 - x0 - 2 * edge)
        pieces.append(np.column_stack([across, y0 + (y1 - y0) * t * t * (3 - 2 * t)]))
    return np.concatenate(pieces)


def _colour(link: Link) -> str:
    if link.style == "discovered":
        return palette.GREEN
    if link.style == "unsupported" or (link.weight is None and not link.label):
        return palette.GREY
    if link.weight is None or not link.signed or np.isnan(link.weight):
        return palette.INK
    return palette.BLUE if link.weight >= 0 else palette.RED


def _draw_link(axes: "Axes", link: Link, curve: Array) -> None:
    colour = _colour(link)
    width = 0.9 + 2.6 * min(abs(np.nan_to_num(link.weight or 0.0)), 1.0)
    axes.plot(*curve[:-2].T, color=colour, lw=width, ls=_DASHES[link.style], alpha=0.8, zorder=1)
    head = ">" if curve[-1, 0] > curve[-2, 0] else "<"
    axes.plot(*curve[-2], marker=head, color=colour, ms=4 + width, mew=0, zorder=2)


def _draw_labels(axes: "Axes", links: list[Link], curves: list[Array]) -> None:
    """Each label sits on its link, where the other labels and links leave most room."""
    if len(links) > _MOST_LABELS:
        return
    taken = [np.array([np.inf, np.inf])]
    for index in sorted(range(len(links)), key=lambda each: len(curves[each])):
        link, curve = links[index], curves[index]
        if not link.label:
            continue
        spots = curve[6:-7]
        others = np.concatenate([taken, *curves[:index], *curves[index + 1 :]])
        room = 4 * _clearance(spots, np.array(taken), 0.5) + _clearance(spots, others, 0.3)
        taken.append(spots[np.argmax(room - 0.02 * abs(np.linspace(-1, 1, len(spots))))])
        pad = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.9}
        x, y = taken[-1]
        axes.text(x, y, link.label, size=8, color=_colour(link), ha="center", va="center", bbox=pad)


def _clearance(spots: Array, others: Array, enough: float) -> Array:
    gaps = abs(spots[:, None] - others[None]) * (1.0, 2.5)
    return np.asarray(np.minimum(gaps.max(axis=2).min(axis=1), enough))


def _kind(game: Game, name: str) -> str:
    if name in game.factors:
        return game.factors[name].role
    return {"knobs": "knob", "derived": "derived"}.get(game.sections[name], "given by the game")


def _draw_box(
    axes: "Axes", game: Game, name: str, place: tuple[float, float], note: str | None
) -> None:
    from matplotlib.patches import FancyBboxPatch

    target = name == game.target.factor
    corner = (place[0] - _BOX_WIDTH / 2, place[1] - _BOX_HEIGHT / 2)
    box = FancyBboxPatch(corner, _BOX_WIDTH, _BOX_HEIGHT, "round,pad=0,rounding_size=0.08")
    box.set(facecolor=_FILLS[_kind(game, name)], linewidth=2 if target else 0.8, zorder=3)
    box.set_edgecolor(palette.INK if target else palette.GREY)
    axes.add_patch(box)
    room = _LETTERS if note else 2 * _LETTERS
    shown = shortened(name, room)
    lines = textwrap.wrap(shown, _LETTERS) + ([note] if note else [])
    axes.text(*place, "\n".join(lines), ha="center", va="center", size=8.5, zorder=4)


def _draw_legend(figure: "Figure", game: Game, links: list[Link]) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    kinds = {_kind(game, name) for name in game.sections}
    keys: list[Any] = [
        Patch(fc=fill, ec=palette.GREY, label=kind)
        for kind, fill in _FILLS.items()
        if kind in kinds
    ]
    meanings = {palette.BLUE: "raises", palette.RED: "lowers", palette.INK: "changes"}
    for colour, style in sorted({(_colour(link), link.style) for link in links}):
        if label := meanings.get(colour) if style == "supported" else style:
            keys.append(Line2D([], [], color=colour, ls=_DASHES[style], lw=2, label=label))
    figure.legend(handles=keys, loc="outside lower center", ncols=min(len(keys), 6), fontsize=8)
