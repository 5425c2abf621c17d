"""CP decomposition over the observed cells of a tensor."""

from flowband.tensor.fit import fit_cp
from flowband.tensor.model import CP

__all__ = ["CP", "fit_cp"]
