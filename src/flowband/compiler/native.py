"""Compiles kernels to machine code with LLVM, and keeps the code in the user's cache folder."""

import ctypes
import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import llvmlite
from llvmlite import binding

from flowband.compiler.intermediate import Kernel, fields_of, is_record, signature_of
from flowband.compiler.llvm import llvm_ir, symbol
from flowband.compiler.lowering import Program
from flowband.compiler.structs import c_type
from flowband.core.errors import FlowbandError
from flowband.core.files import replacing

_DIGEST_BYTES = 32
_engines: list[Any] = []
"""Their code must outlive every function that points into it."""
_lock = threading.Lock()


def compile_kernels(entries: Sequence[Kernel], brief: bool) -> dict[Kernel, Any]:
    """A C function for each entry. Unless they are `brief`, it releases the GIL while it runs."""
    convention = ctypes.PYFUNCTYPE if brief else ctypes.CFUNCTYPE
    with _lock:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
        target = binding.Target.from_triple(binding.get_process_triple())
        machine = target.create_target_machine(*processor, opt=2, jit=True)
        name = _digest(entries, (llvmlite.__version__, machine.triple, *processor))
        if not (code := _cached(name)):
            code = _object_code(entries, machine)
            with suppress(FlowbandError, OSError, RuntimeError), replacing(_path(name)) as file:
                file.write_bytes(hashlib.sha256(code).digest() + code)
        engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
        engine.add_object_file(binding.ObjectFileRef.from_data(code))
        engine.finalize_object()
        _engines.append(engine)
        return {entry: _function(entry, engine, convention) for entry in entries}


def _object_code(entries: Sequence[Kernel], machine: Any) -> bytes:
    module = binding.parse_assembly(llvm_ir(Program(entries)))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # The loops are short, so unrolling and vectorising them would only slow the compiler.
    options = binding.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
    builder = binding.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def _function(entry: Kernel, engine: Any, convention: Any) -> Any:
    parameters, results = signature_of(entry)
    if len(results) > 1:
        return None
    prototype = convention(*map(c_type, results)) if results else convention(None)
    function = prototype(engine.get_function_address(symbol(entry.__name__)))
    function.argtypes = [c_type(kind) for kind in parameters.values()]
    return function


def _path(name: str) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    folder = Path(home or Path.home() / ".cache") / "flowband"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
        raise PermissionError("another user could have put code there")
    return folder / f"{name}.o"


def _cached(name: str) -> bytes:
    with suppress(OSError, RuntimeError):
        stored = _path(name).read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    return b""


def _digest(entries: Sequence[Kernel], platform: tuple[str, ...]) -> str:
    """Of all that the code depends on, found without parsing anything."""
    files = set(Path(__file__).parent.glob("*.py"))
    facts: list[Any] = [platform]
    waiting: list[Any] = list(entries)
    seen = set()
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, int | float | tuple | bytes):
            facts.append(thing)
        elif (is_record(thing) or isinstance(thing, FunctionType)) and thing not in seen:
            seen.add(thing)
            if isinstance(thing, FunctionType):
                files.add(Path(thing.__code__.co_filename))
                facts.append((thing.__name__, thing.__defaults__, thing in entries))
                waiting += [*signature_of(thing)[0].values(), *_named_by(thing)]
            else:
                facts.append(fields_of(thing))
                waiting += fields_of(thing).values()
    sources = sorted(file.read_bytes() for file in files)
    return hashlib.sha256(b"".join([repr(facts).encode(), *sources])).hexdigest()[:32]


def _named_by(kernel: FunctionType) -> Iterator[Any]:
    names = kernel.__code__.co_names
    for thing in map(kernel.__globals__.get, names):
        yield thing
        if isinstance(thing, ModuleType | type):
            yield from map(vars(thing).get, names)
