"""The one exception that bad input raises, and the messages that recur."""

from collections.abc import Iterable

_NAMES_LISTED = 12
_LONGEST_QUOTE = 60
_MOST_COMPARED = 5000


class FlowbandError(ValueError):
    """Bad input. The message says where, why and what to do."""


def quote(value: object) -> str:
    """A user's value, cut short enough to stand in a message."""
    if isinstance(value, int) and value.bit_length() > 1024:
        return "a huge integer"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def unknown_name(what: str, name: object, known: Iterable[str], where: str = "") -> FlowbandError:
    """The error for a name that does not exist, with the nearest one that does."""
    from difflib import get_close_matches

    names = list(known)
    by_folded = {each.casefold(): each for each in names[:_MOST_COMPARED]}
    nearest = get_close_matches(str(name)[:200].casefold(), by_folded, n=1, cutoff=0.5)
    message = f"{where + ': ' if where else ''}unknown {what} {quote(name)}."
    if nearest:
        message += f" Did you mean {by_folded[nearest[0]]!r}?"
    if not names:
        message += " There are none."
    elif len(names) <= _NAMES_LISTED or not nearest:
        more = ", ..." if len(names) > _NAMES_LISTED else "."
        message += f" Known: {', '.join(names[:_NAMES_LISTED])}{more}"
    return FlowbandError(message)


def missing_extra(extra: str, purpose: str) -> FlowbandError:
    """The error for an optional part that is not installed."""
    return FlowbandError(
        f"{purpose} needs the {extra!r} extra. "
        f'In a copy of Flowband\'s source, run: pip install ".[{extra}]"'
    )
