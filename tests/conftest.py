import hashlib
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

SOURCE = Path(__file__).parents[1] / "src" / "flowband"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def kernel_digest():
    sources = (path.read_bytes() for path in sorted(SOURCE.rglob("*.py")))
    kernels = (text for text in sources if b"\n@kernel" in text or b"\n@rule" in text)
    return hashlib.sha256(b"".join(kernels)).hexdigest()


# numba's cache does not notice an edit to a kernel in another file, so each set gets its own.
os.environ.setdefault(
    "NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir()) / f"flowband-numba-{kernel_digest()[:12]}")
)


@pytest.fixture
def flowband(capsys):
    """Run the command in this process, and give its exit status, output and notices."""
    from flowband.cli.main import main

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run
