from itertools import combinations

from matplotlib.figure import Figure

from flowband import Game
from flowband.reports.graph import Link, causal_graph
from flowband.reports.html import picture
from flowband.tuning.godmode_file import read_godmode
from tests.tuning.godmode_example import saved


def test_causes_stand_left_of_their_effects_and_no_box_covers_another(tmp_path):
    game = read_godmode(saved(tmp_path))
    links = [
        Link("Enemies", "Shots", "+0.60", 0.6),
        Link("W", "Deaths", "?", float("nan"), "unsupported"),
        Link("Ammo", "Shots", "same layer", 0.4, "discovered"),
        Link("Fair", "Drop", "backwards", -0.4, "discovered"),
    ]
    causal_graph(game, links).draw(figure := Figure())
    axes = figure.axes[0]
    places = {text.get_text(): text.get_position() for text in axes.texts}
    assert set(places) == {*game.sections, *(link.label for link in links)}
    assert all(places[c][0] < places[n][0] for n in game.order() for c in game.causes(n))
    assert not any(a.get_bbox().overlaps(b.get_bbox()) for a, b in combinations(axes.patches, 2))


def test_names_stay_text():
    knobs = {"<b>$x$": {"choices": [1, 2]}, "idle": {"choices": [1, 2]}}
    game = Game(knobs, {"y": {"caused_by": ["<b>$x$"]}, "alone": {}}, {"factor": "y", "value": 1})
    svg = picture(causal_graph(game, notes={"y": "35%"}))
    assert b"&lt;b&gt;$x$" in svg
    assert b">35%<" in svg
