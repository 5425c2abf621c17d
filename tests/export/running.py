"""Runs exported files for real, behind the Python API.

A driver in each language reads a command a line, and answers with the problem and the results. A
token is `-` for nothing, or `n` and a double's bits or `s` and UTF-8, in hexadecimal.
"""

import shutil
import struct
import subprocess
from pathlib import Path

from flowband.export.source import translate

DRIVERS = Path(__file__).parent / "drivers"
PROGRAMS = {"js": ["node"], "csharp": ["mcs", "mono"], "c": ["gcc"], "c++": ["g++"]}
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
SANITIZE = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
COMPILERS = {"c": ["gcc", "-std=c99"], "c++": ["g++", "-x", "c++", "-std=c++11"]}


def lacking(language):
    return [program for program in PROGRAMS[language] if not shutil.which(program)]


def build(translation, language, folder, flags=SANITIZE):
    """Export and compile, and give the command that runs the driver."""
    folder.mkdir(parents=True, exist_ok=True)
    to = "c" if language in COMPILERS else language
    file = folder / {"js": "game.mjs", "csharp": "Game.cs", "c": "game.h"}[to]
    file.write_text(translation.source(to, "game"))
    kind, program = translation.kind.upper(), folder / f"driver-{language}"
    if language == "js":
        return ["node", DRIVERS / "driver.mjs", file]
    if language == "csharp":
        options = [
            "-langversion:6",
            "-warnaserror",
            "-checked",
            f"-d:{kind}",
            f"-out:{program}.exe",
        ]
        subprocess.run(["mcs", *options, file, DRIVERS / "Driver.cs"], check=True)
        return ["mono", f"{program}.exe"]
    options = [*STRICT, *flags, f"-D{kind}", f"-I{folder}", "-o", program]
    subprocess.run([*COMPILERS[language], *options, DRIVERS / "driver.c", "-lm"], check=True)
    return [program]


def _token(value):
    if value is None:
        return "-"
    if isinstance(value, str):
        return "s" + value.encode().hex()
    return "n" + struct.pack(">d", value).hex()


def _value(token):
    data = bytes.fromhex(token[1:])
    return data.decode() if token[0] == "s" else struct.unpack(">d", data)[0]


def _flat(*tables):
    return [part for table in tables for pair in (table or {}).items() for part in pair]


class Exported:
    """Stands in for a model. It has one process, so each new player ends the last."""

    def __init__(self, model, language, folder, flags=SANITIZE):
        self.model, self.problem = model, ""
        command = build(translate(model), language, folder, flags)
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def __getattr__(self, name):
        return getattr(self.model, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        assert self._process.returncode == 0

    def ask(self, command, *given):
        print(command, *map(_token, given), file=self._process.stdin, flush=True)
        self.problem, *results = map(_value, self._process.stdout.readline().split())
        return results

    def tuner(self, saved=None, traits=None):
        tuner = Tuner(self, saved)
        if traits:
            tuner.control(traits=traits)
        return tuner

    def player(self, saved=None):
        return Player(self, saved)


class _Remote:
    def __init__(self, exported, saved):
        self._ask, self._model = exported.ask, exported.model
        self._ask("start", saved)

    @property
    def observations(self):
        return self._ask("observations")[0]

    def save(self):
        return self._ask("save")[0]


class Tuner(_Remote):
    @property
    def settings(self):
        return self._named("settings")

    @property
    def pending(self):
        return self._named("pending")

    def observe(self, values, settings=None, context=None, at=None, duration=None, id=None):
        return bool(self._ask("observe", at, duration, id, *_flat(values, settings, context))[0])

    def adjust(self, context=None, progress=None, at=None):
        self._ask("adjust", progress, at, *_flat(context))
        return self.settings

    def predict(self, settings=None, context=None):
        names = [*self._model.game.factors, *self._model.game.derived]
        return {name: self._ask("predict", name, *_flat(settings, context))[0] for name in names}

    def event(self, name):
        self._ask("event", name)
        return self.settings

    def control(self, pins=None, bounds=None, traits=None, **words):
        for command, value in words.items():
            self._ask(command, value)
        for knob, ends in (bounds or {}).items():
            self._ask("bound", knob, *(ends or (None, None)))
        for knob, value in (pins or {}).items():
            self._ask("pin", knob, value)
        if traits:
            self._ask("traits", *_flat(traits))
        return self.settings

    def _named(self, command):
        flat, knobs = self._ask(command), self._model.game.knobs
        pairs = zip(flat[::2], flat[1::2], strict=True)
        whole = {name for name, knob in knobs.items() if knob.type == "int"}
        return {name: int(x) if name in whole and x.is_integer() else x for name, x in pairs}


class Player(_Remote):
    def forecast(self, challenge, skill=None, features=None, at=None):
        return tuple(self._ask("forecast", challenge, skill, at, *_flat(features)))

    def observe(self, challenge, outcome, skill=None, features=None, **more):
        at, attempts, duration, event = map(more.get, ("at", "attempts", "duration", "id"))
        given = challenge, skill, at, outcome, attempts, duration, event
        return bool(self._ask("observe", *given, *_flat(features))[0])

    def next(self, target, among=None, variety=0.0, seed=0, at=None):
        return self._ask("next", target, variety, seed, at, *(among or ()))[0]
