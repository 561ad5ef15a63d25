"""Time Ravine's booster beside the libraries, through `fit` and `predict`, and print Markdown.

Name sections on the command line to run only those. A ratio is the peer's time over ours.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import boosting_tables as tables
import numpy as np
import xgboost
from boosting_peers import all_four, cat, hgb, lgbm, ours, repeat_rows, xgb
from timing import hardware_line, print_header, print_row

CONTENDING = 1.3  # a peer that takes this many times the fastest one's time is not run again


def race(contenders, action):
    """Run all once, then ours and the fastest peers in turn; return each one's median time."""

    def seconds(contender):
        with contender.limited():
            start = time.perf_counter()
            action(contender)
            return time.perf_counter() - start

    seconds(contenders[0])  # compiles
    times = [[seconds(contender)] for contender in contenders]
    if max(times)[0] < 0.05:  # so short that the first call's set-up would decide who stays in
        times = [[seconds(contender)] for contender in contenders]
    fastest = min(times[1:])[0]
    running = [0, *(k for k in range(1, len(times)) if times[k][0] < CONTENDING * fastest)]
    for _ in range(2 if fastest > 0.3 else 4 if fastest > 0.01 else 200):
        for k in running:
            times[k].append(seconds(contenders[k]))
    return [statistics.median(own) for own in times]


def report(title, rows, unit="s", per=1.0):
    """Print a table from rows of (case, contenders, times), with the fastest peer in each."""
    print(f"\n### {title}\n")
    print_header("Case", f"Ravine, {unit}", "Fastest peer", f"Peer, {unit}", "Ratio", "Loss")
    ratios = []
    for case, contenders, times in rows:
        peer = min(range(1, len(times)), key=times.__getitem__)
        ratios.append(times[peer] / times[0])
        loss = contenders[0].loss() / contenders[1].loss() - 1
        cells = f"{times[0] / per:.3g}", contenders[peer].name, f"{times[peer] / per:.3g}"
        print_row(case, *cells, f"{ratios[-1]:.2f}", f"{loss:+.1%}")
    mean = statistics.geometric_mean(ratios)
    print_row("**Geometric mean**", "", "", "", f"**{mean:.2f}**", "")


def describe(table, n_leaves, n_threads):
    return f"{table}; {n_leaves} leaves, {n_threads} thread{'s' * (n_threads > 1)}"


def fits(title, cases, peers, **settings):
    def rows():
        for make, *rest in cases:
            case = make(), *rest
            contenders = [ours(*case, **settings), *peers(*case)]
            yield describe(*case), contenders, race(contenders, lambda own: own.fit())

    report(title, rows())


def histogram():
    fits("Histogram fit", tables.HISTOGRAM_CASES, all_four)


def drawn():
    fits("Histogram fit, on drawn shapes", tables.DRAWN_CASES, all_four)


def both_layouts(*case, **settings):
    return [lgbm(*case, layout, **settings) for layout in ("force_row_wise", "force_col_wise")]


def words():
    """LightGBM drops the words that are too rare to fill a leaf, so the size of a leaf matters."""
    table = tables.made_once(tables.word_counts, 30_000, 20_000)
    fits(
        "Fit on word counts, with at least 20 rows in a leaf",
        [(table, 31, 1), (table, 31, 2)],
        partial(both_layouts, min_child_samples=20),
        min_samples_leaf=20,
    )


def zeros():
    fits(
        "Fit on dense, mostly zero tables",
        tables.ZEROS_CASES,
        partial(both_layouts, min_child_samples=20),
        min_samples_leaf=20,
    )


def validated():
    def rows():
        table, rounds = tables.mixed_frame(12_000), {"n_estimators": 1_000, "learning_rate": 0.02}
        for case in ((table, 31, 1), (table, 31, 2)):
            own, peers = ours(*case, patience=None, **rounds), both_layouts(*case, **rounds)
            own.fit_options = {"X_val": table.X_test, "y_val": table.y_test}
            for peer in peers:
                peer.fit_options = {"eval_set": [(table.X_test, table.y_test)]}
            yield describe(*case), [own, *peers], race([own, *peers], lambda own: own.fit())

    report("Fit of 1,000 trees, scoring 3,000 validation rows after each", rows())


