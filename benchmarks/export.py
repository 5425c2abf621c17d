"""Exported files beside the Python that they came from: error, size and speed.

Every error is that of the real file, run by Node.js in the closed loop. Players are simulated.
"""

import json
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from numpy.random import default_rng

from benchmarks.baked import Baked, BakedTables
from benchmarks.games import SEED
from benchmarks.harness import Figure, run, side_by_side
from benchmarks.synthetic.awkward import Arena, Duel, Gallery, Rally, Swarm
from benchmarks.synthetic.puzzle import Puzzle
from benchmarks.tuning_accuracy import Bench
from flowband.export.source import LANGUAGES, translate
from flowband.games import load_game
from flowband.games.spells.host import campaign
from flowband.trials import record_playtest
from flowband.trials.controllers import Tailored, Tuned
from flowband.trials.loop import seeds_for
from flowband.tuning.model import CausalModel
from tests.export.running import Exported

_JUDGED = {"slime": 100, "starfighter": 60, "spells": 100}
_TIMING = """
#include "game.h"
#include <stdio.h>
#include <time.h>
static const game_value seen[][%(width)d] = {%(rows)s};
int main(void) {
  static game_tuner tuner;
  game_value settings[GAME_KNOBS];
  double best = 1e9, total = 0;
  for (int round = 0; round < 40; round++) {
    clock_t start = clock();
    game_start(&tuner, NULL);
    for (size_t i = 0; i < sizeof seen / sizeof *seen; i++) {
      game_observe(&tuner, seen[i], %(width)d);
      game_adjust(&tuner);
      game_settings(&tuner, settings);
      total += settings[0].number;
    }
    best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
  }
  printf("%%g %%g", best, total);
}
"""


@contextmanager
def _running(model):
    with TemporaryDirectory() as folder, Exported(model, "js", Path(folder)) as file:
        yield file


def _exported_error(bench, model):
    with _running(model) as file:
        return bench.tuner_error(file)


def _tuning(bench, model, what="exported"):
    ours = _exported_error(bench, model)
    yield bench.ratio(f"{what} / Python", ours, bench.tuner_error(model), 1.2)
    return ours


class _BattleByBattle:
    """What a game does with no planner: of the battles allowed, the one whose monsters' forecasts
    average nearest the target."""

    def __init__(self, model, course, traits):
        self._player, self._monsters, self._last = model.player(), model.challenges, None

    def choose(self, turn):
        means = {monster: self._player.forecast(monster)[0] for monster in self._monsters}

        def miss(battle):
            return abs(fmean(means[part.id] for part in battle.parts) - turn.target)

        recent = self._last or []
        battle = min((each for each in campaign().pool if each.skill not in recent), key=miss)
        self._last = [*recent[-1:], battle.skill]
        return battle.id

    def observe(self, action, turn, outcomes):
        for part, outcome in zip(campaign().challenge(action).parts, outcomes, strict=False):
            self._player.observe(part.id, outcome)


def reference(data):
    """The shipped models, on the players on whom `benchmarks.games` judges the rivals."""
    for name, players in _JUDGED.items():
        game = load_game(name)
        bench, model = Bench(game), game.host.load_model()
        bench.seeds = seeds_for("judging", SEED, players)
        ours, theirs = (_BattleByBattle, Tailored) if name == "spells" else (Tuned, Tuned)
        with _running(model) as file:
            error = bench.error(partial(ours, file))
        yield bench.ratio("exported / Python", error, bench.error(partial(theirs, model)), 1.2)


def puzzle(data):
    bench = Bench(Puzzle(), players=10, effort=0.25)
    ours = yield from _tuning(bench, bench.fitted(record_playtest(bench.game, players=200)))
    for rival in (bench.rivals.staircase(), bench.rivals.ladder_elo()):
        yield bench.ratio(f"exported / {rival.name}", ours, bench.error(rival.method), 1.0)


def awkward(data):
    for game in (Swarm(), Duel(), Rally(), Gallery(), Arena()):
        bench = Bench(game, players=30)
        yield from _tuning(bench, bench.fitted(record_playtest(game)), "fitted, exported")
        yield from _tuning(bench, CausalModel(game.description), "no data, exported")


def size(data):
    translation = translate(load_game("starfighter").host.load_model())
    for language in LANGUAGES:
        kilobytes = len(translation.source(language, "starfighter")) / 1000
        yield Figure(f"Starfighter's file, {language}, kB", kilobytes, at_most=200)


def baked(data):
    """The other way to export, on a case that is kind to it: two knobs, and one whole outcome."""
    bench = Bench(Arena(), players=200)
    model = bench.fitted(record_playtest(bench.game))
    original = bench.tuner_error(model)
    kilobytes = len(translate(model).source("js", "arena")) / 1000
    ratio = _exported_error(bench, model) / original
    yield Figure("Arena: generated code / Python", ratio, detail=f"{kilobytes:.0f} kB")
    for step in (0.4, 0.2, 0.1, 0.05):
        tables = BakedTables(model, step)
        ratio = bench.error(partial(Baked, tables)) / original
        detail = f"{len(tables.tuners):,} states, at least {tables.least_bytes() / 1000:,.0f} kB"
        yield Figure(f"Arena: baked tables, in steps of {step:g} / Python", ratio, detail=detail)


def _c_seconds(model, observations):
    def value(name, seen):
        number, text = (0, json.dumps(seen)) if isinstance(seen, str) else (float(seen), "NULL")
        return f"{{{json.dumps(name)}, {number}, {text}}}"

    rows = ",\n".join("{" + ", ".join(map(value, row, row.values())) + "}" for row in observations)
    with TemporaryDirectory() as folder:
        Path(folder, "game.h").write_text(translate(model).source("c", "game"))
        Path(folder, "main.c").write_text(_TIMING % {"width": len(observations[0]), "rows": rows})
        subprocess.run(["gcc", "-O2", "main.c", "-lm"], cwd=folder, check=True)
        return float(subprocess.check_output([Path(folder, "a.out")]).split()[0])


def _speed(model, count=300):
    """Both replay one simulated player's rounds, adjusting after each."""
    tuner, player, rounds = model.tuner(), model.sample_player(default_rng(0)), []
    for _ in range(count):
        rounds.append((seen := player.play(tuner.settings), tuner.settings))
        tuner.observe(seen)
        tuner.adjust()
        for event in {knob.event for knob in model.game.knobs.values() if knob.event}:
            tuner.event(event)

    def replay():
        tuner = model.tuner()
        for seen, settings in rounds:
            tuner.observe(seen, settings)
            tuner.adjust()

    python = side_by_side({"python": replay}, rounds=5)["python"]
    native = _c_seconds(model, [seen | settings for seen, settings in rounds])
    detail = f"{1e6 * native / count:.1f} against {1e6 * python / count:.0f} µs"
    name = f"{model.game.name}: observe and adjust, times as fast in C"
    return Figure(name, python / native, at_least=10, detail=detail)


def speed(data):
    for name in ("starfighter", "slime"):
        yield _speed(load_game(name).host.load_model())
    yield _speed(CausalModel(Arena.description))


if __name__ == "__main__":
    run(reference, puzzle, awkward, size, baked, speed)
