"""Fits the default model: the filter first, and then the correction on top of it."""

import numpy as np

from flowband.core.progress import Progress
from flowband.fitting.skill.network import Examples, fit_network
from flowband.fitting.skill.objective import Objective
from flowband.fitting.skill.plays import Plays
from flowband.fitting.skill.priors import X, loading_columns
from flowband.fitting.skill.training import Trained, train
from flowband.tailoring.broadcast import broadcast
from flowband.tailoring.engine import Array
from flowband.tailoring.filter import layout
from flowband.tailoring.filter.engine import FilterEngine
from flowband.tailoring.filter.layout import BIAS, PREDICTOR, Dynamics
from flowband.tailoring.filter.parameters import FURTHEST_FEATURE, Parameters
from flowband.tailoring.scale import respond


def fit_filter(plays: Plays, seed: int, progress: Progress) -> FilterEngine:
    rng = np.random.default_rng(seed)
    weights = feature_weights(plays)
    objective = Objective(plays, standard_features(plays, weights), X.get("rank", 6))
    trained = train(objective, rng, progress)
    examples, held_out, scatter = _examples(objective, trained, rng)
    network = fit_network(plays.scale, examples, held_out, rng, progress)
    own = slice(1, objective.rows.first_skill)
    doubts = np.sqrt(np.append(trained.variances[own, BIAS], trained.prior_variances[1, BIAS]))
    rank, rates, horizons = trained.dynamics
    ability = np.zeros(rank); ability[0] = 1
    parameters = Parameters(
        trained.table.ravel().tolist(),
        Dynamics(rank, rates.tolist(), horizons.tolist()),
        network,
        doubts.tolist(),
        weights.tolist(),
        ability.tolist(),
        scatter,
    )
    return FilterEngine(plays.catalogue, plays.scale, parameters)


def feature_weights(plays: Plays) -> Array:
    return 1 / plays.features.std(axis=0)


def standard_features(plays: Plays, weights: Array) -> Array:
    typical = np.array([*plays.catalogue.features.values()])
    return np.clip((plays.features - typical) * weights, -FURTHEST_FEATURE, FURTHEST_FEATURE)


def _examples(objective, trained, rng):
    plays = objective.plays
    players = plays.some_players(X.get("nrows", 500_000), rng)
    rows = plays.rows_of(players)
    parts = []
    for fold in np.array_split(players, min(X.get("folds", 10), len(players))):
        table = trained.table
        if len(plays) < 1000 * len(plays.catalogue.entries):
            by = trained.centring.gradient(objective.gradient(table, trained.dynamics, fold)[1].table)
            move = by * trained.variances * X.get("loo", 1.0)
            move[0] = 0
            move[objective.rows.first_skill:] = 0
            table = table + trained.centring.table(move)
        parts.append(objective.inputs(table, trained.dynamics, fold))
    inputs = np.concatenate(parts)
    attempts = plays.attempts[rows]
    held_out = int(np.diff(plays.starts)[players[: int(len(players) * X.get("ho", 0.15))]].sum())
    examples = Examples(inputs, plays.standard[rows].astype(np.float32), (attempts / attempts.mean()).astype(np.float32))
    return examples, held_out, 1.0
