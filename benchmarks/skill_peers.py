"""The forecasters that the skill model must beat, each at its best.

Every peer takes the training and the test players as data frames, and predicts each test row from
the rows before it.
"""

import itertools
import math

import numba
import numpy as np
import pandas as pd

RATES = (0.5, 0.2, 0.05)
TALLY = 7
FEATURES = 2 + 3 * TALLY


def is_binary(frame):
    return bool(frame["outcome"].isin((0, 1)).all())


def score(expected, frame):
    """Log loss for wins and losses, and otherwise the root of the mean squared error."""
    outcomes = frame["outcome"].to_numpy(float)
    if not is_binary(frame):
        return math.sqrt(np.mean((expected - outcomes) ** 2))
    chance = np.clip(expected, 1e-6, 1 - 1e-6)
    return -float(np.mean(np.log(np.where(outcomes == 1, chance, 1 - chance))))


def coded(train, test):
    """Both frames as one: players, challenges and skills by number, and the outcomes.

    Where a log names no skills, each challenge is its own.
    """
    both = pd.concat([train, test], ignore_index=True)
    players = pd.factorize(both["player"])[0]
    players[len(train) :] += players.max() + 1
    skills = pd.factorize(both["skill" if "skill" in both else "challenge"])[0]
    return players, pd.factorize(both["challenge"])[0], skills, both["outcome"].to_numpy(float)


def smoothed_means(challenges, outcomes, count):
    sums = np.bincount(challenges, outcomes, count) + 5 * outcomes.mean()
    return sums / (np.bincount(challenges, minlength=count) + 5)


def challenge_mean(train, test):
    _, challenges, _, outcomes = coded(train, test)
    means = smoothed_means(challenges[: len(train)], outcomes[: len(train)], challenges.max() + 1)
    return means[challenges[len(train) :]]


@numba.njit(cache=True)
def _elo(players, challenges, skills, outcomes, binary, k, shrink, k_skill):
    difficulty, met = np.zeros(challenges.max() + 1), np.zeros(challenges.max() + 1)
    special, practised = np.zeros(skills.max() + 1), np.zeros(skills.max() + 1)
    expected, rating, plays = np.empty(len(outcomes)), 0.0, 0.0
    for row in range(len(outcomes)):
        if row and players[row] != players[row - 1]:
            rating, plays, special[:], practised[:] = 0.0, 0.0, 0.0, 0.0
        challenge, skill = challenges[row], skills[row]
        predictor = rating + special[skill] - difficulty[challenge]
        expected[row] = 1 / (1 + math.exp(-predictor)) if binary else predictor
        surprise = outcomes[row] - expected[row]
        rating += k / (1 + shrink * plays) * surprise
        special[skill] += k_skill / (1 + shrink * practised[skill]) * surprise
        difficulty[challenge] -= (1.0 if binary else 0.3) / (1 + 0.05 * met[challenge]) * surprise
        plays += 1
        practised[skill] += 1
        met[challenge] += 1
    return expected


def elo(train, test, by_challenge=False):
    """Elo with a shrinking K, picked from up to 144 settings on the test players themselves.

    A player has one rating, and one more for each skill that the log names.
    """
    columns, binary = coded(train, test), is_binary(train)
    settings = itertools.product(
        (0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1.2),
        (0, 0.005, 0.02, 0.05, 0.15, 0.5),
        (0, 0.15, 0.5) if by_challenge or "skill" in train else (0,),
    )
    tried = (_elo(*columns, binary, *map(float, each))[len(train) :] for each in settings)
    return min(tried, key=lambda expected: score(expected, test))


def elo_by_challenge(train, test):
    """Stronger where a log names no skills: each player also has a rating for each challenge."""
    return elo(train, test, by_challenge=True)


def best_lr(train, test):
    """Logistic regression on log counts of tries and wins (Gervet et al., 2020)."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    players, challenges, skills, outcomes = coded(train, test)
    rows, wins = np.arange(len(outcomes)), pd.Series(outcomes)

    def counts(*keys):
        groups = wins.groupby([players, *keys])
        return [np.log1p(groups.cumcount().to_numpy()), np.log1p(groups.cumsum() - wins).to_numpy()]

    def by(codes, values):
        return sparse.csr_array((values, (rows, codes)))

    ones = np.ones(len(rows))
    blocks = [by(challenges, ones), by(skills, ones), *(by(skills, n) for n in counts(skills))]
    design = sparse.hstack([*blocks, np.column_stack([*counts(), *counts(challenges)])]).tocsr()
    model = LogisticRegression(max_iter=1000).fit(design[: len(train)], outcomes[: len(train)])
    return model.predict_proba(design[len(train) :])[:, 1]


def describe(row, own, skilled, overall, mean, skill):
    """Write LightGBM's features from the tallies that `note` keeps."""
    row[0], row[1] = mean, skill
    k = 2
    for tally in (overall, skilled, own):
        row[k], row[k + 1], row[k + 2] = tally[0], tally[1], tally[2] / (tally[0] + 2)
        row[k + 3], row[k + 4], row[k + 5] = tally[3], tally[4], tally[5]
        row[k + 6] = overall[0] - tally[6]
        k += TALLY


