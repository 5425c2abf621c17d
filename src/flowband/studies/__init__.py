"""The papers' analyses, as plain result objects."""

from typing import TYPE_CHECKING

from flowband.core.lazy import lazy_names

if TYPE_CHECKING:
    from flowband.studies.design.power import Aim as Aim
    from flowband.studies.design.study import design_study as design_study

_HOMES = {
    "Aim": "design.power",
    "design_study": "design.study",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
