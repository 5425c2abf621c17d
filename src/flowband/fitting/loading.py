"""Opening a model of either kind."""

from flowband.core.documents import LARGEST_MODEL, is_description, kind_in
from flowband.core.files import PathLike, read_text
from flowband.tailoring.model import KIND, SkillModel
from flowband.tuning.model import CausalModel

Model = CausalModel | SkillModel


def open_model(source: Model | PathLike) -> Model:
    """A fitted model's file, a `game.toml`, a GODMODE file, or a model that is already open."""
    if isinstance(source, Model):
        return source
    if is_description(source):
        return CausalModel.load(source)
    return model_in(read_text(source, LARGEST_MODEL), str(source))


def model_in(text: str, where: str) -> Model:
    """The model whose `to_text` gave this."""
    return (SkillModel if kind_in(text, where) == KIND else CausalModel).from_text(text, where)