def level_cases(*makers):
    return [(tables.HIGGS_SMALL, 64, 1), *((make, 64, 2) for make in (tables.HIGGS, *makers))]


def fits_and_drawn(title, cases, peers, **settings):
    fits(title, cases, peers, **settings)
    fits(f"{title}, on drawn shapes", tables.DRAWN_LEVEL_CASES, peers, **settings)


def exact():
    depth = {"grow_policy": "depthwise", "max_depth": 6, "max_leaves": 0}
    fits_and_drawn(
        "Exact fit, depth 6",
        level_cases(tables.NARROW, tables.ONE_HOT),
        lambda *case: [xgb(*case, tree_method="exact", max_bin=None, **depth)],
        **{"split": "exact", "growth": "depthwise", "max_depth": 6},
    )


def sketch():
    fits_and_drawn(
        "Sketch fit",
        level_cases(tables.NARROW, tables.GAPS, tables.ONE_HOT),
        lambda *case: [xgb(*case, tree_method="approx")],
        split="sketch",
    )


def oblivious():
    fits_and_drawn(
        "Oblivious fit",
        level_cases(tables.DIAMONDS, tables.GAPS, tables.FLIGHT_CODES, tables.WIDE),
        lambda *case: [cat(*case)],
        growth="oblivious",
    )


def ordered():
    fits_and_drawn(
        "Ordered fit",
        level_cases(tables.DIAMONDS, tables.NARROW),
        lambda *case: [cat(*case, boosting_type="Ordered")],
        **{"growth": "oblivious", "ordered": True},
    )


def goss():
    makers = tables.HIGGS, tables.FLIGHT_CODES, tables.WIDE, tables.MILLION
    fits_and_drawn(
        "GOSS fit",
        [(make, 31, 2) for make in makers],
        partial(both_layouts, data_sample_strategy="goss"),
        sampling="goss",
    )
    unsampled = [(tables.MILLION, 31, 2)]
    fits("GOSS against our unsampled fit", unsampled, lambda *case: [ours(*case)], sampling="goss")


def own_parts():
    """Time a reader's copies of the built-in formulas against the built-in fit."""

    def logistic(y, score):
        p = 1 / (1 + np.exp(-score))
        return p - y, p * (1 - p)

    def gain(G_left, H_left, G, H, l2):
        return G_left**2 / (H_left + l2) + (G - G_left) ** 2 / (H - H_left + l2) - G**2 / (H + l2)

    print("\n### Your own parts\n")
    print_header("Case", "Built in, s", "Own loss, times as long", "Own gain, times as long")
    table = tables.synthetic(20_000, 28)
    for n_threads, settings in (
        (1, {}),
        (2, {}),
        (2, {"growth": "oblivious"}),
        (2, {"split": "exact"}),
    ):
        parts = {}, {"loss": logistic}, {"split_score": gain}
        contenders = [ours(table, 31, n_threads, **settings | part) for part in parts]
        built_in, *others = (race([own, own], lambda own: own.fit())[0] for own in contenders)
        case = ", ".join([describe(table, 31, n_threads), *settings.values()])
        print_row(case, f"{built_in:.3g}", *(f"{own / built_in:.2f}" for own in others))


def predictions(title, cases, peers, n_rows, unit, per, **settings):
    def rows():
        for make, *rest in cases:
            case = make(), *rest
            contenders = [ours(*case, **settings), *peers(*case)]
            for own in contenders:
                own.fit()
                own.rows = repeat_rows(own.X_test, n_rows)
            yield describe(*case), contenders, race(contenders, lambda own: own.predict(own.rows))

    report(title, rows(), unit, per)


