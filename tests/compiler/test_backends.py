import random

import numpy as np
import pytest

from flowband.compiler import native
from flowband.compiler.backends import NativeBackend, backend
from flowband.compiler.intermediate import UntranslatableError
from flowband.compiler.lowering import Program
from flowband.runtime.numbers import fill
from tests.compiler.samples import bench, exercise

ENTRIES = (exercise, fill)


def test_machine_code_gives_pythons_bits():
    run, draw = backend(ENTRIES, compiled=True), random.Random(0)
    plain, mirror = bench(), run.build(bench())
    for _ in range(300):
        plain.sheet.length = mirror.sheet.length = 0
        arguments = draw.uniform(-3, 3), draw.randrange(9), draw.random() < 0.5
        assert run.kernel(exercise)(mirror, *arguments) is exercise(plain, *arguments)
        assert mirror.sheet.numbers[:] == plain.sheet.numbers
        assert (mirror.state[:], mirror.on, mirror.end) == (plain.state, plain.on, plain.end)


def test_mirrors_and_numpy_arrays_are_shared_and_an_array_can_be_replaced():
    run, record = backend(ENTRIES, compiled=True), bench()
    record.model = model = run.build(record.model)
    record.state = state = np.array(record.state)
    mirror = run.build(record)
    mirror.sheet.numbers, mirror.sheet.room = [0.0] * 500, 500
    run.kernel(exercise)(mirror, 1.0, 7, True)
    assert mirror.model is model and run.build(mirror) is mirror
    assert state[0] > 0 and mirror.sheet.numbers[0] == 7
    run.kernel(fill)(state, 5, 2.0)
    assert list(state) == [2.0] * 5


def test_code_is_cached_and_a_damaged_or_unwritable_cache_does_no_harm(tmp_path, monkeypatch):
    def fills():
        values = np.zeros(2)
        NativeBackend((fill,)).kernel(fill)(values, 2, 1.0)
        return values.all()

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert fills()
    [file] = (tmp_path / "flowband").iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(native, "_object_code")
        assert fills()
    file.write_bytes(file.read_bytes()[:-40])
    assert fills()
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert fills()


def changes_type(x: float) -> float:
    total = 0
    total += x
    return total


def allocates(x: float) -> float:
    return [x][0]


@pytest.mark.parametrize("kernel", [changes_type, allocates])
def test_python_outside_the_subset_is_refused_with_its_line(kernel):
    with pytest.raises(UntranslatableError, match=r"test_backends.py:\d+"):
        Program([kernel])


def test_copies_from_one_builder_share_only_what_was_built_before():
    run, record = backend(ENTRIES, compiled=True), bench()
    record.model = model = run.build(record.model)
    build = run.builder(lambda: record)
    used, idle, state = build(), build(), build().state
    run.kernel(exercise)(used, 1.0, 7, True)
    exercise(plain := bench(), 1.0, 7, True)
    assert used.state[:] == plain.state != record.state
    assert idle.state[:] == state[:] == record.state
    assert used.model is idle.model is model
