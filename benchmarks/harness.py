"""What every benchmark shares: a measured figure beside its target, and fair timing."""

import argparse
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

Part = Callable[[Path | None], Iterable["Figure"]]


@dataclass(frozen=True)
class Figure:
    """One measurement. With a bound, it is marked as met or short."""

    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    def __str__(self) -> str:
        goals, met = [], True
        if self.at_least is not None:
            goals.append(f">= {self.at_least:g}")
            met &= self.value >= self.at_least
        if self.at_most is not None:
            goals.append(f"<= {self.at_most:g}")
            met &= self.value <= self.at_most
        verdict = f"{' and '.join(goals)} {'met' if met else 'SHORT'}" if goals else ""
        return f"{self.name:<66} {self.value:>10.4g}  {verdict:<18} {self.detail}".rstrip()


def side_by_side(
    contenders: Mapping[str, Callable[[], object]], calls: int = 1, rounds: int = 7
) -> dict[str, float]:
    """Seconds a call for each contender: the best of several rounds, taken in turn."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, contender in contenders.items():
            start = time.perf_counter()
            for _ in range(calls):
                contender()
            best[name] = min(best[name], (time.perf_counter() - start) / calls)
    return best


def run(*parts: Part) -> None:
    """Run the parts named on the command line, or all. Each is given the real logs' folder."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(by_name))
    parser.add_argument("--data", type=Path, help="a folder of real logs, with logs/ and raw/")
    arguments = parser.parse_args()
    for name in arguments.parts or by_name:
        if name not in by_name:
            parser.error(f"no part is called {name!r}")
        for figure in by_name[name](arguments.data):
            print(figure, flush=True)
