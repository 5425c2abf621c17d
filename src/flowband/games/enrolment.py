"""Taking a new person into a study: their id, their group and what they are asked to agree to."""

from collections.abc import Sequence
from pathlib import Path

from flowband import assign_group
from flowband.core.errors import FlowbandError, quote, unknown_name
from flowband.core.files import PathLike
from flowband.core.values import as_id
from flowband.games import load_game
from flowband.games.hosting import DESIGNED, FIXED, ROUNDS_LOG, TUNED, Sitting
from flowband.logs import read_log
from flowband.tuning.description import Value

CONSENT = """\
This study looks at how the difficulty of a game affects the people who play it. You will have a \
practice round and then several rounds, each followed by two short questions.

The game records its settings, how you play, how long each round lasts and your answers, under an \
id in place of your name. The records are kept on this computer, for whoever runs the study.

The questions about you are optional. You may end a round, or stop altogether, at any time and \
without giving a reason. Nothing is recorded unless you agree."""


def enrol(
    name: str,
    folder: PathLike,
    *,
    player: str | None = None,
    groups: Sequence[str] = (FIXED, TUNED),
    design: PathLike | None = None,
    seed: int = 0,
) -> Sitting:
    """The sitting of the next player of the study whose logs are in `folder`.

    With a `design`, as `flowband study design` writes one, that is its first player who has not
    played. Otherwise the id comes from `seed`, and the group from the id.
    """
    folder = Path(folder)
    played = _players(folder / ROUNDS_LOG)
    schedules = {} if design is None else _read_design(name, design)
    if player is None and design is not None:
        player = next((each for each in schedules if each not in played), None)
        if player is None:
            raise FlowbandError(f"{design}: all {len(schedules)} of its players have played.")
    player = f"p{seed:08x}" if player is None else as_id(player, "player")
    if player in played:
        raise FlowbandError(f"{folder}: {quote(player)} has played already. Choose another id.")
    if design is not None:
        if player not in schedules:
            raise unknown_name("player", player, schedules, str(design))
        return Sitting(player, DESIGNED, schedule=schedules[player], folder=folder, seed=seed)
    for group in groups:
        if group not in (FIXED, TUNED):
            raise unknown_name("group", group, (FIXED, TUNED))
    return Sitting(player, assign_group(player, groups, salt=name), folder=folder, seed=seed)


def _players(path: Path) -> set[str]:
    if not path.is_file() or path.read_bytes().count(b"\n") < 2:
        return set()
    return set(read_log(path, ["player"]).players)


def _read_design(name: str, design: PathLike) -> dict[str, list[dict[str, Value]]]:
    """Each player's rounds. Numbered players come in the order of their numbers."""
    game = load_game(name)
    if not hasattr(game, "description"):
        raise FlowbandError(f"A design sets knobs, and {name!r} has none. Use groups instead.")
    knobs = game.description.knobs
    log = read_log(design, ["player", *knobs])
    rows: list[dict[str, Value]] = [{} for _ in range(len(log))]
    for knob_name, knob in knobs.items():
        labels = log.labels(knob_name)
        texts = [labels.names[code] if code >= 0 else "" for code in labels.codes]
        for row, value in enumerate(texts if knob.choices else log.numbers(knob_name).tolist()):
            if not (value in knob.choices if knob.choices else knob.min <= value <= knob.max):
                raise FlowbandError(f"{log.place(row)}: {knob_name} cannot be {quote(value)}.")
            rows[row][knob_name] = round(float(value)) if knob.type == "int" else value
    spans = zip(log.players, log.starts, log.starts[1:], strict=False)
    ordered = sorted(spans, key=lambda span: (len(span[0]), span[0]))
    return {player: rows[start:end] for player, start, end in ordered}
