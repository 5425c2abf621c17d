"""Both halves as a game calls them. CI runs this where numpy is the only library."""

from pathlib import Path

from flowband import CausalModel, Curve, SkillModel, assign_group

ROOT = Path(__file__).parents[1]
GAMES = ROOT / "src" / "flowband" / "games"

for source in (
    ROOT / "examples" / "arena" / "game.toml",
    ROOT / "tests" / "fixtures" / "stored" / "causal-model-1.json",
):
    model = CausalModel.load(source)
    tuner = model.tuner()
    tuner.observe({"deaths": 12})
    assert model.tuner(tuner.save()).adjust()["enemies"] < 4

skills = SkillModel.load(GAMES / "spells" / "model.json")
player = skills.player()
challenge = player.next(0.7)
before = player.forecast(challenge).mean
player.observe(challenge, 1.0)
assert skills.player(player.save()).forecast(challenge).mean > before
assert len(player.plan(Curve([0.9, 0.6]), length=5).challenges) == 5
assert assign_group("player", ["a", "b"], salt="trial") in ("a", "b")
print("The run time works with numpy alone.")
