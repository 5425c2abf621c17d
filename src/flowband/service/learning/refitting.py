"""One refit: from the stored events to a better model, or to the reason why there is none."""

import json
import time
from typing import Any

import numpy as np

from flowband import CausalModel, SkillModel
from flowband.core.arrays import Mask
from flowband.core.errors import FlowbandError, quote
from flowband.core.words import counted
from flowband.fitting import fit_causal, fit_skill
from flowband.fitting.loading import Model
from flowband.service.learning.judging import (
    FEWEST_JUDGES,
    RefitVerdict,
    aimed_at,
    is_judge,
    judge,
)
from flowband.service.learning.ledger import Refit
from flowband.service.learning.losses import losses_of
from flowband.service.learning.rehearsal import is_fitted, overturns_effects
from flowband.service.learning.sample import PlayerSample, latest_players, read_sample, stored_model
from flowband.service.learning.screening import Norms, norms_of, screen
from flowband.service.learning.shares import fair_entrants, fair_rows
from flowband.service.storage import tables, versions
from flowband.service.storage.database import Database

FEWEST_FITTED = 15


def refit(database: Database, name: str, number: int) -> Refit:
    """Try to better this version. It only reads."""
    with database.transaction(writing=False):
        state = versions.serving(database, name)
        version = versions.version(database, name, number)
    norms: Norms | None = json.loads(version.norms)
    old, everyone = stored_model(database, name, number), latest_players(database, name)
    players = fair_entrants(everyone, state.salt)
    whole = read_sample(database, name, old, players, state.salt)
    sample = fair_rows(whole, old)
    judges = np.array([is_judge(each) for each in sample.aliases], np.bool_)
    # Earlier rows helped to choose the old model, or were in the export that it was fitted to.
    since = version.made if number > 1 and is_fitted(old) else 0.0
    judged = judges[sample.owners] & (sample.received > since)
    facts = {"rows": len(whole), "players": int(sample.present().sum())}
    facts["set_aside"] = len(everyone) - len(players)
    if lack := _lack(sample, sample.present(), judges, judged):
        return Refit({"outcome": "too few", "reason": lack, **facts})

    before = losses_of(old, sample)
    plausible, standing = screen(sample, before, norms, time.time())
    lack = _lack(sample, plausible, judges, judged)
    if not lack:
        new = _fit(old, sample.of(plausible & ~judges))
        after = losses_of(new, sample)
        if norms is None:  # The old model may have been too rough to tell who is implausible.
            still = plausible & screen(sample, after, None, time.time()).plausible
            if (plausible & ~still & ~judges).any():
                new = _fit(old, sample.of(still & ~judges))
                after = losses_of(new, sample)
            plausible, lack = still, _lack(sample, still, judges, judged)
    facts["set_aside"] += int((sample.present() & ~plausible).sum())
    if lack:
        return Refit({"outcome": "too few", "reason": lack, **facts}, norms=_data(standing))

    usual = norms_of(sample, before, plausible)
    rows, overturns = judged & plausible[sample.owners], overturns_effects(old, new)
    verdict = judge(sample, rows, before, after, usual, aimed_at(old), overturns)
    report = {"reason": _reason(verdict, overturns), **facts, **verdict._asdict()}
    if not report.pop("better"):
        return Refit({"outcome": "no better", **report}, norms=_data(standing or usual))
    _check_nothing_lost(old, new)
    renewed = norms_of(sample, after, plausible)
    if standing:
        renewed |= {"made": standing["made"], "outnumbered": standing["outnumbered"]}
    fitted = (sample.players[place].player for place in np.flatnonzero(plausible & ~judges))
    erasures = [tables.erasure_digest((name, player)) for player in fitted]
    made = new.to_text(), new.fingerprint, _data(renewed), erasures
    return Refit({"outcome": "better", **report}, *made)


def _lack(sample: PlayerSample, players: Mask, judges: Mask, judged: Mask) -> str | None:
    fitted, judging = (players & ~judges).sum(), (players & sample.keep(judged).present()).sum()
    if fitted >= FEWEST_FITTED and judging >= FEWEST_JUDGES:
        return None
    return (
        f"A refit needs {FEWEST_FITTED} players to fit and new play by {FEWEST_JUDGES} others, "
        f"and has {fitted:,} and {judging:,}."
    )


def _fit(old: Model, sample: PlayerSample) -> Model:
    """The chance of quitting stays as it was: those who played last are no fair sample for it."""
    if isinstance(old, SkillModel):
        new = fit_skill(sample.log(), start=old, attempts="attempts", kind=old.scale.kind).model
        return SkillModel(new.engine, new.background, quitting=old.quitting, reading=old.reading)
    fitted = fit_causal(sample.log(), start=old).model
    kept: dict[str, Any] = fitted.kept() | {"quitting": old.quitting}
    return CausalModel(fitted.game, fitted.equations, **kept)


def _check_nothing_lost(old: Model, new: Model) -> None:
    """A call that the old model took must not be refused by the new."""
    if lost := _names(old) - _names(new):
        raise FlowbandError(f"The new model lacks the {min(lost)}, so it was not used.")


def _names(model: Model) -> set[str]:
    if isinstance(model, SkillModel):
        names = {"level": model.challenges, "skill": model.skills, "feature": model.features}
        names["kind of outcome"] = (model.scale.kind,)
    else:
        names = {f"choice of {name}": each.choices for name, each in model.game.givens.items()}
    return {f"{what} {quote(name)}" for what, each in names.items() for name in each}


def _reason(verdict: RefitVerdict, overturns: bool) -> str:
    size = f"{abs(verdict.gain):.1%} {'better' if verdict.gain >= 0 else 'worse'}"
    doubt = (
        ", but it would tune players quite differently"
        if overturns
        else ", which is too little to be sure of"
    )
    doubt *= verdict.gain >= 0 and not verdict.better
    return f"It forecast {counted(verdict.judges, 'other player')} {size}{doubt}."


def _data(norms: Norms | None) -> dict[str, Any] | None:
    return None if norms is None else dict(norms)
