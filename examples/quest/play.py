"""Takes one simulated player through the quest, replanning after each battle."""

from pathlib import Path

from simulated import Mage, playtest

from flowband.fitting import fit_skill
from flowband.tailoring.planning import Campaign

model = fit_skill(playtest(), features=["enemies", "boss"]).model
campaign = Campaign.load(Path(__file__).with_name("campaign.toml"))
player, mage = model.player(), Mage(seed=0, talent=1.0)

plan = player.plan(campaign=campaign, mode="parallel")
for step in range(campaign.length):
    battle = campaign.challenge(plan.challenges[step])
    print(*(beat.text for beat in plan.story.at(step)))
    # What follows a battle assumes that the party came through, so a loss means another try.
    won = tries = 0
    while not won:
        won, tries = mage.fight(battle.skill, **battle.features), tries + 1
        player.observe(battle.id, won, skill=battle.skill, features=battle.features)
    print(f"    [{battle.id}: forecast {plan.steps[step].expected:.2f}, won at try {tries}]")
    plan = player.plan(campaign=campaign, previous=plan, played=plan.challenges[: step + 1])
print(*(beat.text for beat in plan.story.at(campaign.length)))
