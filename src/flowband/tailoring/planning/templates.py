"""Templates: one description of many challenges, most of which nobody has played."""

import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from flowband.core import fields
from flowband.core.errors import FlowbandError, unknown_name
from flowband.core.values import as_whole
from flowband.tailoring.challenges import LARGEST_POOL, MOST_PARTS, Challenge, parameter
from flowband.tailoring.placeholders import fill, placeholders_in

_PART_KEYS = ("id", "skill", "features", "times")
_MOST_PARAMETERS = 32


@dataclass(frozen=True)
class Template:
    """A challenge for each combination of `parameters`, whose values fill the other fields' blanks.

    A part is an id or a table of `id`, `skill`, `features` and `times`. With `sample`, that many
    combinations are drawn by `seed`, the same ones every time.
    """

    id: str
    parameters: Mapping[str, tuple[fields.Value, ...]]
    skill: str | None = None
    tags: tuple[str, ...] = ()
    features: Mapping[str, float | str] = field(default_factory=dict)
    parts: tuple[str | Mapping[str, Any], ...] = ()
    sample: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        given = fields.table(self.parameters, "parameters")
        fields.at_most(len(given), _MOST_PARAMETERS, "parameters")
        fields.store(
            self,
            id=fields.name(self.id, "id"),
            parameters={name: _values(name, values) for name, values in given.items()},
            tags=tuple(fields.listed(self.tags, "tags")),
            parts=tuple(fields.listed(self.parts, "parts")),
            sample=None
            if self.sample is None
            else as_whole(self.sample, "sample", 1, LARGEST_POOL),
            seed=as_whole(self.seed, "seed", 0, 2**32),
        )
        fields.at_most(len(self.parts), MOST_PARTS, "parts")
        for name, values in self.parameters.items():
            if len(values) > 1 and name not in placeholders_in(self.id):
                raise FlowbandError(f"id must hold {{{name}}}, or its challenges would share ids.")
        if self.size > LARGEST_POOL:
            raise FlowbandError(
                f"its parameters make {self.size:,} challenges, and the limit is "
                f"{LARGEST_POOL:,}. Set sample to draw some of them."
            )

    @property
    def size(self) -> int:
        """How many challenges it makes."""
        return min(self._combinations, self.sample or self._combinations)

    def challenges(self) -> Iterator[Challenge]:
        for values in self._chosen():
            yield Challenge(
                id=fill(self.id, values),
                skill=_text(self.skill, values),
                tags=tuple(_text(tag, values) for tag in self.tags),
                features=_features(self.features, values),
                parameters=values,
                parts=tuple(part for each in self.parts for part in _parts(each, values)),
            )

    @property
    def _combinations(self) -> int:
        return math.prod(len(values) for values in self.parameters.values())

    def _chosen(self) -> Iterator[dict[str, fields.Value]]:
        lists = list(self.parameters.values())
        places = [range(len(values)) for values in lists]
        if self.size == self._combinations:
            picks: Any = product(*places)
        else:
            # Of the random module, only random() is promised to repeat in every Python.
            draw, drawn = random.Random(self.seed).random, set[tuple[int, ...]]()
            while len(drawn) < self.size:
                drawn.add(tuple(int(draw() * len(values)) for values in lists))
            picks = sorted(drawn)
        for pick in picks:
            chosen = (values[place] for values, place in zip(lists, pick, strict=True))
            yield dict(zip(self.parameters, chosen, strict=True))


def _values(name: object, values: object) -> tuple[fields.Value, ...]:
    key = f"parameters.{fields.name(name, 'each key of parameters')}"
    checked = tuple(parameter(each, f"each of {key}") for each in fields.listed(values, key))
    if not checked:
        raise FlowbandError(f"{key} lists no value.")
    fields.no_repeats([str(each) for each in checked], key)
    return checked


def _text(pattern: Any, values: Mapping[str, fields.Value]) -> Any:
    return fill(pattern, values) if isinstance(pattern, str) else pattern


def _number(pattern: Any, values: Mapping[str, fields.Value]) -> Any:
    """A number as given, or the value of the parameter that a lone blank names."""
    if isinstance(pattern, str) and placeholders_in(pattern) == [pattern[1:-1]]:
        if pattern[1:-1] not in values:
            raise unknown_name("blank", pattern[1:-1], values)
        value = values[pattern[1:-1]]
        return int(value) if isinstance(value, bool) else value
    return pattern


def _features(patterns: object, values: Mapping[str, fields.Value]) -> dict[str, float]:
    return {
        _text(name, values): _number(pattern, values)
        for name, pattern in fields.table(patterns, "features").items()
    }


def _parts(pattern: object, values: Mapping[str, fields.Value]) -> list[Challenge]:
    table = pattern if isinstance(pattern, Mapping) else {"id": pattern}
    for key in table:
        fields.one_of(key, "key of a part", _PART_KEYS)
    part = Challenge(
        id=_text(table.get("id"), values),
        skill=_text(table.get("skill"), values),
        features=_features(table.get("features", {}), values),
    )
    return [part] * as_whole(_number(table.get("times", 1), values), "times", 0, MOST_PARTS)
