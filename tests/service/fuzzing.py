"""Runs schemathesis against a service that the caller has started."""

import subprocess
import sys

from tests.service.calls import KEY

CHECKS = (
    "not_a_server_error,status_code_conformance,"
    "content_type_conformance,response_schema_conformance"
)
# Left to chance, nearly every request would name no model, and stop at a 404.
CONFIG = """
[dictionaries.models]
values = ["arena", "puzzles"]

[dictionaries.players]
values = ["ada", "bo"]

[parameters]
"path.model" = { dictionary = "models", probability = 0.95 }
"path.player" = { dictionary = "players", probability = 0.7 }
"""


def fuzz(server, folder, phases, examples):
    (folder / "schemathesis.toml").write_text(CONFIG)
    words = ["run", f"{server.url}/openapi.json", "-H", f"Authorization: Bearer {KEY}"]
    words += ["--checks", CHECKS, "--phases", phases, "--max-examples", str(examples)]
    words += ["--seed", "1", "--suppress-health-check", "all", "--request-timeout", "60"]
    command = [sys.executable, "-m", "schemathesis.cli", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1800)
