"""Several players who share one set of knobs."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from flowband.core import documents
from flowband.core.errors import FlowbandError, unknown_name
from flowband.core.values import Moment, as_id, as_seconds
from flowband.tuning.adjusting import Adjusting, Context
from flowband.tuning.search import Search
from flowband.tuning.solvers import Solver
from flowband.tuning.tuner import Tuner

if TYPE_CHECKING:
    from flowband.tuning.model import CausalModel

KIND, FORMAT = "party", 1
Aim = Literal["mean", "weakest"]
AIMS = ("mean", "weakest")


class Party(Adjusting):
    """Get one from `CausalModel.party`. Each member keeps their own belief, in their own tuner."""

    def __init__(self, model: "CausalModel", aim: Aim = "mean", solver: Solver = "auto") -> None:
        super().__init__(model, solver)
        if aim not in AIMS:
            raise unknown_name("aim", aim, AIMS)
        if aim == "weakest" and not model.harder:
            raise FlowbandError('Aiming at the weakest needs harder = "higher" or "lower".')
        self.aim = aim
        self.members: dict[str, Tuner] = {}

    def join(self, player: str | int, tuner: Tuner | None = None) -> None:
        """Add a player: a new one, or one whose own tuner goes on learning in the party."""
        if tuner is not None and tuner.model.fingerprint != self.model.fingerprint:
            raise FlowbandError("That tuner is another model's. Pass model.tuner(tuner.save()).")
        self.members[as_id(player, "player")] = tuner or Tuner(self.model)
        self._news = True

    def leave(self, player: str | int) -> Tuner:
        tuner = self._member(player)
        del self.members[as_id(player, "player")]
        self._news = True
        return tuner

    def observe(
        self,
        player: str | int,
        values: Mapping[str, Any],
        settings: Mapping[str, Any] | None = None,
        context: Context | None = None,
        *,
        at: Moment | None = None,
        duration: float | None = None,
        id: str | int | None = None,
    ) -> bool:
        """As `Tuner.observe`, for one member under the party's settings."""
        inputs = self.model.inputs
        played = self.settings | inputs.settings(settings or {})
        where = dict.fromkeys([*self.model.game.context, *self.model.game.ambiance])
        where |= self._context | inputs.givens(context or {}, "context")
        member = self._member(player)
        if not member.observe(values, played, where, at=at, duration=duration, id=id):
            return False
        if at is not None:
            self._pass_time(as_seconds(at))
        self._rust *= 0.5 ** (1 / len(self.members))
        self._news = True
        return True

    def save(self) -> str:
        members = {name: tuner.save() for name, tuner in self.members.items()}
        return documents.seal(KIND, FORMAT, self._to_data() | {"aim": self.aim, "members": members})

    @classmethod
    def resume(cls, model: "CausalModel", saved: str, solver: Solver = "auto") -> "Party":
        with documents.unseal(saved, KIND, FORMAT, "saved party", documents.LARGEST_SAVE) as body:
            party = cls(model, body["aim"], solver)
            party.members = {name: model.tuner(text) for name, text in body["members"].items()}
            party._restore(body)
            return party

    @classmethod
    def of(cls, model: "CausalModel", players: Iterable[Any], aim: Aim, solver: Solver) -> "Party":
        party = cls(model, aim, solver)
        for player in players:
            party.join(player, players[player] if isinstance(players, Mapping) else None)
        return party

    def _member(self, player: str | int) -> Tuner:
        if (tuner := self.members.get(as_id(player, "player"))) is None:
            raise unknown_name("member", player, self.members)
        return tuner

    def _search(self, daring: float = 0.0) -> Search:
        members = self.members.values() or [Tuner(self.model)]
        views = [member.view(self._context, daring) for member in members]
        return Search(self.model, views, self.aim == "weakest")

    def _rest(self, breaks: float) -> None:
        """Each member notices their own break, at their next observation."""
