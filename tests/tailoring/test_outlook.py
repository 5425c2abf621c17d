from types import SimpleNamespace

import numpy as np
import pytest

from flowband import FlowbandError
from tests.tailoring.models import KINDS, corrected, fitted, played

NEW = SimpleNamespace(id="new", skill="logic|jumps", features={"size": 9, "colour": 2})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", [corrected, lambda kind: fitted("elo", kind)])
def test_a_pool_is_forecast_as_its_challenges_are_alone(make, kind):
    player = played(make(kind), kind, rows=15)
    outlook = player.outlook(at=2e9)
    alone = np.array([player.forecast(challenge, at=2e9) for challenge in outlook.ids])
    assert outlook.now() == pytest.approx(alone[:, 0])
    assert np.transpose(outlook.interval(np.arange(12))) == pytest.approx(alone[:, 1:3])


def test_a_pool_may_hold_unseen_challenges():
    player = played(corrected())
    outlook = player.outlook(["level-3", NEW])
    alone = player.forecast("level-3"), player.forecast("new", NEW.skill, features={"size": 9})
    assert outlook.now() == pytest.approx([forecast.mean for forecast in alone])
    assert list(outlook.skills) == ["spatial", "jumps|logic"]


def test_counts_broadcast_and_practice_helps():
    outlook, steps = (
        corrected().player().outlook(["level-5", "level-1"]),
        np.array([[0], [5], [30]]),
    )
    table = outlook.expected(np.arange(2), steps, steps)
    assert table[0] == pytest.approx(outlook.now())
    assert table[1, 1] == pytest.approx(outlook.expected(1, 5, 5))
    assert (table[2] > table[1]).all()


def test_later_plays_do_not_alter_an_outlook():
    player = played(fitted())
    outlook = player.outlook()
    before = outlook.now()
    player.observe("level-1", 0)
    assert (outlook.now() == before).all()


@pytest.mark.parametrize(
    ("pool", "words"), [(["levl-1"], "Did you mean"), ([], "empty"), ("level-1", "a list")]
)
def test_a_bad_pool_is_refused(pool, words):
    with pytest.raises(FlowbandError, match=words):
        fitted().player().outlook(pool)
