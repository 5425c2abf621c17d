"""Blanks in a designer's text: `{foe}` and `{foe.lair}`.

They are only ever looked up in a table. `str.format` would let a file reach into Python objects.
"""

import re
from collections.abc import Mapping

from flowband.core.errors import unknown_name

_BLANK = re.compile(r"\{([^{}]*)\}")


def placeholders_in(text: str) -> list[str]:
    """The names that stand between braces."""
    return _BLANK.findall(text)


def fill(text: str, values: Mapping[str, object]) -> str:
    """The text with each blank replaced. Braces within a value stay as they are."""

    def value(blank: re.Match[str]) -> str:
        if blank[1] not in values:
            raise unknown_name("blank", blank[1], values)
        return str(values[blank[1]])

    return _BLANK.sub(value, text)
