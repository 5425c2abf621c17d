"""Checks on the cells that callers pass in."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from flowband.core.arrays import Array, Indices
from flowband.core.errors import FlowbandError, quote
from flowband.core.values import LARGEST_NUMBER, as_whole

LONGEST_MODE = 50_000_000


def as_shape(shape: Sequence[int]) -> tuple[int, ...]:
    if not isinstance(shape, Sequence | np.ndarray) or len(shape) not in (2, 3):
        raise FlowbandError(f"shape must hold two or three sizes, not {quote(shape)}.")
    return tuple(
        as_whole(size, f"shape[{mode}]", 1, LONGEST_MODE) for mode, size in enumerate(shape)
    )


def as_indices(indices: ArrayLike, shape: tuple[int, ...]) -> Indices:
    """One row of whole numbers for each cell, all inside `shape`."""
    array = _numbers(indices, "indices")
    if array.shape == (0,):
        array = array.reshape(0, len(shape))
    if array.ndim != 2 or array.shape[1] != len(shape) or array.dtype == bool:
        raise FlowbandError(
            f"indices must be integers of shape (cells, {len(shape)}), not {array.dtype} of shape "
            f"{array.shape}. For a mask, pass numpy.argwhere(mask)."
        )
    good = (array >= 0) & (array < shape)
    if array.dtype.kind == "f":
        good &= array == np.floor(array)
    if not good.all():
        row, mode = np.argwhere(~good)[0]
        raise FlowbandError(
            f"indices[{row}, {mode}] is {array[row, mode]}, but shape {shape} allows only whole "
            f"numbers from 0 to {shape[mode] - 1} there."
        )
    return array.astype(np.intp, copy=False)


def observed_cells(
    indices: ArrayLike, values: ArrayLike, shape: tuple[int, ...]
) -> tuple[Indices, Array]:
    """The cells that have a value. NaN, or a masked entry, is a missing one."""
    where = as_indices(indices, shape)
    numbers = _numbers(values, "values").astype(np.float64, copy=False)
    if numbers.shape != (len(where),):
        raise FlowbandError(
            f"values must hold one number for each of the {len(where):,} rows of indices, "
            f"but has shape {numbers.shape}."
        )
    if isinstance(values, np.ma.MaskedArray):
        numbers = np.where(values.mask, np.nan, numbers)
    huge = np.abs(numbers) > LARGEST_NUMBER
    if huge.any():
        raise FlowbandError(
            f"values[{huge.argmax()}] is {numbers[huge.argmax()]}, beyond ±{LARGEST_NUMBER:g}. "
            "Mark a missing value with NaN, or leave its cell out."
        )
    missing = np.isnan(numbers)
    if missing.all():
        raise FlowbandError("values: no cell is observed, so there is nothing to fit.")
    return (where[~missing], numbers[~missing]) if missing.any() else (where, numbers)


def _numbers(given: ArrayLike, name: str) -> Array:
    try:
        array = np.asarray(given)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (OverflowError, TypeError, ValueError) as error:
        raise FlowbandError(f"{name} must be an array of numbers ({error}).") from None
    if array.dtype.kind not in "biuf":
        raise FlowbandError(f"{name} must be real numbers, not {array.dtype}.")
    return array