def prediction():
    cases = [
        *[(tables.HIGGS, 31, 1), (tables.HIGGS, 31, 2), (tables.HIGGS, 255, 2)],
        (tables.HIGGS, 1023, 2),
        *[(make, 31, 2) for make in (tables.CUTS, tables.GAPS, tables.ONE_HOT, tables.FLIGHTS)],
    ]
    predictions(
        "Predicting 100,000 rows",
        cases,
        lambda *case: [lgbm(*case), xgb(*case), hgb(*case)],
        *(100_000, "ms", 1e-3),
    )
    predictions(
        "Predicting 100,000 rows with oblivious trees",
        [(make, 64, 2) for make in (tables.HIGGS, tables.DIAMONDS, tables.GAPS, tables.NARROW)],
        lambda *case: [cat(*case)],
        *(100_000, "ms", 1e-3),
        growth="oblivious",
    )


def one_row():
    cases = [(make, 31, 2) for make in (tables.HIGGS, tables.DIAMONDS, tables.ames)]
    predictions("Predicting one row", cases, all_four, 1, "µs", 1e-6)


def run_alone(code, **environment):
    """Run code in a new process; return its wall time and the numbers that it prints."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parent,
        env=os.environ | environment,
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - start, [float(word) for word in done.stdout.split()]


RAVINE = "from ravine import BoostedClassifier as Model; model = Model(n_estimators=100)"
LIGHTGBM = "from lightgbm import LGBMClassifier as Model; model = Model(reg_lambda=1, verbose=-1)"
MEASURE = """
import re, time
from pathlib import Path
from boosting_tables import simulate
def megabytes(name):
    return int(re.search(name + r":\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1024
X, y = simulate({n_rows}, 28)
model.fit(X[:1000], y[:1000])
Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
before, start = megabytes("VmRSS"), time.perf_counter()
model.fit(X, y)
print(time.perf_counter() - start, megabytes("VmHWM") - before)
"""


def scale():
    if sys.platform != "linux":
        return
    print("\n### Memory and scale\n")
    print_header("Fit, 28 columns", "Time, s", "Peak memory added, MB")
    runs = ("LightGBM", LIGHTGBM, 10**6), ("Ravine", RAVINE, 10**6), ("Ravine", RAVINE, 10**7)
    for name, make, n_rows in runs:
        _, (seconds, memory) = run_alone(make + MEASURE.format(n_rows=n_rows))
        print_row(f"{name}, {n_rows:,} rows", f"{seconds:.3g}", f"{memory:.0f}")


FIRST_PREDICTION = """
import time, numpy
from {} as Model
X = numpy.random.default_rng(0).random((1000, 28))
Model({}).fit(X, X[:, 0] > X[:, 1]).predict(X)
print(time.time())
"""


def waiting():
    """Time from starting Python to the prediction. Shutting down is off the clock."""

    def seconds(code):
        start = time.time()
        _, (end,) = run_alone(code, NUMBA_CACHE_DIR=cache)
        return end - start

    own = FIRST_PREDICTION.format("ravine import BoostedClassifier", "")
    peer = FIRST_PREDICTION.format("lightgbm import LGBMClassifier", "verbose=-1")
    print("\n### Waiting\n")
    print_header("A new process imports, fits its default to 1,000 × 28, and predicts", "Time, s")
    with tempfile.TemporaryDirectory() as cache:
        print_row("Ravine, the first time after installing", f"{seconds(own):.3g}")
        for name, code in (("Ravine, later", own), ("LightGBM", peer)):
            print_row(name, f"{statistics.median(seconds(code) for _ in range(3)):.3g}")


SECTIONS = [histogram, drawn, words, zeros, validated, exact, sketch, oblivious, ordered, goss]
SECTIONS += [own_parts, prediction, one_row, scale, waiting]

if __name__ == "__main__":
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    warnings.filterwarnings("ignore", ".*'eval_set' is deprecated")  # which LightGBM 4.6 needs
    print(
        hardware_line("numba", "lightgbm", "catboost", "scikit-learn"),
        f"xgboost {xgboost.__version__}",
        sep=", ",
    )
    by_name = {section.__name__: section for section in SECTIONS}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
