"""The designer's curve: the outcome wanted at each point of progress, from 0 to 1."""

from collections.abc import Sequence

import numpy as np


class Curve:
    """Values at evenly spaced points of progress, joined by straight lines."""

    def __init__(self, values: Sequence[float]) -> None:
        self.values = tuple(float(value) for value in values)
        self.positions = tuple(np.linspace(0.0, 1.0, len(self.values)).tolist())

    def __call__(self, progress: float) -> float:
        return float(np.interp(progress, self.positions, self.values))
