from contextlib import ExitStack

import pytest

from tests.export.running import Exported, lacking


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Gives a model running in a language. Each is built once for a module."""
    running = {}

    def run(model, language):
        if missing := lacking(language):
            pytest.skip(f"{' and '.join(missing)} must be on PATH")
        key = model.fingerprint, language
        if key not in running:
            folder = tmp_path_factory.mktemp("export")
            running[key] = stack.enter_context(Exported(model, language, folder))
        return running[key]

    with ExitStack() as stack:
        yield run
