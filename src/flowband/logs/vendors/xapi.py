"""xAPI statements, after the serious games profile."""

import pyarrow.compute as pc

from flowband.logs.vendors.vendor import Fields, Vendor, joined, or_empty, when

_PLAYABLE = ".*/(level|quest|stage|combat|race|completable)"


def _derive(fields: Fields) -> Fields:
    verb = pc.replace_substring_regex(fields["verb"], "^.*[/#]", "")
    account = fields["account"]
    if pc.count_distinct(fields["home page"]).as_py() > 1:
        account = joined("/", or_empty(fields["home page"]), account)
    address = pc.replace_substring_regex(pc.utf8_lower(fields["mbox"]), "^mailto:", "")
    # The game as a whole is initialized too, and closing it is no defeat.
    start = when(verb, "initialized", when(fields["type"], _PLAYABLE, "start"))
    verdict = pc.coalesce(when(verb, "passed", "1"), when(verb, "failed", "0"))
    return {
        "player": pc.coalesce(address, account, fields["other identity"]),
        "event": verb,
        "voids": when(verb, "voided", fields["challenge"]),
        "step": pc.coalesce(start, when(verb, "completed|passed|failed", "end")),
        "outcome": pc.coalesce(fields["success"], verdict),
    }


XAPI = Vendor(
    "xAPI",
    signs=[("verb.id", "object.id")],
    places={
        "mbox": ["actor.mbox"],
        "account": ["actor.account.name"],
        "home page": ["actor.account.homepage"],
        "other identity": ["actor.mbox_sha1sum", "actor.openid", "actor.name"],
        "time": ["timestamp", "stored"],
        "id": ["id"],
        "verb": ["verb.id"],
        "challenge": ["object.id"],
        "type": ["object.definition.type"],
        "success": ["result.success"],
    },
    derive=_derive,
    has_addresses=True,
)
