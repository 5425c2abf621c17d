"""Whether tuning converged, from what the tuner recorded."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flowband.core.errors import FlowbandError, quote
from flowband.core.files import PathLike
from flowband.core.values import as_number
from flowband.studies.diagnosis.equations import EquationDiagnosis, diagnose_equation
from flowband.studies.diagnosis.records import Records, uses_blocks
from flowband.studies.diagnosis.steering import (
    KnobAtBound,
    OnTarget,
    knobs_at_bounds,
    time_on_target,
)
from flowband.studies.inference.results import as_share
from flowband.tuning.decision_log import read_decisions

Entry = Mapping[str, Any]


@dataclass(frozen=True)
class Diagnosis:
    players: int
    alpha: float
    equations: list[EquationDiagnosis]
    target: OnTarget | None
    knobs: list[KnobAtBound]
    warnings: list[str]

    @property
    def verdicts(self) -> dict[str, str]:
        return {equation.factor: equation.verdict for equation in self.equations}


def diagnose_tuning(
    decisions: PathLike | Mapping[str, Iterable[Entry]] | Sequence[Entry],
    *,
    tolerance: float | None = None,
    alpha: float = 0.05,
) -> Diagnosis:
    """Judge a file of decisions, a log for each player, or one `tuner.log`.

    `tolerance` is how far from the target still counts as on it, in the factor's own units.
    """
    alpha, where = as_share(alpha, "alpha"), "The decision log"
    if tolerance is not None and as_number(tolerance, "tolerance") < 0:
        raise FlowbandError("tolerance must not be negative.")
    logs: object = {"player": decisions} if isinstance(decisions, Sequence) else decisions
    if isinstance(decisions, str | os.PathLike):
        where, logs = str(decisions), read_decisions(decisions)
    if not isinstance(logs, Mapping):
        raise FlowbandError(f"Expected a decision log or its file, not {quote(decisions)}.")
    records = Records(logs, where)
    observers = {name: series.arrays()[0] for name, series in records.predictions.items()}
    predicted = {name: records.predictions[name] for name in observers if len(observers[name])}
    if not predicted:
        raise FlowbandError(
            f"{where} holds no observation with its prediction. "
            "Record one with model.tuner(record=True) and write_decisions."
        )
    warnings = []
    if any(uses_blocks(observers[name]) for name in predicted):
        warnings.append(
            "With so few players, runs of ten observations are the unit of each test, and the "
            "verdicts speak of these players only."
        )
    return Diagnosis(
        players=records.players,
        alpha=alpha,
        equations=[diagnose_equation(name, series, alpha) for name, series in predicted.items()],
        target=time_on_target(records, tolerance, alpha),
        knobs=[each for item in records.ends.items() for each in knobs_at_bounds(*item)],
        warnings=warnings,
    )
