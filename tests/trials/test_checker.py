from dataclasses import replace
from itertools import count

import pytest

from benchmarks.synthetic.awkward import Arena, Duel, Gallery, Rally, Swarm
from benchmarks.synthetic.puzzle import Puzzle
from benchmarks.synthetic.thesis import ThesisGame
from flowband import FlowbandError
from flowband.trials import check_game
from flowband.trials.course import course_of
from flowband.tuning.godmode_file import read_godmode
from tests.trials.toys import Dial, Quiz, Turner, with_players
from tests.tuning.godmode_example import saved

SERIAL = count()


def turner(**members):
    return with_players(type("Faulty", (Turner,), members))


def peeking(self, settings, context):
    return {"score": self.rng.normal()}


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (object(), "is not a game"),
        (with_players(lambda seed: Turner(next(SERIAL))), "one seed played differently"),
        (with_players(lambda seed: object()), r"needs play\(\)"),
        (turner(expected=peeking), "changed the play that followed"),
        (turner(play=lambda *_: {"scor": 1}), "Did you mean 'score'"),
        (turner(play=lambda *_: {"score": "high"}), "finite number"),
        (turner(play=lambda *_: 1.0), "must be a table"),
        (turner(play=lambda *_: {}, expected=lambda *_: {}), "gave no finite 'score'"),
        (turner(play=lambda self, *_: {"score": self.bias + 50}), r"play\(\) averaged"),
        (turner(play=lambda *_: 1 / 0), r"ZeroDivisionError.*test_checker\.py:\d+"),
        (turner(traits={"age": 3}), "unknown trait"),
        (with_players(Turner, context=lambda *_: {"level": 1}), "unknown context"),
        (with_players(Turner, rounds=0), "rounds must be a whole number from 1"),
    ],
)
def test_a_slip_is_named(game, message):
    with pytest.raises(FlowbandError, match=message):
        check_game(game)


@pytest.mark.parametrize("kind", [Dial, Quiz, Arena, Duel, Gallery, Rally, Swarm, Puzzle])
def test_sound_games_pass(kind):
    assert len(check_game(kind()).turns) == kind().rounds


def test_the_game_on_a_thesis_file_passes(tmp_path):
    assert check_game(ThesisGame(read_godmode(saved(tmp_path)), rated=True)).factor == "Fair"


def test_counts_are_pooled_over_their_exposure_and_gaps_are_left_out():
    score = {"exposure": "seconds", "missing": [-1], "caused_by": ["up"]}
    description = replace(Dial.description, factors={"score": score})
    course = course_of(with_players(Turner, description=description))
    seen = [{"score": 6, "seconds": 1}, {"score": 0, "seconds": 3}, {"score": -1, "seconds": 9}, {}]
    assert course.outcome(seen) == 1.5
    assert course.outcome(seen[2:]) is None


def test_a_derived_target_is_worked_out_from_what_was_seen():
    derived = {"off": {"type": "distance", "of": "score", "centre": 5}}
    description = replace(Dial.description, derived=derived, target={"factor": "off", "value": 0})
    course = course_of(with_players(Turner, description=description))
    assert course.outcome([{"score": 2}, {"score": 6}]) == 2
