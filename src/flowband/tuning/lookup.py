"""Evaluates many piecewise-linear terms with a handful of numpy calls."""

from collections.abc import Mapping, Sequence

import numpy as np

from flowband.core.arrays import Array
from flowband.tuning.equations import Shape, Term


class Lookup:
    """Many shapes laid end to end along one axis, so that one `interp` evaluates them all."""

    def __init__(self, shapes: Sequence[Shape], sources: Sequence[int]) -> None:
        """`sources` gives the row of the values that each shape reads."""
        self.source = np.array(sources)
        knots = [shape.points() for shape in shapes]
        first = np.array([points[0] for points in knots])
        width = np.array([points[-1] - points[0] or 1.0 for points in knots])
        start = 2.0 * np.arange(len(shapes))
        self.axis = np.concatenate(
            [(points - first[i]) / width[i] + start[i] for i, points in enumerate(knots)]
        )
        self.values = np.concatenate([shape.values for shape in shapes])
        end = np.where([len(points) > 1 for points in knots], start + 1.0, start)
        self._flat = (1.0 / width, start - first / width, start, end)
        self._upright = tuple(part[:, None] for part in self._flat)

    def __call__(self, values: Array) -> Array:
        scale, shift, start, end = self._flat if values.ndim == 1 else self._upright
        place = np.minimum(np.maximum(values[self.source] * scale + shift, start), end)
        found: Array = np.interp(place, self.axis, self.values)
        return found


class Terms:
    """Some terms, with the place of each in the flattened weights."""

    def __init__(
        self, placed: Sequence[tuple[int, Term]], rows: Mapping[str, int], averaged: bool
    ) -> None:
        self.slots = np.array([slot for slot, _ in placed])
        shapes = [
            Shape(term.shape.cause, term.averaged, term.shape.knots)
            if averaged and term.averaged
            else term.shape
            for _, term in placed
        ]
        self.main = Lookup(shapes, [rows[shape.cause] for shape in shapes])
        partners = {i: term.partner for i, (_, term) in enumerate(placed) if term.partner}
        self.paired = np.array(list(partners), dtype=np.intp)
        sources = [rows[shape.cause] for shape in partners.values()]
        self.partners = Lookup(list(partners.values()), sources) if partners else None

    def __call__(self, values: Array) -> Array:
        terms = self.main(values)
        if self.partners is not None:
            terms[self.paired] *= self.partners(values)
        return terms
