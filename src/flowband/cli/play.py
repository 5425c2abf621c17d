"""`flowband play`: one of the three reference games, for fun or as a study."""

import argparse
import os
import secrets
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from flowband.cli.output import notice
from flowband.core.errors import FlowbandError, missing_extra
from flowband.core.files import read_text
from flowband.core.words import counted
from flowband.games import GAMES, load_game

_LONGEST_CONSENT = 2**20
_STUDY_ONLY = ("player", "groups", "design", "consent")


def configure(parser: argparse.ArgumentParser) -> None:
    games = "; ".join(f"{name} ({blurb})" for name, blurb in GAMES.items())
    parser.add_argument("game", metavar="GAME", help=games)
    parser.add_argument("--rounds", type=int, metavar="N", help="default: 5, or 11 battles")
    parser.add_argument("--model", metavar="FILE", help="use this model, not the shipped one")
    parser.add_argument("--seed", type=int, metavar="N", help="default: a new one each time")
    study = parser.add_argument_group("study mode")
    study.add_argument("--study", metavar="DIR", help="run as a study, and add to the logs in DIR")
    study.add_argument("--player", metavar="ID", help="default: a random id, or the design's next")
    study.add_argument("--consent", metavar="FILE", help="your own text for the consent screen")
    either = study.add_mutually_exclusive_group()
    either.add_argument("--groups", nargs="+", metavar="GROUP", help="default: fixed tuned")
    either.add_argument("--design", metavar="FILE", help="settings from `flowband study design`")


def run(arguments: argparse.Namespace) -> None:
    host = load_game(arguments.game).host
    _check(arguments)
    if host.most_rounds and (arguments.rounds or 0) > host.most_rounds:
        raise FlowbandError(f"{arguments.game} has only {host.most_rounds} rounds.")
    if find_spec("pygame") is None:
        raise missing_extra("play", "Playing")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from flowband.games.enrolment import CONSENT, enrol
    from flowband.games.front.flow import play
    from flowband.games.hosting import FIXED, TUNED, Sitting

    seed = secrets.randbits(32) if arguments.seed is None else arguments.seed
    sitting, consent = Sitting(seed=seed), None
    if arguments.study:
        who = {"player": arguments.player, "design": arguments.design}
        groups = arguments.groups or (FIXED, TUNED)
        sitting = enrol(arguments.game, arguments.study, groups=groups, seed=seed, **who)
        consent = read_text(arguments.consent, _LONGEST_CONSENT) if arguments.consent else CONSENT
        if not consent.strip():
            raise FlowbandError(f"{arguments.consent} is empty. Write what players agree to in it.")
    if arguments.model:
        sitting = replace(sitting, model=host.load_model(arguments.model))
    rounds = arguments.rounds or len(sitting.schedule) or None
    played = play(arguments.game, sitting, rounds=rounds, consent=consent)
    if arguments.study:
        logged = f"Logged {counted(played, 'round')} of player {sitting.player}"
        notice(f"{logged} in {Path(arguments.study)}." if played else "Nothing was logged.")


def _check(arguments: argparse.Namespace) -> None:
    for option in _STUDY_ONLY:
        if getattr(arguments, option) is not None and not arguments.study:
            raise FlowbandError(f"--{option} belongs to study mode. Add --study DIR.")
    for option, least in (("rounds", 1), ("seed", 0)):
        if (value := getattr(arguments, option)) is not None and value < least:
            raise FlowbandError(f"--{option} must be {least} or more, not {value}.")
