"""Checks on the single fields of a file that a designer writes, each giving its stored form."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeVar

from flowband.core.errors import FlowbandError, quote, unknown_name
from flowband.core.values import LONGEST_ID, as_id, as_number

Value = float | int | str
Part = TypeVar("Part")

UNSET: Any = None
"""The default of a field that construction fills in, or else demands."""

LONGEST_LIST = 100_000


def store(part: object, **values: object) -> None:
    """Set fields of a frozen dataclass that is being built."""
    for key, value in values.items():
        object.__setattr__(part, key, value)


@contextmanager
def at(where: str) -> Iterator[None]:
    """Put `where` in front of any complaint from the block."""
    try:
        yield
    except FlowbandError as error:
        raise FlowbandError(f"{where}: {error}") from None


def build(kind: type[Part], data: object) -> Part:
    """A dataclass from a table of its fields. One that is already built passes through."""
    if isinstance(data, kind):
        return data
    given = table(data, "this")
    known = dataclasses.fields(kind)  # type: ignore[arg-type]
    keys = [field.name for field in known]
    for key in given:
        if key not in keys:
            raise unknown_name("key", key, keys)
    for field in known:
        if field.default is field.default_factory and field.name not in given:
            raise FlowbandError(f"{field.name} is missing.")
    return kind(**given)


def table(value: object, key: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise FlowbandError(f"{key} must be a table, not {quote(value)}.")
    at_most(len(value), LONGEST_LIST, f"entries in {key}")
    return value


def listed(value: object, key: str) -> list[Any]:
    """A list from any ordered collection. A lone name or number is a list of one."""
    if isinstance(value, str | Real):
        return [value]
    if not isinstance(value, Collection) or isinstance(value, Mapping | set | frozenset | bytes):
        raise FlowbandError(f"{key} must be a list, not {quote(value)}.")
    at_most(len(value), LONGEST_LIST, f"entries in {key}")
    return list(value)


def at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise FlowbandError(f"there are {count:,} {what}, and the limit is {limit:,}.")


def one_of(value: object, key: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise unknown_name(key, value, options)
    return value


def name(value: object, key: str) -> str:
    """A name that can head a log's column."""
    if not isinstance(value, str) or not 0 < len(value) <= LONGEST_ID:
        raise FlowbandError(
            f"{key} must be text of 1 to {LONGEST_ID} characters, not {quote(value)}."
        )
    if value != value.strip() or any(each < " " or "\x7f" <= each <= "\x9f" for each in value):
        raise FlowbandError(
            f"{key} {quote(value)} has a control character, or a space at one end. Remove it."
        )
    return str(value)


def optional_name(value: object, key: str) -> str | None:
    return None if value is None else name(value, key)


def number(value: object, key: str, least: float | None = None) -> float:
    if isinstance(value, bool):
        raise FlowbandError(f"{key} must be a number, not {str(value).lower()}.")
    result = as_number(value, key)
    if least is not None and result < least:
        raise FlowbandError(f"{key} must be {least:g} or more, not {result:g}.")
    return result


def optional_number(value: object, key: str, least: float | None = None) -> float | None:
    return None if value is None else number(value, key, least)


def numbers(value: object, key: str) -> tuple[float, ...]:
    return tuple(number(each, f"each of {key}") for each in listed(value, key))


def rising(low: float | None, high: float | None) -> None:
    if low is not None and high is not None and low >= high:
        raise FlowbandError(f"min ({low:g}) must be below max ({high:g}).")


def choice_text(value: object, where: str = "a choice") -> str:
    """A choice as text: 7, 7.0 and "7" are one choice, as are 0.5 and "0.5"."""
    if isinstance(value, Real) and not isinstance(value, bool):
        amount = as_number(value, where)
        if not amount.is_integer():
            return repr(amount)
    return as_id(value, where)


def choices(value: object, key: str) -> tuple[str, ...]:
    texts = tuple(choice_text(each, f"each of {key}") for each in listed(value, key))
    no_repeats(texts, key)
    return texts


def by_choice(value: object, key: str) -> dict[str, float]:
    """A table of one number for each choice."""
    given = table(value, key)
    pairs = zip(choices(list(given), f"the keys of {key}"), given.values(), strict=True)
    return {choice: number(each, f"{key}.{choice}") for choice, each in pairs}


def no_repeats(names: Collection[str], key: str) -> None:
    for each, count in Counter(names).items():
        if count > 1:
            raise FlowbandError(f"{quote(each)} stands {count} times in {key}. Give it once.")
