"""Rebuild the models that ship with the three games, from randomized playtests with bots."""

import sys
from importlib.resources import files

from flowband.fitting import fit_causal, fit_skill
from flowband.games import load_game
from flowband.trials import record_playtest

PLAYTESTERS = {"slime": 150, "starfighter": 60, "spells": 300}

for name in sys.argv[1:] or PLAYTESTERS:
    game = load_game(name)
    log = record_playtest(game, PLAYTESTERS[name])
    fit = fit_causal(log, game.description) if hasattr(game, "description") else fit_skill(log)
    path = files("flowband.games") / name / "model.json"
    fit.model.save(str(path))
    print(f"Wrote {path}")
