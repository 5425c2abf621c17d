"""Opening a model of either kind."""

from pathlib import Path

from flowband.core.documents import kind_of
from flowband.core.files import PathLike
from flowband.tailoring.model import KIND, SkillModel
from flowband.tuning.model import CausalModel

Model = CausalModel | SkillModel


def open_model(source: Model | PathLike) -> Model:
    """A fitted model's file, a `game.toml`, a GODMODE file, or a model that is already open."""
    if isinstance(source, Model):
        return source
    described = Path(source).suffix.lower() in (".toml", ".txt")
    if described or kind_of(source) != KIND:
        return CausalModel.load(source)
    return SkillModel.load(source)
