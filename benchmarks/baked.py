"""A tuner baked into tables: the way to export that generated code was measured against.

A state is a band of what the tuner believes, of its experience, and the settings in force. One
table gives the settings for a state and a context, and another the state after an outcome. Each
entry is what the real tuner did from the first belief that fell in that state. Entries are baked
as players reach them, so a table that was complete would be larger than is reported.
"""

import math

_OUTCOMES = 12
"""Counts above this share its entry."""
_BYTES_AN_ENTRY = 5


class BakedTables:
    def __init__(self, model, step):
        self.model, self._step, self._factor = model, step, model.game.target.factor
        self._initial = model.tuner().settings
        self.tuners, self._entries = {}, {}
        self.start = self._state(model.tuner())

    def least_bytes(self):
        (context,) = self.model.game.context.values()
        return len(self.tuners) * len(context.choices) * (_OUTCOMES + 2) * _BYTES_AN_ENTRY

    def look_up(self, state, context, outcome=0):
        """The settings to play, and the state after this outcome of them."""
        key = state, *context.values(), min(outcome, _OUTCOMES)
        if key not in self._entries:
            tuner = self.model.tuner(self.tuners[state])
            settings = tuner.adjust(context)
            tuner.observe({self._factor: key[-1]})
            self._entries[key] = settings, self._state(tuner)
        return self._entries[key]

    def _state(self, tuner):
        nowhere = dict.fromkeys(self.model.game.context)
        level = math.log(tuner.predict(self._initial, nowhere)[self._factor])
        experience = min(tuner.observations.bit_length(), 4)
        state = round(level / self._step), experience, *tuner.settings.values()
        if state not in self.tuners:
            self.tuners[state] = tuner.save()
        return state


class Baked:
    """The few lines that each language would need."""

    def __init__(self, tables, course, traits):
        self._tables, self._state, self._factor = tables, tables.start, course.factor

    def choose(self, turn):
        return self._tables.look_up(self._state, turn.context)[0]

    def observe(self, action, turn, observations):
        (seen,) = observations
        self._state = self._tables.look_up(self._state, turn.context, seen[self._factor])[1]
