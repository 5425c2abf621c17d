"""How long `simulate` and `demo` take, in seconds of CPU.

`speed_release` needs a copy of release 0.1.0, named by FLOWBAND_RELEASE.
"""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Figure, run

ROOT = Path(__file__).parents[1]


def _flowband(root, *words, **environment):
    """The CPU time of one command, and what it printed."""

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, environment = used(), os.environ | environment | {"PYTHONPATH": str(root / "src")}
    command = [sys.executable, "-m", "flowband", *map(str, words)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return used() - before, done.stdout


def _beside_release(name, game, *options) -> Figure:
    roots = ROOT, Path(os.environ["FLOWBAND_RELEASE"])
    for root in roots:  # Each compiles what it needs.
        _flowband(root, "simulate", game, "--players=4", "--effort=0.001", "--jobs=1")
    (ours, found), (old, earlier) = (
        _flowband(root, "simulate", game, *options, "--jobs=1", "--json") for root in roots
    )
    errors = ({s["name"]: s["error"] for s in json.loads(x)["scores"]} for x in (found, earlier))
    detail = f"{ours:.1f} s against {old:.1f}; the tuned staircase's error "
    detail += "{:.3g} against {:.3g}".format(*(each["Tuned staircase"] for each in errors))
    return Figure(f"simulate {name}, times as fast as 0.1.0", old / ours, at_least=5, detail=detail)


def speed_release(data: Path | None) -> Iterator[Figure]:
    """Players drawn from a model, with every option as usual."""
    release = Path(os.environ["FLOWBAND_RELEASE"])
    yield _beside_release("a description", release / "examples/arena/game.toml")
    with TemporaryDirectory() as folder:
        model = Path(folder, "puzzles.json")
        _flowband(release, "fit", release / "examples/puzzles/plays.csv", "-o", model)
        yield _beside_release("a skill model", model)


def speed_release_game(data: Path | None) -> Iterator[Figure]:
    """Here the game's own matches take the time."""
    yield _beside_release("slime", "slime", "--rivals=staircase", "--effort=0.1", "--players=20")


def speed_demo(data: Path | None) -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        caches = dict.fromkeys(("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), folder)
        seconds, _ = _flowband(ROOT, "demo", "--out", Path(folder, "demo"), **caches)
    yield Figure("a first demo, with compilation, seconds", seconds, at_most=60)


if __name__ == "__main__":
    run(speed_release, speed_release_game, speed_demo)
