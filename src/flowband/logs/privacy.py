"""Keeping e-mail addresses out of models, reports and messages."""

import hashlib
import re

_ADDRESS = re.compile(r"(?:mailto:)?[\w.+%'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}", re.I)
_LONGEST_SEARCHED = 2000


def pseudonym(identity: str) -> str:
    """An id that is the same in every export, and does not spell out who it is."""
    return "player-" + hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]


def hide_addresses(text: str) -> str:
    """The text, with a pseudonym for each e-mail address."""
    if "@" not in text:
        return text
    return _ADDRESS.sub(
        lambda found: pseudonym(found[0].lower().removeprefix("mailto:")), text[:_LONGEST_SEARCHED]
    )
