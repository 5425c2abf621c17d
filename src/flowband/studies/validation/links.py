"""A verdict on each link that the game states."""

import math
from collections.abc import Mapping
from dataclasses import replace

from scipy import special

from flowband.core.progress import Progress
from flowband.studies.inference.results import holm
from flowband.studies.validation.evidence import Evidence
from flowband.studies.validation.results import FittedEffect, LinkTest, Rule, Verdict
from flowband.tuning.description import Sign

_NEGLIGIBLE = 0.01
"""Even under a rule of R² = 0, a link is refused once this much is ruled out."""

Fitted = Mapping[tuple[str, str], FittedEffect]
"""By cause and effect. A link that the fitter could not identify is left out."""


def judge_links(evidence: Evidence, fitted: Fitted | None, progress: Progress) -> list[LinkTest]:
    game, links = evidence.game, []
    pairs = [(c, name) for name in game.order() if name in game.factors for c in game.causes(name)]
    for cause, effect in pairs:
        progress("Testing links", len(links), len(pairs))
        plain, partial = (evidence.about(cause, effect, held) for held in ((), game.causes(effect)))
        stated, estimate = game.signs(effect)[cause], (fitted or {}).get((cause, effect))
        if fitted is not None:
            sign = "?" if estimate is None or partial.choice else _sign(estimate.effect)
        elif partial.choice:
            trend = None if stated == "?" else evidence.along_choices(partial)
            sign = _sign(trend.r) if trend and trend.test.p < evidence.rule.alpha else "?"
        else:
            sign = _sign(partial.r)
        p = partial.test.p if fitted is None else estimate.p if estimate else math.nan
        links.append(
            LinkTest(cause, effect, stated, sign, "undefined", p, plain, partial, estimate)
        )
    return [
        replace(link, p_adjusted=p, verdict=_verdict(link, p, evidence.rule, fitted is not None))
        for link, p in zip(links, holm([link.p_adjusted for link in links]), strict=True)
    ]


def _sign(size: float) -> Sign:
    return "+" if size > 0 else "-" if size < 0 else "?"


def _verdict(link: LinkTest, p: float, rule: Rule, adaptive: bool) -> Verdict:
    partial = link.partial
    if partial.undefined or (adaptive and link.fitted is None):
        return "undefined"
    if p < rule.alpha:
        if {link.stated_sign, link.found_sign} == {"+", "-"}:
            return "wrong sign"
        # A tuner shrinks the very variance that the thesis's rule measures.
        strong = adaptive or max(link.correlation.r2, partial.r2) >= rule.min_r2
        return "supported" if strong else "weak"
    if link.fitted:
        largest = abs(link.fitted.effect) + special.ndtri(1 - rule.alpha / 2) * link.fitted.error
    else:
        largest = max(abs(partial.low), abs(partial.high))
    ruled_out = largest**2 < max(rule.min_r2, _NEGLIGIBLE) and not math.isnan(p)
    return "unsupported" if ruled_out else "too few"