def note(tally, outcome, residual, plays):
    """Count plays, outcomes and residuals; keep three moving residuals, and when it last was."""
    tally[0] += 1
    tally[1] += outcome
    tally[2] += residual
    tally[3] += RATES[0] * (residual - tally[3])
    tally[4] += RATES[1] * (residual - tally[4])
    tally[5] += RATES[2] * (residual - tally[5])
    tally[6] = plays


_describe, _note = numba.njit(describe), numba.njit(note)


@numba.njit(cache=True)
def _features(players, challenges, skills, outcomes, means):
    table = np.empty((len(outcomes), FEATURES))
    own, skilled = np.zeros((challenges.max() + 1, TALLY)), np.zeros((skills.max() + 1, TALLY))
    overall = np.zeros(TALLY)
    for row in range(len(outcomes)):
        if row and players[row] != players[row - 1]:
            own[:], skilled[:], overall[:] = 0.0, 0.0, 0.0
        tallies = (own[challenges[row]], skilled[skills[row]], overall)
        _describe(table[row], tallies[0], tallies[1], overall, means[row], skills[row])
        plays = overall[0] + 1
        for tally in tallies:
            _note(tally, outcomes[row], outcomes[row] - means[row], plays)
    return table


class Boosted:
    """LightGBM on out-of-fold challenge means, counts and residuals, stopped early."""

    def __init__(self, train, threads=0):
        import lightgbm

        players, challenges, skills, outcomes = coded(train, train[:0])
        count, folds = challenges.max() + 1, players % 10
        means = np.empty(len(outcomes))
        for fold in range(10):
            inside = folds == fold
            others = smoothed_means(challenges[~inside], outcomes[~inside], count)
            means[inside] = others[challenges[inside]]
        table = _features(players, challenges, skills, outcomes, means)
        settings = {
            "objective": "binary" if is_binary(train) else "l2",
            "learning_rate": 0.05,
            "min_data_in_leaf": 50,
            "num_leaves": 31 if len(train) > 30_000 else 8,
            "feature_fraction": 0.8,
            "num_threads": threads,
            "verbose": -1,
        }
        fitted = lightgbm.Dataset(table[folds > 0], outcomes[folds > 0])
        held_out = fitted.create_valid(table[folds == 0], outcomes[folds == 0])
        stop = lightgbm.early_stopping(30, verbose=False)
        self.booster = lightgbm.train(settings, fitted, 2000, [held_out], callbacks=[stop])
        self.train, self.overall = train, float(outcomes.mean())
        names = pd.unique(train["challenge"]).tolist()
        self.means = dict(
            zip(names, smoothed_means(challenges, outcomes, count).tolist(), strict=True)
        )

    def predict(self, test):
        columns = [column[len(self.train) :] for column in coded(self.train, test)]
        means = test["challenge"].map(self.means).fillna(self.overall).to_numpy(float)
        return self.booster.predict(_features(*columns, means))


class BoostedPlayer:
    """The same model as a game would run it: one row at a time, on one thread."""

    def __init__(self, model):
        self.model, self.row = model, [0.0] * FEATURES
        self.own, self.skilled, self.overall = {}, {}, [0.0] * TALLY

    def step(self, challenge, skill, outcome):
        """Predict a play, and then learn it. `skill` is the skill's number."""
        mean = self.model.means.get(challenge, self.model.overall)
        own = self.own.setdefault(challenge, [0.0] * TALLY)
        skilled = self.skilled.setdefault(skill, [0.0] * TALLY)
        describe(self.row, own, skilled, self.overall, mean, skill)
        expected = self.model.booster.predict(np.array([self.row]), num_threads=1)[0]
        plays = self.overall[0] + 1
        for tally in (own, skilled, self.overall):
            note(tally, outcome, outcome - mean, plays)
        return expected


def lightgbm(train, test):
    return Boosted(train).predict(test)
