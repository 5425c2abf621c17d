"""A finished story: data for the game, with text from the domain's own wordings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flowband.core import fields
from flowband.tailoring.challenges import Challenge
from flowband.tailoring.placeholders import fill
from flowband.tailoring.story.domain import CHALLENGE
from flowband.tailoring.story.world import Told, World

SAME_AGAIN = 1.0
"""The cost of telling an event again with the same cast."""
SAME_LATELY = 0.5
"""The cost of the same event, with any cast, among the last `LATELY`: for each of up to three."""
LATELY = 12
NEGLECT = 0.5
"""The cost of each open thread that a scene has nothing to do with."""


@dataclass(frozen=True)
class Beat:
    """One event of a story."""

    event: str
    roles: Mapping[str, str]
    text: str
    step: int
    """The place in the plan, from 0, of the challenge that it leads up to or stages. The ending's
    step is the plan's length."""
    challenge: str | None
    """The challenge that it stages, if it is a scene."""
    aftermath: bool
    """It follows from the challenge before."""
    motivated_by: list[int]
    """The places in the story of the beats that opened the threads which it serves or closes."""
    opens: list[str]
    serves: list[str]
    closes: list[str]


@dataclass(frozen=True)
class Story:
    domain: str
    beats: list[Beat]
    cost: float
    """The cost of its events, and more for repeats and neglected threads."""

    def at(self, step: int) -> list[Beat]:
        """What to show on the way into a step: what followed the last challenge, up to this one."""
        return [beat for beat in self.beats if beat.step == step]

    def paragraphs(self) -> list[str]:
        """The text of each challenge, with its lead-in and aftermath, and then of the ending."""
        texts: list[list[str]] = [[] for _ in range(sum(bool(b.challenge) for b in self.beats) + 1)]
        for beat in self.beats:
            texts[beat.step - beat.aftermath].append(beat.text)
        return [" ".join(each) for each in texts]

    def text(self) -> str:
        return "\n\n".join(self.paragraphs()).rstrip()


def telling_cost(world: World, told: Told, state: int, actions: Told) -> float:
    """The cost of going on with `actions`, from the state that `told` led to."""
    cost = 0.0
    lately = [action.name for action in told[-LATELY:]]
    for place, action in enumerate(actions):
        cost += action.event.cost + SAME_AGAIN * (action in told or action in actions[:place])
        cost += SAME_LATELY * min(lately[-LATELY:].count(action.name), 3)
        if action.stages is not None:
            cost += NEGLECT * (state & world.threads & ~action.condition.needs).bit_count()
        lately.append(action.name)
        state = action.after(state)
    return cost


def write(world: World, told: Told, challenges: Sequence[Challenge]) -> Story:
    """The story of these events, whose scenes stage these challenges in order."""
    beats: list[Beat] = []
    opened: dict[str, int] = {}
    tellings = Counter[str]()
    step = 0
    for action in told:
        event = action.event
        challenge = None if action.stages is None else challenges[step]
        ids, names = (world.values(event, action.cast, readable) for readable in (False, True))
        with fields.at(f"story {world.domain.name!r}: events.{action.name}"):
            wording = event.text[tellings[action.name] % len(event.text)]
            text = fill(wording, _with_capitals(names | _challenge_placeholders_in(challenge)))
        beat = Beat(
            event=action.name,
            roles=dict(action.cast),
            text=text,
            step=step,
            challenge=challenge.id if challenge else None,
            aftermath=event.aftermath,
            motivated_by=sorted({opened[fill(each, ids)] for each in event.serves + event.closes}),
            opens=[fill(each, names) for each in event.opens],
            serves=[fill(each, names) for each in event.serves],
            closes=[fill(each, names) for each in event.closes],
        )
        opened.update({fill(each, ids): len(beats) for each in event.opens})
        beats.append(beat)
        tellings[action.name] += 1
        step += challenge is not None
    return Story(world.domain.name, beats, telling_cost(world, (), world.start, told))


def _challenge_placeholders_in(challenge: Challenge | None) -> dict[str, str]:
    if challenge is None:
        return {}
    traits = {"skill": challenge.skill, **challenge.parameters}
    return {CHALLENGE: challenge.id} | {f"{CHALLENGE}.{k}": str(v) for k, v in traits.items()}


def _with_capitals(values: dict[str, str]) -> dict[str, str]:
    """`{Foe}` is `{foe}` at the start of a sentence."""
    return values | {_capital(blank): _capital(value) for blank, value in values.items()}


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
