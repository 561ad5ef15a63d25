"""The tables that the boosting benchmarks run on, each with held-out rows."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder

from ravine import datasets


@dataclass
class Table:
    name: str
    task: str
    X: object
    X_test: object
    y: np.ndarray
    y_test: np.ndarray

    def __str__(self):
        return f"{self.name}, {self.X.shape[0]:,} × {self.X.shape[1]:,}, {self.task}"


def split(name, task, X, y, n_rows):
    n_test = min(len(y) - n_rows, 50_000)
    parts = train_test_split(X, np.asarray(y), train_size=n_rows, test_size=n_test, random_state=0)
    return Table(name, task, *parts)


def simulate(n_rows, n_features, task="binary", missing=0.0, dtype=np.float64, seed=0):
    """Return normal columns, of which eight matter, partly through a product and a sine."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features), dtype=dtype)
    score = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:8] @ np.linspace(0.2, 1, 5)
    score += rng.logistic(size=n_rows)
    if missing:
        X[rng.random(X.shape) < missing] = np.nan
    cuts = {"binary": [0], "multiclass": [-2, -0.6, 0.6, 2]}
    return X, np.digitize(score, cuts[task]) if task in cuts else score


def synthetic(n_rows, n_features, task="binary", **options):
    name = "synthetic" + " with gaps" * ("missing" in options) + " float32" * ("dtype" in options)
    X, y = simulate(n_rows + 20_000, n_features, task, **options)
    return Table(name, task, X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:])


def higgs(n_rows):
    X, y = datasets.load_higgs()
    return split("higgs", "binary", np.ascontiguousarray(X, np.float64), y, n_rows)


def flights(n_rows, form="frame"):
    X, y = datasets.load_flights()
    categories = X.select_dtypes("category")
    if form == "codes":
        X = X.assign(**{name: X[name].cat.codes for name in categories}).to_numpy(np.float64)
    elif form == "one-hot":
        X = OneHotEncoder().fit_transform(X.drop(columns=["flight", "tailnum", "departure"]))
    return split(f"flights {form}", "binary", X, y.astype(int), n_rows)


def diamonds(task):
    X, y = datasets.load_diamonds()
    if task == "multiclass":
        X, y = X.drop(columns="cut").assign(price=y), X["cut"].cat.codes
    return split("diamonds frame", task, X, y, 43_000)


def ames():
    return split("ames frame", "regression", *datasets.load_ames(), 2_000)


def credit():
    X, y = datasets.load_credit()
    return split("credit frame", "binary", X, y.astype(int), 700)


def mostly_zeros(n_rows, n_features, task="regression", share=0.02):
    X, y = simulate(n_rows + 20_000, n_features, task)
    X[:, 8:] *= np.random.default_rng(1).random(X[:, 8:].shape) < share
    return split("synthetic sparse", task, sparse.csr_matrix(X), y, n_rows)


def word_counts(n_rows, n_words, length=40):
    """Texts whose words follow Zipf's law, so that most words are in only a few of them."""
    rng, n_all = np.random.default_rng(0), n_rows + 5_000
    words = rng.permutation(n_words)[rng.zipf(1.3, n_all * length) % n_words]
    places = np.repeat(np.arange(n_all), length), words
    X = sparse.csr_matrix((np.ones(len(words)), places), shape=(n_all, n_words))
    score = X.sign() @ rng.standard_normal(n_words) + rng.logistic(size=n_all)
    return split("word counts", "binary", X, (score > np.median(score)).astype(int), n_rows)


def mixed_frame(n_rows):
    """Twenty numbers and six categories, of which two matter."""
    X, y = simulate(n_rows + 3_000, 20, "regression")
    frame, rng = pd.DataFrame(X).add_prefix("number_"), np.random.default_rng(1)
    for n_levels in (2, 3, 5, 8, 20, 50):
        codes = rng.integers(n_levels, size=len(y))
        frame[f"category_{n_levels}"] = pd.Categorical(codes)
        y += rng.standard_normal(n_levels)[codes] * (n_levels in (5, 50))
    return split("synthetic frame", "regression", frame, y, n_rows)


def dummies(name, task, X, y, n_rows):
    X = pd.get_dummies(X)
    return split(f"{name} dummies", task, X.set_axis(range(X.shape[1]), axis=1), y, n_rows)


def flight_dummies(n_rows):
    X, y = datasets.load_flights()
    return dummies(
        "flights", "binary", X.drop(columns=["flight", "tailnum"]), y.astype(int), n_rows
    )


