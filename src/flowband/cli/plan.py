"""flowband plan: a sequence of challenges that follows a curve, with its story."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from flowband.cli.options import add_seed
from flowband.cli.output import add_output_options, show
from flowband.core.documents import LARGEST_SAVE
from flowband.core.errors import FlowbandError
from flowband.core.files import read_text

if TYPE_CHECKING:
    from flowband.core.curves import Curve
    from flowband.tailoring.planning import Campaign, PlanOptions

_LENGTH = 12
_CURVE = "climax"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a skill model, from flowband fit")
    what = parser.add_argument_group("what to plan")
    what.add_argument("--campaign", metavar="FILE.toml", help="the pool, rules, curve and story")
    what.add_argument(
        "--curve",
        help="a value (0.7), values (0.9,0.6,0.8), or ramp, climax or waves "
        f"(default: the campaign's, or {_CURVE})",
    )
    what.add_argument(
        "--tolerance", type=float, metavar="X", help="how far from the curve is near enough"
    )
    what.add_argument(
        "--length", type=int, metavar="N", help=f"steps (default: the campaign's, or {_LENGTH})"
    )
    what.add_argument("--no-repeats", action="store_true", help="use each challenge at most once")
    who = parser.add_argument_group("for whom (default: a new, typical player)")
    either = who.add_mutually_exclusive_group()
    either.add_argument("--saved", metavar="FILE", help="a file that holds player.save()")
    either.add_argument("--compare", action="store_true", help="weak, typical and strong players")
    who.add_argument("--previous", metavar="PLAN.json", help="an earlier --json plan to keep near")
    who.add_argument("--played", nargs="+", metavar="ID", help="the steps played so far")
    story = parser.add_argument_group("story")
    story.add_argument("--story", help="fantasy, training, a domain's .toml file, or none")
    story.add_argument("--mode", choices=("pipelined", "parallel"), help="default: pipelined")
    story.add_argument(
        "--weight", type=float, metavar="X", help="0 is all fit, 1 all story (default: 0.5)"
    )
    parser.add_argument(
        "--budget", type=int, metavar="N", help="forecasts to look at (default: a million)"
    )
    add_seed(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from flowband.core.curves import Curve
    from flowband.reports.plan import plan_report, preview_report
    from flowband.tailoring.model import SkillModel
    from flowband.tailoring.planning import Campaign, preview

    model = SkillModel.load(arguments.model)
    campaign = Campaign.load(arguments.campaign) if arguments.campaign else Campaign()
    options = _options(arguments, campaign)
    fresh = arguments.previous is None
    length = _LENGTH if fresh and campaign.length is None else None
    length = length if arguments.length is None else arguments.length
    # The named shapes' own values suit chances, and nothing else.
    chances = model.scale.lowest >= 0 and model.scale.highest <= 1
    usual = campaign.curve or (Curve.from_data(_CURVE) if fresh and chances else None)
    curve = _curve(arguments, usual) or (usual if fresh else None)
    if arguments.compare:
        plans = preview(model, curve, length, **options)
        show(arguments, plans, preview_report(plans, campaign.name, model.scale.binary))
        return
    saved = read_text(arguments.saved, LARGEST_SAVE) if arguments.saved else None
    plan = model.player(saved).plan(curve, length, **options)
    whom = "a new, typical player" if saved is None else "the saved player"
    show(arguments, plan, plan_report(plan, f"{campaign.name}, for {whom}", model.scale.binary))


def _options(arguments: argparse.Namespace, campaign: "Campaign") -> "PlanOptions":
    from flowband.tailoring.planning import NoRepeat
    from flowband.tailoring.story import Domain

    story = arguments.story
    if story and story.endswith(".toml"):
        story = Domain.load(story)
    return {
        "campaign": campaign,
        "rules": [NoRepeat()] if arguments.no_repeats else [],
        "played": arguments.played,
        "previous": _json(arguments.previous) if arguments.previous else None,
        "story": False if story == "none" else story,
        "mode": arguments.mode,
        "weight": arguments.weight,
        "budget": arguments.budget,
        "seed": arguments.seed,
    }


def _curve(arguments: argparse.Namespace, curve: "Curve | None") -> "Curve | None":
    """The curve that the options ask for, if they ask for one."""
    from dataclasses import replace

    from flowband.core.curves import Curve

    if arguments.curve is None and arguments.tolerance is None:
        return None
    if arguments.curve is not None:
        try:
            data = [float(each) for each in arguments.curve.split(",")]
        except ValueError:
            data = arguments.curve
        curve = Curve.from_data(data, "--curve")
    if curve is None:
        raise FlowbandError("--tolerance needs a curve. Give --curve too.")
    return curve if arguments.tolerance is None else replace(curve, tolerance=arguments.tolerance)


def _json(path: str) -> Any:
    text = read_text(path, LARGEST_SAVE)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FlowbandError(f"{path}: not a plan that --json printed ({error}).") from None
