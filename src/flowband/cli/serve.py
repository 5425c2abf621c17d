"""flowband serve: models over HTTP, with a dashboard."""

import argparse
import os

from flowband.cli.output import notice
from flowband.core.errors import missing_extra
from flowband.core.files import read_text
from flowband.service.options import Options


def configure(parser: argparse.ArgumentParser) -> None:
    usual = Options()
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="a model or game.toml, named by its stem")
    add("--port", type=int, default=usual.port, help="0 takes any free port (default: %(default)s)")
    add("--host", default=usual.host, help="other than loopback needs a key (default: %(default)s)")
    add(
        "--db",
        metavar="PATH_OR_URL",
        default=os.environ.get("FLOWBAND_DB", usual.db),
        help=f"an SQLite file or a postgresql:// URL (default: $FLOWBAND_DB, or {usual.db})",
    )
    add(
        "--cache",
        type=int,
        metavar="N",
        default=usual.cache,
        help="players kept in memory (default: %(default)s)",
    )
    add("--learn", action="store_true", help="refit as events arrive, and serve better models")
    add("--keep-days", type=float, metavar="N", help="expire older events (default: keep all)")
    add(
        "--campaign",
        action="append",
        nargs=2,
        default=[],
        metavar=("NAME", "FILE.toml"),
        help="goes into the data that exported games fetch of this model; repeatable",
    )
    add = parser.add_argument_group("access").add_argument
    add("--key-file", metavar="FILE", help="holds the operator's key (default: $FLOWBAND_KEY)")
    add(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let web pages from here call, such as https://game.example; repeatable",
    )
    add("--allow-enrolment", action="store_true", help="let anyone ask for a new player's token")
    for name, what in {
        "rate": "calls a second for each token",
        "enrolment_rate": "enrolments a second for each address",
        "operator_rate": "calls a second without a token, in all",
    }.items():
        default = getattr(usual, name)
        text = f"{what} (default: {default or 'no limit'})"
        add(f"--{name.replace('_', '-')}", type=float, metavar="N", default=default, help=text)


def run(arguments: argparse.Namespace) -> None:
    key = os.environ.get("FLOWBAND_KEY")
    if arguments.key_file:
        key = read_text(arguments.key_file, 2**20).strip()
    options = Options(
        db=arguments.db,
        host=arguments.host,
        port=arguments.port,
        key=key,
        allow_origins=tuple(arguments.allow_origin),
        allow_enrolment=arguments.allow_enrolment,
        rate=arguments.rate,
        enrolment_rate=arguments.enrolment_rate,
        operator_rate=arguments.operator_rate,
        cache=arguments.cache,
        keep_days=arguments.keep_days,
        learn=arguments.learn,
        campaigns=dict(arguments.campaign),
    )
    try:
        from flowband.service.app import serve
    except ModuleNotFoundError:
        raise missing_extra("serve", "The service") from None
    import logging

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("flowband.service").setLevel(logging.INFO)
    serve(arguments.models, options, lambda url: notice(f"Serving the API and dashboard at {url}"))
