"""The skill model on simulated learners, whose true chances are known."""

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, run
from examples.puzzles.simulate import Learner, make_puzzles, simulate
from flowband.fitting import fit_skill

AHEAD = (1, 5, 10)


def fitted(puzzles, seed, players=400):
    rows = simulate(puzzles, players, 60, np.random.default_rng(seed), breaks=0)
    return fit_skill(pd.DataFrame(rows), seed=seed).model


def practise(learner, players, puzzles, plays, rng):
    for place in rng.integers(len(puzzles), size=plays):
        won = learner.play(puzzles[place])
        for player in players:
            player.observe(puzzles[place].id, won, skill=puzzles[place].skill)


def ahead(data, learners=1500):
    """After 0 to 39 plays, forecast a puzzle that is met after more plays, as yet unknown."""
    rng = np.random.default_rng(11)
    puzzles = make_puzzles(30, rng)
    model, results = fitted(puzzles, 12), {steps: [] for steps in AHEAD}
    for _ in range(learners):
        learner, player = Learner(rng), model.player()
        practise(learner, [player], puzzles, rng.integers(40), rng)
        puzzle = puzzles[rng.integers(len(puzzles))]
        now = player.forecast(puzzle.id).mean
        for steps, more in zip(AHEAD, np.diff(AHEAD, prepend=0), strict=True):
            practise(learner, [], puzzles, more, rng)
            later = player.forecast(puzzle.id, ahead=steps)
            results[steps].append((learner.chance(puzzle), now, *later[:3]))
    for steps, rows in results.items():
        truth, now, mean, low, high = np.array(rows).T
        own, stays = (np.sqrt(np.mean((each - truth) ** 2)) for each in (mean, now))
        label, detail = f"{steps} plays ahead (simulated)", f"RMSE {own:.4f} against {stays:.4f}"
        yield Figure(f"{label}: error over that of 'stays as now'", own / stays, None, 1, detail)
        covered = np.mean((low <= truth) & (truth <= high))
        yield Figure(f"{label}: 90% intervals cover", covered, 0.85, 0.95)


def resumed(data, learners=200):
    """Saved under a model of 30 puzzles, and resumed under a refit of 45 with another seed."""
    rng = np.random.default_rng(21)
    puzzles = make_puzzles(45, rng)
    old, new = fitted(puzzles[:30], 22), fitted(puzzles, 23)
    for plays in (40, 1500):
        errors = []
        for _ in range(learners if plays < 1000 else learners // 5):
            learner, before, along = Learner(rng), old.player(), new.player()
            practise(learner, [before, along], puzzles[:30], plays, rng)
            truth = [learner.chance(puzzle) for puzzle in puzzles]
            ids = [puzzle.id for puzzle in puzzles]
            players = (new.player(before.save()), along, new.player())
            errors.append([np.mean((each.outlook(ids).now() - truth) ** 2) for each in players])
        moved, stayed, fresh = np.sqrt(np.mean(errors, axis=0))
        label = f"resumed after {plays} plays (simulated): error over an unbroken player's"
        detail = f"RMSE {moved:.4f} against {stayed:.4f}; a new player {fresh:.4f}"
        yield Figure(label, moved / stayed, at_most=1.05, detail=detail)


if __name__ == "__main__":
    run(ahead, resumed)
