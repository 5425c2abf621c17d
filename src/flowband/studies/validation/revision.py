"""The game.toml that a validation leaves standing."""

from collections.abc import Sequence
from dataclasses import replace

from flowband.core.errors import FlowbandError
from flowband.studies.validation.results import LinkTest, Proposal
from flowband.tuning.description import Game, Sign

_FALLEN = ("weak", "unsupported")


def revised_toml(game: Game, links: Sequence[LinkTest], proposals: Sequence[Proposal]) -> str:
    """Links that fell are removed, and a sign that proved wrong becomes "?".

    A link that could not be judged stays. Proposals are comments, for a designer to weigh.
    """
    comments = []
    for link in links:
        if link.verdict in (*_FALLEN, "wrong sign"):
            game, done = _revise(game, link)
            comments.append(f"{link.cause!r} -> {link.effect!r}: {link.verdict}; {done}.")
    if proposals:
        comments.append("Discovered, not added, since a noisy mediator also makes such links:")
    for each in proposals:
        sign = "?" if each.partial.choice else "+" if each.partial.r > 0 else "-"
        either = ", or the reverse" if each.reversible else ""
        comments.append(
            f'  {each.cause!r} -> {each.effect!r} "{sign}" (partial r {each.partial.r:.2f}{either})'
        )
    lines = ["Revised by flowband study validate.", *(comments or ["Nothing changed."])]
    return "".join(f"# {line}\n" for line in lines) + "\n" + game.to_toml()


def _revise(game: Game, link: LinkTest) -> tuple[Game, str]:
    factor = game.factors[link.effect]
    if link.cause in factor.coefficients:
        return game, "kept, since its equation states a coefficient"
    causes: dict[str, Sign] = dict(factor.caused_by)
    if link.verdict == "wrong sign":
        causes[link.cause], done = "?", f'its sign was "{link.stated_sign}" and is now "?"'
    else:
        del causes[link.cause]
        done = "removed"
    # With a node and no causes, a factor would take the node's causes back.
    factor = replace(factor, caused_by=causes, node=factor.node if causes else None)
    try:
        return replace(game, factors={**game.factors, link.effect: factor}), done
    except FlowbandError:
        return game, "kept, since no knob would reach the target or a limit without it"
