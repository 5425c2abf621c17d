"""A model as one source file that needs no Python."""

from dataclasses import dataclass, field
from pathlib import Path

from flowband.core.errors import FlowbandError, unknown_name
from flowband.core.files import PathLike, write_text
from flowband.core.progress import Progress, silent
from flowband.core.values import as_seed
from flowband.export.fidelity import Fidelity, measure
from flowband.export.source import LANGUAGES, Language, translate
from flowband.fitting.opening import Model, open_model
from flowband.tuning.description import Game
from flowband.tuning.model import CausalModel

_LEFT_BEHIND = {"tuner": "parties, explain and the decision log", "player": "plan and ahead"}


@dataclass(frozen=True)
class Export:
    language: Language
    offers: str
    """A "tuner" for a causal model, and a "player" for a skill model."""
    path: str | None
    size: int
    """In bytes."""
    fidelity: Fidelity | None
    """None where there is only one challenge, and so no decision to compare."""
    left_behind: str
    source: str = field(repr=False)


def export_model(
    model: Model | Game | PathLike,
    to: Language,
    path: PathLike | None = None,
    *,
    name: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Export:
    """Translate a model, measure the result against it, and write it to `path` if one is given.

    `name` becomes the namespace in C# and the prefix in C. It defaults to the file's.
    """
    if not isinstance(to, str) or to not in LANGUAGES:
        raise unknown_name("language", to, LANGUAGES)
    seed = as_seed(seed)
    opened = CausalModel(model) if isinstance(model, Game) else open_model(model)
    if path is not None and opened is not model and _is_same_file(model, path):
        raise FlowbandError(f"{path}: that is the model itself. Name another file to write.")
    translation = translate(opened)
    source = translation.source(to, name or ("game" if path is None else Path(path).stem))
    decides = isinstance(opened, CausalModel) or len(opened.challenges) > 1
    fidelity = measure(opened, translation.machine, seed, progress) if decides else None
    if path is not None:
        write_text(path, source)
    kind, written = translation.kind, None if path is None else str(path)
    return Export(to, kind, written, len(source), fidelity, _LEFT_BEHIND[kind], source)


def _is_same_file(model: object, path: PathLike) -> bool:
    return isinstance(model, str | Path) and Path(model).resolve() == Path(path).resolve()