def densely(table):
    X, X_test = table.X.toarray(), table.X_test.toarray()
    return replace(table, name=f"{table.name} as an array", X=X, X_test=X_test)


def made_once(make, *args, **options):
    return cache(partial(make, *args, **options))


HIGGS_SMALL, HIGGS = made_once(higgs, 1_000), made_once(higgs, 16_000)
FLIGHTS, FLIGHT_CODES = made_once(flights, 300_000), made_once(flights, 300_000, "codes")
ONE_HOT = made_once(flights, 100_000, "one-hot")
DIAMONDS, CUTS = made_once(diamonds, "regression"), made_once(diamonds, "multiclass")
MILLION, GAPS = made_once(synthetic, 1_000_000, 28), made_once(synthetic, 100_000, 28, missing=0.2)
WIDE = made_once(synthetic, 10_000, 500, "regression")
NARROW = made_once(synthetic, 100_000, 8, "regression")

# (table, leaves, threads)
HISTOGRAM_CASES = [
    (HIGGS_SMALL, 31, 1),
    (HIGGS_SMALL, 31, 2),
    (HIGGS, 31, 1),
    (HIGGS, 31, 2),
    (HIGGS, 255, 2),
    (DIAMONDS, 31, 2),
    (CUTS, 31, 2),
    (NARROW, 255, 1),
    (GAPS, 31, 2),
    (ONE_HOT, 31, 2),
    (FLIGHTS, 31, 2),
    (FLIGHT_CODES, 31, 2),
    (WIDE, 31, 2),
    (MILLION, 31, 2),
    (ames, 31, 2),
    (partial(synthetic, 3_000, 120, "multiclass"), 31, 2),
    (partial(flights, 20_000, "one-hot"), 255, 1),
    (partial(flights, 50_000), 255, 2),
    (partial(synthetic, 60_000, 64, "regression", missing=0.05), 31, 1),
    (partial(synthetic, 400_000, 12, dtype=np.float32), 255, 2),
    (credit, 31, 1),
    (ames, 255, 2),
    (partial(synthetic, 2_500, 50, "regression"), 255, 2),
    (partial(flights, 8_000), 31, 1),
    (partial(synthetic, 25_000, 200, missing=0.1), 31, 2),
    (partial(mostly_zeros, 30_000, 300), 31, 2),
    (partial(flights, 120_000, "codes"), 255, 1),
    (partial(flights, 250_000, "one-hot"), 255, 2),
]

# Tables whose zeros are all stored.
ZEROS_CASES = [
    (lambda: dummies("ames", "regression", *datasets.load_ames(), 2_000), 31, 2),
    (lambda: dummies("diamonds", "regression", *datasets.load_diamonds(), 43_000), 31, 2),
    (partial(flight_dummies, 80_000), 31, 2),
    (lambda: densely(flights(40_000, "one-hot")), 63, 1),
    (lambda: densely(word_counts(15_000, 3_000)), 31, 2),
]


def draw_table(rng, frames):
    """Draw a kind of table and a size, evenly in logarithms, of at most 3 million values."""
    n_features = round(np.exp(rng.uniform(np.log(8), np.log(300))))
    n_rows = int(round(np.exp(rng.uniform(np.log(1_000), np.log(200_000))), -2))
    size = min(n_rows, 30_000 // n_features * 100), n_features
    task = str(rng.choice(["regression", "binary", "multiclass"]))
    kinds = [
        partial(synthetic, *size, task),
        partial(synthetic, *size, task, missing=0.15),
        partial(mostly_zeros, *size, task, 0.05),
        partial(higgs, min(n_rows, 18_000)),
        partial(flights, n_rows, "codes"),
        partial(flights, n_rows, "one-hot"),
    ]
    kinds += [partial(flights, n_rows), partial(mixed_frame, n_rows)] if frames else []
    return kinds[rng.integers(len(kinds))]


def draw_cases(seed, n_cases, leaves, frames):
    rng = np.random.default_rng(seed)
    return [
        (draw_table(rng, frames), int(rng.choice(leaves)), int(rng.choice([1, 2])))
        for _ in range(n_cases)
    ]


# Shapes that nobody chose. Tuning on them spoils them: then draw others, with new seeds.
DRAWN_CASES = draw_cases(4, 12, [15, 31, 63, 127, 255], frames=True)
DRAWN_LEVEL_CASES = draw_cases(3, 6, [64], frames=False)  # XGBoost's exact search takes no frames
